package edit

import (
	"bytes"
	"strings"
	"testing"
	"unicode"

	"localagent/core/text"
)

// FuzzALooseMatchChangesOnlyItsOwnLines sends a sloppy copy of some lines, which
// stand between others that no reading of it can match.
func FuzzALooseMatchChangesOnlyItsOwnLines(f *testing.F) {
	f.Add("\tif a {  \n\t\tb(“x”)\n\t}\n", "    if a {\n        b(\"x\")\n    }\n", "    if a {\n        c()\n    }\n")
	f.Add("a\r\nb\r\n", "1| a\n2| b", "1| a\n2| c")
	f.Fuzz(func(t *testing.T, lines, old, replacement string) {
		const above, below = "\ufeff\t↑ \r\n", "\n ↓\t\r\n↓"
		raw := []byte(above + lines + below)
		if strings.ContainsAny(lines+old, "↑↓") || strings.TrimSpace(old) == "" {
			return
		}
		got, err := model.Replace(raw, old, replacement)
		if err != nil {
			return
		}
		if !bytes.HasPrefix(got.Bytes, []byte("\ufeff\t↑")) || !bytes.HasSuffix(got.Bytes, []byte("↓\t\r\n↓")) {
			t.Errorf("it gave %q", got.Bytes)
		}
		// However loose the match, the file gains and loses just the letters that were sent.
		balance := map[rune]int{}
		for sign, side := range map[int]string{1: text.Plain(raw) + replacement, -1: text.Plain(got.Bytes) + old} {
			for _, r := range side {
				if r < unicode.MaxASCII && unicode.IsLetter(r) {
					balance[r] += sign
				}
			}
		}
		for letter, surplus := range balance {
			if surplus != 0 {
				t.Errorf("%q has %d of %q too few", got.Bytes, surplus, letter)
			}
		}
	})
}

func FuzzAWarningAboutBracketsNamesALineOfTheFile(f *testing.F) {
	f.Add("f(\"\\")
	f.Add("a = /[(\\")
	f.Fuzz(func(t *testing.T, source string) {
		for _, extension := range []string{".py", ".ts", ".cs", ".java", ".rs"} {
			spelling, _ := spellingOf(extension)
			if line, reason := spelling.check(source); reason != "" && (line < 1 || line > 1+strings.Count(source, "\n")) {
				t.Errorf("%s: line %d: %s", extension, line, reason)
			}
		}
	})
}

func FuzzMendingAMakefileChangesOnlyIndents(f *testing.F) {
	f.Add("a: b\n  c \\\n  d\nifdef A\n  B = 1\nendif\n")
	f.Fuzz(func(t *testing.T, source string) {
		mended, _ := Editor{"Makefile", true}.withRecipeTabs("", source)
		if line, _ := checkMakefile(mended); line != 0 || text.OneLine(mended) != text.OneLine(source) {
			t.Errorf("it gave %q", mended)
		}
	})
}
