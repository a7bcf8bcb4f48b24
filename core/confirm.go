package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/rules"
	"localagent/policy"
)

// confirm gets an answer for the chosen actions that still need one.
func (e *execution) confirm(ctx context.Context, chosen func(policy.Action) bool) (err error) {
	var asked []Decided
	for _, d := range e.decided {
		if d.Effect == policy.Confirm && e.confirmed[d.Action] == "" && chosen(d.Action) {
			asked = append(asked, d)
		}
	}
	if len(asked) == 0 {
		if e.prepared {
			e.showUnasked()
		}
		return nil
	}
	e.answer, err = e.ask(ctx, asked)
	if err != nil {
		return e.refuse(ctx, err, asked...)
	}
	e.trace(Trace{Stage: StageAnswered, Answer: e.answer})
	switch e.answer.Choice {
	case Once, ForRun, Always, byFlag, earlier:
		for _, d := range asked {
			e.confirmed[d.Action] = e.answer.Choice
		}
		return nil
	case Unanswered:
		e.showUnasked()
		return e.refuse(ctx, e.needsConfirmation(asked), asked...)
	}
	if e.plan.Declined != nil {
		if err := e.plan.Declined(ctx, e.answer); err != nil {
			e.session.Notice("%v", err)
		}
	}
	if e.answer.Choice == InSandbox {
		e.recordOutcome(ctx, 0, fault.New(fault.Declined, "It goes on in a sandbox."))
		return errStartAgain
	}
	if e.preview.Review != nil && e.answer.Reason != "" {
		// Work that is sent back comes again, so the receipt does not list it as not done.
		return e.refuse(ctx, e.declined(asked))
	}
	return e.refuse(ctx, e.declined(asked), asked...)
}

// errStartAgain ends an operation that is to be described anew, in the sandbox that has just opened.
var errStartAgain = errors.New("moved into a sandbox")

// Objection is the reason that a person gave with a no.
type Objection string

func (o Objection) Error() string { return string(o) }

// declined words a no for whoever asked, who may be the one that said it.
func (e *execution) declined(asked []Decided) error {
	who, whose := "The person", "Their"
	if e.session.Origin.Person() {
		who, whose = "You", "Your"
	}
	declined := fault.New(fault.Declined, "%s said no to: %s.", who, summary(asked))
	if e.answer.Reason != "" {
		declined = fault.New(fault.Declined, "%s %s reason: %w", declined.Message, whose, Objection(e.answer.Reason))
	}
	return declined.WithHint("Nothing was done.")
}

// showUnasked lets a person follow a run whose questions were answered in advance.
func (e *execution) showUnasked() {
	if e.preview.Question != "" {
		e.session.Emit(Event{Type: EventPreview, Preview: &e.preview})
	}
}

func (e *execution) ask(ctx context.Context, asked []Decided) (Answer, error) {
	s := e.session
	if e.plan.Resumes || e.plan.Continues {
		return Answer{Choice: earlier}, nil
	}
	if s.Yes == e.call.Name && s.Origin == FromCLI && asked[0].Kind != policy.StopRelease {
		return Answer{Choice: byFlag}, nil
	}
	request := Request{
		Operation: e.call.Name, Origin: s.Origin, Asked: asked, Preview: e.preview, Lasting: e.plan.Lasting,
		Grantable: s.Run != nil && !e.plan.AlwaysConfirm && !slices.ContainsFunc(asked, func(d Decided) bool { return !d.Kind.Grantable() }),
		Pickable:  e.plan.Amend != nil && len(e.preview.Files) > 0,
	}
	request.Grantable = request.Grantable && e.preview.Review == nil
	request.Preview.Question = cmp.Or(request.Preview.Question, "Allow "+summary(asked)+"?")
	if e.state.Tainted {
		request.Preview.Warnings = append(slices.Clip(request.Preview.Warnings),
			"This run has read web, MCP or other outside text, so stored grants no longer apply."+e.setAside(asked))
	}
	e.trace(Trace{Stage: StageAsked, Preview: request.Preview})
	answer, err := s.Confirmer.Confirm(ctx, request)
	if !request.Pickable && answer.Picks != nil || answer.Picks != nil && len(answer.Picks) == 0 {
		answer = Answer{Choice: No, Reason: answer.Reason}
	}
	return answer, err
}

// setAside names, in a sentence, a stored grant that only the run's taint keeps from answering.
func (e *execution) setAside(asked []Decided) string {
	untainted := *e.state
	untainted.Tainted = false
	for _, d := range asked {
		if before := untainted.Decide(d.Action); before.Granted && !e.plan.AlwaysConfirm {
			return fmt.Sprintf(" The grant %s is set aside, since untrusted text may have steered the model.",
				strings.TrimPrefix(before.Rule, "grant:"))
		}
	}
	return ""
}

func (e *execution) needsConfirmation(asked []Decided) error {
	hint := "Run it in a terminal, or add --yes."
	switch first := asked[0]; {
	case first.Kind == policy.StopRelease:
		hint = "Run it in a terminal: releasing the stop takes a person at a prompt, and --yes does not count."
	case e.preview.Hint != "":
		hint = e.preview.Hint
	case e.session.Run != nil:
		hint = fmt.Sprintf("Run it in a terminal, or add: --allow %s:%s", first.Kind, first.Target)
	}
	if e.preview.Review != nil {
		return fault.New(fault.NeedsConfirmation, "The sandbox's work is not applied: it waits for your review.").WithHint("%s", hint)
	}
	return fault.New(fault.NeedsConfirmation,
		"Not done: %s needs a confirmation, and there is no terminal to ask in.%s", summary(asked), e.setAside(asked)).
		WithHint("%s", hint)
}

// remember turns the answers that reach beyond this once into grants.
func (e *execution) remember(ctx context.Context) error {
	var stored []policy.Grant
	for _, d := range e.decided {
		grant, choice := policy.GrantFor(d.Action, e.state.Place), e.confirmed[d.Action]
		switch {
		case !d.Kind.Grantable():
		case choice == Always:
			// In a tainted run the stored grant alone would leave the next request to ask again.
			stored = append(stored, grant)
			if !e.plan.Lasting || !e.state.Tainted {
				break
			}
			fallthrough
		case choice == ForRun, choice == Once && e.plan.Lasting:
			// A yes to edits "for this run" is about edits, not about one file.
			grant.ID = "run"
			if d.Kind == policy.Write {
				grant.Target = ""
			}
			e.session.Run.Grant(grant)
		}
	}
	if stored == nil {
		return nil
	}
	_, err := rules.AddGrants(ctx, e.session.Data, stored, e.session.Now())
	return err
}

func summary(asked []Decided) string {
	if len(asked) == 1 {
		return asked[0].Action.String()
	}
	return fmt.Sprintf("%s and %d more", asked[0].Action, len(asked)-1)
}
