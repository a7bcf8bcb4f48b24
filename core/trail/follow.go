package trail

import (
	"encoding/json"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/policy"
)

const (
	chatOperation = "model.chat"
	// ByHarness marks what localagent did of its own accord, such as attaching a file.
	ByHarness = "localagent"
	// maxDecisions keeps a change of thousands of files from filling the trail.
	maxDecisions = 100
)

// Trace writes down the events that belong in a trail.
func (r *Recorder) Trace(event core.Event) {
	switch {
	case event.Type == core.EventTrace:
		r.follow(event.Trace)
	case event.Type == core.EventNotice:
		r.add(entry{Type: typeNotice, Text: r.text(event.Text)})
	case event.Type == core.EventStep && event.Step != "":
		r.add(entry{Type: typeStep, Name: event.Step, Status: event.Status, Error: event.Error})
	case event.Type == core.EventEffect:
		// An edit is in its call's preview. What a command wrote, and all that an undo took back, is known only afterwards.
		if change, ok := event.Effect.(effects.ChangeNote); ok && !change.InSandbox && (change.Command != "" || change.Status == Undone) {
			r.add(entry{Type: typeChange, Change: change.ID, Status: change.Status, Name: r.text(change.Command)})
		}
	}
}

// openCall is an operation that has not finished.
type openCall struct {
	// entry is written once there is a decision or an end, and again if the decisions change.
	entry   entry
	written bool
	decided []core.Decided
}

func (r *Recorder) open(t *core.Trace) {
	e := entry{Type: typeCall, At: r.session.Now().UTC(), Part: r.part, ID: r.file.next(&r.file.ids), Name: r.text(t.Call.Name)}
	e.By, e.Args = r.caller(t.Origin, t.Call.Args)
	if t.Call.Name == chatOperation {
		r.request.Store(int64(e.ID))
	}
	r.calls.Store(t.Call, &openCall{entry: e})
}

// follow writes one stage of an operation.
func (r *Recorder) follow(t *core.Trace) {
	if t.Stage == core.StageStarted {
		r.open(t)
		return
	}
	found, _ := r.calls.Load(t.Call)
	call := found.(*openCall)
	id, ownAccord := call.entry.ID, call.entry.By == ByHarness
	if t.Stage == core.StageFinished {
		r.calls.Delete(t.Call)
		if ownAccord && !call.written {
			return // it looked for something that is not there, such as notes
		}
	}
	if !call.written || t.Stage == core.StageDecided && !slices.Equal(call.decided, t.Decided) {
		e := call.entry
		e.Decisions = r.decisions(t.Decided)
		if call.written {
			e.Name, e.By, e.Args = "", "", nil
		}
		call.written, call.decided = true, t.Decided
		_ = r.file.add(e)
	}
	switch t.Stage {
	case core.StageAsked:
		e := entry{Type: typeAsked, ID: id, Change: t.Preview.Change}
		e.Text = r.text(strings.Join(append([]string{t.Preview.Question}, t.Preview.Details...), "\n"))
		for _, warning := range t.Preview.Warnings {
			e.Warnings = append(e.Warnings, r.text(warning))
		}
		r.add(e)
	case core.StageAnswered:
		e := entry{Type: typeAnswered, ID: id, Status: string(t.Answer.Choice), Text: r.text(t.Answer.Reason)}
		if t.Answer.Picks != nil {
			e.Text = "Only a part was taken, or it was edited first."
		}
		r.add(e)
	case core.StageFinished:
		e := entry{Type: typeFinished, ID: id, Change: t.Preview.Change, Error: r.failure(t.Err)}
		if !ownAccord && t.Err == nil || fault.Is(t.Err, fault.CommandFailed) {
			e.Text = r.text(resultText(t.Result))
		}
		r.add(e)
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
		shown = r.json(raw, r.text)
		if r.workflow {
			return string(origin), shown
		}
	}
	return ByHarness, shown
}

// decisions lists the strictest first when some have to be left out.
func (r *Recorder) decisions(decided []core.Decided) (all []Decision) {
	if len(decided) > maxDecisions {
		decided = slices.Clone(decided)
		rank := func(d core.Decided) int {
			return slices.Index([]policy.Effect{policy.Deny, policy.Confirm, policy.Allow}, d.Effect)
		}
		slices.SortStableFunc(decided, func(a, b core.Decided) int { return rank(a) - rank(b) })
		decided = decided[:maxDecisions]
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

// resultText is a result as a model is told it.
func resultText(result core.Result) string {
	switch result := result.(type) {
	case nil:
		return ""
	case core.ModelResult:
		return result.ForModel()
	}
	return result.Text()
}
