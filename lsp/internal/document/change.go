package document

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"
)

// Change is one of the content changes of a didChange. Without a range, it is the whole text.
type Change struct {
	Range *protocol.Range
	Text  string
}

// applySome makes the first change, and with it those that each lie before the one
// before. Editors report many edits in that order, and one pass then does them all.
func applySome(text string, encoding Encoding, changes []Change) (_ string, rest []Change) {
	if changes[0].Range == nil {
		return changes[0].Text, changes[1:]
	}
	mapper, untouched := NewMapper(text, encoding), len(text)
	var backwards []string
	for rest = changes; len(rest) > 0 && rest[0].Range != nil; rest = rest[1:] {
		start, end := mapper.Offset(rest[0].Range.Start), mapper.Offset(rest[0].Range.End)
		start, end = min(start, end), max(start, end)
		if backwards != nil && end >= untouched {
			break
		}
		backwards, untouched = append(backwards, text[end:untouched], rest[0].Text), start
	}
	backwards = append(backwards, text[:untouched])
	slices.Reverse(backwards)
	return strings.Join(backwards, ""), rest
}
