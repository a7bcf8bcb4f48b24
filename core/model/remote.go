package model

import (
	"context"
	"fmt"

	"localagent/core"
	"localagent/policy"
)

const leaveOperation = "model.fallback"

type remoteRequest struct{ client *Client }

// ConfirmRemote asks a person whether a run that was meant to stay on this machine may continue with this
// client. No rule or grant can answer instead.
func (c *Client) ConfirmRemote(ctx context.Context, s *core.Session) error {
	_, err := s.Do(ctx, leaveOperation, remoteRequest{c})
	return err
}

func describeDeparture(_ context.Context, _ *core.Session, d remoteRequest) (*core.Plan, error) {
	host := d.client.Provider.Host()
	plan := core.Simple(policy.Model, host, func(context.Context, core.Permit) (core.Result, error) { return nil, nil })
	plan.AlwaysConfirm, plan.Lasting = true, true
	plan.Preview = core.Preview{
		Question: fmt.Sprintf("Fall back on %s at %s?", d.client.Label, host),
		Warnings: []string{fmt.Sprintf(
			"The conversation so far, and the project text that the model reads, will leave this machine for %s.", host)},
		Hint: fmt.Sprintf("Only a person can approve a fallback to another machine. Run it in a terminal, or choose it with: --provider %s",
			d.client.Label),
	}
	return plan, nil
}
