// Package arguments reads and writes the JSON arguments of a model's calls.
package arguments

import (
	"encoding/json"
	"strings"

	"localagent/core/model"
	"localagent/core/text"
)

// Text returns one argument of a call, or "" if it is missing or no text.
func Text(call model.Call, name string) string {
	var values map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &values)
	text, _ := values[name].(string)
	return text
}

// JSON encodes a value.
func JSON(value any) string {
	encoded, _ := text.JSON(value) // only strings, and what came from JSON, get here
	return string(encoded)
}

// Map rewrites the text values in a call's arguments, at any depth.
func Map(arguments string, rewrite func(string) string) string {
	var values map[string]any
	decoder := json.NewDecoder(strings.NewReader(arguments))
	decoder.UseNumber() // or a long id would be rounded
	if !json.Valid([]byte(arguments)) || decoder.Decode(&values) != nil {
		return rewrite(arguments)
	}
	changed := false
	var visit func(any) any
	visit = func(value any) any {
		switch value := value.(type) {
		case string:
			rewritten := rewrite(value)
			changed = changed || rewritten != value
			return rewritten
		case []any:
			for i, item := range value {
				value[i] = visit(item)
			}
		case map[string]any:
			for name, item := range value {
				value[name] = visit(item)
			}
		}
		return value
	}
	visit(values)
	if !changed {
		return arguments
	}
	return JSON(values)
}
