package agentcmd

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/checklist"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/present"
	"localagent/policy"
	"localagent/tools/conversations"
)

func (ch *chat) conversation() engine.Conversation {
	return engine.Conversation{Session: ch.Session, History: ch.spec.History}
}

// use goes on in another conversation, or in one that has been rewound.
func (ch *chat) use(conversation *history.Conversation) {
	ch.spec.History, ch.spec.Shared, ch.overhead = conversation, nil, nil
}

// warnOfWaitingWork is for when the person leaves a conversation.
func (ch *chat) warnOfWaitingWork(ctx context.Context) {
	if pending, _ := ch.conversation().LatestChanges(ctx, "pending"); len(pending) > 0 {
		ch.Session.Notice("The conversation %s has work that is not applied. To take it: localagent change apply %s",
			ch.spec.History.ID, pending[0].ID)
	}
}

func (ch *chat) startAfresh(ctx context.Context, _ string) (core.Result, error) {
	ch.warnOfWaitingWork(ctx)
	ch.use(history.New(ch.Session.Now()))
	return core.Done{Message: "This is a new conversation."}, nil
}

func (ch *chat) rewind(ctx context.Context, argument string) (core.Result, error) {
	c := ch.spec.History
	turn, err := strconv.Atoi(argument)
	switch {
	case len(c.Turns) == 0:
		return core.Done{Message: "This conversation has no turn to take back."}, nil
	case argument == "" && ch.Streams.Interactive():
		var labels []string
		for turn := len(c.Turns); turn > 0; turn-- {
			labels = append(labels, conversations.TurnLabel(c, turn))
		}
		chosen, err := ch.Streams.Select(ctx, "Go back to before which turn?", labels...)
		if err != nil {
			return nil, err
		}
		turn = len(c.Turns) - chosen
	case err != nil:
		return nil, fault.New(fault.Usage, "/rewind takes the number of a turn.").WithHint("Use one from 1 to %d.", len(c.Turns))
	}
	s := *ch.Session
	s.ProposeOnly = false
	if !ch.Streams.Interactive() {
		// A script needs a grant for the files, as with /undo.
		s.Confirmer = asked{policy.StateWrite, s.Confirmer}
	}
	result, err := core.Do[conversations.Rewound](ctx, &s, "history.rewind", map[string]any{"conversation": c.ID, "turn": turn})
	if err != nil {
		return nil, err
	}
	first := c.Turns[turn-1]
	c, err = history.Load(ch.Session, c.ID)
	if err != nil {
		return result, err
	}
	ch.use(c)
	// Sent again, the message means what it meant then.
	if first.Profile == "planner" {
		first.Task = "/plan " + first.Task
	}
	ch.putBack, ch.spec.Shared = append(ch.putBack, first.Task), ch.sharedWith[first.Run]
	return result, nil
}

// asked says yes to one kind of action, which the person has just asked for in so many words. Other questions are passed on.
type asked struct {
	kind   policy.Kind
	others core.Confirmer
}

func (a asked) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	if slices.ContainsFunc(request.Asked, func(d core.Decided) bool { return d.Kind != a.kind }) {
		return a.others.Confirm(ctx, request)
	}
	return core.Answer{Choice: core.Once}, nil
}

func (ch *chat) resume(ctx context.Context, prefix string) (core.Result, error) {
	listing, err := core.Do[conversations.Listing](ctx, ch.Session, "history.list", nil)
	if err != nil {
		return nil, err
	}
	var ids, labels []string
	for _, c := range listing.Conversations {
		if c.ID != ch.spec.History.ID && c.Turns > 0 {
			ids = append(ids, c.ID)
			labels = append(labels, fmt.Sprintf("%.50s  (%s, %s)", c.Title, present.Counted(c.Turns, "turn"), present.Minute(c.Updated)))
		}
	}
	chosen := 0
	switch {
	case prefix != "":
		ids = []string{""}
		ids[0], err = history.Resolve(ch.Session, prefix)
	case ids == nil:
		return core.Done{Message: "This project has no other conversation."}, nil
	case ch.Streams.Interactive():
		chosen, err = ch.Streams.Select(ctx, "Go on with which conversation?", labels...)
	}
	if err != nil {
		return nil, err
	}
	c, err := history.Load(ch.Session, ids[chosen])
	if err != nil {
		return nil, err
	}
	if c.ID != ch.spec.History.ID {
		ch.warnOfWaitingWork(ctx)
	}
	ch.use(c)
	return ch.whereWeStopped(ctx), nil
}

// recap is the end of a conversation that is taken up again.
type recap struct {
	Conversation string `json:"conversation"`
	Title        string `json:"title"`
	Turns        int    `json:"turns"`
	// Task, Answer and Ended are the last turn's.
	Task   string         `json:"task"`
	Answer string         `json:"answer"`
	Ended  string         `json:"ended"`
	Todo   checklist.List `json:"todo,omitempty"`
	// Pending is the change that waits to be applied, if one does.
	Pending string `json:"pending,omitempty"`
}

func (ch *chat) whereWeStopped(ctx context.Context) recap {
	c := ch.spec.History
	r := recap{Conversation: c.ID, Title: c.Title, Turns: len(c.Turns), Todo: c.Todo}
	if r.Turns == 0 {
		return r
	}
	r.Task, r.Ended = c.Turns[r.Turns-1].Task, c.Turns[r.Turns-1].Ended
	// Without a mark, the search goes back through earlier turns.
	mark, _ := c.MarkOf(r.Turns)
	for _, message := range c.Messages[mark.Messages:] {
		if message.Role == model.Assistant && !message.Harness && message.Content != "" {
			r.Answer = message.Content
		}
	}
	if pending, _ := ch.conversation().LatestChanges(ctx, "pending"); len(pending) > 0 {
		r.Pending = pending[0].ID
	}
	return r
}

func (r recap) Text() string {
	return fmt.Sprintf("Going on with %s: %s (%s)", r.Conversation, r.Title, present.Counted(r.Turns, "turn"))
}

func (r recap) Show(streams *terminal.Streams) {
	w := streams.Err
	w.Line(terminal.Dim, r.Text())
	if r.Turns == 0 {
		return
	}
	w.Echo(r.Task)
	if r.Answer != "" {
		w.Markdown(r.Answer)
	}
	if r.Ended != "answered" {
		w.Line(terminal.Yellow, "That turn did not finish ("+r.Ended+").")
	}
	if r.Todo.Next() > 0 {
		w.Block(terminal.Cyan, r.Todo.Text())
	}
	if r.Pending != "" {
		w.Line(terminal.Yellow, "Work is waiting: /diff shows it, and /apply takes it.")
	}
}
