// Package content is what a document says, read from Markdown or from a table. It holds text and web
// links only: nothing in it can make a writer read a file, fetch an address or run anything.
package content

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is a sort of block.
type Kind int

// The kinds of block.
const (
	Paragraph Kind = iota
	Heading
	Code
	Quote
	Bullets
	Numbers
	Item
	Table
	Rule
)

// Block is a paragraph, or something else that takes whole lines.
type Block struct {
	Kind Kind
	// Number is a heading's level, or the first number of a list.
	Number int
	Text   Text
	// Children are the items of a list, or the blocks of an item or a quotation.
	Children []Block
	// Rows are a table's, the header first. Each has a cell for every column.
	Rows [][]Text
	// Align has the alignment of each column, as HTML names it.
	Align []string
	// DecimalComma marks a table in which 1.234 may well be over a thousand.
	DecimalComma bool
}

// Text is a run of spans. A line break in it is one that the writer asked for.
type Text []Span

// Span is text in one style.
type Span struct {
	Text string
	// URL is a web or mail address.
	URL                        string
	Bold, Italic, Code, Struck bool
}

// WithAddresses puts each link's address after it, so that a reader sees where it leads.
func (t Text) WithAddresses() (all Text) {
	for i, span := range t {
		all = append(all, span)
		endsLink := span.URL != "" && (i+1 == len(t) || t[i+1].URL != span.URL)
		if endsLink && strings.TrimPrefix(span.URL, "mailto:") != span.Text {
			all = append(all, Span{Text: " (" + span.URL + ")"})
		}
	}
	return all
}

// Plain is WithAddresses with no styles.
func (t Text) Plain() string {
	var out strings.Builder
	for _, span := range t.WithAddresses() {
		out.WriteString(span.Text)
	}
	return out.String()
}

// Walk visits blocks and all that they hold, in the order of reading.
func Walk(blocks []Block, visit func(Block)) {
	for _, b := range blocks {
		visit(b)
		Walk(b.Children, visit)
	}
}

// Spans gives all the text of blocks.
func Spans(blocks []Block) (spans []*Span) {
	add := func(t Text) {
		for i := range t {
			spans = append(spans, &t[i])
		}
	}
	Walk(blocks, func(b Block) {
		add(b.Text)
		for _, row := range b.Rows {
			for _, cell := range row {
				add(cell)
			}
		}
	})
	return spans
}

// Words lists the words of blocks.
func Words(blocks []Block) (words []string) {
	for _, span := range Spans(blocks) {
		words = append(words, SplitWords(span.Text)...)
	}
	return words
}

// SplitWords gives the runs of letters and digits.
func SplitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Lengths gives the characters in the longest line of each of a table's columns, within bounds.
func (b Block) Lengths(least, most int) []int {
	lengths := make([]int, len(b.Align))
	for _, row := range b.Rows {
		for i, cell := range row {
			lengths[i] = max(lengths[i], least)
			for line := range strings.SplitSeq(cell.Plain(), "\n") {
				lengths[i] = max(lengths[i], min(utf8.RuneCountInString(line), most))
			}
		}
	}
	return lengths
}

// shares divides a table's width among its columns.
func (b Block) shares() (shares []float64) {
	lengths, total := b.Lengths(10, 30), 0
	for _, length := range lengths {
		total += length
	}
	for _, length := range lengths {
		shares = append(shares, float64(length)/float64(total))
	}
	return shares
}
