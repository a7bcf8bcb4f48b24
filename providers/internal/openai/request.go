package openai

import (
	"encoding/json"

	"localagent/core/model"
	"localagent/core/text"
	"localagent/providers/internal/wire"
)

type chatRequest struct {
	Model               string          `json:"model"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
	Stop                string          `json:"stop,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
	Format              format          `json:"response_format,omitzero"`
	Tools               []wire.Tool     `json:"tools,omitempty"`
	Messages            []message       `json:"messages"`
}

type format struct {
	Type   string      `json:"type"`
	Schema namedSchema `json:"json_schema,omitzero"`
}

type namedSchema struct {
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema"`
}

type message struct {
	Role    model.Role `json:"role"`
	Content string     `json:"content"`
	Calls   []call     `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	// Reasoning is never stored. This is a blank for servers that require the field and refuse an empty one.
	Reasoning string `json:"reasoning_content,omitempty"`
	opaque
}

type call struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
	opaque
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// opaque is the fields that a server wants back as it gave them: Gemini's
// thought signatures, and OpenRouter's record of reasoning.
type opaque struct {
	Extra   json.RawMessage   `json:"extra_content,omitempty"`
	Details []json.RawMessage `json:"reasoning_details,omitempty"`
}

func (o opaque) pack() json.RawMessage {
	if o.Extra == nil && o.Details == nil {
		return nil
	}
	packed, _ := text.JSON(o) // Its parts have just been parsed.
	return packed
}

// unpack ignores what another kind of provider left on a message.
func unpack(packed json.RawMessage) (o opaque) {
	if len(packed) > 0 && json.Unmarshal(packed, &o) != nil {
		return opaque{}
	}
	return o
}

func encode(request model.Request, dialect Dialect) chatRequest {
	body := chatRequest{Model: request.Model, Stream: true, Tools: wire.Tools(request.Tools), Messages: make([]message, len(request.Messages))}
	for i, turn := range request.Messages {
		body.Messages[i] = message{Role: turn.Role, Content: turn.Content, CallID: turn.CallID, opaque: unpack(turn.Opaque)}
		if dialect.wantsReasoning && turn.Role == model.Assistant {
			body.Messages[i].Reasoning = " "
		}
		for _, made := range turn.Calls {
			body.Messages[i].Calls = append(body.Messages[i].Calls,
				call{made.ID, "function", function{made.Name, string(wire.Object(made.Arguments))}, unpack(made.Opaque)})
		}
	}
	if !dialect.NoStreamOptions {
		body.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	body.Stop = request.Stop
	if !dialect.noTemperature {
		body.Temperature = request.Temperature
	}
	if dialect.toolsOrReasoning && len(request.Tools) > 0 {
		body.ReasoningEffort = "none"
	}
	switch {
	case dialect.tooManyTokens > 0 && request.MaxTokens >= dialect.tooManyTokens:
	case dialect.MaxCompletionTokens:
		body.MaxCompletionTokens = request.MaxTokens
	default:
		body.MaxTokens = request.MaxTokens
	}
	switch {
	case len(request.Format) == 0, dialect.Hold == toNothing:
	case dialect.Hold == ToAnyObject:
		body.Format = format{Type: "json_object"}
	default:
		body.Format = format{"json_schema", namedSchema{"reply", request.Format}}
	}
	return body
}
