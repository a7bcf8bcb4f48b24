package receipt

import (
	"localagent/core"
	"localagent/core/effects"
	"localagent/core/runstate"
)

// Tally counts what one agent has done, while it works.
type Tally struct {
	run *runstate.Run
	// inherited counts the changes that the run had before a sub-agent began.
	inherited int
}

// NewTally starts to count for a session's agent.
func NewTally(s *core.Session) Tally {
	if s.Agent == "" {
		return Tally{run: s.Run}
	}
	return Tally{s.Run, len(s.Run.Effects().Changes)}
}

// Changes are the agent's own.
func (t Tally) Changes() []effects.ChangeNote { return t.run.Effects().Changes[t.inherited:] }

// Edits counts the changes that this run has made to files.
func (t Tally) Edits() (count int) {
	for _, change := range t.Changes() {
		if change.Status == "applied" && change.Command == "" {
			count++
		}
	}
	return count
}

// Revision counts the changes that commands made too. What was learnt from the
// files at one revision says nothing about the next.
func (t Tally) Revision() (count int) {
	for _, change := range t.run.Effects().Changes {
		if change.Status == "applied" {
			count++
		}
	}
	return count
}

// OutsideEffects counts the MCP calls and shell commands, which may have changed what no change records.
func (t Tally) OutsideEffects() (count int) {
	done := t.run.Effects()
	for _, command := range done.Commands {
		if command.Name == effects.Shell {
			count++
		}
	}
	for _, call := range done.MCP {
		if !call.ReadOnly && !call.Failed {
			count++
		}
	}
	return count
}
