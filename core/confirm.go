package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/rules"
	"localagent/policy"
)

// confirm gets an answer for the chosen actions that still need one.
func (p *passage) confirm(ctx context.Context, chosen func(policy.Action) bool) (err error) {
	var asked []Decided
	for _, d := range p.decided {
		if d.Effect == policy.Confirm && p.confirmed[d.Action] == "" && chosen(d.Action) {
			asked = append(asked, d)
		}
	}
	if len(asked) == 0 {
		if p.prepared {
			p.showUnasked()
		}
		return nil
	}
	if p.answer, err = p.ask(ctx, asked); err != nil {
		return p.refuse(ctx, err, asked...)
	}
	p.tell(Passing{Stage: StageAnswered, Answer: p.answer})
	switch p.answer.Choice {
	case Once, ForRun, Always, byFlag, earlier:
		for _, d := range asked {
			p.confirmed[d.Action] = p.answer.Choice
		}
		return nil
	case Unanswered:
		p.showUnasked()
		return p.refuse(ctx, p.needsConfirmation(asked), asked...)
	}
	if p.plan.Declined != nil {
		if err := p.plan.Declined(ctx); err != nil {
			p.session.Notice("%v", err)
		}
	}
	return p.refuse(ctx, p.declined(asked), asked...)
}

// Objection is the reason that a person gave with a no.
type Objection string

func (o Objection) Error() string { return string(o) }

// declined words a no for whoever asked, who may be the one that said it.
func (p *passage) declined(asked []Decided) error {
	who, whose := "The person", "Their"
	if p.session.Origin.Person() {
		who, whose = "You", "Your"
	}
	declined := fault.New(fault.Declined, "%s said no to: %s.", who, summary(asked))
	if p.answer.Reason != "" {
		declined = fault.New(fault.Declined, "%s %s reason: %w", declined.Message, whose, Objection(p.answer.Reason))
	}
	return declined.WithHint("Nothing was done.")
}

// showUnasked lets a person follow a run whose questions were answered in advance.
func (p *passage) showUnasked() {
	if p.preview.Question != "" {
		p.session.Emit(Event{Type: EventPreview, Preview: &p.preview})
	}
}

func (p *passage) ask(ctx context.Context, asked []Decided) (Answer, error) {
	s := p.session
	if p.plan.Resumes || p.plan.Continues {
		return Answer{Choice: earlier}, nil
	}
	if s.Yes == p.operation && s.Origin == FromCLI && asked[0].Kind != policy.StopRelease {
		return Answer{Choice: byFlag}, nil
	}
	request := Request{
		Operation: p.operation, Origin: s.Origin, Asked: asked, Preview: p.preview, Lasting: p.plan.Lasting,
		Grantable: s.Run != nil && !p.plan.Insists && !slices.ContainsFunc(asked, func(d Decided) bool { return !d.Kind.Grantable() }),
		Pickable:  p.plan.Amend != nil && len(p.preview.Files) > 0,
	}
	request.Preview.Question = cmp.Or(request.Preview.Question, "Allow "+summary(asked)+"?")
	if p.state.Tainted {
		request.Preview.Warnings = append(slices.Clip(request.Preview.Warnings),
			"This run has read web or MCP content, so stored grants no longer apply."+p.setAside(asked))
	}
	p.tell(Passing{Stage: StageAsked, Preview: request.Preview})
	answer, err := s.Confirmer.Confirm(ctx, request)
	if !request.Pickable && answer.Picks != nil || answer.Picks != nil && len(answer.Picks) == 0 {
		answer = Answer{Choice: No, Reason: answer.Reason}
	}
	return answer, err
}

// setAside names, in a sentence, a stored grant that only the run's taint keeps from answering.
func (p *passage) setAside(asked []Decided) string {
	untainted := *p.state
	untainted.Tainted = false
	for _, d := range asked {
		if before := untainted.Decide(d.Action); before.Granted && !p.plan.Insists {
			return fmt.Sprintf(" The grant %s is set aside, since untrusted text may have steered the model.", strings.TrimPrefix(before.Rule, "grant:"))
		}
	}
	return ""
}

func (p *passage) needsConfirmation(asked []Decided) error {
	hint := "Run it in a terminal, or add --yes."
	switch first := asked[0]; {
	case first.Kind == policy.StopRelease:
		hint = "Run it in a terminal: releasing the stop takes a person at a prompt, and --yes does not count."
	case p.preview.Hint != "":
		hint = p.preview.Hint
	case p.session.Run != nil:
		hint = fmt.Sprintf("Run it in a terminal, or add: --allow %s:%s", first.Kind, first.Target)
	}
	return fault.New(fault.NeedsConfirmation, "Not done: %s needs a confirmation, and there is no terminal to ask in.%s", summary(asked), p.setAside(asked)).
		WithHint("%s", hint)
}

// remember turns the answers that reach beyond this once into grants.
func (p *passage) remember(ctx context.Context) error {
	var stored []policy.Grant
	for _, d := range p.decided {
		grant, choice := policy.GrantFor(d.Action, p.state.Place), p.confirmed[d.Action]
		switch {
		case !d.Kind.Grantable():
		case choice == Always:
			// In a tainted run the stored grant alone would leave the next request to ask again.
			if stored = append(stored, grant); !p.plan.Lasting || !p.state.Tainted {
				break
			}
			fallthrough
		case choice == ForRun, choice == Once && p.plan.Lasting:
			// A yes to edits "for this run" is about edits, not about one file.
			if grant.ID = "run"; d.Kind == policy.Write {
				grant.Target = ""
			}
			p.session.Run.Grant(grant)
		}
	}
	if stored == nil {
		return nil
	}
	_, err := rules.AddGrants(ctx, p.session.Data, stored, p.session.Now())
	return err
}

func summary(asked []Decided) string {
	if len(asked) == 1 {
		return asked[0].Action.String()
	}
	return fmt.Sprintf("%s and %d more", asked[0].Action, len(asked)-1)
}
