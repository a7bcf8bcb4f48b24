package text

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// sniffLength is how much of a file decides whether it is text, as in Git.
const sniffLength = 8000

// detect chooses the encoding of raw, and says how long its byte order mark is.
func detect(raw []byte) (enc *codec, mark int) {
	enc, mark, _ = sniff(raw)
	switch {
	case enc != nil:
		return enc, mark
	case mostlyUTF8(raw):
		return utf8Codec(), 0
	}
	return guess(raw, systemCodePage()), 0
}

// sniff finds a byte order mark and its length, or UTF-16 without one. A nil
// codec means UTF-8 or a code page, which only the whole file can tell apart.
func sniff(raw []byte) (enc *codec, mark int, isBinary bool) {
	head := raw[:min(len(raw), sniffLength)]
	enc, mark = byteOrderMark(head)
	if enc != nil {
		for at := mark; at+enc.unit <= len(head); at += enc.unit {
			if enc.unitAt(head[at:]) == 0 {
				return enc, mark, true
			}
		}
		return enc, mark, false
	}
	if bytes.IndexByte(head, 0) < 0 {
		return nil, 0, !utf8.Valid(head) && countControls(head)*10 > len(head)
	}
	little, big := utf16Codec(false), utf16Codec(true)
	switch asLittle, asBig := utf16Evidence(head, little), utf16Evidence(head, big); {
	case asBig > asLittle:
		return big, 0, false
	case asLittle > 0:
		return little, 0, false
	}
	return nil, 0, true
}

func utf16Codec(bigEndian bool) *codec {
	if bigEndian {
		return &codec{name: "UTF-16 BE", unit: 2, order: binary.BigEndian}
	}
	return &codec{name: "UTF-16 LE", unit: 2, order: binary.LittleEndian}
}

func byteOrderMark(head []byte) (*codec, int) {
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case starts("\xef\xbb\xbf"):
		return utf8Codec(), 3
	case starts("\xff\xfe\x00\x00"):
		return &codec{name: "UTF-32 LE", unit: 4, order: binary.LittleEndian}, 4
	case starts("\x00\x00\xfe\xff"):
		return &codec{name: "UTF-32 BE", unit: 4, order: binary.BigEndian}, 4
	case starts("\xff\xfe"):
		return utf16Codec(false), 2
	case starts("\xfe\xff"):
		return utf16Codec(true), 2
	}
	return nil, 0
}

// utf16Evidence counts the ASCII characters in head, or is 0 if it is not UTF-16 text.
func utf16Evidence(head []byte, enc *codec) int {
	units := len(head) / 2
	if len(head)%2 == 1 && units < 16 {
		return 0
	}
	var ascii, spaces, odd int
	for at := 0; at+2 <= len(head); at += 2 {
		switch r := rune(enc.unitAt(head[at:])); {
		case r == 0:
			return 0
		case r < utf8.RuneSelf && !isControl(byte(r)):
			ascii++
			if r <= ' ' {
				spaces++
			}
		case utf16.IsSurrogate(r) && at+4 <= len(head) && utf16.DecodeRune(r, rune(enc.unitAt(head[at+2:]))) != utf8.RuneError:
			at += 2
		case !unicode.IsGraphic(r):
			odd++
			if odd*50 > units {
				return 0
			}
		}
	}
	// ASCII with a few NULs in it would read as Chinese.
	narrow := utf8.Valid(head) && countControls(head) == bytes.Count(head, []byte{0})
	otherScript := spaces > 0 && ascii*40 >= units && !narrow
	if ascii*2 <= units && !otherScript {
		return 0
	}
	return ascii
}

// isControl leaves out the control characters that logs and source files hold.
func isControl(b byte) bool {
	return b < '\a' || (b > '\r' && b < ' ' && b != 0x1b)
}

func countControls(head []byte) (count int) {
	for _, b := range head {
		if isControl(b) {
			count++
		}
	}
	return count
}

// mostlyUTF8 lets a UTF-8 file keep its encoding despite a few stray bytes.
// Code pages spell valid sequences by chance, but far fewer than bad ones.
func mostlyUTF8(body []byte) bool {
	if utf8.Valid(body) {
		return true
	}
	var good, bad int
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		if size > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
		body = body[size:]
	}
	return good >= bad
}
