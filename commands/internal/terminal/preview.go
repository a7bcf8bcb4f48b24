package terminal

import (
	"strings"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/text"
)

// Diff writes files in the unified format, coloured on a terminal.
func (w *Writer) Diff(files []diff.File) {
	w.EndLine()
	var out strings.Builder
	for i := range files {
		inHunks := false
		for line := range strings.Lines(diff.Unified(files[i : i+1])) {
			style := Plain
			switch {
			case strings.HasPrefix(line, "@@"):
				style, inHunks = Cyan, true
			case !inHunks:
				style = Bold
			case line[0] == '+':
				style = Green
			case line[0] == '-':
				style = Red
			}
			out.WriteString(w.paint(style, text.EscapeLine(strings.TrimSuffix(line, "\n"))) + "\n")
		}
		if note := files[i].Note; note != "" {
			out.WriteString(w.paint(Yellow, text.EscapeLine("# "+files[i].Path+": "+note)) + "\n")
		}
	}
	w.raw(out.String())
}

// Preview writes what an operation is about to do. Warnings come last, where
// the eye is when the question appears.
func (w *Writer) Preview(preview core.Preview) {
	w.Diff(preview.Files)
	for _, detail := range preview.Details {
		for line := range strings.Lines(detail) {
			w.Line(Plain, "  "+strings.TrimSuffix(line, "\n"))
		}
	}
	for _, warning := range preview.Warnings {
		w.Line(Yellow, "! "+warning)
	}
}
