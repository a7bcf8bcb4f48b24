package core

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"localagent/core/audit"
	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/stop"
	"localagent/policy"
)

// Do runs one operation. It is the only way to have an effect: the command
// line, an editor, a workflow and a model all call it. args is the operation's
// own argument type, a map, or a json.RawMessage.
func (s *Session) Do(ctx context.Context, name string, args any) (Result, error) {
	result, err := s.do(ctx, name, args)
	if errors.Is(err, errStartAgain) {
		return s.do(ctx, name, args)
	}
	return result, err
}

func (s *Session) do(ctx context.Context, name string, args any) (result Result, err error) {
	s.Mask.Expire()
	e := &execution{session: s, call: Call{name, args}, confirmed: map[policy.Action]Choice{}}
	e.trace(Trace{Stage: StageStarted})
	defer func() { e.trace(Trace{Stage: StageFinished, Preview: e.preview, Result: result, Err: err}) }()
	if err := e.describe(ctx); err != nil {
		return nil, err
	}
	s.learnSecrets(e.plan)
	if slices.ContainsFunc(e.plan.Actions, func(a policy.Action) bool { return a.Kind.Stoppable(s.Origin.Person()) }) {
		var release func()
		ctx, release = stop.Watch(ctx, s.Data)
		defer release()
	}
	result, err = e.run(ctx)
	if ended := stop.Ended(ctx); err != nil && ended != nil {
		err = ended
	}
	return result, err
}

// Do is Session.Do for a caller that reads the result, which must be an R.
// As there, a failed operation may return a result beside its error.
func Do[R any](ctx context.Context, s *Session, name string, args any) (R, error) {
	result, err := s.Do(ctx, name, args)
	typed, ok := result.(R)
	if !ok && err == nil {
		err = fault.New(fault.Failed, "localagent has a bug: %s gave a %T, not a %v.", name, result, reflect.TypeFor[R]()).
			WithHint("Please report it.")
	}
	return typed, err
}

// execution is one operation on its way through the pipeline.
type execution struct {
	session   *Session
	call      Call
	tools     []string
	plan      *Plan
	state     *policy.State
	decided   []Decided
	preview   Preview
	prepared  bool
	confirmed map[policy.Action]Choice
	answer    Answer
}

func (e *execution) describe(ctx context.Context) error {
	operation, err := e.session.Registry.Find(e.call.Name)
	if err != nil {
		return err
	}
	if operation.NotInSandbox && e.session.Sandbox.IsOpen() {
		return fault.New(fault.Invalid, "%s is for the project itself, and this run works in a sandbox.", e.call.Name).
			WithHint("Use Git through shell, if there is one.")
	}
	plan, err := operation.describe(ctx, e.session, e.call.Args)
	if err != nil {
		return err
	}
	if len(plan.Actions) == 0 || plan.Resumes && !operation.Internal {
		return fault.New(fault.Failed, "The operation %s is described wrongly, so nothing was done.", e.call.Name)
	}
	e.tools, e.plan, e.preview = e.session.toolsIn(operation, e.call.Args), plan, plan.Preview
	return nil
}

func (e *execution) run(ctx context.Context) (Result, error) {
	if err := e.decide(ctx); err != nil {
		return nil, err
	}
	if err := e.prepare(ctx); err != nil {
		return nil, err
	}
	if (e.session.ProposeOnly || e.plan.Proposes) && e.altersSomething() {
		return e.keep(ctx)
	}
	if err := e.confirm(ctx, func(policy.Action) bool { return true }); err != nil {
		if fault.Is(err, fault.NeedsConfirmation) {
			return e.preview.Kept, err
		}
		return nil, err
	}
	if err := e.recheck(ctx); err != nil {
		return nil, err
	}
	return e.execute(ctx)
}

func (e *execution) decide(ctx context.Context) error {
	e.state = e.session.Authority()
	e.decided = e.decisions()
	e.trace(Trace{Stage: StageDecided, Decided: e.decided})
	for _, decided := range e.decided {
		if decided.Effect == policy.Deny {
			return e.refuse(ctx, e.session.denial(decided), decided)
		}
	}
	return nil
}

