package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"localagent/core/model"
	"localagent/providers/internal/wire"
)

// defaultMaxTokens stands in for no limit, which the API does not allow.
const defaultMaxTokens = 16384

type chatRequest struct {
	Model       string          `json:"model"`
	Stream      bool            `json:"stream"`
	MaxTokens   int             `json:"max_tokens"`
	Temperature *float64        `json:"temperature,omitempty"`
	Thinking    thinking        `json:"thinking,omitzero"`
	Cache       json.RawMessage `json:"cache_control,omitempty"`
	Output      output          `json:"output_config,omitzero"`
	Tools       []tool          `json:"tools,omitempty"`
	System      string          `json:"system,omitempty"`
	Messages    []message       `json:"messages"`
}

type thinking struct {
	Type   string `json:"type"`
	Budget int    `json:"budget_tokens,omitempty"`
}

func thinkingOf(request model.Request, without rejectedOptions) thinking {
	const leastBudget = 1024
	switch {
	case request.Think == nil, !*request.Think && without.anyOff:
		return thinking{}
	case !*request.Think && without.disabled:
		return thinking{Type: "between_tools"}
	case !*request.Think:
		return thinking{Type: "disabled"}
	case without.adaptive:
		return thinking{Type: "enabled", Budget: max(request.ReasoningTokens, leastBudget)}
	}
	return thinking{Type: "adaptive"}
}

type output struct {
	Format struct {
		Type   string          `json:"type"`
		Schema json.RawMessage `json:"schema"`
	} `json:"format"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    model.Role `json:"role"`
	Content []block    `json:"content"`
}

// block is a piece of a message, in either direction.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	Source *imageSource `json:"source,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	CallID string `json:"tool_use_id,omitempty"`
	Result any    `json:"content,omitempty"`

	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// opaque is the signed reasoning that must come back ahead of a message's calls.
type opaque struct {
	Thinking []block `json:"thinking_blocks"`
}

func encode(request model.Request, without rejectedOptions) chatRequest {
	body := chatRequest{Model: request.Model, Stream: true, Thinking: thinkingOf(request, without)}
	body.MaxTokens = cmp.Or(request.MaxTokens, defaultMaxTokens) + max(request.ReasoningTokens, body.Thinking.Budget)
	if !without.temperature {
		body.Temperature = request.Temperature
	}
	// Caching is asked for here, not on the last message, which would have to change.
	if !without.caching {
		body.Cache = json.RawMessage(`{"type":"ephemeral"}`)
	}
	if len(request.Format) > 0 && !without.schema {
		body.Output.Format.Type, body.Output.Format.Schema = "json_schema", request.Format
	}
	for _, schema := range request.Tools {
		body.Tools = append(body.Tools, tool{schema.Name, schema.Description, wire.Parameters(schema)})
	}
	for i, turn := range request.Messages {
		switch {
		case turn.Role == model.System && i == 0:
			body.System = turn.Content
		case turn.Role == model.Assistant:
			body.Messages = append(body.Messages, message{model.Assistant, blocks(turn)})
		case turn.Role == model.Tool && i > 0 && request.Messages[i-1].Role == model.Tool:
			last := &body.Messages[len(body.Messages)-1]
			last.Content = append(last.Content, blocks(turn)...)
		default:
			body.Messages = append(body.Messages, message{model.User, blocks(turn)})
		}
	}
	return body
}

func blocks(turn model.Message) []block {
	if turn.Role == model.Tool {
		return []block{{Type: "tool_result", CallID: safeID(turn.CallID), Result: turn.Content}}
	}
	var kept opaque
	_ = json.Unmarshal(turn.Opaque, &kept) // Another kind of provider may have left it.
	content := kept.Thinking
	for _, image := range turn.Images {
		content = append(content, block{Type: "image", Source: &imageSource{"base64", image.MediaType, image.Data}})
	}
	// The API refuses blank text, and a message with nothing in it.
	if strings.TrimSpace(turn.Content) != "" {
		content = append(content, block{Type: "text", Text: turn.Content})
	} else if len(turn.Calls) == 0 {
		content = append(content, block{Type: "text", Text: "(empty)"})
	}
	for _, call := range turn.Calls {
		content = append(content, block{Type: "tool_use", ID: safeID(call.ID), Name: call.Name, Input: wire.Object(call.Arguments)})
	}
	return content
}

// safeID fits an id from another provider to the characters that the API allows.
func safeID(id string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, id)
}
