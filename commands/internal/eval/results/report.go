package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"localagent/core/present"
)

// Report is a run in figures.
type Report struct {
	Name    string    `json:"name"`
	Started time.Time `json:"started"`
	Program string    `json:"program"`
	Machine string    `json:"machine"`
	Setup   Setup     `json:"setup"`
	Models  []Summary `json:"models"`
	Tasks   []Row     `json:"tasks"`
}

// Summary is how one model did.
type Summary struct {
	Model string `json:"model"`
	Rate
	Splits []Group `json:"splits"`
	Kinds  []Group `json:"kinds"`
	// Attempts are those that count, and the means are over them.
	Attempts     int             `json:"attempts"`
	Steps        float64         `json:"mean_steps"`
	PromptTokens float64         `json:"mean_prompt_tokens"`
	ReplyTokens  float64         `json:"mean_reply_tokens"`
	Seconds      float64         `json:"mean_seconds"`
	Failures     map[Failure]int `json:"failures"`
	// Unfinished counts the passes in which a limit, and not an answer, ended the run.
	Unfinished   int `json:"passed_unfinished"`
	Skipped      int `json:"skipped"`
	ServerErrors int `json:"server_errors"`
	Pending      int `json:"pending"`
}

// Group is the rate over the tasks of one kind or split.
type Group struct {
	Name string `json:"name"`
	Rate
}

// Row is one task, with every attempt at it.
type Row struct {
	Task
	Attempts []Brief `json:"attempts"`
}

// Brief is an attempt without its transcript.
type Brief struct {
	Model        string  `json:"model"`
	Repeat       int     `json:"repeat"`
	Status       Status  `json:"status"`
	Failure      Failure `json:"failure,omitempty"`
	Why          string  `json:"why,omitempty"`
	Steps        int     `json:"steps"`
	PromptTokens int     `json:"prompt_tokens"`
	ReplyTokens  int     `json:"reply_tokens"`
	Seconds      float64 `json:"seconds"`
}

func (a *Attempt) brief() Brief {
	b := Brief{Model: a.Model, Repeat: a.Repeat, Status: a.Status, Failure: a.Failure, Why: a.Why}
	if r := a.Receipt; r != nil {
		b.Steps, b.PromptTokens, b.ReplyTokens, b.Seconds = r.Steps, r.PromptTokens, r.ReplyTokens, r.Seconds
	}
	return b
}

// Report works out the figures, over the attempts made so far.
func (r *Run) Report() *Report {
	report := &Report{Name: r.Name, Started: r.Started, Program: r.Program, Machine: r.Machine, Setup: r.Setup}
	for _, model := range r.Setup.Models {
		report.Models = append(report.Models, r.summary(model))
	}
	for _, task := range r.Tasks {
		row := Row{task, []Brief{}}
		for _, model := range r.Setup.Models {
			for _, a := range r.Attempts(model, task.Name) {
				row.Attempts = append(row.Attempts, a.brief())
			}
		}
		report.Tasks = append(report.Tasks, row)
	}
	return report
}

// score is the share of a model's attempts at a task that passed, if any counts.
func (r *Run) score(model, task string) (score float64, counts bool) {
	passed, counted := 0.0, 0.0
	for _, a := range r.Attempts(model, task) {
		if a.Counts() {
			counted++
		}
		if a.Status == Passed {
			passed++
		}
	}
	return passed / max(counted, 1), counted > 0
}

func (r *Run) groups(model string, of func(Task) string) (groups []Group) {
	scores := map[string][]float64{}
	for _, task := range r.Tasks {
		name := of(task)
		if _, seen := scores[name]; !seen {
			scores[name], groups = nil, append(groups, Group{Name: name})
		}
		if score, counts := r.score(model, task.Name); counts {
			scores[name] = append(scores[name], score)
		}
	}
	for i := range groups {
		groups[i].Rate = wilson(scores[groups[i].Name])
	}
	return groups
}

func (r *Run) summary(model string) Summary {
	s := Summary{Model: model, Failures: map[Failure]int{}, Pending: len(r.Tasks) * r.Setup.Repeat}
	for _, all := range r.groups(model, func(Task) string { return "" }) {
		s.Rate = all.Rate
	}
	s.Splits, s.Kinds = r.groups(model, func(t Task) string { return t.Split }), r.groups(model, func(t Task) string { return t.Kind })
	for _, task := range r.Tasks {
		for _, a := range r.Attempts(model, task.Name) {
			s.add(a)
		}
	}
	for _, sum := range []*float64{&s.Steps, &s.PromptTokens, &s.ReplyTokens, &s.Seconds} {
		*sum = rounded(*sum / float64(max(s.Attempts, 1)))
	}
	return s
}

func (s *Summary) add(a *Attempt) {
	s.Pending--
	switch {
	case a.Status == Skipped:
		s.Skipped++
		return
	case !a.Counts():
		s.ServerErrors++
		return
	case a.Status == Failed:
		s.Failures[a.Failure]++
	case a.Ended != "":
		s.Unfinished++
	}
	b := a.brief()
	s.Attempts++
	s.Steps += float64(b.Steps)
	s.PromptTokens += float64(b.PromptTokens)
	s.ReplyTokens += float64(b.ReplyTokens)
	s.Seconds += b.Seconds
}

func words[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

func (r Rate) count() string {
	if r.Tasks == 0 {
		return "-"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", r.Passed), ".0") + "/" + strconv.Itoa(r.Tasks)
}

func (r Rate) interval() string {
	if r.Tasks == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f%% (%.0f-%.0f%%)", 100*r.Rate, 100*r.Low, 100*r.High)
}

// unranked reports whether a model's rate must not be set beside the others'. The attempts that it lacks may be the hardest.
func (r *Report) unranked(s Summary) bool { return len(r.Models) > 1 && s.ServerErrors+s.Pending > 0 }

func (s Summary) failuresByCount() []Failure {
	return slices.SortedFunc(maps.Keys(s.Failures), func(a, b Failure) int { return cmp.Or(s.Failures[b]-s.Failures[a], cmp.Compare(a, b)) })
}

func (r *Report) heading() string {
	harness := "with the harness"
	if r.Setup.Bare {
		harness = "bare harness"
	}
	return fmt.Sprintf("%s, %s each, %s, at most %s and %s an attempt", present.Counted(len(r.Tasks), "task"),
		present.Counted(r.Setup.Repeat, "attempt"), harness, present.Counted(r.Setup.MaxSteps, "step"), r.Setup.Timeout)
}
