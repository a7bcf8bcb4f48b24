package command

import (
	"slices"
	"strings"
	"testing"
)

func TestEachRunnersFailingTestsAreNamed(t *testing.T) {
	for output, want := range map[string][]string{
		"--- FAIL: TestSum (0.00s)\n    --- FAIL: TestSum/of_none (0.00s)\nFAIL\n":              {"TestSum", "TestSum"},
		"FAILED tests/test_a.py::Sums::test_sum[1-2] - assert 3 == 4\r\nERROR b.py::test_b\r\n": {"pkg/tests/test_a.py::test_sum", "pkg/b.py::test_b"},
		"FAIL: test_sum (test_a.Sums.test_sum)\nERROR: test_b (test_a.Sums.test_b)\n":           {"test_sum", "test_b"},
		"---- glob::tests::sum stdout ----\n":                                                   {"glob::tests::sum"},
		" FAIL  |unit| src/a.spec.ts > sums > adds two\n":                                       {"pkg/src/a.spec.ts::adds two"},
		"  ● sums › adds two\n\n  ● sums › adds two\n":                                          {"adds two"},
		"not ok 2 - adds two\n":                                                                         {"adds two"},
		"✖ adds two (1.5ms)\n✖ failing tests:\n":                                                        {"adds two"},
		"[ERROR] Failures: \n[ERROR]   SumTest.addsTwo:12 expected:<3> but was:<4>\n":                   {"SumTest.addsTwo"},
		"SumTest > addsTwo() FAILED\n":                                                                  {"addsTwo"},
		"  Failed Shop.SumTest.AddsTwo(a: 1) [3 ms]\n":                                                  {"Shop.SumTest.AddsTwo"},
		"The following tests FAILED:\n\t  2 - sums (Failed)\n":                                          {"sums"},
		"  [-] adds two 12ms (10ms|2ms)\n":                                                              {"adds two"},
		"./a.go:3:1: syntax error\nFAIL\texample.com/a [build failed]\nFAILED (failures=1, errors=1)\n": nil,
	} {
		var filters []string
		for _, test := range failingTests(output, "pkg") {
			filters = append(filters, test.Filter())
		}
		if !slices.Equal(filters, want) {
			t.Errorf("%q names %q, want %q", output, filters, want)
		}
	}
}

func TestAGistIsTheFirstFailuresMessage(t *testing.T) {
	for output, want := range map[string]string{
		"____ test_a ____\n    def test_a():\n>       assert f() == 1\nE       assert 2 == 1\n____ test_b ____\nE       assert 3 == 1\n": "assert 2 == 1",
		"--- FAIL: TestA (0.00s)\n    a_test.go:7: got 2\n--- FAIL: TestB (0.00s)\n    a_test.go:9: got 3\nFAIL\n":                       "a_test.go:7: got 2",
		"ok\nFAIL a.toml: the total is 95\n": "FAIL a.toml: the total is 95",
	} {
		if got := gist(output); got != want {
			t.Errorf("the gist of %q is %q, want %q", output, got, want)
		}
	}
}

func TestTestsAreCountedOnlyWhereAPassingRunCountsThemToo(t *testing.T) {
	for _, c := range []struct {
		command, output string
		want            int
	}{
		{"go test ./...", "--- FAIL: TestA (0.00s)\nFAIL\tshop\t0.1s\n", 0},
		{"gradle test", "3 tests completed, 1 failed\n", 0},
		{"mvn -q test", "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0\n", 0},
		{"python -m pytest", "1 failed, 2 passed, 4 skipped in 0.1s\n", 3},
		{"npm test", "Tests: 1 failed, 4 passed, 5 total\n", 5},
	} {
		if got := testsRun(strings.Fields(c.command), c.output); got != c.want {
			t.Errorf("%s counts %d, want %d", c.command, got, c.want)
		}
	}
}

func FuzzFailingTests(f *testing.F) {
	f.Add("--- FAIL: TestA (0.00s)\nFAILED a.py::b[ - x\nE " + strings.Repeat("é", 400))
	f.Fuzz(func(t *testing.T, output string) {
		for _, test := range failingTests(output, "") {
			if test.Name == "" || !strings.Contains(output, test.ID) {
				t.Fatalf("%q names %+v", output, test)
			}
		}
		if got := gist(output); len(got) > gistBytes {
			t.Fatalf("the gist has %d bytes", len(got))
		}
	})
}
