// Package edit works out the new bytes of a text file from what a model or a
// person asked for. It does no I/O. It normalises text only to find a place, and
// never changes a byte outside that place.
package edit

import (
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/text"
)

// A Result is a file's new content.
type Result struct {
	Bytes []byte
	// Notes are sentences on what was not taken exactly as it was sent.
	Notes []string
}

// An Editor makes edits to one file.
type Editor struct {
	// Path tells what kind of file it is.
	Path string
	// ForModel is set when a model wrote the edit. The old text must then match whole words, and common
	// model mistakes are repaired. A person's edit is applied as given.
	ForModel bool
}

// Replace puts replacement in the one place where old occurs.
func (e Editor) Replace(raw []byte, old, replacement string) (Result, error) {
	doc, err := text.Decode(raw)
	if err != nil {
		return Result{}, err
	}
	content := doc.Text()
	old, replacement = withLF(content, old), withLF(content, replacement)
	switch {
	case old == replacement:
		return Result{}, fault.New(fault.Invalid, "The old and the new text are the same, so nothing would change.").
			WithHint("Send the lines as they are now in old, and as they should be in new.")
	case old == "" && content != "":
		return Result{}, fault.New(fault.Invalid, "The old text is empty, but the file is not.").
			WithHint("To insert, send a neighbouring line in old, and that line with the addition in new.")
	}
	found, err := e.locate(content, old, replacement)
	if err != nil {
		return Result{}, err
	}
	span, escaped := e.escapedForNotebook(content, keepOpenEnd(content, found.span))
	replaced := content[span.Start:span.End]
	if replaced == span.New {
		return Result{}, fault.New(fault.Invalid, "Line %d already reads as the new text, so nothing would change.", lineAt(content, span.Start)).
			WithHint("Read the file to see whether an edit is still needed.")
	}
	if err := e.refuseOmission(content, replaced, span.New, droppedByEdit); err != nil {
		return Result{}, err
	}
	spans := compare(replaced, span.New).spans(span.Start)
	mended, tabbed := e.withRecipeTabs(content, content[:span.Start]+span.New+content[span.End:])
	if tabbed != nil {
		spans = compare(content, mended).spans(0)
	}
	edited, err := doc.Splice(spans)
	return Result{Bytes: edited, Notes: slices.Concat(found.notes, escaped, tabbed)}, err
}

// withLF converts the line endings of sent to those of content. content has CR LF only where the file
// has a stray CR before a line ending.
func withLF(content, sent string) string {
	if strings.Contains(content, "\r\n") {
		return sent
	}
	return strings.ReplaceAll(sent, "\r\n", "\n")
}

// keepOpenEnd keeps an edit from adding a final newline to a file that has none, unless that is the whole edit.
func keepOpenEnd(content string, span text.Span) text.Span {
	if content == "" || strings.HasSuffix(content, "\n") || span.End < len(content) || span.New == content[span.Start:]+"\n" {
		return span
	}
	span.End = len(content)
	if span.New == "" && strings.HasSuffix(content[:span.Start], "\n") {
		span.Start--
	}
	span.New = strings.TrimSuffix(span.New, "\n")
	return span
}

func lineAt(content string, offset int) int { return 1 + strings.Count(content[:offset], "\n") }
