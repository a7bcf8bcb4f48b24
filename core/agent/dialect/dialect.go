// Package dialect is how calls travel between the product and a model: as the
// server's own tool calls, under a JSON schema, or as text.
package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"localagent/core/agent/guard"
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/internal/reply"
	"localagent/core/agent/toolset"
	"localagent/core/model"
)

// Dialect is how a model is asked to call tools. The conversation is kept in
// the native form, and put into the dialect's form for each request.
type Dialect string

// The dialects, as tool_mode spells them.
const (
	// Native uses the server's own tool calls.
	Native Dialect = "native"
	// JSON makes every reply one call, by a schema that the server enforces.
	JSON Dialect = "json"
	// Text asks for calls in tags, and needs nothing of the server.
	Text Dialect = "text"
)

// AnswerTool is how a model in the JSON dialect, which can only make calls, answers.
const AnswerTool = "answer"

// Reply is a model's reply with its reasoning set apart and its calls found.
type Reply struct {
	Text   string
	Calls  []model.Call
	Opaque []byte
	// Reasoning is what has to be sent back with the calls.
	Reasoning string
	Flaw      guard.Flaw
}

// Fill gives a request its messages and its tools.
func (d Dialect) Fill(request *model.Request, instructions string, messages []model.Message, tools *toolset.Set) {
	if d == Native {
		request.Tools = tools.Schemas()
	} else {
		instructions += "\n\n" + prompts.Get(string(d)+".md", "tools", tools.Signatures())
		messages = d.spelledOut(messages)
	}
	request.Messages = append([]model.Message{{Role: model.System, Content: instructions}}, messages...)
}

// WithoutTools gives the messages of a request that offers none. Some servers refuse earlier calls in one.
func WithoutTools(instructions string, messages []model.Message) []model.Message {
	return append([]model.Message{{Role: model.System, Content: instructions}}, Text.spelledOut(messages)...)
}

// AsWritten takes a reply as the server gave it, with no repair.
func AsWritten(got model.Reply) Reply {
	said := Reply{Calls: got.Message.Calls, Opaque: got.Message.Opaque, Reasoning: got.Message.Reasoning}
	said.Text, _ = reply.SplitReasoning(got.Message.Content)
	// Even the calls that look whole may be half of one change.
	if got.CutOff {
		said.Flaw = guard.CutOff
	}
	return said
}

// Parse is AsWritten, and also finds the calls that a model wrote as text.
// position is the number of messages so far.
func (d Dialect) Parse(got model.Reply, tools []toolset.Tool, position int) Reply {
	said := AsWritten(got)
	if len(said.Calls) > 0 {
		return said
	}
	known := toolset.Shapes(tools)
	if d == JSON {
		known = append(known, reply.Tool{Name: AnswerTool, Params: []reply.Param{{Name: "text", Type: "string", Required: true}}})
	}
	recovered := reply.Recover(said.Text, known)
	said.Text, said.Calls = recovered.Text, recovered.Calls
	if recovered.Incomplete {
		said.Flaw = cmp.Or(said.Flaw, guard.BrokenCall)
	}
	if d == JSON && len(said.Calls) == 1 && said.Calls[0].Name == AnswerTool {
		if call, err := reply.Normalise(said.Calls[0], known); err == nil {
			said.Text, _ = reply.SplitReasoning(arguments.Text(call, "text"))
			said.Calls = nil
		}
	}
	for i := range said.Calls {
		said.Calls[i].ID = CallID(position, i)
	}
	return said
}

// CallID has nine letters and digits, the one form that every template accepts.
func CallID(position, index int) string { return fmt.Sprintf("c%05d%03d", position%100000, index%1000) }

// spelledOut turns calls and results into plain turns that alternate, as every
// chat template accepts.
func (d Dialect) spelledOut(messages []model.Message) (plain []model.Message) {
	for _, message := range messages {
		role, content := message.Role, message.Content
		switch role {
		case model.Tool:
			role, content = model.User, "Result of "+message.ToolName+":\n"+content
		case model.Assistant:
			content = d.written(message)
		}
		plain = JoinTurn(plain, role, content, message.Images...)
	}
	return plain
}

// JoinTurn adds to the last turn if it has the same speaker.
func JoinTurn(turns []model.Message, role model.Role, content string, images ...model.Image) []model.Message {
	last := len(turns) - 1
	if last < 0 || turns[last].Role != role {
		return append(turns, model.Message{Role: role, Content: content, Images: images})
	}
	if earlier := turns[last].Content; earlier != "" {
		content = strings.TrimRight(earlier, "\n") + "\n\n" + content
	}
	turns[last].Content, turns[last].Images = content, slices.Concat(turns[last].Images, images)
	return turns
}

func (d Dialect) written(message model.Message) string {
	var parts []string
	if d == Text && message.Content != "" {
		parts = append(parts, message.Content)
	}
	if d == JSON && len(message.Calls) == 0 {
		message.Calls = []model.Call{{Name: AnswerTool, Arguments: `{"text":` + arguments.JSON(message.Content) + "}"}}
	}
	for _, call := range message.Calls {
		written := `{"name":` + arguments.JSON(call.Name) + `,"arguments":` + call.Arguments + "}"
		if d == Text {
			written = "<tool_call>" + written + "</tool_call>"
		}
		parts = append(parts, written)
	}
	return strings.Join(parts, "\n")
}
