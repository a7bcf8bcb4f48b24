package console

import (
	"context"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/store"
)

// Question is a confirmation that is waiting for the person.
type Question struct {
	// ID is new for each question, so that an answer is used once. Digest stands for what is shown.
	ID, Digest string
	// Conversation is empty for a question about voice.
	Conversation string
	Request      core.Request

	answers chan core.Answer
}

// Answer is the person's reply to a question.
type Answer struct {
	Question string      `json:"question"`
	Digest   string      `json:"digest"`
	Choice   core.Choice `json:"choice"`
	// Reason goes to the model with a no.
	Reason string `json:"reason"`
	// Omit are the positions of the change's files that a yes does not take.
	Omit []int `json:"omit"`
}

// asker is the core.Confirmer of one conversation.
type asker struct {
	console      *Console
	conversation string
}

func (a asker) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	digest, err := engine.Digest(request)
	if err != nil {
		return core.Answer{}, err
	}
	c := a.console
	q := &Question{ID: store.NewID(8), Digest: digest, Conversation: a.conversation, Request: request, answers: make(chan core.Answer, 1)}
	c.mu.Lock()
	c.questions = append(c.questions, q)
	c.mu.Unlock()
	c.Changed()

	defer c.Changed()
	select {
	case answer := <-q.answers:
		return answer, nil
	case <-ctx.Done():
		c.mu.Lock()
		defer c.mu.Unlock()
		c.questions = slices.DeleteFunc(c.questions, func(other *Question) bool { return other == q })
		return core.Answer{}, context.Cause(ctx)
	}
}

// Questions lists those that are open, oldest first.
func (c *Console) Questions() []*Question {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.questions)
}

// Answer settles an open question. It stays open after an answer that is refused.
func (c *Console) Answer(given Answer) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.IndexFunc(c.questions, func(q *Question) bool { return q.ID == given.Question })
	if at < 0 {
		return fault.New(fault.NotFound, "That question is no longer open.").
			WithHint("It was answered in another window, or its run has ended.")
	}
	q := c.questions[at]
	answer, err := q.check(given)
	if err == nil {
		c.questions = slices.Delete(c.questions, at, at+1)
		q.answers <- answer
	}
	return err
}

func (q *Question) check(given Answer) (core.Answer, error) {
	answer := core.Answer{Choice: given.Choice}
	files := q.Request.Preview.Files
	switch {
	case given.Digest != q.Digest:
		return answer, fault.New(fault.Stale, "That answer is to something other than what is being asked.").WithHint("Reload the page.")
	case !slices.ContainsFunc(engine.Options(q.Request), func(o engine.Option) bool { return o.Choice == given.Choice }):
		return answer, fault.New(fault.Usage, "%.40q is no answer to this question.", given.Choice).WithHint("Use one of its buttons.")
	case given.Choice == core.No:
		answer.Reason = strings.TrimSpace(given.Reason)
		return answer, nil
	case len(given.Omit) == 0 || !Accepts(given.Choice):
		return answer, nil
	case !q.Request.Pickable || given.Choice != core.Once || slices.Min(given.Omit) < 0 || slices.Max(given.Omit) >= len(files):
		return answer, fault.New(fault.Usage, "That answer cannot leave those files out.").WithHint("Answer Yes to take only the ticked files.")
	}
	answer.Picks = picksWithout(files, given.Omit)
	if len(answer.Picks) == 0 {
		return answer, fault.New(fault.Usage, "No file is ticked.").WithHint("Tick one, or answer No.")
	}
	return answer, nil
}

// Accepts reports whether a choice lets what was shown happen.
func Accepts(choice core.Choice) bool {
	return choice == core.Once || choice == core.ForRun || choice == core.Always
}

func picksWithout(files []diff.File, omit []int) map[string]core.Pick {
	picks := map[string]core.Pick{}
	for _, file := range files {
		picks[file.Path] = core.Pick{}
	}
	for _, at := range omit {
		delete(picks, files[at].Path)
	}
	return picks
}
