package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core/rank"
	"localagent/core/testbed"
)

func TestAFixIsMinedAndItsParentCheckedOut(t *testing.T) {
	testbed.Program(t, "git")
	repository := t.TempDir()
	commit := func(message string, files map[string]string) {
		testbed.WriteFiles(t, repository, files)
		for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", message}} {
			if _, err := git(repository, args...); err != nil {
				t.Fatal(err)
			}
		}
	}
	commit("Start", map[string]string{"tax.py": "# Old.\n\ndef tax(a):\n    return a\n", "ship.py": "def ship():\n    pass\n"})
	commit("Fix the rate of tax", map[string]string{"tax.py": "# New.\n\ndef tax(a):\n    return a / 5\n", "test_tax.py": "x = 1\n"})
	commit("Ship by air from now on", map[string]string{"ship.py": "def ship():\n    air()\n"})
	fixes, err := mine(repository, 10)
	if err != nil || len(fixes) != 1 {
		t.Fatal(fixes, err)
	}
	if diff := cmp.Diff([]place{{"tax.py", 4, 4}}, fixes[0].Places); diff != "" {
		t.Error(diff)
	}
	c, err := clone(repository, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	files, err := c.moveBefore(fixes[0].Commit)
	if err != nil || c.date(files, 5) != nil || c.lines("tax.py")[3] != "    return a" {
		t.Fatal(c.lines("tax.py"), err)
	}
	baseline := plainBM25(new(rank.Splitter), fixes[0].Message, files, c.lines)
	if baseline.holds(fixes[0].Places) != 1 || baseline[line{"ship.py", 1}] {
		t.Error(baseline)
	}
}

func TestOnlyLinesThatAreReallyThereAndWithinTheBudgetCount(t *testing.T) {
	linesOf := func(string) []string { return []string{"one", "  two", "  three", "four"} }
	message := "Part of a.go, lines 1-4:\n```\ntwo\nthree\n```\n\nFile b.go:\n4| four\n\nFile c.go:\n```\nfive\n```\n\n" +
		"File d.go:\n" + strings.Repeat("x\n", budget) + "1| one\n"
	if diff := cmp.Diff(shown{{"a.go", 2}: true, {"a.go", 3}: true, {"b.go", 4}: true}, shownIn(message, linesOf)); diff != "" {
		t.Error(diff)
	}
}
