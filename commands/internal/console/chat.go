package console

import (
	"context"
	"runtime/debug"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/core/fault"
)

// maxLiveLength is how much of the end of a reply or of a command's output is shown while it is written, in bytes.
const maxLiveLength = 16 << 10

// chat is one conversation. The console's lock guards all of it but talk, which belongs to the goroutine that works.
type chat struct {
	// State is handed out by value, so its slices are replaced or appended to, and never changed in place.
	State
	console *Console
	id      string
	talk    engine.Chat
	cancel  context.CancelFunc
}

// start begins work on a message. The caller holds the lock.
func (ch *chat) start(message string, mode Mode) {
	c := ch.console
	ctx, cancel := context.WithCancel(c.lifetime)
	ch.State, ch.cancel = State{Working: true, Message: message, Mode: mode}, cancel

	spec, s := c.base, *c.base.Session
	s.Confirmer, s.Observe = asker{c, ch.id}, ch.observe
	spec.Session, spec.Text = &s, message
	spec.ReadOnly, spec.Sandbox, spec.OffersSandbox = mode == ReadOnly, mode == Sandbox, true
	c.working.Go(func() {
		defer cancel()
		defer func() {
			// No other goroutine could recover it, and the other conversations would end too.
			if problem := recover(); problem != nil {
				ch.finish(nil, fault.New(fault.Failed, "localagent has a bug: %v.", problem).WithHint("Please report it:\n%s", debug.Stack()))
			}
		}()
		ch.finish(ch.talk.Say(ctx, spec, ch.see))
	})
}

// steer passes a message to the run. The caller holds the lock.
func (ch *chat) steer(message string) {
	ch.Unread = append(ch.Unread, message)
	if ch.Run != "" {
		_ = ch.console.engine.Send(ch.console.lifetime, ch.Run, message) // if the run has just ended, finish finds it unread
	}
}

func (ch *chat) update(announce func(), change func()) {
	defer announce()
	ch.console.mu.Lock()
	defer ch.console.mu.Unlock()
	change()
}

func (ch *chat) see(event engine.Event) {
	switch {
	case event.Started != nil:
		ch.update(ch.console.Changed, func() {
			early := ch.Unread
			ch.Run, ch.Unread = event.Started.Run, nil
			for _, message := range early {
				ch.steer(message)
			}
		})
	case event.Read != nil:
		ch.update(ch.console.Changed, func() { ch.Unread = ch.Unread[len(event.Read.Messages):] })
	}
}

func (ch *chat) observe(event core.Event) {
	switch event.Type {
	case core.EventText, core.EventOutput:
		ch.update(ch.console.Streamed, func() {
			ch.Live, ch.LiveOutput = liveEnd(ch.Live+event.Text), event.Type == core.EventOutput
		})
	case core.EventWaiting, core.EventReplied, core.EventResult:
		ch.update(ch.console.Changed, func() { ch.Live = "" })
	case core.EventNotice:
		ch.update(ch.console.Changed, func() { ch.Notices = append(ch.Notices, event.Text) })
	}
}

// liveEnd drops whole lines from the start, or else whole words, since half a credential would no longer be masked.
func liveEnd(live string) string {
	extra := len(live) - maxLiveLength
	if extra <= 0 {
		return live
	}
	_, end, _ := strings.Cut(live[extra:], "\n")
	if end == "" {
		_, end, _ = strings.Cut(live[extra:], " ")
	}
	return end
}

// finish notes how a message ended. What was sent too late for a run that went well is the next message.
func (ch *chat) finish(results []core.Result, err error) {
	ch.update(ch.console.Changed, func() {
		ch.Working, ch.Live, ch.Failure = false, "", err
		ch.Results = slices.DeleteFunc(results, func(result core.Result) bool {
			_, isInTrail := result.(*agent.Outcome)
			return isInTrail
		})
		if err == nil && len(ch.Unread) > 0 {
			ch.start(strings.Join(ch.Unread, "\n\n"), ch.Mode)
		}
	})
}
