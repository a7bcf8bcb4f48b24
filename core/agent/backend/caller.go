package backend

import (
	"context"
	"slices"

	"localagent/core"
	"localagent/core/agent/budget"
	"localagent/core/agent/dialect"
	"localagent/core/agent/window"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/trail"
)

// Caller asks a model on behalf of one run, and charges that run's budget.
type Caller struct {
	*Model
	// Session is the person's, who asks for the model's time.
	Session      *core.Session
	Budget       *budget.Budget
	Conversation *history.Conversation
}

// Stream makes one request, and shows the reply as it arrives. Of a reply that
// is inJSON, only the text of an answer is shown. read gives the reply's text.
func (c *Caller) Stream(ctx context.Context, request model.Request, inJSON bool, read func(model.Reply) string) error {
	// The display holds some text back, which has to come before the end of the reply is told.
	display, asker, replied := dialect.NewDisplay(c.Session, inJSON), *c.Session, false
	asker.Observe = func(event core.Event) {
		if event.Type == core.EventReplied {
			replied = true
		} else {
			c.Session.Emit(event)
		}
	}
	defer func() {
		display.Flush()
		if replied {
			c.Session.Emit(core.Event{Type: core.EventReplied})
		}
	}()
	got, err := c.chat(ctx, &asker, request, display.Show)
	if err != nil {
		return err
	}
	c.Window.Calibrate(request, got.Usage.PromptTokens)
	text := read(got)
	c.chargeBudget(request, got, text)
	display.Finish(text)
	return nil
}

// Ask makes one request whose reply is not shown, and returns its text.
func (c *Caller) Ask(ctx context.Context, request model.Request) (string, error) {
	got, err := c.chat(ctx, c.Session, request, func(model.Delta) {})
	if err != nil {
		return "", err
	}
	text := dialect.AsWritten(got).Text
	c.chargeBudget(request, got, text)
	return text, nil
}

// chat asks again when reasoning has left no room for an answer, or has run into the stop string.
func (c *Caller) chat(ctx context.Context, s *core.Session, request model.Request, show func(model.Delta)) (model.Reply, error) {
	c.tellOfLoweredLimits(s)
	sent := c.withThinking(request)
	for {
		got, err := c.send(ctx, s, sent, show)
		if err != nil {
			return got, err
		}
		got.Message.Reasoning = s.Mask.Text(got.Message.Reasoning)
		next, again := c.afterReply(s, request, sent, got)
		if !again {
			return got, nil
		}
		c.chargeBudget(sent, got, "")
		sent = next
	}
}

// Brief is a request of two messages, for a reply of at most so many tokens.
func (m *Model) Brief(system, user string, limit int) model.Request {
	request := m.Request()
	request.MaxTokens = min(request.MaxTokens, limit)
	request.Messages = []model.Message{{Role: model.System, Content: system}, {Role: model.User, Content: user}}
	return request
}

// chargeBudget estimates the tokens that a server gave no figures for.
func (c *Caller) chargeBudget(request model.Request, got model.Reply, text string) {
	cost := budget.Spent{Usage: got.Usage}
	if got.Usage.PromptTokens == 0 {
		cost.Estimated += window.RequestTokens(request)
	}
	if got.Usage.ReplyTokens == 0 {
		cost.Estimated += window.MessageTokens([]model.Message{got.Message})
	}
	c.Budget.Charge(cost)
	trail.Of(c.Session).Reply(c.Client.Model, text, got.Usage)
}

// Connect is Learn, with the fallbacks for a server that fails.
func (c *Caller) Connect(ctx context.Context) error { return c.FallBack(ctx, c.Learn(ctx, c.Session)) }

// FallBack moves to the profile's next working model after a server's
// failure. It returns nil once it has, and otherwise why the run cannot go on.
func (c *Caller) FallBack(ctx context.Context, failure error) error {
	for ServerFailed(failure) && c.Next != nil && ctx.Err() == nil {
		next, err := c.Next(ctx, c.Session, failure)
		if err != nil {
			return err
		}
		c.Client, c.Settings.Tuning, c.Next, c.Window = next.Client, next.Settings.Tuning, next.Next, window.Window{}
		// What one server needs back means nothing to another.
		for _, messages := range [][]model.Message{c.Conversation.Messages, c.Conversation.Working} {
			for i := range messages {
				messages[i].Opaque, messages[i].Reasoning, messages[i].Calls = nil, "", slices.Clone(messages[i].Calls)
				for j := range messages[i].Calls {
					messages[i].Calls[j].Opaque = nil
				}
			}
		}
		failure = c.Learn(ctx, c.Session)
	}
	return failure
}
