package conversations

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"localagent/core/checklist"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/present"
	"localagent/core/text"
)

// transcript is a conversation without the fields that are stored only to continue it.
type transcript struct {
	ID        string         `json:"id"`
	Title     string         `json:"title"`
	Started   time.Time      `json:"started"`
	Updated   time.Time      `json:"updated"`
	Model     string         `json:"model"`
	Runs      []string       `json:"runs"`
	Turns     []history.Turn `json:"turns,omitempty"`
	Tainted   bool           `json:"tainted,omitempty"`
	Todo      checklist.List `json:"todo,omitempty"`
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
	// Turn is set on the first message of a turn, to its number.
	Turn int `json:"turn,omitempty"`
	// Task is a person's message without what was attached to it.
	Task string `json:"task,omitempty"`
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
	turnAt := map[int]int{}
	for _, mark := range c.Marks {
		turnAt[mark.Messages] = mark.Turns + 1
	}
	for i, m := range c.Messages {
		shown := shownMessage{Role: m.Role, Content: m.Content, CallID: m.CallID, ToolName: m.ToolName, Harness: m.Harness, Turn: turnAt[i]}
		if m.Role == model.User && !m.Harness {
			shown.Task = t.withoutAttachments(m.Content)
		}
		for _, call := range m.Calls {
			shown.Calls = append(shown.Calls, shownCall{call.ID, call.Name, call.Arguments})
		}
		t.Messages = append(t.Messages, shown)
	}
	return t
}

func (t transcript) Text() string {
	var page strings.Builder
	fmt.Fprintf(&page, "Conversation %s with %s, begun %s\n", t.ID, text.EscapeLine(t.Model), present.Minute(t.Started))
	asker := "You"
	if t.Agent != "" {
		asker = "Delegated to " + text.EscapeLine(t.Agent)
	}
	// Indent the text, so that it cannot be mistaken for a speaker's name.
	said := func(speaker, words string) {
		fmt.Fprintf(&page, "\n%s:\n  %s\n", speaker, strings.ReplaceAll(strings.TrimSpace(words), "\n", "\n  "))
	}
	for _, message := range t.Messages {
		if message.Turn > 0 && t.Agent == "" {
			fmt.Fprintf(&page, "\nTurn %d\n", message.Turn)
		}
		switch {
		case message.Harness:
			said("Added by localagent", message.Content)
		case message.Role == model.User && t.full:
			said(asker, message.Content)
		case message.Role == model.User:
			said(asker, message.Task)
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

// withoutAttachments drops the project overview, files and notes that the agent puts before a task.
func (t transcript) withoutAttachments(content string) string {
	task := ""
	for _, turn := range t.Turns {
		rest, ends := strings.CutSuffix(content, turn.Task)
		isTask := ends && (rest == "" || strings.HasSuffix(rest, "\n\nTask: "))
		if isTask && len(turn.Task) > len(task) {
			task = turn.Task
		}
	}
	return cmp.Or(task, content)
}
