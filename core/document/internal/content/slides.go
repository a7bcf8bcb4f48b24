package content

import (
	"strings"
	"unicode/utf8"
)

// What the body of one of pandoc's slides holds, roughly.
const (
	slideLines      = 8
	slideCharacters = 60
)

// Slides puts a rule between slides. Each heading and each table starts one, and what would run
// off a slide goes on the next, under the same heading.
func Slides(blocks []Block) (all []Block) {
	var title []Block
	used := 0
	start := func() {
		if len(all) > 0 {
			all = append(all, Block{Kind: Rule})
		}
		all, used = append(all, title...), 0
	}
	for _, b := range blocks {
		switch b.Kind {
		case Heading:
			title = []Block{b}
			start()
		case Rule:
			title, used = nil, slideLines
		default:
			for _, piece := range b.pieces(slideLines - used) {
				height := piece.height()
				if piece.Kind == Table {
					height = slideLines
				}
				if used > 0 && used+height > slideLines {
					start()
				}
				all, used = append(all, piece), used+height
			}
		}
	}
	return all
}

// height is a block's lines on a slide.
func (b Block) height() (lines int) {
	if b.Text != nil {
		lines = b.Text.height(slideCharacters)
	}
	for _, child := range b.Children {
		lines += child.height()
	}
	return lines
}

func (t Text) height(width int) (lines int) {
	var text strings.Builder
	for _, span := range t {
		text.WriteString(span.Text)
	}
	for line := range strings.SplitSeq(text.String(), "\n") {
		lines += 1 + max(0, utf8.RuneCountInString(line)-1)/width
	}
	return lines
}

// pieces splits a table, a list or code into blocks that each fit a slide. The first has only room lines.
func (b Block) pieces(room int) (pieces []Block) {
	switch b.Kind {
	case Table:
		shares := b.shares()
		rowHeight := func(row []Text) (lines int) {
			for i, cell := range row {
				lines = max(lines, cell.height(max(1, int(slideCharacters*shares[i]))))
			}
			return lines
		}
		most := slideLines - rowHeight(b.Rows[0])
		for _, rows := range chunks(b.Rows[1:], rowHeight, most, most) {
			pieces = append(pieces, Block{Kind: Table, Align: b.Align, Rows: append([][]Text{b.Rows[0]}, rows...)})
		}
	case Bullets, Numbers, Quote:
		number := b.Number
		for _, children := range chunks(b.Children, Block.height, room, slideLines) {
			pieces, number = append(pieces, Block{Kind: b.Kind, Number: number, Children: children}), number+len(children)
		}
	case Code:
		lineHeight := func(line string) int { return Text{{Text: line}}.height(slideCharacters) }
		for _, lines := range chunks(strings.Split(b.Text.Plain(), "\n"), lineHeight, slideLines, slideLines) {
			pieces = append(pieces, Block{Kind: Code, Text: Text{{Text: strings.Join(lines, "\n"), Code: true}}})
		}
	}
	if pieces == nil {
		return []Block{b}
	}
	return pieces
}

// chunks splits items by their heights. An item that is too high for any chunk has one to itself.
func chunks[T any](items []T, height func(T) int, firstRoom, room int) (all [][]T) {
	left := firstRoom
	for _, item := range items {
		h := height(item)
		if h > left {
			all, left = append(all, nil), room
		} else if all == nil {
			all = append(all, nil)
		}
		all[len(all)-1], left = append(all[len(all)-1], item), left-h
	}
	return all
}
