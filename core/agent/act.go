package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/reply"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/trail"
	"localagent/policy"
)

// mostCalls bounds one reply, since a model in a loop can write hundreds.
const mostCalls = 200

// step is one call of a reply and what came of it.
type step struct {
	call model.Call
	tool tool
	// invalid is why the call cannot be run as it is written.
	invalid error
	// result is what the model is told. It is empty until the call is dealt with.
	result string
}

// act runs a reply's calls in order, and answers every one.
func (t *turn) act(ctx context.Context, said utterance) (err error) {
	var steps []*step
	for _, call := range said.calls {
		current := &step{}
		if current.call, current.tool, current.invalid = t.identify(call); current.tool.Operation == nil {
			current.tool.Operation = &core.Operation{}
		}
		steps = append(steps, current)
	}
	t.guards.beginReply()
	editFailed, performed := false, false
	for i, current := range steps {
		switch {
		case current.result != "":
		case err != nil:
			current.result = "Not done: the run ended first."
		case editFailed && current.tool.Kind != policy.Read:
			current.result = "Not done, since the edit before it was not applied."
		case t.admit(current, len(steps)):
			group := slices.DeleteFunc(joined(steps[i:]), func(s *step) bool { return s != current && !t.admit(s, len(steps)) })
			failure := t.perform(ctx, group)
			performed = true
			if editFailed = editFailed || failure != nil && current.tool.JoinedBy != ""; fatal(failure) {
				err = failure
			}
		}
	}
	if t.guards.circling && !performed {
		err = repeated.limit()
	}
	message := model.Message{Role: model.Assistant, Content: said.text, Opaque: said.opaque}
	var results []model.Message
	var sizes []int
	for _, s := range steps {
		s.result = t.person.Mask.Text(s.result)
		sizes = append(sizes, tokens(s.result))
	}
	most := share(t.resultTokens(), sizes)
	for _, s := range steps {
		message.Calls = append(message.Calls, s.call)
		results = append(results, model.Message{Role: model.Tool, CallID: s.call.ID, ToolName: s.call.Name, Content: clip(s.result, most)})
	}
	t.say(append([]model.Message{message}, results...)...)
	return err
}

func signature(call model.Call) string { return call.Name + " " + call.Arguments }

// admit reports whether a call is to be run, and otherwise answers it. It is asked
// only when the call is due, since an edit earlier in the reply makes a repeat new.
func (t *turn) admit(s *step, calls int) bool {
	g, key := &t.guards, signature(s.call)
	switch {
	case calls > mostCalls:
		s.result = "Not done: too many calls in one reply."
	case g.inThisReply[key]:
		s.result = "The same as an earlier call in this reply."
	case g.called[key] && !t.Bare:
		s.result, t.steer.except = correction(string(repeated)), []string{s.call.Name}
		if t.small {
			t.steer.only = []string{answerTool}
		}
		if g.circling = !g.forgive(key) || g.circling; !g.circling {
			t.person.Notice("The model repeated a call to %s, which was not run again.", s.call.Name)
		}
	case s.invalid != nil:
		s.result = forModel(nil, s.invalid)
		t.person.Emit(core.Event{Type: core.EventResult, Tool: s.call.Name, Error: fault.From(s.invalid)})
	}
	if g.inThisReply[key], g.called[key] = true, true; s.result != "" {
		trail.Of(t.person).Skipped(s.call, s.result)
	}
	return s.result == ""
}

// identify finds the tool that a call means. No other operation is ever reached.
func (t *turn) identify(call model.Call) (model.Call, tool, error) {
	if !t.Bare {
		repaired, err := reply.Normalise(call, shapes(t.tools.offered))
		if err != nil {
			unseen := shapes(t.tools.unseen())
			if indexed, ok := find(t.tools.indexed, call.Name); ok && t.hasRoomFor([]tool{indexed}) {
				// A model that knows a tool's name need not ask for it.
				t.offer(indexed)
				_, err = reply.Normalise(call, shapes(t.tools.offered))
			}
			var notUnseen error
			if repaired, notUnseen = reply.Normalise(call, unseen); notUnseen != nil {
				return call, tool{}, err
			}
		}
		call.Name, call.Arguments = repaired.Name, repaired.Arguments
	}
	found, ok := find(t.tools.all(), call.Name)
	if !ok || !json.Valid([]byte(call.Arguments)) {
		return call, found, fault.New(fault.Invalid, "There is no such tool, or the arguments are not JSON.")
	}
	// Even a refusal may quote the tool's schema.
	t.heed(found)
	return call, found, nil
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

func (t *turn) perform(ctx context.Context, group []*step) error {
	var batch core.Batch
	for _, s := range group {
		batch.Calls = append(batch.Calls, core.Call{Name: s.call.Name, Args: json.RawMessage(s.call.Arguments)})
		t.person.Emit(core.Event{Type: core.EventCall, Tool: s.call.Name, Args: json.RawMessage(mapArguments(s.call.Arguments, t.person.Mask.Text))})
		s.result = "Part of the same change; see the first result."
	}
	name, args := batch.Calls[0].Name, batch.Calls[0].Args
	if len(group) > 1 {
		name, args = group[0].tool.JoinedBy, batch
	}
	edits, revision, effects := t.applied(), t.revision(), t.outsideEffects()
	result, err := t.do(ctx, name, args)
	group[0].result = forModel(result, err)
	// A result that comes in parts ends early and says where to read on, rather than lose its middle.
	if parted, ok := result.(interface {
		Within(func(string) bool) string
	}); ok && err == nil {
		group[0].result = parted.Within(func(text string) bool { return tokens(text) <= t.resultTokens() })
	}
	if t.applied() > edits {
		t.guards.progress()
	}
	if t.revision() > revision || t.outsideEffects() > effects {
		t.guards.forgetCalls()
		clear(t.attached)
		// Making the same edit again is still a repeat.
		for _, s := range group {
			t.guards.called[signature(s.call)], t.guards.inThisReply[signature(s.call)] = true, true
		}
	}
	if group[0].tool.JoinedBy != "" {
		t.guards.editRefused(err)
	}
	if name == commandOperation && argument(group[0].call, "name") == t.task.Verify {
		t.noteVerdict(result, err)
	}
	if fault.Is(err, fault.CommandFailed) {
		group[0].result += t.attachNamedIn(ctx, group[0].result)
	}
	if name == readOperation && err == nil {
		target := t.target(argument(group[0].call, "path"))
		if t.noteSeen(target, result); t.mode == constrained && t.rewritable(target) {
			group[0].result = t.present(target, result, t.resultTokens())
		}
	}
	t.steerAfter(ctx, group[0], err)
	return err
}

// do runs an operation for the model, and reports how it went.
func (t *turn) do(ctx context.Context, name string, args any) (result core.Result, err error) {
	if arguments, ok := args.(json.RawMessage); ok && name == loadTool {
		result, err = t.load(arguments)
	} else {
		result, err = t.model.Do(ctx, name, args)
	}
	event := core.Event{Type: core.EventResult, Tool: name}
	if err != nil {
		event.Error = fault.From(err)
	}
	if t.person.Emit(event); fault.Is(err, fault.NeedsConfirmation) {
		t.unconfirmed = cmp.Or(t.unconfirmed, err)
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
