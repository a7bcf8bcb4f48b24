package openai

import (
	"cmp"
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
	Plugins             json.RawMessage `json:"plugins,omitempty"`
	Samples             int             `json:"n,omitempty"`
	thinkingFields
	Format   format      `json:"response_format,omitzero"`
	Tools    []wire.Tool `json:"tools,omitempty"`
	Messages []message   `json:"messages"`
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
	Content any        `json:"content"`
	Calls   []call     `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	// Servers know the reasoning by one of two names.
	ReasoningContent string `json:"reasoning_content,omitempty"`
	Reasoning        string `json:"reasoning,omitempty"`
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

type contentPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

// contentOf is a plain string unless there are images, since some servers take nothing else.
func contentOf(turn model.Message) any {
	if len(turn.Images) == 0 {
		return turn.Content
	}
	parts := make([]contentPart, len(turn.Images))
	for i, image := range turn.Images {
		parts[i].Type, parts[i].Image.URL = "image_url", image.URL()
	}
	return append(parts, contentPart{Type: "text", Text: turn.Content})
}

func encode(request model.Request, dialect Dialect) chatRequest {
	body := chatRequest{Model: request.Model, Stream: true, Tools: wire.Tools(request.Tools), Messages: make([]message, len(request.Messages))}
	for i, turn := range request.Messages {
		body.Messages[i] = message{Role: turn.Role, Content: contentOf(turn), CallID: turn.CallID, opaque: unpack(turn.Opaque)}
		switch {
		case dialect.wantsReasoning && turn.Role == model.Assistant:
			// Such a server refuses an empty one too, and reasoning is not stored with a conversation.
			body.Messages[i].ReasoningContent = cmp.Or(turn.Reasoning, " ")
		case dialect.refusesReasoning:
		case dialect.shortReasoningField:
			body.Messages[i].Reasoning = turn.Reasoning
		default:
			body.Messages[i].ReasoningContent = turn.Reasoning
		}
		for _, made := range turn.Calls {
			body.Messages[i].Calls = append(body.Messages[i].Calls,
				call{made.ID, "function", function{made.Name, string(wire.Object(made.Arguments))}, unpack(made.Opaque)})
		}
		// Gemini signs the first call of a reply, and has this mark for one that another model made.
		if calls := body.Messages[i].Calls; dialect.wantsSignatures && len(calls) > 0 && calls[0].Extra == nil {
			calls[0].Extra = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
		}
	}
	if request.Samples > 1 {
		body.Samples = request.Samples
	}
	if !dialect.NoStreamOptions {
		body.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	if !dialect.noStop {
		body.Stop = request.Stop
	}
	if dialect.Compresses {
		body.Plugins = json.RawMessage(`[{"id":"context-compression","enabled":false}]`)
	}
	body.Temperature, body.thinkingFields = dialect.temperature(request), dialect.thinking(request)
	if dialect.MaxCompletionTokens {
		body.MaxCompletionTokens = dialect.outputTokens(request)
	} else {
		body.MaxTokens = dialect.outputTokens(request)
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
