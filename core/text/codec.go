package text

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// undecodable stands in the text for bytes that spell no character.
const undecodable = "\ufffd"

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// A codec converts one character at a time, so that every offset in the text
// maps to one in the file. With neither order nor legacy, it is UTF-8.
type codec struct {
	name string
	// unit is the size of an ASCII character in bytes.
	unit   int
	order  byteOrder
	legacy encoding.Encoding
	// rivals are the other code pages that the text may be in, if legacy was a weak guess.
	rivals []*codec
}

func utf8Codec() *codec { return &codec{name: "UTF-8", unit: 1} }

func (c *codec) isUTF8() bool { return c.order == nil && c.legacy == nil }

// next appends the first character of src, taking CRLF as one, and returns how
// many bytes spelt it.
func (c *codec) next(dst, src []byte) ([]byte, int) {
	first := c.unitAt(src)
	switch {
	case first == '\r' && len(src) >= 2*c.unit && c.unitAt(src[c.unit:]) == '\n':
		return append(dst, '\n'), 2 * c.unit
	case first < utf8.RuneSelf:
		return append(dst, byte(first)), c.unit
	case c.legacy != nil:
		return c.nextLegacy(dst, src)
	case c.unit == 1:
		r, size := utf8.DecodeRune(src)
		return utf8.AppendRune(dst, r), size
	case c.unit == 2 && len(src) >= 4:
		if r := utf16.DecodeRune(rune(first), rune(c.unitAt(src[2:]))); r != utf8.RuneError {
			return utf8.AppendRune(dst, r), 4
		}
	}
	return utf8.AppendRune(dst, rune(first)), c.unit
}

func (c *codec) unitAt(src []byte) uint32 {
	switch c.unit {
	case 1:
		return uint32(src[0])
	case 2:
		return uint32(c.order.Uint16(src))
	}
	return c.order.Uint32(src)
}

// nextLegacy gives up just one byte of a bad sequence, so that a stray lead byte
// cannot swallow the character after it.
func (c *codec) nextLegacy(dst, src []byte) ([]byte, int) {
	if table, ok := c.legacy.(*charmap.Charmap); ok {
		return utf8.AppendRune(dst, table.DecodeByte(src[0])), 1
	}
	decoder, start := c.legacy.NewDecoder(), len(dst)
	dst = append(dst, make([]byte, 2*utf8.UTFMax)...)
	for size := 1; size <= min(4, len(src)); size++ {
		// An error only says that size bytes are too few.
		written, read, _ := decoder.Transform(dst[start:], src[:size], false)
		if read == 0 {
			continue
		}
		if r, _ := utf8.DecodeRune(dst[start : start+written]); r != utf8.RuneError {
			return dst[:start+written], read
		}
		break
	}
	return append(dst[:start], undecodable...), 1
}

// conflictingRival returns a rival that would spell r differently or not at all, or nil.
func (c *codec) conflictingRival(r rune) *codec {
	for _, rival := range c.rivals {
		ours, _ := c.put(nil, r)
		if theirs, ok := rival.put(nil, r); !ok || !bytes.Equal(ours, theirs) {
			return rival
		}
	}
	return nil
}

// put appends r, unless the encoding has no spelling that reads back as r.
func (c *codec) put(dst []byte, r rune) ([]byte, bool) {
	switch {
	case c.unit == 4:
		return c.order.AppendUint32(dst, uint32(r)), true
	case c.unit == 2 && r > 0xFFFF:
		high, low := utf16.EncodeRune(r)
		return c.order.AppendUint16(c.order.AppendUint16(dst, uint16(high)), uint16(low)), true
	case c.unit == 2:
		return c.order.AppendUint16(dst, uint16(r)), true
	case c.legacy == nil || r < utf8.RuneSelf:
		return utf8.AppendRune(dst, r), true
	}
	spelt, err := c.legacy.NewEncoder().Bytes(utf8.AppendRune(nil, r))
	if err != nil || len(spelt) == 0 || r == utf8.RuneError {
		return dst, false
	}
	back, _ := c.next(nil, spelt)
	return append(dst, spelt...), string(back) == string(r)
}
