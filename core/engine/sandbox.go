package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/changeset"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/workspace"
	"localagent/policy"
)

// SandboxOptions say whether a run works in a sandbox.
type SandboxOptions struct {
	// Sandbox has it work in one from the start. From a person that is their consent; a workflow is asked.
	Sandbox bool
	// KeepsSandbox leaves the work pending and asks nothing, as in a chat that has /apply.
	KeepsSandbox bool
	// OffersSandbox is for a front end with a person at it. The first question about an
	// edit or a command then offers one, and a grant for it has the run start in one.
	OffersSandbox bool
}

// sandboxed takes one run into a sandbox and out again.
type sandboxed struct {
	spec RunSpec
	box  *workspace.Sandbox
	// session is the run's, with the sandbox. person answers its questions.
	session *core.Session
	person  core.Confirmer
	// feedback is what the person found wrong with the work, for the model to go on with.
	feedback string
}

// mayUseSandbox reports whether a run may come to work in a sandbox of its own.
func mayUseSandbox(spec RunSpec, worker *agent.Agent) bool {
	if spec.Sandbox {
		return true
	}
	possible := !spec.Session.Sandbox.IsOpen() && !spec.Plan && !spec.Session.ProposeOnly
	return possible && worker.Profile.Narrow(spec.Session).Authority().Decide(openAction()).Effect != policy.Deny
}

func openAction() policy.Action {
	return policy.Action{Kind: policy.Sandbox, Target: workspace.OpenTarget}
}

// withSandbox gives a run's session a sandbox that is not open yet.
func withSandbox(spec RunSpec, worker *agent.Agent) *sandboxed {
	s := *spec.Session
	r := &sandboxed{spec: spec, box: workspace.NewSandbox(s.Data, s.Project, spec.History.ID), person: s.Confirmer}
	s.Project, s.Sandbox = r.box.Project, r.box
	if spec.OffersSandbox {
		s.Confirmer = r
	}
	r.spec.Session, r.session = &s, worker.Profile.Narrow(&s)
	return r
}

// begin opens the sandbox if the run is to start in it, and returns what the model should know of its earlier work there.
func (r *sandboxed) begin(ctx context.Context) (news string, err error) {
	s := r.session
	wanted := r.spec.Sandbox || s.Origin.Person() && r.hasWorkWaiting(ctx)
	switch {
	case wanted && s.Origin.Person():
		r.consent()
	case !wanted && (!r.spec.OffersSandbox || !s.Authority().Decide(openAction()).Granted):
		return "", nil
	case !wanted:
		// Otherwise the edits that follow look as if they reached the project unasked.
		s.Notice("Working in a sandbox, as you agreed earlier. You review the work at the end.")
	}
	return r.open(ctx, s)
}

// hasWorkWaiting reports whether the conversation left work in a sandbox, which it then goes on with.
func (r *sandboxed) hasWorkWaiting(ctx context.Context) bool {
	if len(r.spec.History.Messages) == 0 {
		return false
	}
	id := r.box.KeptChange()
	if id == "" {
		return false
	}
	quiet := r.session.OutsideSandbox()
	quiet.Watching, quiet.Run = true, nil
	change, err := core.Do[*changeset.Outcome](ctx, quiet, "change.show", map[string]any{"id": id})
	return err == nil && (change.Status == "pending" || change.Rest != "")
}

func (r *sandboxed) consent() {
	s := r.session
	own, _ := s.Run.Grants()
	if !slices.ContainsFunc(own, func(g policy.Grant) bool { return g.Kind == policy.Sandbox }) {
		s.Run.Grant(policy.Grant{ID: "--sandbox", Kind: policy.Sandbox, Project: s.Project.Place().Root})
	}
}

func (r *sandboxed) open(ctx context.Context, s *core.Session) (news string, err error) {
	wasOpen := r.box.IsOpen()
	opened, err := core.Do[changeset.Opened](ctx, s, changeset.OpenSandbox, changeset.Open{Verify: r.spec.Verify})
	if err == nil && !wasOpen && !r.box.Fenced && len(r.spec.History.Runs) == 0 {
		s.Notice("This sandbox is a copy without the whole fence, so the model has no shell, and its commands are asked about.")
	}
	return opened.News, err
}

