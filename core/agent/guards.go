package agent

import (
	"maps"
	"strings"

	"localagent/core/agent/internal/reply"
	"localagent/core/fault"
)

// flaw is a way in which small models go round in circles. Each gets one
// correction, named after it in prompts/corrections.txt, and then ends the run.
type flaw string

const (
	repeated   flaw = "repeat"
	empty      flaw = "empty"
	falseClaim flaw = "claim"
	cutOff     flaw = "cut"
	brokenCall flaw = "broken"
)

func (f flaw) limit() *fault.Error {
	const stronger = "Name the file and the change in the task, or use a larger model."
	switch f {
	case repeated:
		return fault.New(fault.Limit, "The model kept repeating the same call.").WithHint(stronger)
	case empty:
		return fault.New(fault.Limit, "The model's reply was empty.").WithHint("Check the model with: localagent model check")
	case falseClaim:
		return fault.New(fault.Limit, "The model said that it made an edit, but nothing changed.").WithHint(stronger)
	case cutOff:
		return fault.New(fault.Limit, "The model's reply was cut off by the token limit.").WithHint("Ask for less at a time, or raise --max-tokens.")
	}
	return fault.New(fault.Limit, "The model's tool call could not be read.").WithHint("Try --tool-mode json.")
}

// guards remembers what has happened since the run last made progress.
type guards struct {
	called, inThisReply map[string]bool
	corrected           map[string]bool
	// circling is set when the current reply repeats a call that was already corrected.
	circling bool
}

// progress forgets all slips.
func (g *guards) progress() {
	*g = guards{called: map[string]bool{}, inThisReply: map[string]bool{}, corrected: map[string]bool{}}
}

// forgetCalls is for when files have changed, and the same call may mean something new.
func (g *guards) forgetCalls() {
	clear(g.called)
	clear(g.inThisReply)
}

// editRefused lets the model look again after an edit that did not fit the file,
// which someone else may have changed. After a stale one it may also try the same again.
func (g *guards) editRefused(err error) {
	switch {
	case fault.Is(err, fault.Stale):
		clear(g.called)
	case fault.Is(err, fault.NoMatch, fault.NotFound, fault.Invalid, fault.Conflict):
		maps.DeleteFunc(g.called, func(call string, _ bool) bool { return strings.HasPrefix(call, readOperation+" ") })
	}
}

func (g *guards) beginReply() {
	clear(g.inThisReply)
	g.circling = false
}

// forgive reports whether this is the first time for a slip.
func (g *guards) forgive(slip string) bool {
	first := !g.corrected[slip]
	g.corrected[slip] = true
	return first
}

// outsideEffects counts the MCP calls that may have changed something.
func (t *turn) outsideEffects() (count int) {
	for _, call := range t.person.Run.Deeds().MCP {
		if !call.ReadOnly && !call.Failed {
			count++
		}
	}
	return count
}

func (t *turn) flawOf(answer string) flaw {
	if answer == "" {
		return empty
	}
	if t.task.Plan || t.outsideEffects() > 0 || !reply.ClaimsEdit(answer) {
		return ""
	}
	for _, change := range t.changes() {
		if change.Status != "rejected" {
			return ""
		}
	}
	// It may be telling of an earlier turn, so the person is left to judge.
	if t.conversation.Edited {
		t.person.Notice("No file was changed in this turn.")
		return ""
	}
	return falseClaim
}
