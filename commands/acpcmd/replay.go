package acpcmd

import (
	"encoding/json"

	"github.com/coder/acp-go-sdk"

	"localagent/commands/acpcmd/internal/markdown"
	"localagent/core/engine"
	"localagent/core/model"
	"localagent/core/text"
)

// replay shows the session's conversation from its start. A call shows what the model was told.
func (ss *session) replay() {
	ss.busy <- struct{}{}
	defer func() { <-ss.busy }()
	var prose markdown.Stream
	calls := map[string]acp.ToolCallId{}
	for _, message := range engine.Transcript(ss.chat.History) {
		switch message.Role {
		case model.User:
			said := message.Content
			for _, image := range message.Images {
				said += "\n\n(" + image.Name + ")"
			}
			ss.update(acp.UpdateUserMessageText(markdown.Plain(said)))
		case model.Assistant:
			if message.Content != "" {
				ss.update(acp.UpdateAgentMessageText(prose.Next(message.Content + "\n\n")))
			}
			for _, call := range message.Calls {
				calls[call.ID] = ss.startCall("", call.Name, json.RawMessage(call.Arguments)).id
			}
		case model.Tool:
			told := textContent(text.Shorten(message.Content, shownOutput, "\n[cut short]"))
			ss.update(acp.UpdateToolCall(calls[message.CallID], acp.WithUpdateStatus(endStatus(message.Failed)), acp.WithUpdateContent(told)))
		}
	}
	if todo := ss.chat.History.Todo; len(todo) > 0 {
		ss.update(todoUpdate(todo))
	}
}
