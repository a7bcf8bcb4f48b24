package engine

import (
	"context"
	"iter"
	"sync"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
)

// keptBytes is about how much of a run's events is kept for replay. A command may print without end.
const keptBytes = 4 << 20

// Seq numbers a run's events, from 1.
type Seq int

// Event is one item of a run's stream. Exactly one field besides Seq is set.
type Event struct {
	Seq      Seq
	Started  *Started
	Progress *core.Event
	Question *Question
	// Closed names a question that has been answered or withdrawn.
	Closed *QuestionID
	Read   *Read
	Ended  *Ending
}

// Started says which model has been opened for the run.
type Started struct {
	Run             RunID
	Provider, Model string
	// ShowReasoning is the person's setting.
	ShowReasoning bool
}

// Read has messages from Send, as the model is given them.
type Read struct{ Messages []string }

// Ending is a run's last event. Once the model has been asked, there is an outcome even beside an error.
type Ending struct {
	Outcome *agent.Outcome
	Err     error
	// Unread are the messages from Send that came too late for the model.
	Unread []string
}

func (e Event) size() int {
	const overhead = 256
	if e.Progress == nil {
		return overhead
	}
	return overhead + len(e.Progress.Text) + len(e.Progress.Args)
}

// eventLog is the latest events of one run, in order.
type eventLog struct {
	// handled, unless it is nil, is where one reader reports each event as dealt
	// with. The run waits for that, and turn keeps its goroutines from overtaking.
	handled <-chan struct{}
	turn    sync.Mutex
	// watch is from Engine.Watch, and may be nil.
	watch func(Event)

	mu     sync.Mutex
	events []Event
	// dropped counts the events that came before these. size is the size of these.
	dropped Seq
	size    int
	ended   bool
	// grown is closed, and replaced, at each new event.
	grown chan struct{}
}

func newEventLog(handled <-chan struct{}) *eventLog {
	return &eventLog{handled: handled, grown: make(chan struct{})}
}

func (l *eventLog) add(event Event) {
	l.turn.Lock()
	defer l.turn.Unlock()
	if l.watch != nil {
		l.watch(event)
	}
	added := l.append(event)
	if added && l.handled != nil {
		<-l.handled
	}
}

// append refuses what comes after the end, as from a goroutine that outlived its run.
func (l *eventLog) append(event Event) (added bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return false
	}
	event.Seq = l.dropped + Seq(len(l.events)) + 1
	l.events, l.size, l.ended = append(l.events, event), l.size+event.size(), event.Ended != nil
	for l.size > keptBytes && len(l.events) > 1 {
		l.size -= l.events[0].size()
		l.events[0] = Event{}
		l.events, l.dropped = l.events[1:], l.dropped+1
	}
	close(l.grown)
	l.grown = make(chan struct{})
	return true
}

func (l *eventLog) after(ctx context.Context, seen Seq) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for seen := max(seen, 0); ; seen++ {
			event, err := l.next(ctx, seen)
			if err == nil && event.Seq == 0 {
				return
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
}

// next waits for the event after seen. It returns the zero Event when there will be none.
func (l *eventLog) next(ctx context.Context, seen Seq) (Event, error) {
	for {
		var event Event
		l.mu.Lock()
		dropped, ended, grown := l.dropped, l.ended, l.grown
		if at := int(seen - dropped); at >= 0 && at < len(l.events) {
			event = l.events[at]
		}
		l.mu.Unlock()
		if seen < dropped {
			return event, fault.New(fault.TooLarge, "The first %d events of this run are no longer kept.", dropped).
				WithHint("Ask for those after %d.", dropped)
		}
		if event.Seq != 0 || ended {
			return event, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return event, context.Cause(ctx)
		}
	}
}
