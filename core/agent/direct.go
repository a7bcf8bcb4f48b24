package agent

import (
	"context"

	"localagent/core"
	"localagent/core/agent/backend"
	"localagent/core/agent/budget"
	"localagent/core/history"
	"localagent/core/settings"
)

// Direct lends the model to work that needs no tools and no conversation, within the agent's profile and time limit.
func (a *Agent) Direct(ctx context.Context, s *core.Session, work func(context.Context, *backend.Caller) error) error {
	c := a.caller(a.Profile.Narrow(s), history.New(s.Now()))
	limit, wrong := settings.ParseTimeout(c.Budget.Limits.Time)
	if wrong != nil {
		return wrong
	}
	ctx, timed, stop := budget.WithTimeLimit(ctx, c.Session, limit)
	defer stop()
	c.Session = timed
	if err := c.Connect(ctx); err != nil {
		return err
	}
	if err := work(ctx, c); err != nil {
		return s.Masked(err)
	}
	return nil
}
