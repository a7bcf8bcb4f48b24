// Package engine starts and owns runs. A front end describes a run in a RunSpec,
// reads its events in order, answers its questions, and may steer or cancel it.
// The engine knows nothing of terminals, editors or HTTP.
package engine

import (
	"context"
	"iter"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/stack"
	"localagent/core/store"
	"localagent/policy"
)

// keptRuns is how many runs that have ended can still be replayed.
const keptRuns = 8

// Engine runs tasks, any number at once. Its fields come from the layers that it cannot import.
type Engine struct {
	Open agent.Opener
	// Grants turns KIND or KIND:TARGET into grants for the session's project.
	Grants func(s *core.Session, spec string) ([]policy.Grant, error)
	// Commands lists the project's commands whose names match a pattern.
	Commands func(s *core.Session, pattern string) ([]policy.Action, error)
	// Watch may be nil. It is called as each run starts, and returns nil or what sees that run's events
	// before any client does. The run waits for that, so it must not block.
	Watch func(*core.Session) func(Event)

	mu sync.Mutex
	// runs are oldest first.
	runs []*run
}

// RunID is a run's id, as the audit log and the receipt give it.
type RunID string

// run is one run that the engine owns.
type run struct {
	id     RunID
	cancel context.CancelFunc
	log    *eventLog

	mu        sync.Mutex
	ended     bool
	inbox     []string
	questions map[QuestionID]*Question
}

// Start checks a spec and begins its run, which goes on until it ends, is
// cancelled, or ctx ends. From then on it is heard of only through Events.
func (e *Engine) Start(ctx context.Context, spec RunSpec) (RunID, error) {
	r, err := e.start(ctx, spec, newEventLog(nil))
	if err != nil {
		return "", err
	}
	return r.id, nil
}

func (e *Engine) start(ctx context.Context, spec RunSpec, log *eventLog) (*run, error) {
	spec, err := e.Prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	r := &run{id: RunID(spec.Session.RunID()), log: log, questions: map[QuestionID]*Question{}}
	ctx, r.cancel = context.WithCancel(ctx)
	if err := e.register(r); err != nil {
		r.cancel()
		return nil, err
	}
	// A workflow's steps are watched as one run, through WatchWorkflow.
	if spec.Session.Origin != core.FromWorkflow {
		log.watch = e.watcher(spec.Session)
	}
	// Prepare made this copy of the session, so the caller's is left as it was.
	spec.Session.Confirmer = r
	spec.Session.Observe = func(event core.Event) { log.add(Event{Progress: &event}) }
	spec.Inbox = func() []string {
		messages := r.drainInbox()
		if messages != nil {
			log.add(Event{Read: &Read{messages}})
		}
		return messages
	}
	go e.work(ctx, r, spec)
	return r, nil
}

// work takes a run to its last event. No client could recover a panic on this goroutine, so it becomes a failure.
func (e *Engine) work(ctx context.Context, r *run, spec RunSpec) {
	stack.Grow()
	var ending Ending
	defer func() {
		if problem := recover(); problem != nil {
			spec.Session.Notice("%s", debug.Stack())
			ending.Err = fault.New(fault.Failed, "localagent has a bug: %v.", problem).WithHint("Please report it, with the trace above.")
		}
		r.cancel()
		r.mu.Lock()
		r.ended = true
		r.mu.Unlock()
		ending.Unread = r.drainInbox()
		r.log.add(Event{Ended: &ending})
	}()
	ending.Outcome, ending.Err = e.perform(ctx, r, spec)
}

func (e *Engine) perform(ctx context.Context, r *run, spec RunSpec) (*agent.Outcome, error) {
	worker, err := e.Connect(ctx, spec)
	if err != nil {
		return nil, err
	}
	task, err := withSelection(ctx, worker.Profile.Narrow(spec.Session).As(core.FromModel), spec.Task)
	if err != nil {
		return nil, err
	}
	release, err := claimTurn(spec.Session, spec.History)
	if err != nil {
		return nil, err
	}
	defer release()
	r.log.add(Event{Started: &Started{r.id, worker.Client.Label, worker.Client.Model, worker.Settings.ShowReasoning}})
	if !mayUseSandbox(spec, worker) {
		return worker.Run(ctx, spec.Session, spec.History, task)
	}
	box := withSandbox(spec, worker)
	// After a panic, the next command finds the work.
	defer box.box.Abandon()
	task.News, err = box.begin(ctx)
	if err != nil {
		return nil, box.leave(ctx, err)
	}
	if task.Plan {
		return box.plan(ctx, worker, task)
	}
	return box.run(ctx, worker, task)
}

// claimTurn keeps a conversation to one turn at a time, and takes in a turn that another process has stored since it was read.
func claimTurn(s *core.Session, c *history.Conversation) (release func(), err error) {
	release, err = c.Claim(s)
	if fault.Is(err, fault.Conflict) {
		return nil, err
	} else if err != nil {
		return func() {}, nil // the turn's save reports a folder that cannot be written
	}
	if len(c.Runs) > 0 {
		if stored, err := history.LoadHeader(s, c.ID); err == nil && stored.Updated.After(c.Updated) {
			c.Refresh(s)
		}
	}
	return release, nil
}

// register adds a run and forgets the oldest that have ended. The steps of a
// workflow share one id, so each takes the place of the one before.
func (e *Engine) register(r *run) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	kept, ended := []*run{r}, 0
	for _, other := range slices.Backward(e.runs) {
		over := other.hasEnded()
		switch {
		case !over && other.id == r.id:
			return fault.New(fault.Conflict, "The run %s is already under way.", r.id).WithHint("Wait for it to end, or cancel it.")
		case !over:
			kept = append(kept, other)
		case other.id != r.id && ended < keptRuns:
			kept, ended = append(kept, other), ended+1
		}
	}
	slices.Reverse(kept)
	e.runs = kept
	return nil
}

func (e *Engine) find(id RunID) (*run, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if at := slices.IndexFunc(e.runs, func(r *run) bool { return r.id == id }); at >= 0 {
		return e.runs[at], nil
	}
	return nil, fault.New(fault.NotFound, "No run %.40q is under way, or has lately ended.", id).
		WithHint("See an earlier run with: localagent history explain RUN")
}

// Events gives a run's events that come after a sequence number, and waits for
// more until the run has ended. After 0 is from the start. An error is the last item.
func (e *Engine) Events(ctx context.Context, id RunID, after Seq) iter.Seq2[Event, error] {
	r, err := e.find(id)
	if err != nil {
		return func(yield func(Event, error) bool) { yield(Event{}, err) }
	}
	return r.log.after(ctx, after)
}

// Send gives a run that is under way a message, which its model reads with the next request.
func (e *Engine) Send(_ context.Context, id RunID, message string) error {
	r, err := e.find(id)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	message = strings.TrimSpace(message)
	switch {
	case message == "":
		return fault.New(fault.Usage, "The message is empty.").WithHint("Say what the model should know.")
	case len(message) > agent.MaxTask:
		return store.TooLarge("The message", agent.MaxTask)
	case r.ended:
		return fault.New(fault.Conflict, "The run %s has ended.", id).WithHint("Start another in its conversation.")
	}
	r.inbox = append(r.inbox, message)
	return nil
}

// Cancel asks a run to end, and does not wait for that. A run that has ended is left as it is.
func (e *Engine) Cancel(_ context.Context, id RunID) error {
	r, err := e.find(id)
	if err == nil {
		r.cancel()
	}
	return err
}

func (r *run) hasEnded() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ended
}

func (r *run) drainInbox() (messages []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	messages, r.inbox = r.inbox, nil
	return messages
}
