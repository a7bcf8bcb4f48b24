package agent

import (
	"context"
	"encoding/json"

	"localagent/core"
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/core/model"
)

// verifyRounds is how often a failure goes back to the model.
const verifyRounds = 3

// verification is the state of --verify.
type verification struct {
	command string
	rounds  int
	// ran is set once there is a verdict, which holds until a file changes.
	ran      bool
	revision int
	failure  string
	err      error
}

// verify runs the task's check after an answer, and gives a failure back.
func (l *loop) verify(ctx context.Context) (done bool, err error) {
	if l.check.command == "" || l.unconfirmed != nil {
		return true, nil
	}
	v := &l.check
	unchanged := v.ran && v.revision == l.tally.Revision() && v.rounds > 0
	l.runCheck(ctx)
	if !fault.Is(v.err, fault.CommandFailed) || v.rounds == verifyRounds || unchanged && !l.guards.Forgive("verify") {
		return true, v.err
	}
	v.rounds++
	failure := prompts.Correction("verify")
	if !unchanged {
		failure += "\n" + window.Clip(v.failure, l.model.Window.ResultRoom()) + l.guide.Failed(ctx, v.command, v.failure)
	}
	l.say(model.Message{Role: model.User, Content: failure, Harness: true})
	return false, nil
}

// runCheck runs the command, unless its verdict on these very files is known.
func (l *loop) runCheck(ctx context.Context) {
	if v := l.check; !v.ran || v.revision != l.tally.Revision() {
		args := json.RawMessage(`{"name":` + arguments.JSON(l.check.command) + `}`)
		l.session.Emit(core.Event{Type: core.EventCall, Tool: toolset.RunCommand, Args: args})
		l.noteVerdict(l.do(ctx, toolset.RunCommand, args))
	}
}

func (l *loop) noteVerdict(result core.Result, err error) {
	l.check = verification{l.check.command, l.check.rounds, true, l.tally.Revision(), forModel(result, err), err}
}

// lastChance lets the check, and not a limit, have the last word on a run whose
// model made edits and then lost its way.
func (l *loop) lastChance(ctx context.Context, limit error) error {
	if l.check.command == "" || l.tally.Edits() == 0 {
		return limit
	}
	l.session.Notice("%v", limit)
	l.runCheck(ctx)
	return l.check.err
}
