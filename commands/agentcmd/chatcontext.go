package agentcmd

import (
	"context"
	"fmt"
	"strconv"

	"localagent/core"
	"localagent/core/agent/window"
	"localagent/core/model"
	"localagent/core/present"
)

// contextUse is how full the model's context is, in estimated tokens.
type contextUse struct {
	Model  string `json:"model"`
	Window int    `json:"window"`
	// Room is what a request may take. Past that, the conversation is compacted.
	Room         int `json:"room"`
	Instructions int `json:"instructions"`
	Tools        int `json:"tools"`
	Messages     int `json:"messages"`
	Replies      int `json:"replies"`
	Results      int `json:"results"`
}

func (u contextUse) total() int   { return u.Instructions + u.Tools + u.Messages + u.Replies + u.Results }
func (u contextUse) percent() int { return (100*u.total() + u.Room - 1) / max(u.Room, 1) }

func (u contextUse) Text() string {
	var rows [][]string
	add := func(name string, tokens int) {
		rows = append(rows, []string{name, fmt.Sprintf("%7s", strconv.Itoa(tokens))})
	}
	add("Instructions and the project's notes", u.Instructions)
	add("Tools", u.Tools)
	add("Your messages, with their files", u.Messages)
	add("Replies and calls", u.Replies)
	add("Results of calls", u.Results)
	add("Free", max(u.Room-u.total(), 0))
	return fmt.Sprintf("The context is %d%% full: about %d of the %d tokens that a request may take. %s has a window of %d.\n%s"+
		"At 100%% the conversation is summarised. /compact does that now, and /new starts afresh.",
		u.percent(), u.total(), u.Room, u.Model, u.Window, present.Table(rows))
}

// measure needs the overhead to be known.
func (ch *chat) measure() contextUse {
	worker := ch.spec.Agent
	use := contextUse{
		Model: worker.Client.Model, Window: worker.Window.Size, Room: worker.Window.Room(),
		Instructions: ch.overhead.Instructions, Tools: ch.overhead.Tools,
	}
	messages := ch.spec.History.Context()
	for i, message := range messages {
		switch tokens := window.MessageTokens(messages[i : i+1]); message.Role {
		case model.Assistant:
			use.Replies += tokens
		case model.Tool:
			use.Results += tokens
		default:
			use.Messages += tokens
		}
	}
	return use
}

func (ch *chat) learnOverhead(ctx context.Context, s *core.Session) error {
	overhead, err := ch.spec.Agent.Overhead(ctx, s, ch.spec.History)
	if err == nil {
		ch.overhead = &overhead
	}
	return err
}

func (ch *chat) showContext(ctx context.Context, _ string) (core.Result, error) {
	if err := ch.connect(ctx); err != nil {
		return nil, err
	}
	if err := ch.learnOverhead(ctx, ch.Session); err != nil {
		return nil, err
	}
	return ch.measure(), nil
}

// updateMeter shows none until the model's window is known, since finding that out may mean loading the model.
func (ch *chat) updateMeter() {
	if ch.editor == nil {
		return
	}
	meter := ""
	if worker := ch.spec.Agent; worker != nil && worker.Window.Size > 0 {
		if ch.overhead != nil || ch.learnOverhead(ch.lifetime, ch.aside()) == nil {
			meter = fmt.Sprintf("context %d%%", ch.measure().percent())
		}
	}
	ch.editor.ShowMeter(meter)
}
