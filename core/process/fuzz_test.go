package process

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzUTF8OutputIsTheSameInAnyPieces(f *testing.F) {
	f.Add("é😀\r\n日本語", uint8(0))
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		if !utf8.ValidString(output) || strings.ContainsAny(output, "\x00\ufeff") {
			return
		}
		if got := decodeInPieces(t, []byte(output), int(size)+1); got != strings.ReplaceAll(output, "\r\n", "\n") {
			t.Errorf("%q gives %q", output, got)
		}
	})
}

func FuzzQuotedWordsComeBackWhole(f *testing.F) {
	f.Add(`C:\Program Files\it's`, "", true)
	f.Add(`a\ "b"`, "$HOME\n'", false)
	f.Fuzz(func(t *testing.T, first, second string, windows bool) {
		if !utf8.ValidString(first) || !utf8.ValidString(second) || windows && strings.Contains(first+second, `"`) {
			return
		}
		quote := func(word string) string {
			if windows {
				return `"` + word + `"`
			}
			return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		line := " " + quote(first) + "\t " + quote(second)
		if got := Words(line, windows); !slices.Equal(got, []string{first, second}) {
			t.Errorf("%q gives %q", line, got)
		}
		if !strings.ContainsAny(first, `"'\`) && !slices.Equal(Words(first, windows), strings.Fields(first)) {
			t.Errorf("%q gives %q", first, Words(first, windows))
		}
	})
}
