package authority

import (
	"context"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/stop"
	"localagent/policy"
)

// StopState is the result of the stop operations.
type StopState struct{ stop.State }

func (s StopState) Text() string {
	if !s.Engaged {
		return "The emergency stop is released."
	}
	sentence := "The emergency stop is engaged"
	if !s.Since.IsZero() {
		sentence += ", since " + s.Since.Local().Format(time.DateTime)
	}
	if s.Damage != "" {
		sentence += ", because its state is unreadable: " + s.Damage
	} else if s.Reason != "" {
		sentence += ": " + s.Reason
	}
	return sentence + "\nRelease it with: localagent stop release"
}

type engageArgs struct {
	Reason string `json:"reason,omitempty" help:"a note for whoever releases it"`
}

func engageStop(_ context.Context, s *core.Session, args engageArgs) (*core.Plan, error) {
	return core.Simple(policy.StopEngage, "", func(_ context.Context, p core.Permit) (core.Result, error) {
		if err := stop.Engage(p, s.Data, s.Mask.Text(args.Reason), s.Now()); err != nil {
			return nil, err
		}
		return StopState{stop.Read(s.Data)}, nil
	}), nil
}

func stopStatus(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "stop", func(context.Context, core.Permit) (core.Result, error) {
		return StopState{stop.Read(s.Data)}, nil
	}), nil
}

func releaseStop(ctx context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	state := stop.Read(s.Data)
	if !state.Engaged {
		return stopStatus(ctx, s, struct{}{})
	}
	since, _, _ := strings.Cut(StopState{state}.Text(), "\n")
	return core.Simple(policy.StopRelease, "", func(_ context.Context, p core.Permit) (core.Result, error) {
		if err := stop.Release(p, s.Data); err != nil {
			return nil, err
		}
		return StopState{stop.Read(s.Data)}, nil
	}).Asking("Release the emergency stop?", since), nil
}
