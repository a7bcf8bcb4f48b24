package suite

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const formats = "Use crlf, and at most one of utf-8-bom, utf-16le, utf-16be and windows-1252."

// format does not use core/text, because the legacy tasks test that package.
func (t *Task) format(name string) (codec encoding.Encoding, crlf bool, err error) {
	codec = encoding.Nop
	for word := range strings.FieldsSeq(strings.ToLower(t.SavedAs[name])) {
		switch word {
		case "crlf":
			crlf = true
		case "utf-8-bom":
			codec = unicode.UTF8BOM
		case "utf-16le":
			codec = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
		case "utf-16be":
			codec = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
		case "windows-1252":
			codec = charmap.Windows1252
		default:
			return nil, false, fmt.Errorf("%q is unknown", word)
		}
	}
	return codec, crlf, nil
}

// Encode gives the bytes of a text, saved as the named file is.
func (t *Task) Encode(name, content string) ([]byte, error) {
	codec, crlf, err := t.format(name)
	if err != nil {
		return nil, err
	}
	if crlf {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	return codec.NewEncoder().Bytes([]byte(content))
}

// Decode gives the text of the named file, and whether it is still saved as it was.
func (t *Task) Decode(name string, raw []byte) (content string, intact bool) {
	codec, crlf, err := t.format(name)
	if err != nil {
		return string(raw), false
	}
	plain, err := codec.NewDecoder().Bytes(raw)
	if err != nil {
		return string(raw), false
	}
	content = string(plain)
	if crlf {
		content = strings.ReplaceAll(content, "\r\n", "\n")
	}
	again, err := t.Encode(name, content)
	return content, err == nil && bytes.Equal(again, raw)
}
