package command

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTerminalSequencesAreDroppedHoweverTheyAreSplit(t *testing.T) {
	const raw = "\x1b[1;31mré\x1b(B\x1b[m\r\n\x1b]8;;file:///é\x1b\\link\x1b]8;;\a\r10%\r20%\r\n\x1b]unclosed\nshown"
	for _, pieces := range [][]string{{raw}, strings.Split(raw, "")} {
		c := &capture{emit: func(string) {}}
		for _, piece := range pieces {
			c.add(piece)
		}
		if got, _ := c.text(); got != "ré\nlink\n10%\n20%\n\nshown" {
			t.Errorf("got %q", got)
		}
	}
}

func TestLongOutputKeepsItsHeadAndTail(t *testing.T) {
	for _, filler := range []string{"a line\n", "测"} {
		c := &capture{emit: func(string) {}}
		c.add("first\n")
		for range 1000 {
			c.add(strings.Repeat(filler, 1000))
		}
		c.add("last")
		got, truncated := c.text()
		if !truncated || len(got) > 2*keptAtEachEnd+50 || len(c.tail) > 2*keptAtEachEnd || !utf8.ValidString(got) ||
			!strings.HasPrefix(got, "first\n") || !strings.HasSuffix(got, "last") || !strings.Contains(got, "bytes of output left out]") {
			t.Errorf("kept %d bytes", len(got))
		}
	}
}

func numbered(format string, count int) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, format+"\n", i)
	}
	return out.String()
}

// The files in testdata are what each runner printed.
func TestAFailureIsFoundAmongAnyAmountOfOtherOutput(t *testing.T) {
	for runner, c := range map[string]struct{ kept, dropped []string }{
		"go":       {[]string{"a_test.go:3: got -1", "nil map", "x/a_test.go:4"}, []string{"testing.go"}},
		"node":     {[]string{"not ok 2 - adds", "-1 == 3", "a.test.js:1:84"}, []string{"ok one", "node:internal", "duration_ms"}},
		"jest":     {[]string{"● adds", "Received: -1", "a.test.js:3"}, []string{"✓ ok one"}},
		"vitest":   {[]string{"a.test.js > adds", "expected -1 to be 3", "a.test.js:3"}, []string{"⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯"}},
		"unittest": {[]string{"FAIL: test_a", "line 3", "1 != 2"}, []string{"====="}},
		"pytest":   {[]string{"tests/test_a.py:2", "assert -1 == 3"}, []string{"100%"}},
		"cargo":    {[]string{"src/lib.rs:1:16", "left: 1"}, []string{"Compiling", "test b", "/rustc/"}},
		"cc":       {[]string{"a.c:1:19: error", "return x"}, nil},
	} {
		recorded, err := os.ReadFile("testdata/" + runner + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		chatter := numbered("log: request %d was served", 2000)
		outputs := []string{string(recorded), chatter + string(recorded) + chatter}
		// Far from both ends, and across the end of the head.
		for _, before := range []int{3 * keptAtEachEnd, keptAtEachEnd - len(recorded)/2} {
			const line = "--- PASS: TestOther (0.00s)\n"
			c := &capture{emit: func(string) {}}
			for piece := range slices.Chunk([]byte(strings.Repeat(line, before/len(line))+string(recorded)+strings.Repeat(line, 20_000)), 30_000) {
				c.keep(string(piece))
			}
			kept, _ := c.text()
			// The ends hold no failure, and would only slow the test down.
			outputs = append(outputs, strings.ReplaceAll(kept, line, ""))
		}
		for _, output := range outputs {
			got := failures(output)
			for _, want := range c.kept {
				if !strings.Contains(got, want) || len(got) > 3000 {
					t.Errorf("%s: want %q in\n%s", runner, want, got)
				}
			}
			for _, unwanted := range c.dropped {
				if strings.Contains(got, unwanted) {
					t.Errorf("%s: %q is in\n%s", runner, unwanted, got)
				}
			}
		}
	}
}

func TestWhatAModelGetsOfAFailureIsBounded(t *testing.T) {
	for title, c := range map[string]struct {
		output string
		kept   []string
	}{
		"no known form": {numbered("step %d", 5000), []string{"step 0\n", "lines left out]", "step 4999"}},
		"many failures": {numbered("--- FAIL: Test%d (0.00s)\n    a_test.go:1: no", 5000) + "FAIL\tapp\t1s", []string{"Test0 ", "Test9 ", "FAIL\tapp"}},
		"one long line": {strings.Repeat("测", 100_000) + "end", []string{"end"}},
		"logs of passing tests": {
			numbered("=== RUN   Test%[1]d\n    a_test.go:1: fine\n--- PASS: Test%[1]d (0.00s)", 500) + "=== RUN   TestB\n    a_test.go:9: wrong\n--- FAIL: TestB (0.00s)",
			[]string{"    a_test.go:9: wrong\n--- FAIL: TestB"},
		},
		"dotnet": {
			numbered("log %d", 900) + "  Failed App.Tests.Adds [3 ms]\n  Error Message:\n   Expected: 3\nA.cs(3,9): error CS0103: No x\n" + numbered("log %d", 900),
			[]string{"Adds", "Expected: 3", "CS0103"},
		},
	} {
		got := failures(c.output)
		for _, want := range c.kept {
			if !strings.Contains(got, want) || len(got) > 3000 || !utf8.ValidString(got) || strings.Contains(got, "fine") {
				t.Errorf("%s: want %q in %d bytes:\n%s", title, want, len(got), got)
			}
		}
	}
}

func BenchmarkFailures(b *testing.B) {
	output := numbered("log: request %d was served", 2*keptAtEachEnd/30)
	for b.Loop() {
		failures(output)
	}
}
