package openai

import (
	"encoding/json"

	"localagent/core/model"
	"localagent/providers/internal/wire"
)

// responseRequest is a request to the Responses API. The server is asked to store nothing,
// so each request holds the whole conversation, with the model's reasoning in encrypted form.
type responseRequest struct {
	Model       string   `json:"model"`
	Stream      bool     `json:"stream"`
	Store       bool     `json:"store"`
	Include     []string `json:"include"`
	MaxTokens   int      `json:"max_output_tokens,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	Reasoning   struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	Text struct {
		Format responseFormat `json:"format"`
	} `json:"text,omitzero"`
	Tools []responseTool `json:"tools,omitempty"`
	Input []any          `json:"input"`
}

type responseFormat struct {
	Type   string          `json:"type"`
	Name   string          `json:"name,omitempty"`
	Schema json.RawMessage `json:"schema,omitempty"`
	Strict *bool           `json:"strict,omitempty"`
}

type responseTool struct {
	Type string `json:"type"`
	model.ToolSchema
	// Strict is the default, and would make every optional argument required.
	Strict bool `json:"strict"`
}

// item is a message, a call, a call's result or a piece of reasoning, in either direction.
type item struct {
	Type string `json:"type"`

	Role    model.Role   `json:"role,omitempty"`
	Content *textContent `json:"content,omitempty"`
	Phase   string       `json:"phase,omitempty"`

	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Output    *string `json:"output,omitempty"`

	ID        string          `json:"id,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
}

// imageMessage is a user's message with images.
type imageMessage struct {
	Type    string      `json:"type"`
	Role    model.Role  `json:"role"`
	Content []inputPart `json:"content"`
}

type inputPart struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	URL    string `json:"image_url,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// responseState is what the Responses API wants back with an earlier reply.
type responseState struct {
	Reasoning []item `json:"reasoning_items,omitempty"`
	// Phase tells a remark between calls from a final answer.
	Phase string `json:"phase,omitempty"`
}

func encodeResponse(request model.Request, dialect Dialect) responseRequest {
	body := responseRequest{
		Model: request.Model, Stream: true, Include: []string{"reasoning.encrypted_content"},
		Temperature: dialect.temperature(request), MaxTokens: dialect.outputTokens(request),
	}
	body.Reasoning.Effort = dialect.effort(request)
	switch {
	case len(request.Format) == 0, dialect.Hold == toNothing:
	case dialect.Hold == ToAnyObject:
		body.Text.Format = responseFormat{Type: "json_object"}
	default:
		body.Text.Format = responseFormat{Type: "json_schema", Name: "reply", Schema: request.Format, Strict: new(false)}
	}
	for _, tool := range wire.Tools(request.Tools) {
		body.Tools = append(body.Tools, responseTool{Type: tool.Type, ToolSchema: tool.Function})
	}
	for _, turn := range request.Messages {
		if len(turn.Images) > 0 {
			body.Input = append(body.Input, imageMessageOf(turn))
			continue
		}
		for _, next := range itemsOf(turn) {
			body.Input = append(body.Input, next)
		}
	}
	return body
}

func imageMessageOf(turn model.Message) imageMessage {
	var parts []inputPart
	for _, image := range turn.Images {
		parts = append(parts, inputPart{Type: "input_image", URL: image.URL(), Detail: "auto"})
	}
	return imageMessage{"message", turn.Role, append(parts, inputPart{Type: "input_text", Text: turn.Content})}
}

func itemsOf(turn model.Message) []item {
	if turn.Role == model.Tool {
		return []item{{Type: "function_call_output", CallID: turn.CallID, Output: &turn.Content}}
	}
	var state responseState
	_ = json.Unmarshal(turn.Opaque, &state) // Another kind of provider may have left it.
	items := state.Reasoning
	if turn.Content != "" || len(turn.Calls) == 0 {
		items = append(items, item{Type: "message", Role: turn.Role, Content: new(textContent(turn.Content)), Phase: state.Phase})
	}
	for _, made := range turn.Calls {
		items = append(items, item{Type: "function_call", CallID: made.ID, Name: made.Name, Arguments: string(wire.Object(made.Arguments))})
	}
	return items
}
