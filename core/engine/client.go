package engine

import (
	"context"

	"localagent/core"
	"localagent/core/agent"
)

// Run is the client for a front end that stays with one run to its end. It passes
// the run's progress to the Observe of the spec's session, its questions to that
// session's Confirmer, and its start to started, which may be nil.
//
// The run waits while each event is dealt with. So nothing is printed over a
// prompt, no event is dropped, and a workflow can save its record before a command starts.
func (e *Engine) Run(ctx context.Context, spec RunSpec, started func(Started)) (*agent.Outcome, error) {
	return e.Follow(ctx, spec, func(event Event) {
		switch {
		case event.Started != nil && started != nil:
			started(*event.Started)
		case event.Ended != nil:
			for _, message := range event.Ended.Unread {
				spec.Session.Notice("This message came too late for the model: %s", message)
			}
		}
	})
}

// Follow is Run for a front end that also sends messages. It sees every event, once that has been passed on.
func (e *Engine) Follow(ctx context.Context, spec RunSpec, see func(Event)) (*agent.Outcome, error) {
	handled := make(chan struct{})
	defer close(handled)
	r, err := e.start(ctx, spec, newEventLog(handled))
	if err != nil {
		return nil, err
	}
	defer r.cancel()
	var ending Ending
	// A cancelled run still has its last events to give.
	for event, err := range r.log.after(context.WithoutCancel(ctx), 0) {
		switch {
		case err != nil:
			return nil, err
		case event.Progress != nil:
			spec.Session.Emit(*event.Progress)
		case event.Question != nil:
			e.ask(ctx, spec.Session.Confirmer, event.Question)
		case event.Ended != nil:
			ending = *event.Ended
		}
		see(event)
		handled <- struct{}{}
	}
	return ending.Outcome, ending.Err
}

func (e *Engine) ask(ctx context.Context, person core.Confirmer, q *Question) {
	answer, err := person.Confirm(q.open, q.Request)
	if refused := e.Answer(ctx, q.ID, Answer{answer, q.Digest, err}); refused != nil {
		// Nobody will answer again, so the operation has to fail. If the question has closed meanwhile, this does nothing.
		_ = e.Answer(ctx, q.ID, Answer{Digest: q.Digest, Err: refused})
	}
}
