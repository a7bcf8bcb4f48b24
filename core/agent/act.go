package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/dialect"
	"localagent/core/agent/guard"
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/trail"
	"localagent/policy"
)

// maxCalls bounds one reply, since a model in a loop can write hundreds.
const maxCalls = 200

// step is one call of a reply and what came of it.
type step struct {
	call model.Call
	tool toolset.Tool
	// invalid is why the call cannot be run as it is written.
	invalid error
	// result is what the model is told. It is empty until the call is dealt with.
	result string
	// succeeded is set once the call has run without an error.
	succeeded bool
}

// act runs a reply's calls in order, and answers every one.
func (l *loop) act(ctx context.Context, said dialect.Reply) (err error) {
	var steps []*step
	for _, call := range said.Calls {
		steps = append(steps, l.identify(call))
	}
	l.guards.BeginReply()
	editFailed, performed := false, false
	for i, current := range steps {
		switch {
		case current.result != "":
		case err != nil:
			current.result = "Not done: the run ended first."
		case editFailed && current.tool.Kind != policy.Read:
			current.result = "Not done, since the edit before it was not applied."
		case l.admit(current, len(steps)):
			group := slices.DeleteFunc(joined(steps[i:]), func(s *step) bool { return s != current && !l.admit(s, len(steps)) })
			failure := l.perform(ctx, group)
			performed = true
			editFailed = editFailed || failure != nil && current.tool.JoinedBy != ""
			if fault.Is(failure, fault.Stopped, fault.Cancelled, fault.Limit) {
				err = failure
			}
		}
	}
	if l.guards.Circling && !performed {
		err = guard.Repeated.Limit()
	}
	l.report(said, steps)
	return err
}

// report adds a reply and its results to the conversation. The results share the room.
func (l *loop) report(said dialect.Reply, steps []*step) {
	message := model.Message{Role: model.Assistant, Content: said.Text, Opaque: said.Opaque, Reasoning: said.Reasoning}
	var results []model.Message
	var sizes []int
	for _, s := range steps {
		s.result = l.session.Mask.Text(s.result)
		sizes = append(sizes, window.Tokens(s.result))
	}
	most := window.Share(l.model.Window.ResultRoom(), sizes)
	for _, s := range steps {
		message.Calls = append(message.Calls, s.call)
		told := window.Clip(s.result, most)
		results = append(results, model.Message{Role: model.Tool, CallID: s.call.ID, ToolName: s.call.Name, Content: told, Failed: !s.succeeded})
	}
	l.say(append([]model.Message{message}, results...)...)
}

func (l *loop) identify(call model.Call) *step {
	s := &step{call: call}
	if !l.model.Bare {
		s.call, s.invalid = l.tools.Repair(call)
	}
	if s.invalid == nil {
		s.tool, s.invalid = l.tools.Identify(s.call)
	}
	s.tool.Operation = cmp.Or(s.tool.Operation, &core.Operation{})
	return s
}

// admit reports whether a call is to be run, and otherwise answers it. It is asked
// only when the call is due, since an edit earlier in the reply makes a repeat new.
func (l *loop) admit(s *step, calls int) bool {
	inReply, before := l.guards.Note(s.call)
	switch {
	case calls > maxCalls:
		s.result = "Not done: too many calls in one reply."
	case inReply:
		s.result = "The same as an earlier call in this reply."
	case before && !l.model.Bare:
		s.result = guard.Repeated.Correction()
		l.guide.Repeated(s.call)
		l.guards.NoteRepeat(s.call)
		if !l.guards.Circling {
			l.session.Notice("The model repeated a call to %s, which was not run again.", s.call.Name)
		}
	case s.invalid != nil:
		s.result = forModel(nil, s.invalid)
		l.session.Emit(core.Event{Type: core.EventResult, Tool: s.call.Name, Error: fault.From(s.invalid)})
	default:
		return true
	}
	trail.Of(l.session).Skipped(s.call, s.result)
	return false
}

// joined returns the first step with the later ones that form one change with it.
func joined(steps []*step) []*step {
	group := []*step{steps[0]}
	for _, later := range steps[1:] {
		if later.result == "" && steps[0].tool.JoinedBy != "" && later.tool.JoinedBy == steps[0].tool.JoinedBy {
			group = append(group, later)
		}
	}
	return group
}

