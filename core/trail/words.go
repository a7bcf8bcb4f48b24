package trail

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/policy"
)

// Title is the task's first line, or the workflow's name.
func (s *Story) Title() string {
	if s.Workflow != "" {
		return "Workflow " + s.Workflow
	}
	first, _, _ := strings.Cut(s.Task, "\n")
	return cmp.Or(strings.TrimSpace(first), "(no task)")
}

// Verdict is what the receipt says of the project's checks. It is empty until the run has ended.
func (s *Story) Verdict() effects.Verdict {
	var receipt struct {
		Verdict effects.Verdict `json:"verdict"`
	}
	_ = json.Unmarshal(s.Receipt, &receipt) // a workflow has no receipt
	return receipt.Verdict
}

// Subject is what a call was about, on one line: a path, a name, a pattern.
func (i *Item) Subject() string {
	var args map[string]any
	_ = json.Unmarshal(i.Args, &args) // those of another shape name no subject
	var words []string
	for _, name := range []string{"pattern", "query", "path", "name", "url", "id", "profile"} {
		if value, _ := args[name].(string); value != "" {
			words = append(words, value)
		}
	}
	// The to-do list is told by what happened to it.
	if steps, ok := args["steps"].([]any); ok {
		words = append(words, present.Counted(len(steps), "step"))
	}
	if done, ok := args["done"].(float64); ok {
		words = append(words, fmt.Sprintf("step %.0f done", done))
	}
	if deciding, ok := i.Deciding(); ok && words == nil {
		for _, d := range i.Decisions {
			if d.Kind == deciding.Kind && d.Target != "" && !slices.Contains(words, d.Target) {
				words = append(words, d.Target)
			}
		}
	}
	return text.OneLine(strings.Join(words, " "))
}

// Deciding is the strictest decision. Reads come along with most writes, and are seldom the point.
func (i *Item) Deciding() (deciding Decision, ok bool) {
	for _, d := range i.Decisions {
		if !ok || d.Effect.Stricter(deciding.Effect) || deciding.Kind == policy.Read && d.Effect == deciding.Effect {
			deciding, ok = d, true
		}
	}
	return deciding, ok
}

// Routine reports whether an item is the harness's own preparation, and went as it always does. A repair's edits and tests are not.
func (i *Item) Routine() bool {
	works := slices.ContainsFunc(i.Decisions, func(d Decision) bool { return d.Kind == policy.Write || d.Kind == policy.Command })
	quiet := i.Questions == nil && i.Change == "" && (i.Status == OK || i.Status == Running)
	return i.Kind == KindCall && i.By == ByHarness && quiet && !works
}

// Verdict says how a question was answered.
func (q Question) Verdict() string {
	switch core.Choice(q.Answer) {
	case "":
		return "no answer"
	case core.Once:
		return "yes, once"
	case core.ForRun:
		return "yes, for this run"
	case core.Always:
		return "yes, always"
	case core.InSandbox:
		return "go on in a sandbox"
	case core.Unanswered:
		return "left unanswered" // nobody was there, or a review was put off
	case "flag":
		return "yes, by --yes"
	case "earlier":
		return "yes, given earlier"
	}
	return q.Answer
}

// Phrase is a status in a person's words.
func Phrase(status string) string {
	switch status {
	case Asking:
		return "waiting for you"
	case string(fault.Limit):
		return "reached a limit"
	case string(fault.CommandFailed):
		return "failed"
	case string(fault.ModelUnavailable), string(fault.ModelRequestFailed), string(fault.ModelAborted):
		return "server failed"
	}
	return strings.ReplaceAll(status, "_", " ")
}

// Duration words a number of seconds as exactly as is worth reading.
func Duration(seconds float64) string {
	switch whole := int(seconds); {
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	case seconds < 60:
		return fmt.Sprintf("%.1f s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%d min %d s", whole/60, whole%60)
	default:
		return fmt.Sprintf("%d h %d min", whole/3600, whole%3600/60)
	}
}
