// Package repair searches for a change that makes a failing command pass. It finds the likely
// places, asks a model for many small changes, and lets the command judge each in a sandbox.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/backend"
	"localagent/core/agent/receipt"
	"localagent/core/agent/retrieval"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/present"
	"localagent/core/trial"
)

const (
	// DefaultAttempts is how many candidates are asked for, unless the person says.
	DefaultAttempts = 200
	// MaxAttempts is the most that they may say.
	MaxAttempts = 10_000
)

// ErrNoUse means that a search cannot help: the command passes already, or a sandbox cannot judge a change.
var ErrNoUse = errors.New("a repair is of no use here")

// Search is one repair.
type Search struct {
	// Session is the model's. Its sandbox is open, and the command has failed.
	Session *core.Session
	Model   *backend.Caller
	Files   *retrieval.Files
	// Instructions and Task are masked.
	Instructions, Task string
	// Given is what came with the task, such as piped text, and Named are the files of code that did.
	Given, Named []string
	Command      string
	Attempts     int

	// Tried has a line for each candidate so far.
	Tried []receipt.Attempt

	judge judge
	// kept names the places whose changes mended some tests, and stay for the rest of the search.
	kept []string
}

// Run searches until the command passes, and says what did it. The sandbox then holds that change. If
// none does, the error is CommandFailed and the sandbox holds the closest try.
func (s *Search) Run(ctx context.Context, failed trial.Report) (answer string, err error) {
	s.judge = newJudge(s.Session, s.Command, failed)
	err = s.search(ctx)
	switch {
	case err == nil:
		return fmt.Sprintf("The %s command passes with a change to %s.", s.Command, strings.Join(slices.Compact(s.kept), " and ")), nil
	case errors.Is(err, ErrNoUse):
		return "", err
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	hasTry := s.judge.leaveClosest(ctx)
	if !fault.Is(err, fault.Limit) && !errors.Is(err, errExhausted) {
		return "", err
	}
	return "", s.defeat(err, hasTry || s.kept != nil)
}

var errExhausted = errors.New("nothing is left to try")

func (s *Search) defeat(why error, hasTry bool) error {
	message := fmt.Sprintf("The %s command still fails after %s.", s.Command, present.Counted(len(s.Tried), "attempt"))
	hint := "Name the function that is wrong, raise --attempts, or use a larger model."
	if fault.Is(why, fault.Limit) {
		message += " " + fault.From(why).Message
	} else if len(s.Tried) == 0 {
		message = fmt.Sprintf("The %s command fails, and no code was found that the model may change to mend it.", s.Command)
		hint = "Name the file that is wrong in the task."
	}
	if hasTry {
		message += " The closest try is kept, and was not applied."
	}
	return fault.New(fault.CommandFailed, "%s", message).WithHint("%s", hint)
}

// search starts anew each time that a change has mended some of the tests.
func (s *Search) search(ctx context.Context) error {
	for {
		if err := s.judge.focus(ctx); err != nil {
			return err
		}
		brief := s.brief(ctx)
		places := s.locate(ctx, brief)
		if len(places) > 0 {
			s.Session.Notice("Trying changes to %s.", describe(places))
		}
		won, err := s.rounds(ctx, brief, places)
		if won || err != nil {
			return err
		}
	}
}

// rounds visits the places, the likeliest first and most often, until a candidate wins or gets further.
func (s *Search) rounds(ctx context.Context, b brief, places []*place) (won bool, err error) {
	for {
		p := next(places)
		if p == nil {
			return false, errExhausted
		}
		for _, strategy := range p.visit(s.judge.lesson(p)) {
			candidates, err := s.sample(ctx, b, p, strategy)
			if err != nil {
				return false, err
			}
			for _, c := range candidates {
				outcome, err := s.judge.try(ctx, c)
				if err != nil {
					return false, err
				}
				s.note(p, outcome)
				if outcome == receipt.Won || outcome == receipt.Advanced {
					s.kept = append(s.kept, p.String())
					return outcome == receipt.Won, nil
				}
				p.closed = p.closed || outcome == receipt.Refused
			}
			if p.closed {
				break
			}
		}
	}
}

// sample asks for as many candidates at once as the server has slots, and the limits allow.
func (s *Search) sample(ctx context.Context, b brief, p *place, strategy strategy) (candidates []candidate, err error) {
	left := s.Attempts - len(s.Tried)
	if left <= 0 {
		return nil, errExhausted
	}
	if err := s.Model.Budget.Afford(); err != nil {
		return nil, err
	}
	request := s.Model.Brief(s.Instructions, b.text()+p.shown()+"\n\n"+strategy.order, strategy.tokens)
	request.Temperature, request.Copies = cmp.Or(request.Temperature, new(1.0)), true
	request.Stop, request.Samples = strategy.stop, min(strategy.samples, left)
	replies, err := s.Model.Sample(ctx, request, strategy.lead, strategy.fence)
	if _, tooLong := errors.AsType[*model.Overflow](err); tooLong {
		p.closed = true
		return nil, nil
	} else if backend.ServerFailed(err) {
		return nil, s.Model.FallBack(ctx, err)
	}
	for _, reply := range replies {
		candidates = append(candidates, candidate{p, strategy.parse(reply)})
	}
	return candidates, err
}

func (s *Search) note(p *place, outcome receipt.AttemptOutcome) {
	s.Tried = append(s.Tried, receipt.Attempt{Path: p.source.Path, Line: p.Start, Definition: p.name, Outcome: outcome})
	// Those that were dropped unrun take no time, and would only bury the others.
	if outcome.Ran() {
		s.Session.Notice("Attempt %d of %d, in %s: %s.", len(s.Tried), s.Attempts, p, outcome.Phrase())
	}
}