// paged is a result that can end early and say where to read on, rather than lose its middle.
type paged interface {
	Within(fits func(string) bool) string
}

func (l *loop) perform(ctx context.Context, group []*step) error {
	var batch core.Batch
	var calls []model.Call
	for _, s := range group {
		calls = append(calls, s.call)
		batch.Calls = append(batch.Calls, core.Call{Name: s.call.Name, Args: json.RawMessage(s.call.Arguments)})
		shown := json.RawMessage(arguments.Map(s.call.Arguments, l.session.Mask.Text))
		l.session.Emit(core.Event{Type: core.EventCall, Tool: s.call.Name, Args: shown})
		s.result = "Part of the same change; see the first result."
	}
	first, name, args := group[0], batch.Calls[0].Name, batch.Calls[0].Args
	if len(group) > 1 {
		name, args = first.tool.JoinedBy, batch
	}
	edits, revision, outside := l.tally.Edits(), l.tally.Revision(), l.tally.OutsideEffects()
	before := l.session.Run.Effects()
	result, err := l.do(ctx, name, args)
	first.result = forModel(result, err)
	for _, s := range group {
		s.succeeded = err == nil
	}
	if pages, ok := result.(paged); ok && err == nil {
		first.result = pages.Within(func(text string) bool { return window.Tokens(text) <= l.model.Window.ResultRoom() })
	}
	if first.tool.Kind != policy.Todo {
		l.progress.Note(calls, first.result, err, before, l.session.Run.Effects())
	}
	if l.tally.Edits() > edits {
		l.guards.Reset()
	}
	if l.tally.Revision() > revision || l.tally.OutsideEffects() > outside {
		l.guards.ForgetCalls()
		l.guide.FilesChanged()
		// Making the same edit again is still a repeat. A check that changed files has to run again to count.
		for _, s := range group {
			if name != toolset.RunCommand {
				l.guards.Note(s.call)
			}
		}
	}
	refused := err
	if made, ok := result.(*changeset.Outcome); ok && err == nil && made.Failed != nil {
		refused = made.Failed[0]
		l.session.Notice("%d of the model's %d edits did not fit, and went back to it.", len(made.Failed), len(group))
	}
	if first.tool.JoinedBy != "" {
		l.guards.EditRefused(refused)
	}
	whole := arguments.Text(first.call, "filter") == "" && arguments.Text(first.call, "folder") == ""
	if name == toolset.RunCommand && arguments.Text(first.call, "name") == l.check.command && whole {
		l.noteVerdict(result, err)
	}
	first.result = l.guide.Called(ctx, first.call, first.result, result, err)
	return refused
}

// do runs an operation for the model, and reports how it went.
func (l *loop) do(ctx context.Context, name string, args any) (core.Result, error) {
	return l.doAs(ctx, name, name, args)
}

// doAs is do for an operation that stands in for a tool.
func (l *loop) doAs(ctx context.Context, tool, name string, args any) (core.Result, error) {
	result, err := l.tools.Do(ctx, name, args)
	event := core.Event{Type: core.EventResult, Tool: tool}
	if err != nil {
		event.Error = fault.From(err)
	}
	l.session.Emit(event)
	if fault.Is(err, fault.NeedsConfirmation) {
		l.unconfirmed = cmp.Or(l.unconfirmed, err)
	}
	return result, err
}

func forModel(result core.Result, err error) string {
	if worded, ok := result.(core.ModelResult); ok && (err == nil || fault.Is(err, fault.CommandFailed)) {
		return cmp.Or(worded.ForModel(), "Done.")
	}
	if err == nil {
		return cmp.Or(result.Text(), "Done.")
	}
	failure := fault.From(err)
	switch failure.Code {
	case fault.NeedsConfirmation:
		return failure.Message + " Do not try again. Tell the user what you wanted to do."
	case fault.Denied, fault.Declined:
		// Their hints tell a person how to allow it, which is not for the model to follow.
		return failure.Message
	}
	return strings.TrimSpace("Error: " + failure.Message + "\n" + failure.Hint)
}
