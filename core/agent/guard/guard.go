// Package guard notices when a model goes round in circles.
package guard

import (
	"maps"
	"strings"

	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/toolset"
	"localagent/core/fault"
	"localagent/core/model"
)

// Flaw is a way in which small models go round in circles. Each gets one
// correction, named after it in corrections.txt, and then ends the run.
type Flaw string

// The flaws.
const (
	Repeated   Flaw = "repeat"
	Empty      Flaw = "empty"
	FalseClaim Flaw = "claim"
	CutOff     Flaw = "cut"
	BrokenCall Flaw = "broken"
)

// Limit is the error that ends a run which has this flaw twice.
func (f Flaw) Limit() *fault.Error {
	const stronger = "Name the file and the change in the task, or use a larger model."
	switch f {
	case Repeated:
		return fault.Reached(fault.Bound(f), "The model kept repeating the same call.").WithHint(stronger)
	case Empty:
		return fault.Reached(fault.Bound(f), "The model's reply was empty.").WithHint("Check the model with: localagent model check")
	case FalseClaim:
		return fault.Reached(fault.Bound(f), "The model said that it made an edit, but nothing changed.").WithHint(stronger)
	case CutOff:
		return fault.Reached(fault.Bound(f), "The model's reply was cut off by the token limit.").
			WithHint("Ask for less at a time, or raise --max-tokens.")
	}
	return fault.Reached(fault.Bound(f), "The model's tool call could not be read.").WithHint("Try --tool-mode json.")
}

// Correction is what the model is told.
func (f Flaw) Correction() string { return prompts.Correction(string(f)) }

// Memory is what has happened since the run last made progress.
type Memory struct {
	called, inReply, corrected map[string]bool
	// Circling is set when the current reply repeats a call that was already corrected.
	Circling bool
}

// New returns an empty memory.
func New() *Memory {
	return &Memory{called: map[string]bool{}, inReply: map[string]bool{}, corrected: map[string]bool{}}
}

// Reset forgets all calls and slips.
func (m *Memory) Reset() { *m = *New() }

// BeginReply comes before each reply's calls.
func (m *Memory) BeginReply() {
	clear(m.inReply)
	m.Circling = false
}

func key(call model.Call) string { return call.Name + " " + call.Arguments }

// Note remembers a call, and says whether it was made before: in this reply, or at all.
func (m *Memory) Note(call model.Call) (inReply, before bool) {
	inReply, before = m.inReply[key(call)], m.called[key(call)]
	m.inReply[key(call)], m.called[key(call)] = true, true
	return inReply, before
}

// NoteRepeat sets Circling if the call has been corrected before.
func (m *Memory) NoteRepeat(call model.Call) { m.Circling = !m.Forgive(key(call)) || m.Circling }

// Forgive reports whether this is the first time for a slip.
func (m *Memory) Forgive(slip string) bool {
	first := !m.corrected[slip]
	m.corrected[slip] = true
	return first
}

// ForgetCalls is for when files have changed or results were dropped, so that the same call may bring something new.
func (m *Memory) ForgetCalls() {
	clear(m.called)
	clear(m.inReply)
}

// EditRefused lets the model read again after an edit that did not fit the file,
// which someone else may have changed. After a stale one it may also try the same again.
func (m *Memory) EditRefused(err error) {
	switch {
	case fault.Is(err, fault.Stale):
		clear(m.called)
	case fault.Is(err, fault.NoMatch, fault.NotFound, fault.Invalid, fault.Conflict):
		maps.DeleteFunc(m.called, func(call string, _ bool) bool { return strings.HasPrefix(call, toolset.Read+" ") })
	}
}
