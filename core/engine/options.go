package engine

import (
	"context"

	"localagent/core"
)

// Option is an answer that a front end offers, as a button or a line of a menu.
type Option struct {
	Choice core.Choice
	Label  string
}

// Options are the answers to offer for a question, in order. The last refuses.
func Options(request core.Request) (options []Option) {
	if request.Sandboxable {
		options = []Option{{core.InSandbox, "Go on in a sandbox"}, {core.AlwaysInSandbox, "Always use a sandbox here"}}
	}
	options = append(options, Option{core.Once, "Yes"})
	if isReview(request) {
		options = append(options, Option{core.Unanswered, "Keep it for later"})
	}
	if request.Grantable && !request.Lasting {
		options = append(options, Option{core.ForRun, "Yes, for this run"})
	}
	if request.Grantable {
		options = append(options, Option{core.Always, "Always, for this target"})
	}
	return append(options, Option{core.No, "No"})
}

// Dismissed is the answer when a question is closed without one of its options. That must not drop an hour's work.
func Dismissed(request core.Request) core.Choice {
	if isReview(request) {
		return core.Unanswered
	}
	return core.No
}

// isReview reports whether a no would drop a sandbox's work.
func isReview(request core.Request) bool {
	return request.Preview.Review != nil && !request.Origin.Person()
}

// Approve asks the session's person to approve its project, if that is all that keeps a run from starting.
func Approve(ctx context.Context, s *core.Session) error {
	if state := s.Authority(); state.Approved || state.Stopped || state.Broken != "" {
		return nil
	}
	_, err := s.Do(ctx, "project.approve", nil)
	return err
}
