package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestALongFileIsCutIntoItsDefinitions(t *testing.T) {
	longClass := "namespace A\n{\n\tclass B\n\t{\n" + strings.Repeat("\t\tint x;\n", mostComposed-2) + "\n\t\t// Adds.\n\t\tpublic int Sum(int a)\n\t\t{\n\n\t\t}\n\t}\n}\n"
	for source, want := range map[string][]string{
		"package a\n\n// F is.\nfunc F() {\n\tg()\n\n\th()\n\n}\n\nfunc (t *T) Long(a int) {}\n": {"1+1 a", "3+7 f", "11+1 long"},
		"\n@cached\ndef one(a=1):\n    pass\n\n\nadd('x')\nadd('y')":                             {"2+3 one", "7+2 "},
		longClass: {"5+58 x", "64+5 sum"},
	} {
		var got []string
		for _, p := range partsOf(strings.Split(source, "\n"), 1, 0) {
			got = append(got, fmt.Sprintf("%d+%d %s", p.first, len(p.lines), p.name()))
		}
		if difference := cmp.Diff(want, got); difference != "" {
			t.Errorf("%q: %s", source, difference)
		}
	}
}

func TestAReplyLosesItsPartsNeighboursAndNothingElse(t *testing.T) {
	const (
		check   = "if err != nil {\n\treturn\n}\n"
		area    = "func area() {\n\tg()\n}\n"
		sum     = "int Sum()\n{\n\treturn 1;\n}\n"
		product = "int Product()\n{\n\treturn 2;\n}\n"
		methods = "func (a A) Len() {}\nfunc (a A) Swap() {}\n"
	)
	// The part in focus is the first of each file. Without a want, it is the reply.
	for name, c := range map[string]struct{ file, reply, want string }{
		"a statement that recurs":  {"err := f()\n" + check + "\n" + check, "err := g()\n" + check, ""},
		"another type's method":    {methods + "\nfunc (b B) Swap() {}\n", methods + "func (a A) Less() {}\n", ""},
		"a second struct":          {area + "\ntype A struct {\n\tx int\n}\n", "type B struct {\n\ty int\n}\n\n" + area, ""},
		"a neighbour's comment":    {area + "\nfunc g() {}\n", area + "\n// g is.\nfunc g() {}\n", area},
		"a brace on its own line":  {sum + "\n" + product, sum + "\n" + product, sum},
		"an addition of that form": {sum, product, sum + "\n" + product},
	} {
		parts := partsOf(strings.Split(c.file, "\n"), 1, 0)
		if c.want == "" {
			c.want = c.reply
		}
		if difference := cmp.Diff(c.want, focusAmong(parts, parts[0]).rewritten(c.reply, false)); difference != "" {
			t.Errorf("%s: %s", name, difference)
		}
	}
}

func FuzzPartsAreTheFilesOwnLinesInOrder(f *testing.F) {
	f.Add("class A:\n"+strings.Repeat("  def a():\n    b\n\n", 30), uint8(1))
	f.Add("\t}\n\n a\n", uint8(70))
	f.Fuzz(func(t *testing.T, source string, times uint8) {
		lines, next := strings.Split(strings.Repeat(source, int(times)), "\n"), 1
		for _, p := range partsOf(lines, 1, 0) {
			if p.first < next || len(p.lines) > mostComposed || !cmp.Equal(p.lines, lines[p.first-1:][:len(p.lines)]) {
				t.Fatalf("%d %q: %q", p.first, p.name(), p.lines)
			}
			next = p.first + len(p.lines)
			if again := p.indented(p.flush()); !cmp.Equal(strings.Fields(again), strings.Fields(p.text())) {
				t.Fatalf("%q came back as %q", p.text(), again)
			}
		}
	})
}

func TestAFailureNamesALineOrWhatWasTested(t *testing.T) {
	for failure, want := range map[string]int{
		"src/a.py:12: in f\nsrc/a.py:30: in g": 30, `File "a.py", line 7, in f`: 7, "a.py(9,3): error": 9, "at F() in a.py:line 4": 4, "data.py:5 a.py": 0,
	} {
		if got := lineBlamed(failure, "a.py"); got != want {
			t.Errorf("%q: line %d, want %d", failure, got, want)
		}
	}
	got := subjectsOfTests("--- FAIL: TestCommas (0.00s)\ntest_words.py::test_ordinal[13] Testing")
	if difference := cmp.Diff([]string{"commas", "comma", "ordinal"}, got); difference != "" {
		t.Error(difference)
	}
}

func TestAReasonEitherCallsAChangeOffOrAmendsIt(t *testing.T) {
	for reason, want := range map[string]bool{
		"Don't touch this file.": true, "I'll do it myself": true, "STOP": true, "leave it as it is": true,
		"keep the minus sign": false, "don't change the comment": false, "leave the imports, and use a map": false, "stop the timer first": false,
		"leave it as an int": false, "No, leave this file alone. It is generated.": true,
	} {
		if callsOff(reason) != want {
			t.Errorf("%q: want %t", reason, want)
		}
	}
}
