package proxy

import (
	"context"
	"slices"
	"sync"
	"time"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
)

// questions stands between the pipeline and the person. It asks one question at a
// time, repeats a no for the rest of the run, and measures how long the person takes.
type questions struct {
	session *core.Session
	// turn holds a value while a question is open.
	turn chan struct{}

	mu sync.Mutex
	// opened is zero unless a question is open, and past is the time that the others took.
	opened time.Time
	past   time.Duration
}

func newQuestions(s *core.Session) *questions {
	return &questions{session: s, turn: make(chan struct{}, 1)}
}

func (q *questions) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	asked := request.Asked[0]
	declined := func(r effects.Refusal) bool {
		return r.Code == fault.Declined && r.Kind == asked.Kind && r.Target == asked.Target
	}
	if slices.ContainsFunc(q.session.Run.Effects().Refusals, declined) {
		return core.Answer{Choice: core.No}, nil
	}
	select {
	case q.turn <- struct{}{}:
		defer func() { <-q.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return core.Answer{}, context.Cause(ctx)
	}
	q.mu.Lock()
	q.opened = time.Now()
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.past, q.opened = q.past+time.Since(q.opened), time.Time{}
	}()
	return q.session.Confirmer.Confirm(ctx, request)
}

func (q *questions) duration() time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.opened.IsZero() {
		return q.past
	}
	return q.past + time.Since(q.opened)
}
