package engine

import (
	"context"

	"localagent/core"
	"localagent/core/agent"
)

// Between does a person's own work between a conversation's turns, where its model works: in its sandbox if it has one,
// and otherwise in the project. What the work leaves in a sandbox joins the pending change.
func (e *Engine) Between(ctx context.Context, spec RunSpec, work func(*core.Session) error) error {
	spec.OffersSandbox = false
	box := withSandbox(spec, &agent.Agent{})
	defer box.box.Abandon()
	if _, err := box.begin(ctx); err != nil {
		return box.leave(ctx, err)
	}
	return box.leave(ctx, work(box.session))
}

// plan lets the model read the sandbox. The work is stored again outside the turn, whose session may change nothing.
func (r *sandboxed) plan(ctx context.Context, worker *agent.Agent, task agent.Task) (*agent.Outcome, error) {
	outcome, err := worker.Run(ctx, r.spec.Session, r.spec.History, task)
	return outcome, r.leave(ctx, err)
}
