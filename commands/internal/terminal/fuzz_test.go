package terminal

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"localagent/core/text"
)

func FuzzMarkdownLosesOnlyItsMarksInAnyPieces(f *testing.F) {
	f.Add("# A **bold** `a*b`\n```go\nx **= 2\n```\na**b (**c**) \x1b[2J *", uint8(0))
	colours, marks := regexp.MustCompile("\x1b\\[[0-9]+m"), strings.NewReplacer("#", "", "*", "", "`", "", " ", "")
	screen := filepath.Join(f.TempDir(), "screen")
	show := func(t *testing.T, reply string, size int) string {
		file, err := os.Create(screen)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		w, m := &Writer{File: file, colour: true}, markdown{}
		for piece := range slices.Chunk([]rune(reply), size) {
			m.write(w, string(piece))
		}
		m.write(w, "\n")
		m.flush(w)
		shown, _ := os.ReadFile(screen)
		return colours.ReplaceAllString(string(shown), "")
	}
	f.Fuzz(func(t *testing.T, reply string, size uint8) {
		if !utf8.ValidString(reply) {
			return
		}
		whole, split := show(t, reply, len(reply)+1), show(t, reply, int(size)+1)
		if whole != split || marks.Replace(whole) != marks.Replace(text.Escape(reply)+"\n") {
			t.Errorf("%q shows as %q, and in pieces %q", reply, whole, split)
		}
	})
}

func FuzzAPasteIsOnlyTextWhateverWasTyped(f *testing.F) {
	f.Add("é\x1b[1;5C\x1bOA\x1b\x1b[24~\xff", "a\r\x03\x1b[A\x1b[201")
	f.Fuzz(func(t *testing.T, typed, pasted string) {
		if strings.Contains(typed, pasteBegins) || strings.Contains(pasted, pasteEnds) {
			return
		}
		// The letters end any sequence that was left open. With no input, a read fails.
		k := &keyboard{read: script(), pending: typed + "zzz" + pasteBegins + pasted + pasteEnds + "\r"}
		for key := ""; key != pasteBegins; {
			var err error
			key, err = k.next(t.Context())
			if err != nil || key == "" {
				t.Fatalf("%q, %v", key, err)
			}
			if !unicode.IsControl(rune(key[0])) && (!utf8.ValidString(key) || utf8.RuneCountInString(key) != 1) {
				t.Errorf("%q would be inserted", key)
			}
		}
		if k.pasted != pasted || k.pending != "\r" {
			t.Errorf("pasted %q, and %q is left", k.pasted, k.pending)
		}
	})
}
