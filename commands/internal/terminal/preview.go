package terminal

import (
	"cmp"
	"strings"

	"localagent/commands/internal/highlight"
	"localagent/core"
	"localagent/core/diff"
	"localagent/core/text"
)

// maxHighlightedLines bounds the time that one diff takes to show.
const maxHighlightedLines = 2000

func diffStyle(line string) Style {
	switch {
	case strings.HasPrefix(line, "+"):
		return Green
	case strings.HasPrefix(line, "-"):
		return Red
	}
	return Plain
}

// paintCode colours a line of escaped code. What has no colour of its own gets the base.
func (w *Writer) paintCode(base Style, spans []highlight.Span) string {
	var painted, run strings.Builder
	current := base
	for _, span := range spans {
		style := base
		switch span.Kind {
		case highlight.Keyword:
			style = Magenta
		case highlight.String:
			style = Yellow
		case highlight.Comment:
			style = cmp.Or(base, Dim) // nothing that is added may be hard to read
		}
		if style != current && run.Len() > 0 {
			painted.WriteString(w.paint(current, run.String()))
			run.Reset()
		}
		current = style
		run.WriteString(span.Text)
	}
	return painted.String() + w.paint(current, run.String())
}

// Diff writes files in the unified format, coloured on a terminal.
func (w *Writer) Diff(files []diff.File) {
	w.EndLine()
	var out strings.Builder
	highlighted := 0
	for i := range files {
		inHunks := false
		var code *highlight.Lines
		for line := range strings.Lines(diff.Unified(files[i : i+1])) {
			line = text.EscapeLine(strings.TrimSuffix(line, "\n"))
			var style Style
			switch {
			case strings.HasPrefix(line, "@@"):
				style, inHunks = Cyan, true
				if w.colour {
					code = highlight.ForFile(files[i].Path)
				}
			case !inHunks:
				style = Bold
			default:
				style = diffStyle(line)
			}
			// Removed lines stay wholly red, so that they cannot be taken for what the file will hold.
			if code != nil && (style == Green || strings.HasPrefix(line, " ")) && highlighted < maxHighlightedLines {
				highlighted++
				out.WriteString(w.paintCode(style, append([]highlight.Span{{Text: line[:1]}}, code.Next(line[1:])...)) + "\n")
			} else {
				out.WriteString(w.paint(style, line) + "\n")
			}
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
