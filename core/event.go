package core

import (
	"cmp"
	"encoding/json"
	"fmt"

	"localagent/core/checklist"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/runstate"
)

// EventType names a kind of event. Scripts read it from `run --events`.
type EventType string

// The event types.
const (
	// EventWaiting and EventReplied enclose a request to a model.
	EventWaiting   EventType = "waiting"
	EventReplied   EventType = "replied"
	EventText      EventType = "text"
	EventReasoning EventType = "reasoning"
	EventCall      EventType = "tool_call"
	EventResult    EventType = "tool_result"
	// EventPreview shows what is about to happen, or was kept, with no prompt.
	EventPreview EventType = "preview"
	// EventOutput is a piece of a running command's output.
	EventOutput   EventType = "output"
	EventProgress EventType = "progress"
	EventNotice   EventType = "notice"
	// EventStep says that a workflow's run has begun, or where one of its steps stands.
	EventStep EventType = "step"
	// EventTodo carries the whole to-do list, whenever that changes.
	EventTodo EventType = "todo"
	// EventAgent says that a sub-agent has started, or how it ended.
	EventAgent EventType = "agent"

	// The rest stay within the process: a front end never prints or sends them.

	// EventEffect reports something that the executor did or refused.
	EventEffect EventType = "effect"
	// EventTrace is a stage of an operation. It holds unmasked arguments and results, so only the Tracer gets it.
	EventTrace EventType = "trace"
)

// Event is news of work in progress. Its text is untrusted and unescaped.
type Event struct {
	Type    EventType       `json:"type"`
	Text    string          `json:"text,omitempty"`
	Tool    string          `json:"tool,omitempty"`
	Args    json.RawMessage `json:"args,omitempty"`
	Preview *Preview        `json:"preview,omitempty"`
	Error   *fault.Error    `json:"error,omitempty"`
	Done    int64           `json:"done,omitempty"`
	Total   int64           `json:"total,omitempty"`
	Run     string          `json:"run,omitempty"`
	Step    string          `json:"step,omitempty"`
	Status  string          `json:"status,omitempty"`
	Todo    checklist.List  `json:"todo,omitempty"`
	// Agent is the Session.Agent of the sub-agent that the event comes from.
	Agent string `json:"agent,omitempty"`
	// Command names the project command that an EventOutput comes from.
	Command string       `json:"-"`
	Effect  effects.Note `json:"-"`
	Trace   *Trace       `json:"-"`

	// recorded is set by the first Emit, so that an observer can pass the event on to another session.
	recorded bool
}

// Emit adds an event to the session's stream, from any goroutine. The run takes the
// effects for its receipt, the tracer writes the trail, and the front end shows the work.
// Notices and failures are masked for the front end, since they quote models and servers.
func (s *Session) Emit(event Event) {
	if !event.recorded && event.Effect != nil {
		s.Run.Record(event.Effect)
	}
	if !event.recorded && s.Tracer != nil {
		s.Tracer.Trace(event)
	}
	if s.Observe == nil || event.Type == EventTrace {
		return
	}
	event.recorded, event.Agent, event.Tool = true, cmp.Or(event.Agent, s.Agent), s.Mask.Text(event.Tool)
	if event.Type == EventNotice {
		event.Text = s.Mask.Text(event.Text)
	}
	if event.Error != nil {
		event.Error = s.Masked(event.Error)
	}
	s.Observe(event)
}

// Masked is a failure with no secret in its words.
func (s *Session) Masked(err error) *fault.Error {
	masked := *fault.From(err)
	masked.Message, masked.Hint = s.Mask.Text(masked.Message), s.Mask.Text(masked.Hint)
	return &masked
}

// Notice tells the person something that is no result and no failure.
func (s *Session) Notice(format string, args ...any) {
	s.Emit(Event{Type: EventNotice, Text: fmt.Sprintf(format, args...)})
}

// Note reports something that the executor did or refused.
func (s *Session) Note(effect effects.Note) { s.Emit(Event{Type: EventEffect, Effect: effect}) }

// NoteSource reports a fetch or a search, and has the run keep its text.
func (s *Session) NoteSource(source runstate.Source) {
	s.Note(source.WebNote)
	if !source.Failed {
		s.Run.Keep(source)
	}
}
