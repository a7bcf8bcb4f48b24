package workflows

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/trail"
)

// Other processes steer a run by making these files in its folder.
const (
	pauseRequest  = "pause"
	cancelRequest = "cancel"
)

const (
	pollEvery = 50 * time.Millisecond
	// cancelTimeout covers ending a command and rolling a large run back.
	cancelTimeout = 2 * time.Minute
)

type idArgs struct {
	Run string `json:"run,omitempty" help:"the run, or the start of its id; the only unfinished one if left out"`
}

// resolveRun finds a run by the start of its id. With none it is the only unfinished one.
func resolveRun(s *core.Session, given string) (string, error) {
	const hint = "See them with: localagent workflow runs"
	prefix, subject := strings.ToLower(strings.TrimSpace(given)), "unfinished"
	entries, err := s.Data.List(runsFolder(s))
	if err != nil {
		return "", err
	}
	var ids []string
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if prefix == "" {
			if r, err := loadRecord(s, entry.Name()); err != nil || r.Status.final() && !r.Rollback.owed() {
				continue
			}
		}
		ids = append(ids, entry.Name())
	}
	if prefix != "" {
		subject = fmt.Sprintf("called %.80q", given)
	}
	switch len(ids) {
	case 0:
		return "", fault.New(fault.NotFound, "No workflow run of this project is %s.", subject).WithHint(hint)
	case 1:
		return ids[0], nil
	}
	return "", fault.New(fault.Usage, "That could be any of %d runs, such as %s and %s.", len(ids), ids[0], ids[1]).
		WithHint("Name one. " + hint)
}

// lockRun takes a run's lock, which the system releases when its holder dies.
func lockRun(ctx context.Context, s *core.Session, id string, patience time.Duration) (_ *record, unlock func(), err error) {
	busy := fault.New(fault.Conflict, "Run %s is in the hands of another localagent.", id).
		WithHint("Follow it with: localagent workflow show %s", id)
	waiting, cancel := context.WithTimeoutCause(ctx, patience, busy)
	defer cancel()
	unlock, err = s.Data.Lock(waiting, runFile(s, id, "state"))
	if err != nil {
		return nil, nil, err
	}
	r, err := loadRecord(s, id)
	if err == nil {
		r.noteCrash()
		err = r.loadOutputs(s)
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return r, unlock, nil
}

func errCancelled() *fault.Error { return fault.New(fault.Cancelled, "The run was cancelled.") }

// watchForCancel returns a context that ends once a cancel has been asked for.
func watchForCancel(ctx context.Context, s *core.Session, id string) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		poll := time.NewTicker(pollEvery)
		defer poll.Stop()
		for !s.Data.Exists(runFile(s, id, cancelRequest)) {
			select {
			case <-ctx.Done():
				return
			case <-poll.C:
			}
		}
		cancel(errCancelled())
	}()
	return ctx, func() { cancel(nil) }
}

func describePause(_ context.Context, s *core.Session, args idArgs) (*core.Plan, error) {
	id, err := resolveRun(s, args.Run)
	if err != nil {
		return nil, err
	}
	return &core.Plan{Actions: controlActions(id), Execute: func(context.Context, core.Permit) (core.Result, error) {
		r, err := peekRecord(s, id)
		switch {
		case err != nil:
			return nil, err
		case r.Status.final():
			return nil, fault.New(fault.Conflict, "Run %s is over: it %s.", id, r.Status.phrase()).
				WithHint("See it with: localagent workflow show %s", id)
		case r.Status != running:
			return core.Done{Message: fmt.Sprintf("Run %s is already at rest: it %s.", id, r.Status.phrase())}, nil
		}
		if err := s.Data.WriteUnsynced(runFile(s, id, pauseRequest), nil); err != nil {
			return nil, err
		}
		return core.Done{Message: fmt.Sprintf("Run %s will pause before its next step. Go on with: localagent workflow resume %s", id, id)}, nil
	}}, nil
}

// describeCancel asks whoever has the run to end it, and waits. A run that nobody
// has is ended here.
func describeCancel(_ context.Context, s *core.Session, args idArgs) (*core.Plan, error) {
	id, err := resolveRun(s, args.Run)
	if err != nil {
		return nil, err
	}
	return &core.Plan{Actions: controlActions(id), Execute: func(ctx context.Context, _ core.Permit) (core.Result, error) {
		before, err := loadRecord(s, id)
		if err != nil {
			return nil, err
		}
		if err := s.Data.WriteUnsynced(runFile(s, id, cancelRequest), nil); err != nil {
			return nil, err
		}
		r, unlock, err := lockRun(ctx, s, id, cancelTimeout)
		if err != nil {
			return nil, err
		}
		defer unlock()
		switch {
		case !r.Status.final():
			if at := slices.IndexFunc(r.Steps, func(step stepRecord) bool { return step.Status == waiting }); at >= 0 {
				r.Steps[at].Status = cancelled
			}
			r.traced(s, "A cancel was asked for.", func(s *core.Session) {
				_ = r.end(ctx, s, cancelled, errCancelled()) // which is what was asked for
			})
		case r.Rollback.owed() && r.Rollback.Status == unfinished && before.Rollback.Status != unfinished:
			// Its holder has only just tried, and may see an editor's buffers that this process cannot.
		case r.Rollback.owed():
			r.traced(s, "The rollback was tried again.", func(s *core.Session) {
				_ = r.rollBack(ctx, s) // the record says how it went
			})
		case r.Status != cancelled:
			return r, fault.New(fault.Conflict, "Run %s is over: it %s.", id, r.Status.phrase()).
				WithHint("Any changes that it left can be taken back with: localagent change undo --run %s", id)
		}
		if r.Rollback.owed() {
			return r, fault.New(r.Rollback.Error.Code, "The run has ended, but its rollback could not finish.").WithHint("%s", r.Rollback.Error.Hint)
		}
		return r, nil
	}}, nil
}

// traced adds to the trail of a run that is at rest what is done to it now, and how it then stands.
func (r *record) traced(s *core.Session, why string, work func(*core.Session)) {
	s, recorder := trail.Begin(s, trail.Opening{Run: r.ID, Workflow: r.Name, Reopened: why})
	defer recorder.Close()
	work(s)
	recorder.End(string(r.Status), "", nil, r.failure())
}
