package mcpserve

import (
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/text"
)

// questionText is a question with all that the terminal would show.
func questionText(s *core.Session, preview core.Preview) string {
	shown := func(line string) string { return text.EscapeLine(s.Mask.Text(line)) }
	lines := []string{shown("Project: " + s.Project.Root)}
	if preview.Change != "" {
		lines = append(lines, "Change: "+preview.Change)
	}
	for _, warning := range preview.Warnings {
		lines = append(lines, shown("Warning: "+warning))
	}
	for _, detail := range preview.Details {
		lines = append(lines, shown(detail))
	}
	for _, file := range preview.Files {
		lines = append(lines, "", shown(heading(file)))
		for _, hunk := range file.Hunks {
			lines = append(lines, hunk.Header())
			for _, line := range hunk.Lines {
				lines = append(lines, text.EscapeLine(line))
			}
		}
	}
	return shown(preview.Question) + "\n" + fenced(strings.Join(lines, "\n"))
}

func heading(file diff.File) string {
	what := fmt.Sprintf("%s, +%d -%d", file.Status, file.Added, file.Removed)
	if file.Binary {
		what = string(file.Status) + ", binary"
	}
	if file.OldPath != "" {
		what += ", from " + file.OldPath
	}
	return strings.TrimSpace(fmt.Sprintf("%s (%s) %s", file.Path, what, file.Note))
}

// fenced keeps a client that renders Markdown from hiding or restyling a line.
func fenced(content string) string {
	longest, run := 2, 0
	for _, r := range content {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "diff\n" + content + "\n" + fence
}

// addsHiddenText reports whether a yes would cover text that masking hides.
func addsHiddenText(files []diff.File) bool {
	for _, file := range files {
		for _, hunk := range file.Hunks {
			for _, line := range hunk.Lines {
				if line[0] == '+' && strings.Contains(line, "[secret:") {
					return true
				}
			}
		}
	}
	return false
}
