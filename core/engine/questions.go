package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
)

// QuestionID names one question of a run.
type QuestionID struct {
	Run RunID
	Key string
}

// Question is a confirmation that a run is waiting for.
type Question struct {
	ID      QuestionID
	Request core.Request
	// Digest stands for exactly this request. An answer has to repeat it.
	Digest string

	// open ends when the question is answered or withdrawn.
	open    context.Context
	close   context.CancelFunc
	answers chan Answer
}

// Answer is a person's reply to a question.
type Answer struct {
	core.Answer
	// Digest is that of the question which the person was shown.
	Digest string
	// Err says why the person could not be asked. The operation then fails with it.
	Err error
}

// Answer settles an open question. It stays open after an answer that is refused.
func (e *Engine) Answer(_ context.Context, id QuestionID, answer Answer) error {
	r, err := e.find(id.Run)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.questions[id]
	switch {
	case q == nil:
		return fault.New(fault.NotFound, "That question is no longer open.").
			WithHint("It was answered or withdrawn. Read on in the run's events.")
	case answer.Digest != q.Digest:
		return fault.New(fault.Stale, "That answer is to something other than what is being asked.").WithHint("Show the question again.")
	case answer.Err == nil && !slices.Contains(q.choices(), answer.Choice):
		return fault.New(fault.Usage, "%.40q is no answer to this question.", answer.Choice).WithHint("Use one of %q.", q.choices())
	}
	delete(r.questions, id)
	q.answers <- answer
	q.close()
	return nil
}

func (q *Question) choices() []core.Choice {
	choices := []core.Choice{core.Once, core.No, core.Unanswered}
	if q.Request.Grantable {
		choices = append(choices, core.ForRun, core.Always)
	}
	if q.Request.Sandboxable {
		choices = append(choices, core.InSandbox, core.AlwaysInSandbox)
	}
	return choices
}

// Digest stands for all that a request shows a person.
func Digest(request core.Request) (string, error) {
	shown, err := json.Marshal(request)
	return fmt.Sprintf("%x", sha256.Sum256(shown)), err
}

// Confirm makes a run its session's core.Confirmer: it puts the question in the stream, and waits.
func (r *run) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	digest, err := Digest(request)
	if err != nil {
		return core.Answer{}, err
	}
	q := &Question{ID: QuestionID{r.id, store.NewID(8)}, Request: request, Digest: digest}
	q.answers = make(chan Answer, 1)
	q.open, q.close = context.WithCancel(ctx)
	r.mu.Lock()
	r.questions[q.ID] = q
	r.mu.Unlock()

	r.log.add(Event{Question: q})
	<-q.open.Done()

	r.mu.Lock()
	delete(r.questions, q.ID)
	r.mu.Unlock()
	r.log.add(Event{Closed: &q.ID})
	select {
	case answer := <-q.answers:
		return answer.Answer, answer.Err
	default:
		return core.Answer{}, context.Cause(ctx)
	}
}
