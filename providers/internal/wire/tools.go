package wire

import (
	"bytes"
	"encoding/json"
	"strings"

	"localagent/core/model"
)

// Tool is a tool as Chat Completions and Ollama both describe one.
type Tool struct {
	Type     string           `json:"type"`
	Function model.ToolSchema `json:"function"`
}

// Tools wraps schemas for a request.
func Tools(schemas []model.ToolSchema) []Tool {
	tools := make([]Tool, len(schemas))
	for i, schema := range schemas {
		schema.Parameters = Parameters(schema)
		tools[i] = Tool{Type: "function", Function: schema}
	}
	return tools
}

// Parameters is a tool's schema, which servers want even when it takes nothing.
func Parameters(schema model.ToolSchema) json.RawMessage {
	if len(schema.Parameters) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return schema.Parameters
}

// Object is an earlier call's arguments in a form that can be sent back.
// Servers parse them, and refuse the whole request if they are no JSON object.
func Object(arguments string) json.RawMessage {
	object := []byte(strings.ToValidUTF8(strings.TrimSpace(arguments), "\ufffd"))
	if bytes.HasPrefix(object, []byte("{")) && json.Valid(object) {
		return object
	}
	return json.RawMessage("{}")
}

// Arguments is a field that servers fill with JSON, or with a string holding it.
type Arguments string

// UnmarshalJSON takes either form.
func (a *Arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(a))
	}
	// Servers written in Go escape these three, which the model did not.
	*a = Arguments(strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(string(data)))
	return nil
}

// Present reports whether a field was sent with a value.
func Present(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }
