package command

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzOutputIsCleanedTheSameInAnyPieces(f *testing.F) {
	f.Add("\x1b[31m--- FAIL: TestA\x1b[0m\r\n  a_test.go:3: é\r50%\r\x1b]8;;x\x1b\\link\x07\x1b(B", uint8(0))
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		if !utf8.ValidString(output) {
			return
		}
		whole, split, pieces := string((&capture{}).clean(output)), "", &capture{}
		for piece := range slices.Chunk([]rune(output), 1+int(size)) {
			split += string(pieces.clean(string(piece)))
		}
		if whole != split || strings.ContainsAny(whole, "\x1b\r") || !utf8.ValidString(whole) {
			t.Errorf("%q gives %q, and in pieces %q", output, whole, split)
		}
		if digest := failures(whole); utf8.ValidString(whole) && !utf8.ValidString(digest) {
			t.Errorf("the failures of %q are %q", whole, digest)
		}
	})
}

func FuzzARuleIsReachedWhateverStandsAroundIt(f *testing.F) {
	f.Add("a:\n\techo\nb:\n", "b a: c\n", "b")
	f.Add("X := 1\n-include b\nb:: a ; x # y", "\t\\\n", "")
	f.Fuzz(func(t *testing.T, before, after, other string) {
		if strings.HasSuffix(before, "\\") || strings.ContainsAny(other, ":=#;({\n") {
			return
		}
		m := parseMakefile(fmt.Sprintf("%s\nwanted %s: needed\nneeded:\n\t./check\n%s", before, other, after))
		if lines := m.reach([]string{"wanted"}); !slices.Contains(lines, "\t./check") {
			t.Errorf("reached only %q", lines)
		}
		if again := m.reach([]string{"wanted", "needed"}); again != nil {
			t.Errorf("reached %q twice", again)
		}
	})
}
