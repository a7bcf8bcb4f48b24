package engine

import (
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/text"
)

// Describe words a preview, with as many lines of its diff. Warnings come early,
// since editors cut a long message short.
func Describe(preview core.Preview, diffLines int) string {
	const mostFiles = 20
	lines := []string{text.EscapeLine(preview.Question)}
	for _, warning := range preview.Warnings {
		lines = append(lines, "Warning: "+text.EscapeLine(warning))
	}
	for _, detail := range preview.Details {
		lines = append(lines, text.EscapeLine(detail))
	}
	for _, file := range preview.Files[:min(len(preview.Files), mostFiles)] {
		what := fmt.Sprintf("+%d -%d", file.Added, file.Removed)
		if file.Status != diff.Modified {
			what = string(file.Status)
		}
		if file.OldPath != "" {
			what += " from " + file.OldPath
		}
		lines = append(lines, text.EscapeLine(strings.TrimSpace(fmt.Sprintf("%s (%s) %s", file.Path, what, file.Note))))
		if diffLines > 0 {
			lines = append(lines, Excerpt(file.Hunks, max(diffLines/len(preview.Files), 4))...)
		}
	}
	if more := len(preview.Files) - mostFiles; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more files", more))
	}
	return strings.Join(lines, "\n")
}

// Excerpt is the first lines that some hunks add and remove, and says what it leaves out.
func Excerpt(hunks []diff.Hunk, most int) (lines []string) {
	const width = 200
	more := 0
	for _, hunk := range hunks {
		for _, line := range hunk.Lines {
			switch {
			case line[0] != '+' && line[0] != '-':
			case len(lines) == most:
				more++
			case len(line) > width:
				lines = append(lines, text.EscapeLine(text.Head(line, width))+" [cut short]")
			default:
				lines = append(lines, text.EscapeLine(line))
			}
		}
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("[%d more lines are in the diff]", more))
	}
	return lines
}
