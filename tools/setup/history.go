package setup

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/text"
	"localagent/core/trail"
	"localagent/policy"
)

const historyTarget = "history"

type conversationSummary struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updated"`
	Model   string    `json:"model"`
	Turns   int       `json:"turns"`
}

type conversationList struct {
	Conversations []conversationSummary `json:"conversations"`
}

func (l conversationList) Text() string {
	if len(l.Conversations) == 0 {
		return "This project has no conversation yet. Start one with: localagent chat"
	}
	var rows [][]string
	for _, c := range l.Conversations {
		rows = append(rows, []string{c.ID, core.Minute(c.Updated), core.Counted(c.Turns, "turn"), c.Title})
	}
	return core.Table(rows)
}

func listConversations(_ context.Context, s *core.Session, _ noArgs) (*core.Plan, error) {
	return core.Simple(policy.StateRead, historyTarget, func(context.Context, core.Permit) (core.Result, error) {
		ids, err := history.IDs(s)
		if err != nil {
			return nil, err
		}
		list := conversationList{[]conversationSummary{}}
		for _, id := range ids {
			if c, err := history.Cover(s, id); err != nil {
				s.Notice("The conversation %s was passed over. %v", id, err)
			} else {
				list.Conversations = append(list.Conversations, conversationSummary{id, c.Title, c.Updated, c.Model, len(c.Runs)})
			}
		}
		return list, nil
	}), nil
}

type showArgs struct {
	ID   string `json:"id,omitempty" help:"the conversation, or the start of its id"`
	Full bool   `json:"full,omitempty" help:"include attached files and what the tools returned"`
}

// transcript is a conversation without what is only stored for the sake of its next turn.
type transcript struct {
	ID        string         `json:"id"`
	Title     string         `json:"title"`
	Started   time.Time      `json:"started"`
	Updated   time.Time      `json:"updated"`
	Model     string         `json:"model"`
	Runs      []string       `json:"runs"`
	Turns     []history.Turn `json:"turns,omitempty"`
	Tainted   bool           `json:"tainted,omitempty"`
	Todo      core.TodoList  `json:"todo,omitempty"`
	Agent     string         `json:"agent,omitempty"`
	Delegated []string       `json:"delegated,omitempty"`
	Messages  []shownMessage `json:"messages"`
	full      bool
}

type shownMessage struct {
	Role     model.Role  `json:"role"`
	Content  string      `json:"content"`
	Calls    []shownCall `json:"calls,omitempty"`
	CallID   string      `json:"call_id,omitempty"`
	ToolName string      `json:"tool_name,omitempty"`
	Harness  bool        `json:"harness,omitempty"`
}

type shownCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

func transcriptOf(c *history.Conversation, full bool) transcript {
	t := transcript{
		ID: c.ID, Title: c.Title, Started: c.Started, Updated: c.Updated, Model: c.Model, Runs: c.Runs, Turns: c.Turns,
		Tainted: c.Tainted, Todo: c.Todo, Agent: c.Agent, Delegated: c.Delegated, Messages: []shownMessage{}, full: full,
	}
	for _, m := range c.Messages {
		shown := shownMessage{Role: m.Role, Content: m.Content, CallID: m.CallID, ToolName: m.ToolName, Harness: m.Harness}
		for _, call := range m.Calls {
			shown.Calls = append(shown.Calls, shownCall{call.ID, call.Name, call.Arguments})
		}
		t.Messages = append(t.Messages, shown)
	}
	return t
}