// Confirm offers the sandbox with the run's first question about an edit or a command.
func (r *sandboxed) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	isWork := func(d core.Decided) bool {
		return slices.Contains([]policy.Kind{policy.Write, policy.Delete, policy.Command, policy.Exec}, d.Kind)
	}
	isFirst := r.spec.OffersSandbox && !r.box.IsOpen() && request.Preview.Review == nil
	request.Sandboxable = isFirst && request.Origin == core.FromModel && slices.ContainsFunc(request.Asked, isWork)
	answer, err := r.person.Confirm(ctx, request)
	r.spec.OffersSandbox = r.spec.OffersSandbox && !request.Sandboxable
	if err != nil || answer.Choice != core.InSandbox && answer.Choice != core.AlwaysInSandbox {
		return answer, err
	}
	// The opening is an operation of its own, whose question has just been answered.
	s := *r.session
	s.Confirmer = answered{core.Once}
	if answer.Choice == core.AlwaysInSandbox {
		s.Confirmer = answered{core.Always}
	}
	if _, err := r.open(ctx, &s); err != nil {
		r.box.Abandon()
		s.Notice("The run cannot go on in a sandbox. %v", err)
		return r.Confirm(ctx, request)
	}
	return core.Answer{Choice: core.InSandbox}, nil
}

type answered struct{ choice core.Choice }

func (a answered) Confirm(context.Context, core.Request) (core.Answer, error) {
	return core.Answer{Choice: a.choice}, nil
}

// finish stores the work as a change and asks about it. However that goes, the project has all of it, some by choice, or none.
func (r *sandboxed) finish(ctx context.Context, s *core.Session, failure error) error {
	if !r.box.IsOpen() {
		return failure
	}
	if fault.Is(failure, fault.Stopped) && s.Authority().Stopped {
		r.box.Abandon()
		s.Notice("The work stays in its sandbox, and becomes a pending change once the stop is released.")
		return failure
	}
	proposed, err := core.Do[changeset.Proposed](context.WithoutCancel(ctx), s, changeset.ProposeSandbox, changeset.Propose{})
	switch {
	case err != nil:
		r.box.Abandon()
		s.Notice("The work stays in its sandbox, and the next command tries again to make a change of it.")
		return cmp.Or(failure, err)
	case r.box.Trial && failure != nil:
		// The closest try stays pending, and is not worth a question.
		r.box.Discard()
		return failure
	case r.spec.KeepsSandbox && !r.box.Trial, ctx.Err() != nil, fault.Is(failure, fault.Cancelled, fault.Stopped):
		r.box.Keep()
		return failure
	case proposed.ID == "":
		r.box.Discard()
		return failure
	}
	review := changeset.Review{ID: proposed.ID, Unfinished: failure != nil && !fault.Is(failure, fault.NeedsConfirmation)}
	applied, err := core.Do[*changeset.Outcome](ctx, reviewer(s), changeset.ReviewSandbox, review)
	objection, objected := errors.AsType[core.Objection](err)
	switch {
	case objected:
		r.feedback = string(objection)
		return nil
	case r.box.Trial, isRejected(s, proposed.ID), err == nil && applied.Rest == "":
		r.box.Discard()
	default:
		r.box.Keep()
	}
	return cmp.Or(failure, err)
}

func isRejected(s *core.Session, id string) bool {
	return slices.ContainsFunc(s.Run.Effects().Changes, func(c effects.ChangeNote) bool { return c.ID == id && c.Status == "rejected" })
}

// reviewer is the session that applies the work. That is one change, so --allow write covers what it deletes or moves.
func reviewer(s *core.Session) *core.Session {
	own, _ := s.Run.Grants()
	for _, grant := range own {
		if grant.Kind == policy.Write && grant.ID == "--allow" {
			grant.Kind = policy.Delete
			s.Run.Grant(grant)
		}
	}
	return s.OutsideSandbox().As(core.FromModel)
}

// run takes turns in the sandbox for as long as the person sends the work back.
func (r *sandboxed) run(ctx context.Context, worker *agent.Agent, task agent.Task) (*agent.Outcome, error) {
	var earlier *agent.Outcome
	task.Finish = r.finish
	for {
		r.feedback = ""
		outcome, err := worker.Run(ctx, r.spec.Session, r.spec.History, task)
		if outcome == nil {
			return earlier, r.leave(ctx, err)
		}
		outcome.AddCost(earlier)
		if r.feedback == "" {
			return outcome, err
		}
		news, err := r.open(ctx, r.session)
		if err != nil {
			return outcome, r.leave(ctx, err)
		}
		earlier, task.Text, task.Files, task.Lines, task.News = outcome, r.feedback, nil, [2]int{}, news
		task.Input, task.Images = "", nil
	}
}

// leave ends a run that never reached its model. Whatever the sandbox held stays pending.
func (r *sandboxed) leave(ctx context.Context, err error) error {
	if !r.box.IsOpen() {
		return err
	}
	proposed, failed := core.Do[changeset.Proposed](context.WithoutCancel(ctx), r.session, changeset.ProposeSandbox, changeset.Propose{})
	switch {
	case failed != nil:
		r.box.Abandon()
	case proposed.ID == "" && !r.spec.KeepsSandbox:
		r.box.Discard()
	default:
		r.box.Keep()
	}
	return err
}
