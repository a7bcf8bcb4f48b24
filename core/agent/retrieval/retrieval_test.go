package retrieval

import (
	"context"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core"
	"localagent/core/agent/window"
	"localagent/core/relevance"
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

type fixedLeads relevance.Leads

func (l fixedLeads) Retrieve(context.Context, relevance.Clues) relevance.Leads {
	return slices.Clone(relevance.Leads(l))
}

func TestLeadsLeaveOutWhatIsAttachedOrWithheld(t *testing.T) {
	s, _ := testbed.Session(t, nil, nil)
	f := New(s.As(core.FromModel), new(window.New(4096, 0)))
	f.Retriever, f.Attached["a.go"] = fixedLeads{{Path: "a.go"}, {Path: ".env"}, {Path: "b.go"}}, true
	if got := f.Leads(t.Context(), relevance.Clues{}); len(got) != 1 || got[0].Path != "b.go" {
		t.Error(got)
	}
}
