package retrieval

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core"
	"localagent/core/agent/window"
	"localagent/core/testbed"
)

func TestFileNamesAreFoundInATask(t *testing.T) {
	got := PathsIn(`Fix src/a.go:12:3 and (b.py), see "my notes.txt", @LICENSE, C:\p\c.cs and the Makefile. A file is it.`)
	want := []string{"my notes.txt", "src/a.go", "b.py", "notes.txt", "LICENSE", `C:\p\c.cs`, "Makefile"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestCluesAreTheTellingWords(t *testing.T) {
	want := []string{"mail", "exampl", "ops@mail.exampl", "use", "upload", "retry_limit"}
	if diff := cmp.Diff(append([]string{"ops"}, want...), CluesIn("Why does ops@mail.example use the Uploads' retry_limit?")); diff != "" {
		t.Error(diff)
	}
}

func TestAFailureNamesALineOrWhatWasTested(t *testing.T) {
	for failure, want := range map[string]int{
		"src/a.py:12: in f\nsrc/a.py:30: in g": 30, `File "a.py", line 7, in f`: 7, "a.py(9,3): error": 9, "at F() in a.py:line 4": 4, "data.py:5 a.py": 0,
	} {
		if got := LineBlamed(failure, "a.py"); got != want {
			t.Errorf("%q: line %d, want %d", failure, got, want)
		}
	}
	got := SubjectsOfTests("--- FAIL: TestCommas (0.00s)\ntest_words.py::test_ordinal[13] Testing")
	if difference := cmp.Diff([]string{"commas", "comma", "ordinal"}, got); difference != "" {
		t.Error(difference)
	}
}

type fixedPassages []Passage

func (p fixedPassages) Retrieve(context.Context, Query) (Found, error) {
	return Found{Passages: slices.Clone(p)}, nil
}

func TestASearchLeavesOutWhatIsWithheld(t *testing.T) {
	s, _ := testbed.Session(t, nil, nil)
	f := New(s.As(core.FromModel), new(window.New(4096, 0)))
	f.Retriever = fixedPassages{{Path: ".env"}, {Path: "agents.md"}, {Path: "pnpm-lock.yaml"}, {Path: "requirements.txt"}, {Path: "b.go"}}
	if got := f.Search(t.Context(), Query{}).Text(); got != "requirements.txt\nb.go" {
		t.Error(got)
	}
}

func TestPassagesAreChosenWithinTheBudget(t *testing.T) {
	passage := func(path string, start, size, fileSize int) Passage {
		return Passage{Path: path, Lines: Lines{start, start + 9}, Text: strings.Repeat("x", size), FileSize: fileSize, Score: 1}
	}
	got := choose([]Passage{
		passage("a.go", 21, 300, 9000), passage("huge.go", 1, 3000, 9000), passage("short.go", 5, 30, 150),
		passage("a.go", 10, 300, 9000), passage("a.go", 50, 300, 9000), passage("third.go", 1, 300, 9000), passage("a.go", 90, 330, 9000),
	}, Budget{Tokens: 450, Files: 2, WholeTokens: 100})
	got["a.go"] = joined(got["a.go"])
	if diff := cmp.Diff(map[string][]Lines{"a.go": {{10, 30}, {50, 59}}, "short.go": nil}, got); diff != "" {
		t.Error(diff)
	}
}
