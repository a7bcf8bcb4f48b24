package acpcmd

import (
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/engine"
)

// wholeTexts is how many bytes of a change's files are sent whole. Further files are sent hunk by hunk.
const wholeTexts = 1 << 20

// previewContent is a preview's words and its diffs. Its question has its own place, in the title.
func (ss *session) previewContent(preview core.Preview) (content []acp.ToolCallContent, locations []acp.ToolCallLocation) {
	preview.Question = ""
	room := wholeTexts
	for _, file := range preview.Files {
		path := ss.editorPath(file.Path)
		if file.Status != diff.Deleted {
			locations = append(locations, ss.location(file.Path, firstChangedLine(file)))
		}
		before, after, whole := textsOf(preview, file)
		if whole && len(after) <= room {
			content, room = append(content, diffContent(path, file, before, after)), room-len(after)
			continue
		}
		for _, hunk := range file.Hunks {
			content = append(content, diffContent(path, file, sideOf(hunk, '-'), sideOf(hunk, '+')))
		}
	}
	words := textContent(strings.TrimSpace(engine.Describe(preview, 0)))
	// CodeCompanion shows a diff only if it comes first, and then nothing else. That is right only if the diff is all there is.
	if len(content) == 1 && len(preview.Files) == 1 && len(preview.Warnings) == 0 {
		return append(content, words...), locations
	}
	return append(words, content...), locations
}

func diffContent(path string, file diff.File, before, after string) acp.ToolCallContent {
	if file.Status == diff.Added {
		return acp.ToolDiffContent(path, after)
	}
	return acp.ToolDiffContent(path, after, before)
}

// textsOf gives a file's whole text before and after, by taking its hunks back out of what is proposed.
func textsOf(preview core.Preview, file diff.File) (before, after string, ok bool) {
	if preview.Proposed == nil || len(file.Hunks) == 0 {
		return "", "", false
	}
	after, err := preview.Proposed(file.Path)
	if err != nil {
		return "", "", false
	}
	var reversed []diff.Hunk
	for _, h := range file.Hunks {
		back := diff.Hunk{OldStart: h.NewStart, OldLines: h.NewLines, NewStart: h.OldStart, NewLines: h.OldLines, Lines: slices.Clone(h.Lines)}
		for i, line := range h.Lines {
			switch line[0] {
			case '+':
				back.Lines[i] = "-" + line[1:]
			case '-':
				back.Lines[i] = "+" + line[1:]
			}
		}
		reversed = append(reversed, back)
	}
	before, err = diff.Apply(after, reversed)
	return before, after, err == nil
}

// sideOf is a hunk's lines before its change, for '-', or after it, for '+'.
func sideOf(hunk diff.Hunk, mark byte) string {
	var side strings.Builder
	for i, line := range hunk.Lines {
		if line[0] != ' ' && line[0] != mark {
			continue
		}
		side.WriteString(line[1:])
		if i+1 == len(hunk.Lines) || hunk.Lines[i+1][0] != '\\' {
			side.WriteByte('\n')
		}
	}
	return side.String()
}

// firstChangedLine counts from 1. It is 0 for a file without hunks.
func firstChangedLine(file diff.File) int64 {
	if len(file.Hunks) == 0 {
		return 0
	}
	hunk := file.Hunks[0]
	return int64(hunk.NewStart + slices.IndexFunc(hunk.Lines, func(line string) bool { return line[0] != ' ' }))
}
