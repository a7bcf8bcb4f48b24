package edit

import (
	"strings"

	"localagent/core/diff"
	"localagent/core/fault"
)

// withLineIndent handles an exact match that omits part of its line's indent. Without it, added lines would
// lack that indent, and deleting the line would leave the indent on the next one.
func (r request) withLineIndent(content string, found match) (match, error) {
	start := found.span.Start
	lineStart := len(strings.TrimRight(content[:start], " \t"))
	margin, sent, wanted := content[lineStart:start], diff.Lines(r.old), diff.Lines(found.span.New)
	if margin == "" || lineStart > 0 && content[lineStart-1] != '\n' || isBlank(sent[0]) {
		return found, nil
	}
	switch {
	case r.replacement == "" && strings.HasSuffix(r.old, "\n"):
		found.span.Start = lineStart
	case len(wanted) < 2 || !isBlank(r.old[len(sent[0]):]):
		// Further lines of the old text matched as they are, so the new ones are indented in full too.
	case indentOf(r.old) != "":
		for i, line := range wanted {
			if !isBlank(line) {
				wanted[i] = margin + line
			}
		}
		found.span.Start, found.span.New = lineStart, strings.Join(wanted, "")
		found.notes = append(found.notes, indentation.notes()...)
	case r.fromModel && !isBlank(wanted[1]) && indentOf(wanted[1]) == "" && !strings.ContainsAny(wanted[1][:1], ")]}"):
		return match{}, fault.New(fault.NoMatch,
			"Line %d is indented and the line that the new text adds is not, so it is unclear where that belongs.",
			lineAt(content, start)).WithHint("Send the edit again, with every line of old and new indented as it is to be in the file.")
	}
	return found, nil
}
