package choose

import (
	"cmp"
	"context"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/agent/backend"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/profile"
	"localagent/core/settings"
	"localagent/policy"
)

// connector is Chooser.Client.
type connector func(context.Context, *core.Session, settings.Settings, agent.Overrides) (*model.Client, error)

// withProfile opens the agent that the overrides, their profile and the settings make,
// in that order of precedence. Of their limits, the tightest holds.
func withProfile(
	ctx context.Context, s *core.Session, connect connector, configured settings.Settings, overrides agent.Overrides,
) (*agent.Agent, error) {
	p, err := profile.Load(s, cmp.Or(overrides.Profile, configured.Profile, profile.Default))
	if err != nil {
		return nil, err
	}
	limits := p.Limits.Within(overrides.Limits).
		Within(profile.Limits{Steps: cmp.Or(overrides.MaxSteps, configured.MaxSteps), Time: cmp.Or(overrides.Timeout, configured.Timeout)})
	overrides.MaxSteps, overrides.Timeout = limits.Steps, limits.Time
	chain := fallbacks{connect: connect, configured: configured}
	// Whoever names a model wants that one, and no other in its place.
	if overrides.Provider == "" && overrides.Model == "" {
		overrides.Model, chain.left = p.Model, p.Fallbacks
	}
	overrides.Provider, overrides.Thinking = cmp.Or(overrides.Provider, p.Provider), cmp.Or(overrides.Thinking, p.Thinking)
	chain.overrides, s = overrides, p.Narrow(s)
	client, err := connect(ctx, s, configured, overrides)
	var worker *agent.Agent
	if err == nil {
		worker, err = chain.open(ctx, s, client)
	}
	if backend.ServerFailed(err) {
		worker, err = chain.next(ctx, s, err)
	}
	if err != nil {
		return nil, err
	}
	worker.Profile, worker.TokenLimit = p, limits.Tokens
	return worker, nil
}

// fallbacks are the models of a profile that have not been tried yet.
type fallbacks struct {
	connect    connector
	configured settings.Settings
	overrides  agent.Overrides
	left       []profile.Choice
	// away is set while the run's model is on another machine, with consent.
	away bool
}

func (f *fallbacks) open(ctx context.Context, s *core.Session, client *model.Client) (*agent.Agent, error) {
	f.away = !policy.OnThisMachine(client.Provider.Host())
	worker, err := newAgent(ctx, s, client, f.configured, f.overrides)
	if err == nil && len(f.left) > 0 {
		worker.Next = func(ctx context.Context, s *core.Session, failure error) (*backend.Model, error) {
			next, err := f.next(ctx, s, failure)
			if err != nil {
				return nil, err
			}
			return &next.Model, nil
		}
	}
	return worker, err
}

// next opens the first remaining model that it can. A refusal passes over one.
func (f *fallbacks) next(ctx context.Context, s *core.Session, failure error) (*agent.Agent, error) {
	var unanswered error
	for last := failure; len(f.left) > 0; {
		choice, overrides := f.left[0], f.overrides
		f.left, overrides.Model = f.left[1:], choice.Model
		if choice.Provider != "" {
			overrides.Provider, overrides.BaseURL = choice.Provider, ""
		}
		s.Notice("%v Trying the fallback %s.", last, cmp.Or(choice.Model, choice.Provider))
		client, err := f.connect(ctx, s, f.configured, overrides)
		if err == nil && !f.away && !policy.OnThisMachine(client.Provider.Host()) {
			err = client.ConfirmRemote(ctx, s)
		}
		var worker *agent.Agent
		if err == nil {
			worker, err = f.open(ctx, s, client)
		}
		last = err
		switch {
		case backend.ServerFailed(err):
			failure = err
		case fault.Is(err, fault.NeedsConfirmation):
			unanswered = cmp.Or(unanswered, err)
		case !fault.Is(err, fault.Denied, fault.Declined):
			return worker, err
		}
	}
	return nil, cmp.Or(unanswered, failure)
}
