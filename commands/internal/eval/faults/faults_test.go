package faults

import (
	"math/rand/v2"
	"strings"
	"testing"

	"localagent/core/agent/retrieval"
)

const code = `LIMIT = 1 + 2

def fits(a, b=1):
    """True if a == b and 1 + 2."""
    # a < b or not
    log.write("a == b")
    if a < b and not b:
        return a + 1
    return a == b
`

func TestAMutationChangesOneLineOfCodeInAFunction(t *testing.T) {
	source, random, seen := retrieval.NewSource("a.py", code), rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	for range 200 {
		bug, found := Mutate(source, random)
		mutated := strings.Replace(code, bug.Old, bug.New, 1)
		kept, _, _ := strings.Cut(code, "    log")
		if !found || strings.Count(code, bug.Old) != 1 || mutated == code || !strings.HasPrefix(mutated, kept) || strings.Contains(mutated, `"a != b"`) {
			t.Fatalf("the mutation is %+v", bug)
		}
		seen[mutated] = true
	}
	if len(seen) != 7 {
		t.Errorf("there were %d different mutations, want 7", len(seen))
	}
}

func TestAFixIsTakenBackOnlyWhileItsLinesAreThere(t *testing.T) {
	before := strings.Replace(code, "a + 1", "a", 1)
	now := "import log\n" + code
	bug, fits := Revert(retrieval.NewSource("a.py", now), before, code)
	if got := strings.Replace(now, bug.Old, bug.New, 1); !fits || got != "import log\n"+before {
		t.Errorf("taken back, the file is %q", got)
	}
	if _, fits := Revert(retrieval.NewSource("a.py", strings.Replace(code, "a + 1", "a + 2", 1)), before, code); fits {
		t.Error("a fix that has since been rewritten was taken back")
	}
}
