package results

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func scores(passed, of int) []float64 {
	return slices.Concat(slices.Repeat([]float64{1}, passed), make([]float64, of-passed))
}

func TestStatisticsAgreeWithKnownValues(t *testing.T) {
	none, half, all := wilson(scores(0, 10)), wilson(scores(5, 10)), wilson(scores(15, 15))
	// Eight wins and two losses in twenty pairs: 6/22, give or take 1.96 * sqrt(11 - 36/22) / 22.
	mean, low, high := pairedInterval(append(scores(8, 18), -1, -1))
	got := []float64{none.Low, none.High, half.Low, half.High, all.Low, all.High, signTest(6, 0), signTest(2, 8), signTest(3, 3), signTest(0, 0), mean, low, high}
	want := []float64{0, 0.2775, 0.2366, 0.7634, 0.7961, 1, 2.0 / 64, 112.0 / 1024, 1, 1, 0.3, 0.0001, 0.5453}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-4)); diff != "" {
		t.Error(diff)
	}
}

// runOf makes a run from each task's attempts, a letter for each.
func runOf(model string, tasks ...string) *Run {
	r := New(nil, "r", time.Time{})
	r.Setup.Models = []string{model}
	for i, letters := range tasks {
		name := string(rune('a' + i))
		r.Tasks, r.Setup.Repeat = append(r.Tasks, Task{name, "kind", "tuning", "hash"}), max(r.Setup.Repeat, len(letters))
		for n, letter := range letters {
			status := map[rune]Status{'P': Passed, 'F': Failed, 'S': Skipped, 'E': ServerError}[letter]
			r.attempts[slot{model, name, n + 1}] = &Attempt{Task: name, Model: model, Repeat: n + 1, Status: status, Failure: NoEdit, Why: model}
		}
	}
	return r
}

func TestRepeatsDoNotNarrowTheInterval(t *testing.T) {
	once, often := runOf("m", "P", "F").Report().Models[0], runOf("m", "PPPPP", "FFFFF").Report().Models[0]
	if once.Rate != often.Rate || often.Attempts != 10 {
		t.Errorf("once %+v, often %+v", once, often)
	}
}

func TestServerErrorsAndSkipsAreInNoRate(t *testing.T) {
	s := runOf("m", "PE", "EE", "SS", "PF", "").Report().Models[0]
	if s.Tasks != 2 || s.Rate.Rate != 0.75 || s.ServerErrors != 3 || s.Skipped != 2 || s.Pending != 2 || s.Failures[NoEdit] != 1 {
		t.Errorf("%+v", s)
	}
}

func TestAModelWithMissingResultsIsNotRankedBesideOthers(t *testing.T) {
	both, flaky := runOf("whole", "P", "P", "F"), runOf("flaky", "P", "E", "E")
	both.Setup.Models = append(both.Setup.Models, "flaky")
	maps.Copy(both.attempts, flaky.attempts)
	report := both.Report()
	if page := report.HTML(); strings.Count(page, `class="bar"`) != 1 || !strings.Contains(page, "not ranked: 2 attempts without") {
		t.Error(page)
	}
	if text := report.Text(); strings.Contains(text, "100% (") || !strings.Contains(text, "incomplete") {
		t.Error(text)
	}
}

func TestAComparisonPairsOnlyTheSameJudgedTasks(t *testing.T) {
	a, b := runOf("m", "F", "P", "P", "E", "F", "F"), runOf("m", "FP", "F", "P", "P", "P")
	b.Tasks[4].Hash = "edited"
	c, err := Compare(Side{Model: "m", run: a}, Side{Model: "m", run: b})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([][]string{{"a"}, {"b"}, {"e"}, {"f", "d"}}, [][]string{c.Won, c.Lost, c.Changed, c.Unpaired}); diff != "" || c.A.Tasks != 3 || c.Difference != -0.1667 {
		t.Error(diff, c)
	}
}

func TestThePageShowsStoredTextAsText(t *testing.T) {
	const hostile = `"><script>é` + "\x1b\u202e"
	r := runOf(hostile, "F", "S")
	r.Name, r.Program, r.Machine, r.Tasks[0].Kind, r.Tasks[0].Split = hostile, hostile, hostile, hostile, hostile
	page := r.Report().HTML()
	if strings.Contains(page, "<script") || strings.ContainsAny(page, "\x1b\u202eé") || strings.Contains(page, "%!") || !strings.Contains(page, "&lt;script&gt;&#233;") {
		t.Error(page)
	}
}
