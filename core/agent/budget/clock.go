package budget

import (
	"cmp"
	"context"
	"time"

	"localagent/core"
	"localagent/core/fault"
)

// clock ends a run at its time limit. It stands between the pipeline and the
// person, so that the time they take at a prompt is not counted.
type clock struct {
	person   core.Confirmer
	deadline time.Time
	timer    *time.Timer
	cancel   context.CancelCauseFunc
}

func startClock(ctx context.Context, limit time.Duration, person core.Confirmer) (context.Context, *clock) {
	ctx, cancel := context.WithCancelCause(ctx)
	// The deadline comes first, or a pause between the two would go uncounted.
	deadline := time.Now().Add(limit)
	timer := time.AfterFunc(limit, func() {
		cancel(fault.Reached(fault.TimeBound, "The run reached its time limit of %s.", limit).
			WithHint("Go on with --continue, or raise --timeout."))
	})
	return ctx, &clock{person, deadline, timer, cancel}
}

func (c *clock) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	left := time.Until(c.deadline)
	c.timer.Stop()
	defer func() {
		c.deadline = time.Now().Add(left)
		c.timer.Reset(left)
	}()
	return c.person.Confirm(ctx, request)
}

// WithTimeLimit bounds work as a run is bounded: time at a prompt is not counted.
// Zero sets no limit. The function that it returns stops the clock, and gives the time used.
func WithTimeLimit(ctx context.Context, s *core.Session, limit time.Duration) (context.Context, *core.Session, func() time.Duration) {
	const century = 100 * 365 * 24 * time.Hour
	limit = cmp.Or(limit, century)
	ctx, clock := startClock(ctx, limit, s.Confirmer)
	timed := *s
	timed.Confirmer = clock
	return ctx, &timed, func() time.Duration {
		clock.timer.Stop()
		clock.cancel(nil)
		return limit - time.Until(clock.deadline)
	}
}
