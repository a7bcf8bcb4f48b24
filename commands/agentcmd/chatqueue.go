package agentcmd

import (
	"context"
	"slices"
	"strings"
	"sync"

	"localagent/core/engine"
)

// queue holds what a person sends while the chat is busy. A message goes to the run that is under way. A command
// waits for its end, and so does whatever follows a command. Any goroutine may use it.
type queue struct {
	engine *engine.Engine
	// show is given all that waits, whenever that changes.
	show func([]string)

	mu sync.Mutex
	// run is empty when none takes messages. sent are those that it has and its model has not read.
	run        engine.RunID
	sent, held []string
}

func (q *queue) change(do func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	do()
	for q.run != "" && len(q.held) > 0 && !isCommand(q.held[0]) {
		// A run that has just ended refuses it, and it starts the next turn instead.
		if err := q.engine.Send(context.Background(), q.run, q.held[0]); err != nil {
			break
		}
		q.sent, q.held = append(q.sent, q.held[0]), q.held[1:]
	}
	q.show(slices.Concat(q.sent, q.held))
}

func (q *queue) add(message string) {
	message = strings.TrimSpace(message)
	if message != "" {
		q.change(func() { q.held = append(q.held, message) })
	}
}

func (q *queue) runStarted(run engine.RunID) { q.change(func() { q.run = run }) }

// read notes that the model has been given so many of the messages.
func (q *queue) read(count int) { q.change(func() { q.sent = q.sent[min(count, len(q.sent)):] }) }

// runEnded takes back the messages that came too late for it.
func (q *queue) runEnded() {
	q.change(func() { q.run, q.sent, q.held = "", nil, slices.Concat(q.sent, q.held) })
}

// take removes up to so many messages, the oldest first.
func (q *queue) take(most int) (taken []string) {
	q.change(func() {
		count := min(most, len(q.held))
		taken, q.held = q.held[:count:count], q.held[count:]
	})
	return taken
}
