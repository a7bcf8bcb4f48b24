package edit

import (
	"strings"
	"unicode/utf8"

	"localagent/core/diff"
	"localagent/core/text"
)

// Rewrite gives a file new content. It keeps the encoding, the byte order mark,
// the bytes of unchanged lines and the presence or absence of a final newline.
// An empty file has none of these to keep, and takes content as it is.
func (e Editor) Rewrite(raw []byte, content string) (Result, error) {
	if len(raw) == 0 {
		content, notes := e.withRecipeTabs("", content)
		return Result{Bytes: []byte(content), Notes: notes}, nil
	}
	doc, err := text.Decode(raw)
	if err != nil {
		return Result{}, err
	}
	before := doc.Text()
	content = withLF(before, content)
	if !strings.HasPrefix(before, "\ufeff") {
		content = strings.TrimPrefix(content, "\ufeff")
	}
	if before != "" && content != "" {
		if !strings.HasSuffix(before, "\n") {
			content = strings.TrimRight(content, "\n")
		} else if !strings.HasSuffix(content, "\n") {
			content += "\n"
		}
	}
	if err := refuseNumbered(before, content); err != nil {
		return Result{}, err
	}
	if err := e.refuseOmission(before, before, content, droppedByRewrite); err != nil {
		return Result{}, err
	}
	content, notes := e.withRecipeTabs(before, content)
	rewritten, err := doc.Splice(compare(before, content).spans(0))
	return Result{Bytes: rewritten, Notes: notes}, err
}

// SetText is Rewrite for content that a person or a program made: its final
// newline is taken as given, and it is not checked for placeholders.
func SetText(raw []byte, content string) ([]byte, error) {
	if len(raw) == 0 {
		return []byte(content), nil
	}
	doc, err := text.Decode(raw)
	if err != nil {
		return nil, err
	}
	return doc.Splice(compare(doc.Text(), withLF(doc.Text(), content)).spans(0))
}

// A comparison is the lines of a text before and after an edit.
type comparison struct {
	before, after []string
	changes       []diff.Change
}

func compare(before, after string) comparison {
	c := comparison{before: diff.Lines(before), after: diff.Lines(after)}
	c.changes = diff.Changes(c.before, c.after)
	return c
}

// spans returns the smallest spans of the old text that cover the changes, since only bytes outside a
// span are sure to be kept. The old text starts at offset.
func (c comparison) spans(offset int) []text.Span {
	var spans []text.Span
	add := func(before, after string) {
		spans = append(spans, narrow(before, after, offset))
		offset += len(before)
	}
	passed := 0
	for _, change := range c.changes {
		for _, line := range c.before[passed:change.OldStart] {
			offset += len(line)
		}
		passed = change.OldEnd
		removed, added := c.before[change.OldStart:change.OldEnd], c.after[change.NewStart:change.NewEnd]
		if len(removed) != len(added) {
			add(strings.Join(removed, ""), strings.Join(added, ""))
			continue
		}
		for i := range removed {
			add(removed[i], added[i])
		}
	}
	return spans
}

// narrow leaves out the whole characters that both texts start or end with.
func narrow(before, after string, offset int) text.Span {
	for before != "" {
		_, size := utf8.DecodeRuneInString(before)
		if !strings.HasPrefix(after, before[:size]) {
			break
		}
		before, after, offset = before[size:], after[size:], offset+size
	}
	for before != "" {
		_, size := utf8.DecodeLastRuneInString(before)
		if !strings.HasSuffix(after, before[len(before)-size:]) {
			break
		}
		before, after = before[:len(before)-size], after[:len(after)-size]
	}
	return text.Span{Start: offset, End: offset + len(before), New: after}
}