func (t transcript) Text() string {
	var page strings.Builder
	fmt.Fprintf(&page, "Conversation %s with %s, begun %s\n", t.ID, text.EscapeLine(t.Model), core.Minute(t.Started))
	asker := "You"
	if t.Agent != "" {
		asker = "Delegated to " + text.EscapeLine(t.Agent)
	}
	// Indenting keeps what was said from passing for a speaker's name.
	said := func(speaker, words string) {
		fmt.Fprintf(&page, "\n%s:\n  %s\n", speaker, strings.ReplaceAll(strings.TrimSpace(words), "\n", "\n  "))
	}
	for _, message := range t.Messages {
		switch {
		case message.Harness:
			said("Added by localagent", message.Content)
		case message.Role == model.User && t.full:
			said(asker, message.Content)
		case message.Role == model.User:
			said(asker, t.withoutAttachments(message.Content))
		case message.Role == model.Tool && t.full:
			said("Result", message.Content)
		case message.Role == model.Assistant && message.Content != "":
			said("Assistant", message.Content)
		}
		for _, call := range message.Calls {
			line := call.Name + " " + call.Arguments
			if !t.full {
				line = text.Shorten(line, 100, "...")
			}
			fmt.Fprintf(&page, "\n> %s\n", text.EscapeLine(line))
		}
	}
	if len(t.Todo) > 0 {
		said("To-do list", t.Todo.Text())
	}
	if len(t.Delegated) > 0 {
		said("Sub-agents' conversations", strings.Join(t.Delegated, "\n"))
	}
	return page.String()
}

// withoutAttachments drops the outline, files and notes that the agent puts before a task.
func (t transcript) withoutAttachments(content string) string {
	task := ""
	for _, turn := range t.Turns {
		if rest, ends := strings.CutSuffix(content, turn.Task); ends && (rest == "" || strings.HasSuffix(rest, "\n\nTask: ")) && len(turn.Task) > len(task) {
			task = turn.Task
		}
	}
	return cmp.Or(task, content)
}

func showConversation(_ context.Context, s *core.Session, args showArgs) (*core.Plan, error) {
	return core.Simple(policy.StateRead, historyTarget, func(context.Context, core.Permit) (core.Result, error) {
		id, err := history.Resolve(s, args.ID)
		if err != nil {
			return nil, err
		}
		conversation, err := history.Load(s, id)
		if err != nil {
			return nil, err
		}
		return transcriptOf(conversation, args.Full), nil
	}), nil
}

type deleteArgs struct {
	ID  string `json:"id,omitempty" help:"the conversation, or a run to delete only its trail; the start of an id will do"`
	All bool   `json:"all,omitempty" help:"delete every conversation of this project"`
}

type deleted struct {
	IDs   []string `json:"deleted"`
	isRun bool
}

func (d deleted) Text() string {
	if d.isRun {
		return "Deleted the trail of the run " + d.IDs[0] + "."
	}
	return "Deleted " + core.Counted(len(d.IDs), "conversation") + "."
}

func deleteConversations(_ context.Context, s *core.Session, args deleteArgs) (*core.Plan, error) {
	if args.All == (args.ID != "") {
		return nil, fault.New(fault.Usage, "Give either a conversation's id or --all.").WithHint("See them with: localagent history list")
	}
	if strings.HasPrefix(strings.ToLower(args.ID), "r") {
		return deleteRun(s, args.ID)
	}
	ids, err := history.IDs(s)
	if !args.All {
		ids = []string{""}
		ids[0], err = history.Resolve(s, args.ID)
	}
	if err != nil {
		return nil, err
	}
	return core.Simple(policy.StateWrite, historyTarget, func(ctx context.Context, _ core.Permit) (core.Result, error) {
		result := deleted{IDs: []string{}}
		if args.All {
			// A run that was killed has a trail and no conversation.
			if err := trail.Delete(s, "", ""); err != nil {
				return result, err
			}
		}
		for _, id := range ids {
			if err := history.Delete(s, id); err != nil {
				return result, err
			}
			result.IDs = append(result.IDs, id)
		}
		if args.All {
			return result, s.Data.Remove(typedFile(s))
		}
		return result, forgetTyped(ctx, s, ids[0])
	}), nil
}

func deleteRun(s *core.Session, id string) (*core.Plan, error) {
	run, err := trail.Find(s, id)
	if err != nil {
		return nil, err
	}
	return core.Simple(policy.StateWrite, historyTarget, func(context.Context, core.Permit) (core.Result, error) {
		if err := trail.Delete(s, run.ID, ""); err != nil {
			return nil, err
		}
		return deleted{IDs: []string{run.ID}, isRun: true}, nil
	}), nil
}
