package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"localagent/core"
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/repair"
	"localagent/core/agent/toolset"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/outline"
	"localagent/core/trial"
	"localagent/policy"
)

// prepareSearch gives a repair what came with the task. Of code it gets only the names, since it picks the lines itself.
func (t *turn) prepareSearch(s *core.Session) {
	t.search = repair.Search{
		Session: s, Model: t.model, Files: t.files, Instructions: t.briefing.Plain(), Task: t.briefing.Task,
		Attempts: cmp.Or(t.task.Attempts, repair.DefaultAttempts),
	}
	for _, file := range t.given {
		if outline.IsCode(file.Path) {
			t.search.Named = append(t.search.Named, file.Path)
		} else {
			t.search.Given = append(t.search.Given, file.Text)
		}
	}
	if t.task.Input != "" {
		t.search.Given = append(t.search.Given, prompts.Piped(s.Mask.Text(t.task.Input)))
	}
}

// canRepair reports whether the run has all that a repair takes.
func (l *loop) canRepair() bool {
	return l.session.Sandbox != nil && l.session.Agent == "" && !l.model.Bare && l.tools.Reaches(toolset.Edit)
}

// repair runs the command that judges the task and, if that fails, searches for a change that
// makes it pass. Unless the run is done after that, the model goes on as usual.
func (l *loop) repair(ctx context.Context) (done bool, err error) {
	guessed := l.check.command == ""
	l.search.Command = cmp.Or(l.check.command, "test")
	if !l.canRepair() {
		l.check.command = l.search.Command
		return false, nil
	}
	call := model.Call{Name: toolset.RunCommand, Arguments: `{"name":` + arguments.JSON(l.search.Command) + `}`}
	l.session.Emit(core.Event{Type: core.EventCall, Tool: call.Name, Args: json.RawMessage(call.Arguments)})
	result, err := l.doAs(ctx, call.Name, trial.Begin, trial.Start{Command: l.search.Command, Attempts: l.search.Attempts})
	reporter, ran := result.(trial.Reporter)
	switch {
	case ran && fault.Is(err, fault.CommandFailed):
		var searchErr error
		l.answer, searchErr = l.search.Run(ctx, reporter.Report())
		l.session.Sandbox.Confirmed = policy.Action{}
		if !errors.Is(searchErr, repair.ErrNoUse) {
			if searchErr == nil {
				l.say(model.Message{Role: model.Assistant, Content: l.answer})
				l.session.Emit(core.Event{Type: core.EventText, Text: l.answer})
			}
			return true, searchErr
		}
		l.session.Notice("The %s command does not fail the same way in a sandbox, so changes cannot be tried there.", l.search.Command)
		if l.session.Sandbox.Trial && !l.session.Sandbox.Staged {
			l.session.Sandbox.Discard()
		}
		l.check.command = l.search.Command
	// The task may be about something else, so a guess that cannot be followed up does not end it.
	case err != nil && (!guessed || ctx.Err() != nil || fault.Is(err, fault.Stopped)):
		return true, err
	}
	if l.check.command != "" {
		l.noteVerdict(result, err)
	}
	told := l.guide.Called(ctx, call, forModel(result, err), result, err)
	l.say(model.Message{Role: model.User, Content: "Result of " + call.Name + ":\n" + told, Harness: true})
	return false, nil
}
