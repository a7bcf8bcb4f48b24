package edit

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"localagent/core/fault"
	"localagent/core/text"
)

var model = Editor{Path: "a.code", ForModel: true}

type replaceCase struct{ name, raw, old, replacement, want string }

func replaceCases() []replaceCase {
	return []replaceCase{
		{"CRLF", "a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"},
		{"CRLF sent for LF", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"},
		{"mixed endings", "a\r\nb\nc\r\n", "a\nb\nc\n", "b\nC\n", "b\nC\r\n"},
		{"Windows-1252", "caf\xe9\nn = 1\n", "n = 1", "n = é", "caf\xe9\nn = \xe9\n"},
		{"UTF-16", "\xff\xfea\x00\r\x00\n\x00", "a", "b\nc", "\xff\xfeb\x00\r\x00\n\x00c\x00\r\x00\n\x00"},
		{"literal", "x\n", "x", `$$ $& \1 $1`, "$$ $& \\1 $1\n"},
		{"empty file", "", "", "a\n", "a\n"},
		{"exact beats loose", "a \nb\na\nb\n", "a\nb", "c", "a \nb\nc\n"},
		{"no final newline", "a\nb", "b", "c\n", "a\nc"},
		{"final newline sent", "a\nb", "b\n", "b\nc\n", "a\nb\nc"},
		{"last line deleted", "a\r\nb", "b\n", "", "a"},
		{"final newline asked for", "a", "a", "a\n", "a\n"},
		{"trailing space in the file", "a  \nb\t\nc\n", "a\nb\nc", "a\nB\nc", "a  \nB\t\nc\n"},
		{"trailing space sent", "a\nb\n", "a \nb ", "a \nc", "a\nc\n"},
		{"spaces for tabs", "f {\n\tif x {\n\t\ty\n\t}\n}\n", "    if x {\n        y\n    }", "    if x {\n        if z {\n            y\n        }\n    }",
			"f {\n\tif x {\n\t\tif z {\n\t\t\ty\n\t\t}\n\t}\n}\n"},
		{"two spaces for a tab", "\t\ty\n", "    y", "    if z {\n      y\n    }", "\t\tif z {\n\t\t\ty\n\t\t}\n"},
		{"spaces for tabs, shifted", "\t\ty\n", "    y", "    if z {\n        y\n    }", "\t\tif z {\n\t\t\ty\n\t\t}\n"},
		{"tabs for spaces", "a:\n  b\n", "\tb", "\tb:\n\t\tc", "a:\n  b:\n    c\n"},
		{"shifted left", "    if a:\n\n        b\n", "if a:\n\n    b\n", "if c:\n\n    b\n\nd\n", "    if c:\n\n        b\n\n    d\n"},
		{"shifted right", "a\n  b\n", "    a\n      b", "    a\n      c", "a\n  c\n"},
		{"first indent dropped", "\tif a {\n\t\tb\n\t}\n", "if a {\n        b\n    }", "if c {\n        d\n    }", "\tif c {\n\t\td\n\t}\n"},
		{"starts inside a line", "\tx = f(\n\t\t1)\n", "f(\n        1)", "g(\n        2)", "\tx = g(\n\t\t2)\n"},
		{"starts with a newline", "a\n\tb\n", "\n    b", "\n    c", "a\n\tc\n"},
		{"ends with an indent", "\ta\n\tb\n", "    a\n    ", "    c\n    ", "\tc\n\tb\n"},
		{"curly quotes in the file", "“a”\nit’s\nb\n", "\"a\"\nit's\nb", "\"a\"\nit's\nc", "“a”\nit’s\nc\n"},
		{"curly quotes sent", "f(\"a\")\n", "f(“a”)", `f("b")`, "f(\"b\")\n"},
		{"apostrophe in a changed line", "s = 'You’ve 3 left'\n", "'You've 3 left'", "'You've 4 left'", "s = 'You’ve 4 left'\n"},
		{"apostrophe in an added line", "f('You’ve 3')\n", "f('You've 3')", "f('You've 3')\nf('We've 4')", "f('You’ve 3')\nf('We’ve 4')\n"},
		{"curly quotes sent twice", "f(\"a\")\n", "f(“a”)", "f(“b”)", "f(\"b\")\n"},
		{"a quote changed on purpose", "it’s\u00a0a\n", "it’s a", "it's a", "it's\u00a0a\n"},
		{"no-break space", "p = 10\u00a0kg or so\n", "10 kg or so", "12 kg or just so", "p = 12\u00a0kg or just so\n"},
		{"split accent", "cafe\u0301 = 1\n", "café = 1", "café = 2\nf(café)", "cafe\u0301 = 2\nf(cafe\u0301)\n"},
		{"split syllables", "\u1112\u1161\u11ab = 1\n", "한 = 1", "한 = 2", "\u1112\u1161\u11ab = 2\n"},
		{"no width, and a dash", "a\u200bb – 1\n", "ab - 1", "ab - 2", "a\u200bb – 2\n"},
		{"lookalikes, numbers and indent", "\ta(‘x’, 1)\n", "1|     a('x', 1)", "1|     a('x', 2)", "\ta(‘x’, 2)\n"},
		{"part of the indent", "a:\n    b: 1\n", "  b: 1", "  b: 1\n  c: 2", "a:\n    b: 1\n    c: 2\n"},
		{"part of the indent, at an open end", "a:\n    b: 1", "  b: 1\n", "  b: 1\n  c: 2\n", "a:\n    b: 1\n    c: 2"},
		{"only the first indent left out", "a:\n    b: 1\n", "b: 1", "b: 1\n    c: 2", "a:\n    b: 1\n    c: 2\n"},
		{"a definition added below", "def f():\n    pass\n", "pass", "pass\n\ndef g(): pass", "def f():\n    pass\n\ndef g(): pass\n"},
		{"an indented line deleted", "a:\n    b: 1\nc: 2\n", "  b: 1\n", "", "a:\nc: 2\n"},
		{"the whole word of two", "wait = 300\nwait = 30\n", "wait = 30", "wait = 60", "wait = 300\nwait = 60\n"},
		{"text without spaces", "测试失败了\n", "失败", "成功", "测试成功了\n"},
		{"a comment that only sounds like an omission", "a()\nb()\nc()\n", "a()\nb()\nc()", "return None  # no changes", "return None  # no changes\n"},
		{"line numbers", "a\n\n\tb\n", "1| a\n2|\n3| \tb", "1| a\n2|\n\tx\n3| \tc", "a\n\n\tx\n\tc\n"},
		{"numbers with colons", "a\nb\n", "1: a\n2: b\n", "1: a\n2: c\n", "a\nc\n"},
		{"numbers with tabs", "a\nb\n", "     2\tb", "c", "a\nc\n"},
		{"numbers and spaces for tabs", "\ta\n", "1|     a", "1|     b", "\tb\n"},
		{"numbers that are content", "1: a\na\n", "1: a", "2: b", "2: b\na\n"},
	}
}

func TestReplace(t *testing.T) {
	for _, c := range replaceCases() {
		if got, err := model.Replace([]byte(c.raw), c.old, c.replacement); err != nil || string(got.Bytes) != c.want {
			t.Errorf("%s: got %q, want %q; %v", c.name, got.Bytes, c.want, err)
		}
	}
}

func TestAPersonMayReplacePartOfAWord(t *testing.T) {
	if got, err := (Editor{}).Replace([]byte("colour\n"), "our", "or"); err != nil || string(got.Bytes) != "color\n" {
		t.Errorf("got %q, %v", got.Bytes, err)
	}
}

func TestMakefilesAreMended(t *testing.T) {
	for _, c := range []replaceCase{
		{"Makefile", "all:\r\n\tgo build\r\n", "\tgo build", "    go build\n    A=1 go vet", "all:\r\n\tgo build\r\n\tA=1 go vet\r\n"},
		{"d/x.mk", "a: b\n\tx\n", "\tx\n", "\tx\n\nc: d\n  y \\\n    z\n", "a: b\n\tx\n\nc: d\n\ty \\\n    z\n"},
		{"Makefile", "a:\n\tx\n", "\tx\n", "\tx\nifdef A\n  B := 1\nendif\n", "a:\n\tx\nifdef A\n  B := 1\nendif\n"},
		{"Makefile", "a:\n\tx\n", "\tx\n", "\tx\ndefine A\nb:\n  c\nendef\n", "a:\n\tx\ndefine A\nb:\n  c\nendef\n"},
	} {
		if got, err := (Editor{c.name, true}).Replace([]byte(c.raw), c.old, c.replacement); err != nil || string(got.Bytes) != c.want {
			t.Errorf("%s: got %q, want %q; %v", c.name, got.Bytes, c.want, err)
		}
	}
}

func TestOnlyALooseMatchHasNotes(t *testing.T) {
	exact, _ := model.Replace([]byte("\ta\r\n"), "\ta\n", "\tb\n")
	loose, _ := model.Replace([]byte("\ta\r\n"), "  a\n", "  b\n")
	if len(exact.Notes) != 0 || len(loose.Notes) != 1 {
		t.Errorf("got %q and %q", exact.Notes, loose.Notes)
	}
}

func TestReplaceRefusesAndSaysWhy(t *testing.T) {
	for code, cases := range map[fault.Code][]replaceCase{
		fault.NoMatch: {
			{"twice", "a\nb\na\n", "a", "x", "2 times, at lines 1, 3."},
			{"overlapping", "---", "--", "x", "2 times, at line 1."},
			{"twice, loosely", "\ta\n\t\ta\n", "  a", "x", "lines 1, 2."},
			{"often", strings.Repeat("a\n", 99), "a", "x", "more than 8 times, first at lines 1, 2,"},
			{"near miss", "one\n\ntwo\ntotal := sum(items)\n\nfour\n", "total = sum(item)", "x", "\n3| two\n4| total := sum(items)\n5|"},
			{"made already", "limit = 200\n", "limit = 100", "limit = 200", "already at line 1"},
			{"uneven indent", "a\n  b\n  c\n", "a\n    b\n  c", "x", "not in the file"},
			{"part of a word", "\treturn total\n", "  return to", "x", "not in the file"},
			{"ends inside a number", "wait = 300\n", "wait = 30", "wait = 60", "longer word or number, at line 1"},
			{"ends before a fraction", "wait = 30.5\n", "wait = 30", "wait = 60", "longer word"},
			{"starts inside a word", "größe = 1\n", "e = 1", "e = 2", "longer word"},
			{"no indent at all", "a:\n    b: 1\n", "b: 1", "b: 1\nc: 2", "unclear where"},
			{"a letter of another alphabet", "p\u0430ssword = 1\n", "password = 1", "x", "U+0430"},
			{"twice, by lookalikes", "a\u00a0b\na\u202fb\n", "a b", "x", "2 times"},
			{"another key", "1: a\n", "2: a", "2: b", "not in the file"},
			{"empty file", "", "a", "b", "not in the file"},
		},
		fault.Invalid: {
			{"empty old", "a", "", "b", "is empty"},
			{"no change", "a", "a", "a", "the same"},
			{"no change after all", "\ta\n", "    a", "\ta", "already reads"},
			{"binary", "a\x00\x00\x01", "a", "b", "binary"},
			{"encoding", "caf\xe9", "café", "世", "Windows-1252"},
			{"placeholder", "a\nb\nc\n", "a\nb\nc", "A\n// ... existing code ...", "placeholder"},
		},
	} {
		for _, c := range cases {
			_, err := model.Replace([]byte(c.raw), c.old, c.replacement)
			if !fault.Is(err, code) || !strings.Contains(err.Error(), c.want) || fault.From(err).Hint == "" {
				t.Errorf("%s: %v", c.name, err)
			}
		}
	}
}

func TestEditsKeepEveryOtherByteInEveryEncoding(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for word, enc := range map[string]encoding.Encoding{
		"é世": unicode.UTF8, "é": unicode.UTF8BOM, "café": charmap.Windows1252, "ошибка": charmap.Windows1251,
		"ソースを表示": japanese.ShiftJIS, "测试失败": simplifiedchinese.GBK,
		"🙂": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "ü": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		for round := range 150 {
			var lines []string
			for i := range 3 + rng.IntN(9) {
				ending := []string{"\n", "\r\n"}[[]int{0, 1, rng.IntN(2)}[round%3]]
				lines = append(lines, fmt.Sprintf("\tline%d. %s%s%s", i, word, strings.Repeat(" ", rng.IntN(2)), ending))
			}
			if last := len(lines) - 1; rng.IntN(2) == 0 {
				lines[last] = strings.TrimRight(lines[last], "\r\n")
			}
			at := 1 + rng.IntN(len(lines)-1)
			edited := slices.Clone(lines)
			edited[at] = strings.Replace(lines[at], "line", word+" row", 1)
			raw, _ := enc.NewEncoder().Bytes([]byte(strings.Join(lines, "")))
			want, _ := enc.NewEncoder().Bytes([]byte(strings.Join(edited, "")))

			sloppy := strings.NewReplacer(" \r\n", "\n", " \n", "\n", "\r\n", "\n", "\t", []string{"\t", "    ", ""}[rng.IntN(3)])
			replaced, err := model.Replace(raw, sloppy.Replace(lines[at-1]+strings.TrimRight(lines[at], " \r\n")), sloppy.Replace(edited[at-1]+strings.TrimRight(edited[at], " \r\n")))
			if err != nil || !bytes.Equal(replaced.Bytes, want) {
				t.Fatalf("Replace in %q gave %q, %v", raw, replaced.Bytes, err)
			}
			if rewritten, err := model.Rewrite(raw, text.Plain(want)); err != nil || !bytes.Equal(rewritten.Bytes, want) {
				t.Fatalf("Rewrite of %q gave %q, %v", raw, rewritten.Bytes, err)
			}
			if back, err := SetText(want, text.Plain(raw)); err != nil || !bytes.Equal(back, raw) {
				t.Fatalf("SetText of %q gave %q, %v", want, back, err)
			}
		}
	}
}

func FuzzReplace(f *testing.F) {
	for _, c := range replaceCases() {
		f.Add(c.raw, c.old, c.replacement)
	}
	f.Fuzz(func(t *testing.T, raw, old, replacement string) {
		got, err := Editor{}.Replace([]byte(raw), old, replacement)
		if err != nil {
			if !fault.Is(err, fault.Invalid, fault.NoMatch) || fault.From(err).Hint == "" {
				t.Fatal(err)
			}
			return
		}
		plain := text.Plain([]byte(raw)) == raw && strings.HasSuffix(raw, "\n") && !strings.Contains(old+replacement, "\r")
		// Only a match that begins after some of an indent is realigned.
		above, _, exact := strings.Cut(raw, old)
		margin := above[strings.LastIndexByte(above, '\n')+1:]
		if plain && exact && (margin == "" || !isBlank(margin)) && string(got.Bytes) != strings.Replace(raw, old, replacement, 1) {
			t.Fatalf("an exact match gave %q", got.Bytes)
		}
	})
}

func BenchmarkReplaceIn50000Lines(b *testing.B) {
	raw := []byte(strings.Repeat("\tresult = append(result, item)\n", 50_000) + "\tdone()\n")
	for name, old := range map[string]string{
		"exact": "\tdone()", "loose": "    done()", "missing": "finish(result)",
		"nearly everywhere": strings.Repeat("result = append(result, item)\n", 2000) + " result",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = model.Replace(raw, old, "x")
			}
		})
	}
}
