package changes

import (
	"context"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/fault"
)

// describeRollback undoes the changes of the session's own run and no other.
// Whoever started that run agreed to it, so nobody is asked again.
func describeRollback(ctx context.Context, s *core.Session, _ changeset.Rollback) (*core.Plan, error) {
	if s.RunID() == "" {
		return nil, fault.New(fault.Usage, "There is no run to roll back.").WithHint("Use: localagent change undo")
	}
	plan, err := undo().describe(ctx, s, undoArgs{Run: s.RunID()})
	if fault.Is(err, fault.NotFound) {
		return answering(func() (core.Result, error) { return core.Done{Message: "The run changed nothing."}, nil }), nil
	} else if err != nil {
		return nil, err
	}
	plan.Resumes = true
	return plan, nil
}
