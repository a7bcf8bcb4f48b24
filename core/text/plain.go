// Package text turns bytes, as people and programs really save them, into
// UTF-8 and back. It does no I/O, and never changes a byte that it was not
// asked to change, even when it has guessed an encoding wrongly.
package text

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
)

// Plain decodes input that is only read, such as a settings file or standard
// input, to UTF-8 with LF endings and no byte order mark. Bytes that spell no
// character become U+FFFD.
func Plain(raw []byte) string { return newDocument(raw).text }

// Labelled is Plain for bytes that come with the name of their encoding, as a
// web page does. A byte order mark overrules the label, and an unknown one is ignored.
func Labelled(raw []byte, label string) string {
	declared, err := htmlindex.Get(label)
	_, mark := byteOrderMark(raw)
	// Many servers call everything Latin-1, which is next to never valid UTF-8 by chance.
	if err != nil || mark > 0 || declared == charmap.Windows1252 && utf8.Valid(raw) {
		return Plain(raw)
	}
	// Decoders replace what they cannot read, so they do not fail.
	decoded, _ := declared.NewDecoder().Bytes(raw)
	return decodeAll(decoded, utf8Codec())
}

// IsBinary reports whether raw starts like something other than text. The first
// 8,000 bytes decide, so a caller may pass just those.
func IsBinary(raw []byte) bool {
	_, _, isBinary := sniff(raw)
	return isBinary
}

// IsASCII reports whether s holds nothing but ASCII.
func IsASCII[T string | []byte](s T) bool {
	// Search asks this of whole files, so it goes eight bytes at a time.
	for ; len(s) >= 8; s = s[8:] {
		if binary.LittleEndian.Uint64([]byte(s[:8]))&0x8080808080808080 != 0 {
			return false
		}
	}
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// KeepsASCII reports whether each run of ASCII within a line of raw's text is
// spelt by the same bytes in raw, as it is in all but UTF-16 and UTF-32.
func KeepsASCII(raw []byte) bool {
	head := raw[:min(len(raw), sniffLength)]
	enc, _ := byteOrderMark(head)
	return (enc == nil || enc.unit == 1) && bytes.IndexByte(head, 0) < 0
}

// decodeAll is the whole of body as UTF-8 with LF endings.
func decodeAll(body []byte, enc *codec) string {
	if enc.isUTF8() && utf8.Valid(body) {
		return strings.ReplaceAll(string(body), "\r\n", "\n")
	}
	decoded := make([]byte, 0, len(body))
	for at := 0; at < len(body); {
		var size int
		decoded, size = enc.next(decoded, body[at:])
		at += size
	}
	return string(decoded)
}
