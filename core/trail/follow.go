package trail

import (
	"encoding/json"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/policy"
)

const (
	chatOperation = "model.chat"
	// ByHarness marks what localagent did of its own accord, such as attaching a file.
	ByHarness = "localagent"
	// mostDecisions keeps a change of thousands of files from filling the trail.
	mostDecisions = 100
)

// Follow writes an operation down as it goes through the pipeline.
func (r *Recorder) Follow(origin core.Origin, operation string, args any) func(core.Passing) {
	id, started := r.file.next(&r.file.ids), r.session.Now().UTC()
	if operation == chatOperation {
		r.request.Store(int64(id))
	}
	by, shown := r.caller(origin, args)
	var known []core.Decided
	begun := false
	return func(p core.Passing) {
		if !begun && p.Stage == core.StageFinished && by == ByHarness {
			return // it looked for something that is not there, such as notes
		}
		if !begun || p.Stage == core.StageDecided && !slices.Equal(known, p.Decided) {
			e := entry{Type: typeCall, At: started, Part: r.part, ID: id, Decisions: r.decisions(p.Decided)}
			if !begun {
				e.Name, e.By, e.Args = r.text(operation), by, shown
			}
			begun, known = true, p.Decided
			_ = r.file.add(e)
		}
		switch p.Stage {
		case core.StageAsked:
			e := entry{Type: typeAsked, ID: id, Change: p.Preview.Change}
			e.Text = r.text(strings.Join(append([]string{p.Preview.Question}, p.Preview.Details...), "\n"))
			for _, warning := range p.Preview.Warnings {
				e.Warnings = append(e.Warnings, r.text(warning))
			}
			r.add(e)
		case core.StageAnswered:
			e := entry{Type: typeAnswered, ID: id, Status: string(p.Answer.Choice), Text: r.text(p.Answer.Reason)}
			if p.Answer.Picks != nil {
				e.Text = "Only a part was taken, or it was edited first."
			}
			r.add(e)
		case core.StageFinished:
			e := entry{Type: typeFinished, ID: id, Change: p.Preview.Change, Error: r.failure(p.Err)}
			if by != ByHarness && (p.Err == nil || fault.Is(p.Err, fault.CommandFailed)) {
				e.Text = r.text(wording(p.Result))
			}
			r.add(e)
		}
	}
}

// caller says who chose an operation, and gives its arguments if they were written as data.
func (r *Recorder) caller(origin core.Origin, args any) (by string, shown json.RawMessage) {
	switch args := args.(type) {
	case json.RawMessage:
		return string(origin), r.json(args, r.text)
	case core.Batch:
		var calls []map[string]any
		for _, call := range args.Calls {
			calls = append(calls, map[string]any{"tool": call.Name, "args": call.Args})
		}
		raw, _ := json.Marshal(calls)
		return string(origin), r.json(raw, r.text)
	case map[string]any:
		raw, _ := json.Marshal(args)
		if shown = r.json(raw, r.text); r.workflow {
			return string(origin), shown
		}
	}
	return ByHarness, shown
}

// decisions lists the strictest first when some have to be left out.
func (r *Recorder) decisions(decided []core.Decided) (all []Decision) {
	if len(decided) > mostDecisions {
		decided = slices.Clone(decided)
		rank := func(d core.Decided) int {
			return slices.Index([]policy.Effect{policy.Deny, policy.Confirm, policy.Allow}, d.Effect)
		}
		slices.SortStableFunc(decided, func(a, b core.Decided) int { return rank(a) - rank(b) })
		decided = decided[:mostDecisions]
	}
	for _, d := range decided {
		all = append(all, Decision{d.Kind, r.text(d.Target), d.Effect, r.text(d.Rule), r.text(d.Reason)})
	}
	return all
}

func (r *Recorder) failure(err error) *fault.Error {
	if err == nil {
		return nil
	}
	cause := fault.From(err)
	return &fault.Error{Code: cause.Code, Message: r.text(cause.Message), Hint: r.text(cause.Hint)}
}

// wording is a result as a model is told it.
func wording(result core.Result) string {
	switch result := result.(type) {
	case nil:
		return ""
	case core.ModelResult:
		return result.ForModel()
	}
	return result.Text()
}
