package acpcmd

import (
	"context"
	"errors"
	"slices"

	"github.com/coder/acp-go-sdk"

	"localagent/core"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/policy"
)

// Confirm makes a turn its session's core.Confirmer.
func (t *turn) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	call, question, standalone := t.announceQuestion(request)
	choice, err := t.ask(ctx, request, question)
	refused := err != nil || choice == core.No || choice == core.Unanswered

	t.mu.Lock()
	defer t.mu.Unlock()
	t.putOff = choice == core.Unanswered
	t.update(acp.UpdateToolCall(call.id, acp.WithUpdateTitle(call.title), acp.WithUpdateStatus(acp.ToolCallStatusInProgress)))
	// A change that is agreed to may still fail, which the end of the prompt shows.
	if standalone && (refused || len(request.Preview.Files) == 0) {
		t.endCalls(func(other *toolCall) bool { return other == call }, refused)
	}
	return core.Answer{Choice: choice}, err
}

// announceQuestion finds the call that a question is about. One that is about no call of a model, such as
// the project's approval, is standalone, and gets a call of its own.
func (t *turn) announceQuestion(request core.Request) (call *toolCall, question acp.ToolCallUpdate, standalone bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	kind, title := kindOfQuestion(request), titleOfQuestion(request.Preview)
	call = t.currentCall()
	standalone = call == nil
	if standalone {
		call = &toolCall{id: newCallID(), title: title}
		t.calls = append(t.calls, call)
		t.update(acp.StartToolCall(call.id, title, acp.WithStartKind(kind), acp.WithStartStatus(acp.ToolCallStatusPending)))
	} else {
		title = call.title + ": " + title
	}
	// Editors differ in whether they show the call or the request's copy of it, so both have everything.
	t.showPreview(call, request.Preview)
	question = acp.ToolCallUpdate{
		ToolCallId: call.id, Title: acp.PatchSet(title), Kind: acp.PatchSet(kind), Status: acp.PatchSet(acp.ToolCallStatusPending),
		Content: acp.PatchSet(call.content()),
	}
	if call.locations != nil {
		question.Locations = acp.PatchSet(call.locations)
	}
	return call, question, standalone
}

// titleOfQuestion has the warnings too, since some editors show nothing else.
func titleOfQuestion(preview core.Preview) string {
	title := preview.Question
	if len(preview.Files) > 1 {
		title += " (" + present.Counted(len(preview.Files), "file") + ")"
	}
	for _, warning := range preview.Warnings {
		title += " Warning: " + warning
	}
	return oneLine(title)
}

// kindOfQuestion is never a kind of reading, since an editor may say yes to those unasked.
func kindOfQuestion(request core.Request) acp.ToolKind {
	asks := func(kinds ...policy.Kind) bool {
		return slices.ContainsFunc(request.Asked, func(d core.Decided) bool { return slices.Contains(kinds, d.Kind) })
	}
	switch {
	case asks(policy.Command, policy.Exec):
		return acp.ToolKindExecute
	case asks(policy.Write):
		return acp.ToolKindEdit
	case asks(policy.Delete):
		return acp.ToolKindDelete
	}
	return acp.ToolKindOther
}

func (t *turn) ask(ctx context.Context, request core.Request, question acp.ToolCallUpdate) (core.Choice, error) {
	var options []acp.PermissionOption
	for _, option := range engine.Options(request) {
		options = append(options, acp.PermissionOption{
			OptionId: acp.PermissionOptionId(option.Choice), Name: option.Label, Kind: kindOfChoice(option.Choice),
		})
	}
	response, err := t.conn.RequestPermission(ctx, acp.RequestPermissionRequest{SessionId: t.id, ToolCall: question, Options: options})
	picked := response.Outcome.Selected
	if err == nil && response.Outcome.Cancelled != nil {
		// That outcome means that the whole prompt is cancelled.
		t.cancel()
		err = context.Canceled
	}
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, context.Canceled):
		return "", err
	case err != nil:
		return "", fault.New(fault.Failed, "Not done: the editor did not answer the question (%.300s).", editorsWords(err)).
			WithHint("Let it show permission requests, and try again.")
	case picked == nil || !slices.ContainsFunc(options, func(o acp.PermissionOption) bool { return o.OptionId == picked.OptionId }):
		return engine.Dismissed(request), nil
	}
	return core.Choice(picked.OptionId), nil
}

func kindOfChoice(choice core.Choice) acp.PermissionOptionKind {
	switch choice {
	case core.Once:
		return acp.PermissionOptionKindAllowOnce
	case core.ForRun, core.Always:
		return acp.PermissionOptionKindAllowAlways
	}
	return acp.PermissionOptionKindRejectOnce
}

// editorsWords is the message of a failed request, without the JSON around it.
func editorsWords(err error) string {
	if refusal, ok := errors.AsType[*acp.RequestError](err); ok {
		return refusal.Message
	}
	return err.Error()
}
