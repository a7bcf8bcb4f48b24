package changes

import (
	"context"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/workspace"
)

const catchUp = "change.catch_up"

// recordAbandoned records what the project's commands changed, where the process
// that ran them died first. While the stop or the policy forbids that, it waits.
func recordAbandoned(ctx context.Context, s *core.Session) {
	for _, w := range workspace.Abandoned(s.Data, s.Project) {
		// It is judged as when it was confirmed, and is no part of the present run.
		there := s.As(core.Origin(w.Job.Origin))
		there.Run, there.ProposeOnly, there.Registry = nil, false, Operations()
		switch _, err := there.Do(ctx, catchUp, w); {
		case fault.Is(err, fault.Damaged):
			s.Notice("What the interrupted %s command changed cannot be undone. %v", w.Job.Name, err)
			w.Close()
		case err == nil:
			w.Close()
		default:
			w.Leave()
		}
	}
}

func describeCatchUp(_ context.Context, s *core.Session, w *workspace.Workspace) (*core.Plan, error) {
	plan := core.Simple(w.Job.Action.Kind, w.Job.Action.Target, func(ctx context.Context, pm core.Permit) (core.Result, error) {
		h := newHarvest(s, pm, w)
		h.late = true
		return core.Done{}, h.take(ctx)
	})
	plan.Resumes = true
	return plan, nil
}
