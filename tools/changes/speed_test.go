package changes_test

import (
	"fmt"
	"strings"
	"testing"

	"localagent/core"
	"localagent/tools/changes"
)

func BenchmarkApplyAndUndo200Files(bench *testing.B) {
	b := newBed(bench, nil)
	for round := 0; bench.Loop(); round++ {
		bench.StopTimer()
		var calls []core.Call
		for i := range 200 {
			name := fmt.Sprintf("d%d/f%d", i/20, i)
			b.write(name, fmt.Sprintln(round, name)+letters())
			calls = append(calls, edit(name, "m\n", "M\n"))
		}
		bench.StartTimer()
		b.make(calls...)
		b.do("change.undo", nil)
	}
}

func BenchmarkPropose50000LineRewrite(bench *testing.B) {
	var before, after strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&before, "line %d\n", i)
		fmt.Fprintf(&after, "line %d\n", i*7%50_021)
	}
	b := newBed(bench, files{"a": before.String()})
	for bench.Loop() {
		b.do("change.propose", changes.Proposal{Path: "a", Content: new(after.String())})
	}
}
