package bench

import (
	"cmp"
	"context"
	"errors"

	"localagent/commands/internal/eval/results"
	"localagent/commands/internal/eval/suite"
	"localagent/core/agent"
	"localagent/core/agent/guard"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/settings"
	"localagent/core/stop"
)

// Try gives a task to the worker's model, with the worker's settings. It fails
// only when the evaluation cannot go on; a server's failure is in the attempt.
func (b *Bench) Try(ctx context.Context, task *suite.Task, worker agent.Agent) (*results.Attempt, error) {
	if solvable, err := b.canBeSolved(ctx, task); err != nil {
		return nil, err
	} else if !solvable {
		return &results.Attempt{
			Task: task.Name, Status: results.Skipped, Why: "the reference solution fails on this machine, as eval selftest shows",
		}, nil
	}
	quiet := *b.user
	quiet.Observe = nil
	link := &relay{client: worker.Client, user: &quiet}
	worker.Client = &model.Client{Provider: link, Label: link.client.Label, Address: link.client.Address, Model: link.client.Model}
	attempt, err := b.attempt(ctx, task, &worker)
	if fault.Is(link.failure, fault.Denied, fault.Declined, fault.NeedsConfirmation) {
		return nil, link.failure
	}
	if attempt != nil {
		attempt.Instructions, attempt.Replies = link.instructions, results.Messages(link.replies)
	}
	return attempt, err
}

// canBeSolved checks that the task's right solution passes here, so that a broken toolchain or a
// missing library does not count against a model.
func (b *Bench) canBeSolved(ctx context.Context, task *suite.Task) (bool, error) {
	if _, known := b.solvable[task]; !known && task.Right != nil && task.RunsCode() {
		right, err := b.Play(ctx, task, *task.Right)
		if err != nil {
			return false, err
		}
		b.solvable[task] = right.Status != results.Failed
	}
	solvable, known := b.solvable[task]
	return solvable || !known, nil
}

// Play is Try with a script in place of a model.
func (b *Bench) Play(ctx context.Context, task *suite.Task, script suite.Script) (*results.Attempt, error) {
	script.Answer = cmp.Or(script.Answer, "OK.")
	return b.attempt(ctx, task,
		agent.New(&model.Client{Provider: &scriptedModel{script: &script}, Label: "script", Model: "script"}, settings.Settings{}))
}

func (b *Bench) attempt(ctx context.Context, task *suite.Task, worker *agent.Agent) (*results.Attempt, error) {
	if stop.Read(b.user.Data).Engaged {
		return nil, stop.Err()
	}
	ctx, release := stop.Watch(ctx, b.user.Data)
	defer release()
	attempt := &results.Attempt{Task: task.Name}
	err := b.runAttempt(ctx, task, worker, attempt)
	if err = cmp.Or(stop.Ended(ctx), err); err != nil {
		return nil, err
	}
	return attempt, nil
}

func (b *Bench) runAttempt(ctx context.Context, task *suite.Task, worker *agent.Agent, attempt *results.Attempt) error {
	attempt.Why = b.missingProgram(ctx, task)
	if attempt.Why != "" {
		attempt.Status = results.Skipped
		return nil
	}
	spec := engine.RunSpec{Agent: worker, History: history.New(b.user.Now()), Task: agent.Task{Text: task.Prompt}}
	if task.Fault != nil {
		s, err := b.stageProject(ctx, task.Fault)
		if err != nil {
			return err
		}
		defer s.remove()
		spec.Session, spec.Verify = s.session, testCommand
		return b.runAndJudge(ctx, spec, attempt, func(lapse results.Failure) error { return s.judge(ctx, attempt, lapse) })
	}
	s, err := b.stage(ctx, task)
	if err != nil {
		return err
	}
	defer s.remove()
	spec.Session = s.session
	return b.runAndJudge(ctx, spec, attempt, func(lapse results.Failure) error {
		return s.judge(ctx, attempt, lapse, b.resolveCommand(ctx, task.Test), b.resolveCommand(ctx, task.Check))
	})
}

func (b *Bench) runAndJudge(ctx context.Context, spec engine.RunSpec, attempt *results.Attempt, judge func(results.Failure) error) error {
	outcome, ended := b.engine.Run(ctx, spec, nil)
	if outcome != nil {
		attempt.Answer, attempt.Receipt, attempt.Messages = outcome.Answer, &outcome.Receipt, results.Messages(spec.History.Messages)
	}
	if ended != nil {
		attempt.Ended = spec.Session.Masked(ended).Message
	}
	lapse := modelFailure(ended)
	switch {
	case lapse == "" && fault.Is(ended, fault.ModelUnavailable, fault.ModelMisconfigured,
		fault.ModelTimeout, fault.ModelAborted, fault.ModelRequestFailed):
		attempt.Status, attempt.Why = results.ServerError, attempt.Ended
		return nil
	case outcome == nil && lapse != "":
		attempt.Status, attempt.Failure, attempt.Why = results.Failed, lapse, attempt.Ended
		return nil
	case outcome == nil, fault.Is(ended, fault.Stopped, fault.Cancelled):
		return ended
	}
	return judge(lapse)
}

// modelFailure classifies a run that failed through the model's fault, not the server's.
func modelFailure(ended error) results.Failure {
	if _, ok := errors.AsType[*model.NoTools](ended); ok {
		return results.NoTools
	}
	if _, ok := errors.AsType[*model.BadCall](ended); ok {
		return results.MalformedCall
	}
	if _, ok := errors.AsType[*model.Overflow](ended); ok {
		return results.Overflow
	}
	if !fault.Is(ended, fault.Limit) {
		return ""
	}
	switch fault.From(ended).Bound {
	case fault.TimeBound:
		return results.Timeout
	case fault.StepBound:
		return results.StepLimit
	case fault.ContextBound:
		return results.Overflow
	case fault.Bound(guard.Repeated), fault.ProgressBound:
		return results.Loop
	case fault.Bound(guard.Empty):
		return results.EmptyReply
	case fault.Bound(guard.FalseClaim):
		return results.FalseClaim
	case fault.Bound(guard.CutOff):
		return results.CutOff
	case fault.Bound(guard.BrokenCall):
		return results.MalformedCall
	}
	return results.OtherLimit
}
