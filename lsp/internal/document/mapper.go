// Package document keeps the texts that an editor has open, and does all the
// arithmetic of positions in them. It never reads or writes a file.
package document

import (
	"sort"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

// Encoding is the unit in which a position counts characters.
type Encoding string

// The encodings. UTF16 is the protocol's default.
const (
	UTF8  Encoding = "utf-8"
	UTF16 Encoding = "utf-16"
)

const mark = "\ufeff"

// Mapper converts between positions and byte offsets in one text, whose lines end
// with LF, CRLF or CR.
type Mapper struct {
	text     string
	encoding Encoding
	starts   []int
}

// NewMapper indexes a text's lines.
func NewMapper(text string, encoding Encoding) *Mapper {
	m := &Mapper{text, encoding, make([]int, 1, strings.Count(text, "\n")+1)}
	for at := range len(text) {
		if text[at] == '\n' || text[at] == '\r' && (at+1 == len(text) || text[at+1] != '\n') {
			m.starts = append(m.starts, at+1)
		}
	}
	return m
}

func (m *Mapper) width(r rune, size int) int {
	if m.encoding == UTF8 {
		return size
	}
	return utf16.RuneLen(r)
}

// line returns a line without its ending.
func (m *Mapper) line(number int) string {
	if number+1 == len(m.starts) {
		return m.text[m.starts[number]:]
	}
	return strings.TrimRight(m.text[m.starts[number]:m.starts[number+1]], "\r\n")
}

// Offset finds a position. One past the end of its line or of the text means that
// end, and one inside a character means the character's start.
func (m *Mapper) Offset(position protocol.Position) int {
	if uint64(position.Line) >= uint64(len(m.starts)) {
		return len(m.text)
	}
	line, at := m.line(int(position.Line)), 0
	for left := int64(position.Character); at < len(line); {
		r, size := utf8.DecodeRuneInString(line[at:])
		left -= int64(m.width(r, size))
		if left < 0 {
			break
		}
		at += size
	}
	return m.starts[position.Line] + at
}

// Position finds an offset.
func (m *Mapper) Position(offset int) protocol.Position {
	number := sort.SearchInts(m.starts, offset+1) - 1
	line, units := m.line(number), 0
	for line = line[:min(len(line), offset-m.starts[number])]; line != ""; {
		r, size := utf8.DecodeRuneInString(line)
		line, units = line[size:], units+m.width(r, size)
	}
	return protocol.Position{Line: uint32(number), Character: uint32(units)}
}

// Range is the range between two offsets.
func (m *Mapper) Range(start, end int) protocol.Range {
	return protocol.Range{Start: m.Position(start), End: m.Position(end)}
}

// Lines covers the lines first to last, counted from 0, without the indent of the
// first. Lines that are not there count as the last that is.
func (m *Mapper) Lines(first, last int) protocol.Range {
	final := len(m.starts) - 1
	if final > 0 && m.line(final) == "" {
		final--
	}
	first = max(0, min(first, final))
	last = max(first, min(last, final))
	indent := len(m.line(first)) - len(strings.TrimLeft(m.line(first), " \t"+mark))
	return m.Range(m.starts[first]+indent, m.starts[last]+len(m.line(last)))
}

// Plain is a text with LF endings and no byte order mark.
func Plain(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, mark), "\r\n", "\n")
}
