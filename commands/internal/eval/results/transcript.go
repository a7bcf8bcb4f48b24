package results

import (
	"fmt"
	"slices"
	"strings"

	"localagent/commands/internal/eval/suite"
	"localagent/core/fault"
	"localagent/core/model"
)

// Transcripts are whole attempts.
type Transcripts struct {
	Attempts []*Attempt `json:"attempts"`
	// Raw adds the system message, and each reply as the model wrote it.
	Raw bool `json:"-"`
}

// Filter picks attempts. A zero field picks all.
type Filter struct {
	Task, Model string
	Repeat      int
	OnlyFailed  bool
}

// Transcripts finds the attempts that a filter picks.
func (r *Run) Transcripts(f Filter) (*Transcripts, error) {
	if f.Model != "" && !slices.Contains(r.Setup.Models, f.Model) {
		return nil, fault.New(fault.NotFound, "%s has no model %q.", r.Name, f.Model).WithHint("%s", fault.Suggest(f.Model, r.Setup.Models))
	}
	found := &Transcripts{}
	for _, task := range r.Tasks {
		for _, name := range r.Setup.Models {
			for _, a := range r.Attempts(name, task.Name) {
				if (f.Task == "" || suite.Matches(f.Task, a.Task)) && (f.Model == "" || f.Model == name) &&
					(f.Repeat == 0 || f.Repeat == a.Repeat) && (!f.OnlyFailed || a.Status == Failed) {
					found.Attempts = append(found.Attempts, a)
				}
			}
		}
	}
	if found.Attempts == nil {
		return nil, fault.New(fault.NotFound, "%s has no such attempt.", r.Name).
			WithHint("See what it has with: localagent eval report %s", r.Name)
	}
	return found, nil
}

// Text indents all that a model or a file said, so that none of it can pass for a heading.
func (t *Transcripts) Text() string {
	var out strings.Builder
	section := func(title, body string) {
		body = strings.TrimRight(body, "\n")
		if body != "" {
			fmt.Fprintf(&out, "%s:\n    %s\n", strings.ReplaceAll(title, "\n", " "), strings.ReplaceAll(body, "\n", "\n    "))
		}
	}
	for i, a := range t.Attempts {
		if i > 0 {
			out.WriteString("\n")
		}
		fmt.Fprintf(&out, "== %s, %s, attempt %d: %s\n", a.Task, a.Model, a.Repeat, a.Verdict())
		if t.Raw {
			section("System", a.Instructions)
		}
		for _, message := range a.Messages {
			section(speaker(message), spoken(message))
		}
		for n := 0; t.Raw && n < len(a.Replies); n++ {
			section(fmt.Sprintf("Reply %d, as written", n+1), spoken(a.Replies[n]))
		}
		section("Ended", a.Ended)
		for _, edit := range a.Edits {
			section("Left in "+edit.Path, edit.lines())
		}
		if a.Receipt != nil {
			receipt := *a.Receipt
			receipt.Undo = "" // the project is gone
			section("Receipt", receipt.Text())
		}
		section("Why", a.Why)
	}
	return out.String()
}

func speaker(message Message) string {
	switch {
	case message.Role == model.Tool:
		return "Result of " + message.ToolName
	case message.Role == model.Assistant:
		return "Model"
	case message.Harness:
		return "Harness"
	}
	return "Task"
}

func spoken(message Message) string {
	said := message.Content
	for _, call := range message.Calls {
		said += "\n-> " + call.Name + " " + call.Arguments
	}
	return strings.TrimLeft(said, "\n")
}

// lines shows the stretch of the file between the first and the last difference.
func (e Edit) lines() string {
	before, after := slices.Collect(strings.Lines(e.Before)), slices.Collect(strings.Lines(e.After))
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	var out strings.Builder
	for i, side := range [][]string{before, after} {
		for _, line := range side {
			out.WriteString("-+"[i:i+1] + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return out.String()
}
