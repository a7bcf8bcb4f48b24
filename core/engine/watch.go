package engine

import (
	"context"

	"localagent/core"
	"localagent/core/store"
)

// WatchWorkflow has Watch see a whole workflow as one run. The steps work in the session that it returns,
// whose questions Watch sees, and ended is called once, with the workflow's error.
func (e *Engine) WatchWorkflow(s *core.Session) (watched *core.Session, ended func(error)) {
	see := e.watcher(s)
	if see == nil {
		return s, func(error) {}
	}
	own := *s
	own.Confirmer = watchedConfirmer{s.Confirmer, RunID(s.RunID()), see}
	return &own, func(err error) { see(Event{Ended: &Ending{Err: err}}) }
}

// watcher may return nil.
func (e *Engine) watcher(s *core.Session) func(Event) {
	if e.Watch == nil {
		return nil
	}
	return e.Watch(s)
}

type watchedConfirmer struct {
	person core.Confirmer
	run    RunID
	see    func(Event)
}

func (c watchedConfirmer) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	id := QuestionID{c.run, store.NewID(8)}
	c.see(Event{Question: &Question{ID: id, Request: request}})
	defer c.see(Event{Closed: &id})
	return c.person.Confirm(ctx, request)
}
