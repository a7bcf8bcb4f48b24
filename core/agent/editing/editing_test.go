package editing

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestALongFileIsCutIntoItsDefinitions(t *testing.T) {
	longClass := "namespace A\n{\n\tclass B\n\t{\n" + strings.Repeat("\t\tint x;\n", MostRewritten-2) + "\n\t\t// Adds.\n\t\tpublic int Sum(int a)\n\t\t{\n\n\t\t}\n\t}\n}\n"
	for source, want := range map[string][]string{
		"package a\n\n// F is.\nfunc F() {\n\tg()\n\n\th()\n\n}\n\nfunc (t *T) Long(a int) {}\n": {"1+1 a", "3+7 f", "11+1 long"},
		"\n@cached\ndef one(a=1):\n    pass\n\n\nadd('x')\nadd('y')":                             {"2+3 one", "7+2 "},
		longClass: {"5+58 x", "64+5 sum"},
	} {
		var got []string
		for _, p := range PartsOf(strings.Split(source, "\n")) {
			got = append(got, fmt.Sprintf("%d+%d %s", p.first, len(p.Lines), p.Name()))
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
		parts := PartsOf(strings.Split(c.file, "\n"))
		if c.want == "" {
			c.want = c.reply
		}
		if difference := cmp.Diff(c.want, NewDefinition("a", parts, parts[0]).rewritten(c.reply, false)); difference != "" {
			t.Errorf("%s: %s", name, difference)
		}
	}
}

func FuzzPartsAreTheFilesOwnLinesInOrder(f *testing.F) {
	f.Add("class A:\n"+strings.Repeat("  def a():\n    b\n\n", 30), uint8(1))
	f.Add("\t}\n\n a\n", uint8(70))
	f.Fuzz(func(t *testing.T, source string, times uint8) {
		lines, next := strings.Split(strings.Repeat(source, int(times)), "\n"), 1
		for _, p := range PartsOf(lines) {
			if p.first < next || len(p.Lines) > MostRewritten || !cmp.Equal(p.Lines, lines[p.first-1:][:len(p.Lines)]) {
				t.Fatalf("%d %q: %q", p.first, p.Name(), p.Lines)
			}
			next = p.first + len(p.Lines)
			if again := p.Indented(p.Flush()); !cmp.Equal(strings.Fields(again), strings.Fields(p.Text())) {
				t.Fatalf("%q came back as %q", p.Text(), again)
			}
		}
	})
}

func TestAPartialReplyIsSplicedIntoTheFile(t *testing.T) {
	const code = "import os\n\ndef a(x):\n    return 1\n\ndef b(x):\n    return 2\n"
	for _, c := range []struct{ name, before, reply, want string }{
		{"a changed definition", code, "def a(x, y):\n    return 3\n", "import os\n\ndef a(x, y):\n    return 3\n\ndef b(x):\n    return 2\n"},
		{"a new definition", code, "def c():\n    pass\n", code + "\ndef c():\n    pass\n"},
		{"a setting", "a = 1\nb = 2\nc = 3\n", "b=5\n", "a = 1\nb=5\nc = 3\n"},
		{"a method", "func (t T) A() {\n\tx()\n}\nfunc (t T) B() {\n\ty()\n}\n", "func (t T) B() {\n\tz()\n}\n", "func (t T) A() {\n\tx()\n}\nfunc (t T) B() {\n\tz()\n}\n"},
		{"a whole file", code, strings.Replace(code, "def a", "def z", 1), strings.Replace(code, "def a", "def z", 1)},
		{"a line taken out", "a = 1\nb = 2\nc = 3\nd = 4\n", "a = 1\nb = 2\nd = 4\n", "a = 1\nb = 2\nd = 4\n"},
		{"one line for one line", "hello wrold\n", "hello world\n", "hello world\n"},
		{"a name that occurs twice", "[a]\nn = 1\n[b]\nn = 2\n", "n = 3\n", "n = 3\n"},
	} {
		if diff := cmp.Diff(c.want, spliced(c.before, c.reply)); diff != "" {
			t.Errorf("%s:\n%s", c.name, diff)
		}
	}
}

func TestSplicingAFileIntoItselfChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := []string{"", "a = 1", "b = 2", "def f():", "    x", "\ty", "}", "[s]"}
	for range 2000 {
		var file strings.Builder
		for range 1 + random.IntN(8) {
			file.WriteString(lines[random.IntN(len(lines))] + "\n")
		}
		if got := spliced(file.String(), file.String()); got != file.String() {
			t.Fatalf("%q became %q", file.String(), got)
		}
	}
}

func TestAnEditIsOfferedLinesAndWholeDefinitions(t *testing.T) {
	got := Passages("x = 1\n\ndef f():\n    a()\n\n    b()\n\nfunc g() {\n\ta()\n}\n")
	want := []string{"x = 1", "def f():\n    a()\n\n    b()", "b()", "func g() {\n\ta()\n}", "}"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
