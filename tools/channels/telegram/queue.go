package telegram

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"localagent/core/engine"
	"localagent/core/present"
)

const maxQueued = 16

// task is a message of the owner's. Its quoted text is someone else's.
type task struct{ text, quoted string }

// queue passes the owner's messages to the run that is under way, or holds them until it has ended.
type queue struct {
	engine *engine.Engine
	// added has a value once there may be a task to take.
	added chan struct{}

	mu      sync.Mutex
	waiting []task
	// cancel ends the task that is under way, and is nil between tasks. run is empty unless that task takes messages.
	cancel context.CancelFunc
	run    engine.RunID
}

func newQueue(e *engine.Engine) *queue { return &queue{engine: e, added: make(chan struct{}, 1)} }

func (q *queue) add(ctx context.Context, next task) (reply string) {
	const buttons = " To answer a question, use its buttons."
	q.mu.Lock()
	defer q.mu.Unlock()
	// Someone else's text needs a run of its own, which sets stored grants aside from its start.
	_, _, isCommand := engine.ParseSlash(next.text)
	if q.run != "" && !isCommand && next.quoted == "" && len(q.waiting) == 0 {
		// A run that has just ended refuses it, and it is the next task instead.
		if err := q.engine.Send(ctx, q.run, next.text); err == nil {
			return "The model will read that at its next step." + buttons
		}
	}
	if len(q.waiting) >= maxQueued {
		return fmt.Sprintf("That was not taken, since %d messages are waiting. /cancel drops them.", maxQueued)
	}
	q.waiting = append(q.waiting, next)
	select {
	case q.added <- struct{}{}:
	default:
	}
	if q.cancel != nil {
		return "That will start when the task before it has ended." + buttons
	}
	return ""
}

// take waits for a task, and gives it a context that cancelAll ends. That is nil once ctx has ended.
func (q *queue) take(ctx context.Context) (context.Context, task) {
	for ctx.Err() == nil {
		if working, next := q.begin(ctx); working != nil {
			return working, next
		}
		select {
		case <-q.added:
		case <-ctx.Done():
		}
	}
	return nil, task{}
}

func (q *queue) begin(ctx context.Context) (working context.Context, next task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) > 0 {
		next, q.waiting = q.waiting[0], q.waiting[1:]
		working, q.cancel = context.WithCancel(ctx)
	}
	return working, next
}

// follow is given the events of the task's run. What came too late for its model is the next task, unless it was cancelled.
func (q *queue) follow(working context.Context, event engine.Event) (dropped int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case event.Started != nil && working.Err() == nil:
		q.run = event.Started.Run
	case event.Ended != nil && working.Err() != nil:
		return len(event.Ended.Unread)
	case event.Ended != nil && len(event.Ended.Unread) > 0:
		q.waiting = slices.Insert(q.waiting, 0, task{text: strings.Join(event.Ended.Unread, "\n\n")})
	}
	return 0
}

// finish ends the task that take gave.
func (q *queue) finish() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cancel()
	q.cancel, q.run = nil, ""
}

// cancelAll ends the task that is under way, which then says how it ended, and drops those that wait.
func (q *queue) cancelAll() (dropped int, wasWorking bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	dropped, q.waiting, q.run = len(q.waiting), nil, ""
	if q.cancel != nil {
		q.cancel()
	}
	return dropped, q.cancel != nil
}

// droppedNote is empty for none.
func droppedNote(count int) string {
	if count == 0 {
		return ""
	}
	return "Dropped " + present.Counted(count, "waiting message") + "."
}
