package changes

import (
	"context"

	"localagent/core"
	"localagent/core/fault"
	"localagent/policy"
	"localagent/tools/changes/internal/snapshot"
)

const catchUp = "change.catch_up"

// recordAbandoned records what the project's commands changed, where the process
// that ran them died first. While the stop or the policy forbids that, it waits.
func recordAbandoned(ctx context.Context, s *core.Session) {
	snapshot.Abandoned(s, func(watch *snapshot.Watch) bool {
		// The change may hold later edits too, so it joins no run: a rollback would take those back unasked.
		there := s.As(core.Origin(watch.Origin))
		there.Run, there.ProposeOnly, there.Registry = nil, false, Operations()
		_, err := there.Do(ctx, catchUp, watch)
		if fault.Is(err, fault.TooLarge, fault.NotFound) {
			s.Notice("What the interrupted %s command changed cannot be undone. %v", watch.Command, err)
			return true
		}
		return err == nil
	})
}

func describeCatchUp(_ context.Context, s *core.Session, watch *snapshot.Watch) (*core.Plan, error) {
	plan := core.Simple(policy.Read, ".", func(ctx context.Context, p core.Permit) (core.Result, error) {
		before := watch.Copy(s)
		if before == nil {
			return nil, fault.New(fault.NotFound, "The copy from before it is gone.")
		}
		defer before.Close()
		change, err := recordSince(ctx, s, p, before, watch.Command)
		if change != nil {
			s.Notice("localagent was ended while the %s command ran. All that has changed since that began, your own edits too, is now change %s. See it with: localagent change show %[2]s",
				watch.Command, change.ID)
		}
		return core.Done{}, err
	})
	plan.Resumes = true
	return plan, nil
}
