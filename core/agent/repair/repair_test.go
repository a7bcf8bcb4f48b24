package repair

import (
	"strings"
	"testing"

	"localagent/core/agent/retrieval"
	"localagent/core/model"
	"localagent/core/trial"
)

func placeAt(name, text string, line int) *place {
	return placeOf(retrieval.NewSource(name, text), retrieval.Passage{Lines: retrieval.Lines{Start: line, End: line}})
}

var padding = strings.Repeat("\n", shortFile)

const method = `class Cart:
    def total(self, items):
        """The sum, if 1 or more."""
        count = len(items)
        if count == 0:
            raise ValueError("the cart is empty")
        # Rounded up.
        return sum(items) + 1
`

func TestTheLineBeforeWhatAFailureQuotesIsTheFirstSuspect(t *testing.T) {
	p := placeAt("cart.py", method+padding, 4)
	var lines []string
	for _, at := range suspectsIn(p, brief{failure: trial.Report{Gist: "ValueError: the cart is empty"}}) {
		lines = append(lines, strings.TrimSpace(p.lines()[at]))
	}
	if len(lines) != 4 || lines[0] != "if count == 0:" {
		t.Errorf("the suspects are %q", lines)
	}
}

func TestRustsTestsAreNoPlace(t *testing.T) {
	const code = "fn add() -> u8 {\n    1\n}\n\n#[test]\nfn alone() {\n    assert!(true);\n}\n\nmod tests {\n    fn helper() {\n        add();\n    }\n}\n"
	if p := placeAt("lib.rs", code, 2); p == nil || p.End != 3 {
		t.Errorf("the function's place is %+v", p)
	}
	for _, line := range []int{7, 12} {
		if p := placeAt("lib.rs", code, line); p != nil {
			t.Errorf("line %d has the place %+v", line, p.Lines)
		}
	}
}

func TestARewriteGetsItsMarginBackAndLosesWhatSurroundsIt(t *testing.T) {
	p := placeAt("cart.py", method+padding, 4)
	got := p.anew(nil).parse(model.Sample{Text: "```python\nimport os\n\nclass Cart:\n  def total(self, items):\n      return 0\n\nprint(1)\n```"})
	if want := "    def total(self, items):\n        return 0"; strings.Join(got, "\n") != want {
		t.Errorf("the place becomes %q", got)
	}
}

func TestCommentsAndSpacingAreNoChange(t *testing.T) {
	p := placeAt("cart.py", method+padding, 4)
	was := p.code([]string{`x = f("a b")`})
	if p.code([]string{`x=f( "a b" )  # mended`, ""}) != was || p.code([]string{`x = f("ab")`}) == was || p.code([]string{` x = f("a b")`}) == was {
		t.Errorf("the code is taken as %q", was)
	}
}

func FuzzReplies(f *testing.F) {
	f.Add("```\nif count == 1:\n```", 2, false)
	f.Add("```py\ndef total(self):\n\treturn\n", 0, true)
	f.Fuzz(func(t *testing.T, reply string, at int, cutOff bool) {
		p, sample := placeAt("cart.py", method+padding, 4), model.Sample{Text: reply, CutOff: cutOff}
		if lines := p.anew(nil).parse(sample); lines != nil {
			p.code(lines)
		}
		at = int(uint(at) % uint(len(p.lines())))
		if lines := p.atLine(at, false).parse(sample); lines != nil && (len(lines) != len(p.lines()) || strings.Contains(lines[at], "\n")) {
			t.Fatalf("one line became %q", lines)
		}
	})
}
