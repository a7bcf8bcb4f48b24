package acpcmd

import (
	"cmp"
	"slices"
	"sync"

	"github.com/coder/acp-go-sdk"

	"localagent/commands/acpcmd/internal/markdown"
	"localagent/core"
	"localagent/core/checklist"
)

// turn shows the editor one prompt's work, and puts its questions.
type turn struct {
	*session
	cancel func()

	mu sync.Mutex
	// calls are those that have not ended, oldest first.
	calls           []*toolCall
	prose, thoughts markdown.Stream
	// hasSaid is set once there is text, and needsBreak when the next text starts a paragraph.
	hasSaid, needsBreak bool
	// putOff is set when the person has kept a sandbox's work for later.
	putOff bool
}

func (t *turn) observe(event core.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch event.Type {
	case core.EventCall:
		t.calls = append(t.calls, t.startCall(event.Agent, event.Tool, event.Args))
	case core.EventResult:
		t.result(event)
	case core.EventPreview:
		if call := t.currentCall(); call != nil {
			t.showPreview(call, *event.Preview)
		}
	case core.EventOutput:
		if call := t.currentCall(); call != nil {
			t.addOutput(call, event.Text)
		}
	case core.EventAgent:
		if call := t.currentCall(); call != nil {
			t.addOutput(call, event.Text+"\n")
		}
	case core.EventNotice:
		t.paragraph(markdown.Quote(withAgent(event.Agent, event.Text)))
	}
	// A sub-agent's words and steps are its own affair. Its answer is the result of the call that started it.
	if event.Agent == "" {
		t.observeModel(event)
	}
}

func (t *turn) observeModel(event core.Event) {
	switch event.Type {
	case core.EventText:
		t.say(event.Text)
	case core.EventReasoning:
		t.update(acp.UpdateAgentThoughtText(t.thoughts.Next(event.Text)))
	case core.EventReplied:
		t.needsBreak = true
	case core.EventTodo:
		t.update(todoUpdate(event.Todo))
	}
}

func (t *turn) say(chunk string) {
	if t.hasSaid && t.needsBreak {
		chunk = "\n\n" + chunk
	}
	t.hasSaid, t.needsBreak = true, false
	t.update(acp.UpdateAgentMessageText(t.prose.Next(chunk)))
}

// paragraph goes through the model's stream, since an editor renders the two as one text.
func (t *turn) paragraph(content string) {
	t.needsBreak = true
	t.say(content)
	t.needsBreak = true
}

// result ends every open call of an agent: the edits of one reply are one change, with one result.
func (t *turn) result(event core.Event) {
	isOwn := func(call *toolCall) bool { return call.agent == event.Agent }
	if !slices.ContainsFunc(t.calls, isOwn) {
		// A call that could not be read was never announced.
		t.calls = append(t.calls, t.startCall(event.Agent, cmp.Or(event.Tool, "call"), nil))
	}
	if event.Error != nil {
		first := t.calls[slices.IndexFunc(t.calls, isOwn)]
		first.failure = event.Error.Message
	}
	t.endCalls(isOwn, event.Error != nil)
}

func withAgent(agent, line string) string {
	if agent == "" {
		return line
	}
	return agent + ": " + line
}

func todoUpdate(steps checklist.List) acp.SessionUpdate { return planUpdate(steps, steps.Next()) }

// planUpdate marks one step, counted from 1, as under way.
func planUpdate(steps checklist.List, current int) acp.SessionUpdate {
	entries := []acp.PlanEntry{}
	for i, step := range steps {
		status := acp.PlanEntryStatusPending
		if step.Done {
			status = acp.PlanEntryStatusCompleted
		} else if i+1 == current {
			status = acp.PlanEntryStatusInProgress
		}
		entries = append(entries, acp.PlanEntry{Content: oneLine(step.Text), Priority: acp.PlanEntryPriorityMedium, Status: status})
	}
	return acp.UpdatePlan(entries...)
}
