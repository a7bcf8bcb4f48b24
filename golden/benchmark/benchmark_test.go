package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"localagent/core/testbed"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == weighWord {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestEveryPartRunsOnSmallFixturesAndStartsNoPeerOnAnOpenNetwork(t *testing.T) {
	testbed.Program(t, "go")
	b := &bench{scratch: t.TempDir(), rounds: 1, shrink: 200, tree: t.TempDir()}
	if err := write(filepath.Join(b.tree, "a.go"), "ErrNoProgress\nfunc (r *Reader) Read(\nDeadline Exceeded\nABCDEfghijklmnO\n"); err != nil {
		t.Fatal(err)
	}
	programs, trace := t.TempDir(), filepath.Join(b.scratch, "started")
	if err := os.WriteFile(filepath.Join(programs, "crush"), fmt.Appendf(nil, "#!/bin/sh\n: > %s\n", trace), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", programs+string(os.PathListSeparator)+os.Getenv("PATH"))
	if err := b.build(); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, p := range parts() {
		names = append(names, p.name)
	}
	var out strings.Builder
	if err := b.run(&out, names); err != nil {
		t.Fatal(err)
	}
	for _, row := range []string{"| A task of 20 reads | ", "| Search, literal | ", "| Find, warm | ", "| Start with 100,000 files", "| `memory add Fact` | ", "| localagent | ", "| CPU time of 500"} {
		if !strings.Contains(out.String(), row) {
			t.Errorf("No row starts with %q in:\n%s", row, &out)
		}
	}
	if _, err := os.Stat(trace); err == nil {
		t.Error("A peer was started outside a network namespace.")
	}
}

func TestAGoalIsMetAtItsShareAndNotAbove(t *testing.T) {
	var b bench
	b.judge("at", "ms", 10, figure{100, "peer"}, 0.1)
	b.judge("above", "ms", 10.1, figure{100, "peer"}, 0.1)
	b.judge("alone", "ms", 10, figure{}, 0.1)
	for i, want := range []string{"yes", "no", ""} {
		if row := b.goals.rows[i]; row[len(row)-1] != want {
			t.Errorf("Got %q, and want %q last.", row, want)
		}
	}
}
