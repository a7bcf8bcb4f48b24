package core

import (
	"context"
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
func (s *Session) Do(ctx context.Context, name string, args any) (result Result, err error) {
	s.Mask.Expire()
	p := &passage{session: s, operation: name, tell: s.follow(name, args), confirmed: map[policy.Action]Choice{}}
	defer func() { p.tell(Passing{Stage: StageFinished, Preview: p.preview, Result: result, Err: err}) }()
	if err := p.describe(ctx, args); err != nil {
		return nil, err
	}
	s.learnSecrets(p.plan)
	if slices.ContainsFunc(p.plan.Actions, func(a policy.Action) bool { return !a.Kind.Unblockable() }) {
		var release func()
		ctx, release = stop.Watch(ctx, s.Data)
		defer release()
	}
	result, err = p.run(ctx)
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

// passage is one operation on its way through the pipeline.
type passage struct {
	session   *Session
	operation string
	tools     []string
	plan      *Plan
	state     *policy.State
	decided   []Decided
	preview   Preview
	prepared  bool
	confirmed map[policy.Action]Choice
	answer    Answer
	tell      func(Passing)
}

func (p *passage) describe(ctx context.Context, args any) error {
	operation, err := p.session.Registry.Find(p.operation)
	if err != nil {
		return err
	}
	plan, err := operation.describe(ctx, p.session, args)
	if err != nil {
		return err
	}
	if len(plan.Actions) == 0 || plan.Resumes && !operation.Internal {
		return fault.New(fault.Failed, "The operation %s is described wrongly, so nothing was done.", p.operation)
	}
	p.tools, p.plan, p.preview = p.session.toolsIn(operation, args), plan, plan.Preview
	return nil
}

func (p *passage) run(ctx context.Context) (Result, error) {
	if err := p.decide(ctx); err != nil {
		return nil, err
	}
	if err := p.prepare(ctx); err != nil {
		return nil, err
	}
	if (p.session.ProposeOnly || p.plan.Proposes) && p.altersSomething() {
		return p.keep(ctx)
	}
	if err := p.confirm(ctx, func(policy.Action) bool { return true }); err != nil {
		if fault.Is(err, fault.NeedsConfirmation) {
			return p.preview.Kept, err
		}
		return nil, err
	}
	if err := p.recheck(ctx); err != nil {
		return nil, err
	}
	return p.execute(ctx)
}

func (p *passage) decide(ctx context.Context) error {
	p.state = p.session.Authority()
	p.decided = p.decisions()
	p.tell(Passing{Stage: StageDecided, Decided: p.decided})
	for _, decided := range p.decided {
		if decided.Effect == policy.Deny {
			return p.refuse(ctx, p.session.denial(decided), decided)
		}
	}
	return nil
}

func isRead(a policy.Action) bool { return a.Kind == policy.Read || a.Kind == policy.GitRead }

// prepare builds the preview. That means reading, so reads that need a
// confirmation of their own are asked about first.
func (p *passage) prepare(ctx context.Context) error {
	if p.plan.Prepare == nil {
		return nil
	}
	if err := p.confirm(ctx, isRead); err != nil {
		return err
	}
	insisted := p.plan.Insists
	err := p.reading(func(reads Permit) error {
		preview, err := p.plan.Prepare(ctx, reads)
		if preview != nil {
			p.preview, p.prepared = *preview, true
		}
		return err
	})
	if err != nil {
		p.recordOutcome(ctx, 0, err)
	} else if p.plan.Insists != insisted {
		return p.decide(ctx)
	}
	return err
}

// reading lends a permit for the plan's reads alone.
func (p *passage) reading(use func(Permit) error) error {
	var actions []policy.Action
	for _, action := range p.plan.Actions {
		if action.Opaque {
			action.Kind = policy.Read // which lets it be described, and no more
		}
		if isRead(action) {
			actions = append(actions, action)
		}
	}
	reads, revoke := permit.Issue(p.state, actions)
	defer revoke()
	return use(reads)
}

func (p *passage) altersSomething() bool {
	return slices.ContainsFunc(p.plan.Actions, func(a policy.Action) bool { return a.Changes() && a.Kind != policy.Model })
}

// keep ends a proposing session's operation short of its effect.
func (p *passage) keep(ctx context.Context) (Result, error) {
	if p.preview.Kept == nil {
		last := p.decided[len(p.decided)-1]
		last.Rule = "preview"
		return nil, p.refuse(ctx, fault.New(fault.Denied, "Not done: %s. This run only proposes changes.", last.Action).
			WithHint("Run it again without --preview."), last)
	}
	if !p.plan.Proposes {
		p.session.Emit(Event{Type: EventPreview, Preview: &p.preview})
	}
	record := p.record(audit.Outcome)
	record.Outcome = "proposed"
	p.log(ctx, record)
	return p.preview.Kept, nil
}

// recheck looks again at everything that may have changed while a preview was
// built or a prompt was open.
func (p *passage) recheck(ctx context.Context) error {
	if p.plan.Prepare == nil && p.answer.Choice == "" {
		return nil
	}
	before := p.decided
	if err := p.decide(ctx); err != nil {
		return err
	}
	for _, d := range p.decided {
		if d.Effect == policy.Confirm && p.confirmed[d.Action] == "" {
			return p.refuse(ctx, fault.New(fault.NeedsConfirmation, "Not done: the authority to %s lapsed meanwhile.", d.Action).
				WithHint("Ask for it again."), d)
		}
		if d.Kind.OnPath() && !d.Opaque && !p.session.Project.HasNoLinks(d.Target) {
			return p.refuse(ctx, fault.New(fault.Stale, "Not done: %s leads somewhere else now.", d.Target).WithHint("Ask for it again."), d)
		}
	}
	p.decided = before
	err := p.reading(func(reads Permit) error {
		if p.plan.Recheck != nil {
			if err := p.plan.Recheck(ctx, reads); err != nil {
				return err
			}
		}
		if p.answer.Picks != nil {
			return p.plan.Amend(ctx, reads, p.answer.Picks)
		}
		return nil
	})
	if err != nil {
		p.recordOutcome(ctx, 0, err)
	}
	return err
}

func (p *passage) execute(ctx context.Context) (Result, error) {
	intent, err := p.recordIntent(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.remember(ctx); err != nil {
		p.session.Notice("This was confirmed once only, since the grant could not be stored: %v", err)
	}
	var result Result
	if err = stop.Ended(ctx); err == nil {
		cleared, revoke := permit.Issue(p.state, p.plan.Actions)
		result, err = p.plan.Execute(ctx, cleared)
		revoke()
		p.session.Run.noteTried(p.plan.Actions, err)
	}
	if slices.ContainsFunc(p.plan.Actions, func(a policy.Action) bool { return a.Kind == policy.Web || a.Kind == policy.MCP }) {
		p.session.Run.locked(func() { p.session.Run.tainted = true })
	}
	p.recordOutcome(ctx, intent, err)
	return result, err
}
