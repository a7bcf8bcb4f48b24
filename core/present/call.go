package present

import (
	"encoding/json"

	"localagent/core/text"
)

// Call is a tool's name with the arguments that say what it is aimed at.
func Call(tool string, arguments json.RawMessage) string {
	var args map[string]any
	_ = json.Unmarshal(arguments, &args) // arguments of another shape name no target
	for _, name := range []string{"id", "name", "pattern", "path", "from", "to", "profile", "file", "url", "query", "command"} {
		if value, _ := args[name].(string); value != "" {
			tool += " " + text.Shorten(value, 120, "")
		}
	}
	return tool
}