func isRead(a policy.Action) bool { return a.Kind == policy.Read || a.Kind == policy.GitRead }

// prepare builds the preview. That means reading, so reads that need a
// confirmation of their own are asked about first.
func (e *execution) prepare(ctx context.Context) error {
	if e.plan.Prepare == nil {
		return nil
	}
	if err := e.confirm(ctx, isRead); err != nil {
		return err
	}
	alwaysConfirmed := e.plan.AlwaysConfirm
	err := e.reading(func(reads Permit) error {
		preview, err := e.plan.Prepare(ctx, reads)
		if preview != nil {
			e.preview, e.prepared = *preview, true
		}
		return err
	})
	if err != nil {
		e.recordOutcome(ctx, 0, err)
	} else if e.plan.AlwaysConfirm != alwaysConfirmed {
		return e.decide(ctx)
	}
	return err
}

// reading lends a permit for the plan's reads alone.
func (e *execution) reading(use func(Permit) error) error {
	var actions []policy.Action
	for _, action := range e.plan.Actions {
		if action.Opaque {
			action.Kind = policy.Read // which lets it be described, and no more
		}
		if isRead(action) {
			actions = append(actions, action)
		}
	}
	reads, revoke := permit.Issue(e.state, actions)
	defer revoke()
	return use(reads)
}

func (e *execution) altersSomething() bool {
	return slices.ContainsFunc(e.plan.Actions, func(a policy.Action) bool { return a.Changes() && a.Kind != policy.Model })
}

// keep ends a proposing session's operation short of its effect.
func (e *execution) keep(ctx context.Context) (Result, error) {
	if e.preview.Kept == nil {
		last := e.decided[len(e.decided)-1]
		last.Rule = "preview"
		return nil, e.refuse(ctx, fault.New(fault.Denied, "Not done: %s. This run only proposes changes.", last.Action).
			WithHint("Run it again without --preview."), last)
	}
	if !e.plan.Proposes {
		e.session.Emit(Event{Type: EventPreview, Preview: &e.preview})
	}
	record := e.record(audit.Outcome)
	record.Outcome = "proposed"
	e.log(ctx, record)
	return e.preview.Kept, nil
}

// recheck looks again at everything that may have changed while a preview was
// built or a prompt was open.
func (e *execution) recheck(ctx context.Context) error {
	if e.plan.Prepare == nil && e.answer.Choice == "" {
		return nil
	}
	before := e.decided
	if err := e.decide(ctx); err != nil {
		return err
	}
	for _, d := range e.decided {
		if d.Effect == policy.Confirm && e.confirmed[d.Action] == "" {
			return e.refuse(ctx, fault.New(fault.NeedsConfirmation, "Not done: the authority to %s lapsed meanwhile.", d.Action).
				WithHint("Ask for it again."), d)
		}
		if d.Kind.OnPath() && !d.Opaque && !e.session.Project.HasNoLinks(d.Target) {
			return e.refuse(ctx, fault.New(fault.Stale, "Not done: %s leads somewhere else now.", d.Target).WithHint("Ask for it again."), d)
		}
	}
	e.decided = before
	err := e.reading(func(reads Permit) error {
		if e.plan.Recheck != nil {
			if err := e.plan.Recheck(ctx, reads); err != nil {
				return err
			}
		}
		if e.answer.Picks != nil {
			return e.plan.Amend(ctx, reads, e.answer.Picks)
		}
		return nil
	})
	if err != nil {
		e.recordOutcome(ctx, 0, err)
	}
	return err
}

func (e *execution) execute(ctx context.Context) (Result, error) {
	intent, err := e.recordIntent(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.remember(ctx); err != nil {
		e.session.Notice("This was confirmed once only, since the grant could not be stored: %v", err)
	}
	var result Result
	if err = stop.Ended(ctx); err == nil {
		cleared, revoke := permit.Issue(e.state, e.plan.Actions)
		result, err = e.plan.Execute(ctx, cleared)
		revoke()
		e.noteTried(err)
	}
	if slices.ContainsFunc(e.plan.Actions, func(a policy.Action) bool { return a.Kind.Taints() }) {
		e.session.Run.Taint()
	}
	e.recordOutcome(ctx, intent, err)
	return result, err
}
