package ntfy

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"localagent/core"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/secret"
	"localagent/policy"
)

// shortestWait keeps quiet about a question that is settled at once, as it is when there is nobody to ask.
const shortestWait = 2 * time.Second

// Notifier tells of a process's runs. It sends in the background, so no run waits for it or fails with it.
type Notifier struct {
	// Observe gets the warnings that are left when Wait is called.
	Observe func(core.Event)
	sending sync.WaitGroup

	// warnings name the messages that were not sent. They are held for the next run or for Wait,
	// since one from the background would be printed into an answer or a prompt.
	warningsMu sync.Mutex
	warnings   []string
}

// Wait returns once every message has been sent or given up.
func (n *Notifier) Wait() {
	n.sending.Wait()
	n.giveWarnings(n.Observe)
}

func (n *Notifier) holdWarning(warning string) {
	n.warningsMu.Lock()
	defer n.warningsMu.Unlock()
	n.warnings = append(n.warnings, warning)
}

func (n *Notifier) giveWarnings(observe func(core.Event)) {
	n.warningsMu.Lock()
	warnings := n.warnings
	n.warnings = nil
	n.warningsMu.Unlock()
	for _, warning := range warnings {
		observe(core.Event{Type: core.EventNotice, Text: warning})
	}
}

// Watch is for engine.Engine. It returns nil if there is nothing to tell of the session's run.
func (n *Notifier) Watch(s *core.Session) func(engine.Event) {
	n.giveWarnings(s.Emit)
	topic, err := Load(s.Data)
	if fault.Is(err, fault.NotFound) || s.Origin == core.FromPeer {
		return nil
	} else if err != nil {
		s.Notice("ntfy is told nothing of this run: %v", err)
		return nil
	}
	// The messages are not the run's own work, so --read-only and --preview do not hold them back.
	sender := s.OutsideSandbox().As(s.Origin)
	sender.Narrowing, sender.ProposeOnly, sender.Confirmer = nil, false, core.Unattended{}
	sender.Run, sender.Tracer, sender.Observe = nil, nil, nil
	w := &watcher{Notifier: n, topic: topic, session: sender, run: s.RunID(), started: time.Now(), open: map[engine.QuestionID]*time.Timer{}}
	return w.see
}

// watcher follows one run.
type watcher struct {
	*Notifier
	topic   *Topic
	session *core.Session
	run     string
	started time.Time

	mu   sync.Mutex
	open map[engine.QuestionID]*time.Timer
	// latest is closed when the newest background job has ended. failure belongs to those jobs.
	latest  chan struct{}
	failure error
}

func (w *watcher) see(event engine.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case event.Question != nil:
		w.open[event.Question.ID] = time.AfterFunc(max(w.topic.after, shortestWait), func() { w.remind(event.Question) })
	case event.Closed != nil:
		if timer := w.open[*event.Closed]; timer != nil {
			timer.Stop()
		}
		delete(w.open, *event.Closed)
	case event.Ended != nil:
		clear(w.open)
		// Whoever cancelled the run knows of it, and the stop lets nothing out.
		if time.Since(w.started) >= w.topic.after && !fault.Is(event.Ended.Err, fault.Cancelled, fault.Stopped) {
			w.send(w.ended(event.Ended))
		}
		w.inOrder(func() {
			if w.failure != nil {
				failure := w.session.Masked(w.failure)
				w.holdWarning("ntfy was not told of " + w.run + ": " + failure.Message + " " + failure.Hint)
			}
		})
	}
}

func (w *watcher) remind(q *engine.Question) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open[q.ID] != nil {
		w.send(w.waiting(q.Request))
	}
}

// inOrder does a job in the background, after the earlier ones.
func (w *watcher) inOrder(job func()) {
	earlier, done := w.latest, make(chan struct{})
	w.latest = done
	w.sending.Go(func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		job()
	})
}

func (w *watcher) send(m message) {
	w.inOrder(func() {
		ctx := context.Background()
		token, err := w.topic.Token(ctx, w.session, secret.Open(w.session.Data, nil))
		if err == nil {
			_, err = w.session.Do(ctx, publishOperation, publication{w.topic, token, m})
		}
		if err != nil {
			w.failure = err
		}
	})
}

func (w *watcher) title(state string) string {
	return filepath.Base(w.session.Project.Root) + ": " + state
}

// waiting names only the kinds of action, since even a path is the project's text.
func (w *watcher) waiting(request core.Request) message {
	var kinds []string
	for _, asked := range request.Asked {
		// A workflow's own question has this kind, and is about no action.
		if asked.Kind != policy.StateRead {
			kinds = append(kinds, string(asked.Kind))
		}
	}
	slices.Sort(kinds)
	body := "The run " + w.run + " is waiting for your answer"
	if kinds != nil {
		body += " about: " + strings.Join(slices.Compact(kinds), ", ")
	}
	body += "."
	if w.topic.Details {
		body += "\n\n" + engine.Describe(request.Preview, 0)
	}
	return w.waitingWith(body)
}

func (w *watcher) waitingWith(body string) message {
	return message{w.title("waiting for you"), body, "hourglass"}
}

func (w *watcher) ended(ending *engine.Ending) message {
	m, how := message{title: w.title("finished"), tag: "white_check_mark"}, "answered"
	switch {
	case fault.Is(ending.Err, fault.NeedsConfirmation):
		m, how = w.waitingWith(""), "needs confirmation"
	case ending.Err != nil:
		m, how = message{title: w.title("did not finish"), tag: "warning"}, strings.ReplaceAll(string(fault.From(ending.Err).Code), "_", " ")
	case ending.Outcome == nil:
		how = "succeeded" // a workflow has no answer
	}
	m.body = fmt.Sprintf("The run %s ended after %s: %s.", w.run, time.Since(w.started).Round(time.Second), how)
	if outcome := ending.Outcome; outcome != nil {
		counts := map[string]int{}
		for _, change := range outcome.Receipt.Changes {
			counts[change.Status]++
		}
		for _, status := range []string{"applied", "pending"} {
			if counts[status] > 0 {
				m.body += fmt.Sprintf(" %s %s.", present.Counted(counts[status], "change"), status)
			}
		}
		if len(outcome.Receipt.Commands) > 0 {
			m.body += " Verdict: " + strings.ReplaceAll(string(outcome.Receipt.Verdict), "_", " ") + "."
		}
	}
	if w.topic.Details && ending.Err != nil {
		m.body += "\n\n" + ending.Err.Error()
	}
	if w.topic.Details && ending.Outcome != nil {
		m.body += "\n\n" + ending.Outcome.Answer
	}
	return m
}
