// Package edit works out the new bytes of a text file from what a model or a
// person asked for. It does no I/O. It normalises text only to find a place, and
// never changes a byte outside that place.
package edit

import (
	"fmt"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/store"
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
	span := keepOpenEnd(content, found.span)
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
	return Result{Bytes: edited, Notes: slices.Concat(found.notes, tabbed)}, err
}

// ReplaceAll puts replacement in every place where old occurs exactly. With so many places at stake, it forgives no difference.
func (e Editor) ReplaceAll(raw []byte, old, replacement string) (Result, error) {
	doc, err := text.Decode(raw)
	if err != nil {
		return Result{}, err
	}
	content := doc.Text()
	old, replacement = withLF(content, old), withLF(content, replacement)
	var starts []int
	inWords := 0
	for from := 0; ; {
		at := strings.Index(content[from:], old)
		if at < 0 {
			break
		}
		at += from
		if e.ForModel && (splitsWord(content, at) || splitsWord(content, at+len(old))) {
			inWords, from = inWords+1, at+1
		} else {
			starts, from = append(starts, at), at+len(old)
		}
	}
	if len(starts) < 2 || old == replacement {
		result, err := e.Replace(raw, old, replacement)
		result.Notes = append(result.Notes, leftInWords(inWords)...)
		return result, err
	}
	if err := e.refuseOmission(content, old, replacement, droppedByEdit); err != nil {
		return Result{}, err
	}
	if len(content)+len(starts)*len(replacement) > maxReplaced {
		return Result{}, store.TooLarge("The result", maxReplaced)
	}
	var spans []text.Span
	for _, start := range starts {
		spans = append(spans, text.Span{Start: start, End: start + len(old), New: replacement})
	}
	edited, err := doc.Splice(spans)
	notes := append([]string{fmt.Sprintf("It was replaced in %d places.", len(starts))}, leftInWords(inWords)...)
	return Result{Bytes: edited, Notes: notes}, err
}

// maxReplaced keeps a long replacement for a short, common text from filling the memory.
const maxReplaced = 32 << 20

func leftInWords(count int) []string {
	if count == 0 {
		return nil
	}
	return []string{"It also occurs inside longer words, in " + present.Counted(count, "place") + "; those were left alone."}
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
