package acpcmd

import (
	"context"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"localagent/commands/acpcmd/internal/markdown"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/changeset"
	"localagent/core/checklist"
	"localagent/core/engine"
	"localagent/core/fault"
)

// Prompt takes one message. The library cancels the session's earlier prompt, which this one then waits for.
func (s *server) Prompt(ctx context.Context, request acp.PromptRequest) (acp.PromptResponse, error) {
	cancelled := acp.PromptResponse{StopReason: acp.StopReasonCancelled}
	ss, err := s.find(request.SessionId)
	if err != nil {
		return acp.PromptResponse{}, requestError(err)
	}
	if !s.beginPrompt() {
		return cancelled, nil
	}
	defer s.prompts.Done()
	select {
	case ss.busy <- struct{}{}:
		defer func() { <-ss.busy }()
	case <-ctx.Done():
		return cancelled, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	spec := s.spec
	ss.modeMu.Lock()
	ss.promptMode, ss.cancelPrompt = ss.mode, cancel
	spec.ReadOnly, spec.Sandbox = ss.mode == modeReadOnly, ss.mode == modeSandbox
	ss.modeMu.Unlock()

	spec.Session, err = s.open(ss.dir)
	if err != nil {
		return acp.PromptResponse{}, requestError(err)
	}
	defer spec.Session.Project.Close()
	t := &turn{session: ss, cancel: cancel}
	err = t.run(ctx, spec, request.Prompt)
	switch {
	case err == nil:
		return acp.PromptResponse{StopReason: acp.StopReasonEndTurn}, nil
	case ctx.Err() != nil:
		return cancelled, nil
	}
	return t.conclude(spec.Session.Masked(err))
}

// beginPrompt counts one, unless the server is ending.
func (s *server) beginPrompt() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ending {
		s.prompts.Add(1)
	}
	return !s.ending
}

func (t *turn) run(ctx context.Context, spec engine.RunSpec, blocks []acp.ContentBlock) error {
	person := spec.Session
	person.Confirmer, person.Observe = t, t.observe
	if t.files.ReadTextFile {
		person.Project.Attach(newEditor(ctx, t.session, person.Notice))
	}
	for _, notice := range t.notices {
		person.Notice("%s", notice)
	}
	t.notices = nil
	// What may be attached depends on the policy of an approved project.
	if err := engine.Approve(ctx, person); err != nil {
		return err
	}
	if err := agent.Admit(ctx, person); err != nil {
		return err
	}
	spec.Folder = t.realDir
	if err := t.addContent(person, &spec.Task, blocks); err != nil {
		return err
	}
	title := t.chat.History.Title
	results, err := t.chat.Say(ctx, spec, func(engine.Event) {})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endCalls(func(*toolCall) bool { return true }, err != nil)
	for _, result := range results {
		t.show(result)
	}
	if c := t.chat.History; c.Title != title {
		info := acp.SessionSessionInfoUpdate{Title: acp.PatchSet(c.Title), UpdatedAt: acp.PatchSet(c.Updated.Format(time.RFC3339))}
		t.update(acp.SessionUpdate{SessionInfoUpdate: &info})
	}
	return err
}

func (t *turn) show(result core.Result) {
	switch result := result.(type) {
	case *agent.Outcome:
		if result.Plan != nil {
			var steps checklist.List
			for _, step := range result.Plan.Steps {
				steps = append(steps, checklist.Step{Text: step})
			}
			t.update(planUpdate(steps, 0))
		}
		if rows := engine.ChatReceipt(result.Receipt); rows != nil {
			t.paragraph(markdown.Code(strings.Join(rows, "\n")))
		}
	case *changeset.Outcome:
		t.paragraph(markdown.Code(result.Text()))
		if len(result.Shown) > 0 {
			content, locations := t.previewContent(core.Preview{Files: result.Shown})
			t.update(acp.StartToolCall(newCallID(), "Change "+result.ID, acp.WithStartKind(acp.ToolKindEdit),
				acp.WithStartStatus(acp.ToolCallStatusCompleted), acp.WithStartContent(content), acp.WithStartLocations(locations)))
		}
	default:
		t.paragraph(markdown.Code(result.Text()))
	}
}

// conclude makes an error only of what kept the turn from its work. What the person chose, or can go on from, is said in the conversation.
func (t *turn) conclude(failure *fault.Error) (acp.PromptResponse, error) {
	reason := acp.StopReasonEndTurn
	switch {
	case failure.Bound == fault.TokenBound, failure.Bound == fault.ContextBound:
		reason = acp.StopReasonMaxTokens
	case failure.Code == fault.Limit:
		reason = acp.StopReasonMaxTurnRequests
	case failure.Code == fault.NeedsConfirmation && t.putOff:
		// The receipt has said how to take the work.
		return acp.PromptResponse{StopReason: reason}, nil
	case !fault.Is(failure, fault.Declined, fault.CommandFailed):
		return acp.PromptResponse{}, requestError(failure)
	}
	t.observe(core.Event{Type: core.EventNotice, Text: wording(failure)})
	return acp.PromptResponse{StopReason: reason}, nil
}
