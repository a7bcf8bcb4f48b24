package workflows

import (
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/fault"
)

// longestPlaceholder keeps the search for a closing brace, and so filling, linear.
const longestPlaceholder = 200

// fill replaces each placeholder by its value, which is not looked at again.
// Braces around anything else stay, as in a template that a step writes, and
// {{{{ stands for {{.
func fill(text string, value func(reference string) string) string {
	var filled strings.Builder
	for {
		before, rest, found := strings.Cut(text, "{{")
		filled.WriteString(before)
		if !found {
			return filled.String()
		}
		inside, _, closed := strings.Cut(rest[:min(len(rest), longestPlaceholder)], "}}")
		switch reference := strings.ToLower(strings.TrimSpace(inside)); {
		case strings.HasPrefix(rest, "{{"):
			filled.WriteString("{{")
			text = rest[2:]
		case closed && isReference(reference):
			filled.WriteString(value(reference))
			text = rest[len(inside)+2:]
		default:
			filled.WriteString("{")
			text = text[len(before)+1:]
		}
	}
}

// isReference takes in near misses, so that a check can report them.
func isReference(inside string) bool {
	first, _, dotted := strings.Cut(inside, ".")
	return dotted && !strings.ContainsAny(inside, "{}") && fault.Closest(first, []string{"inputs", "steps"}) != ""
}

// references lists the placeholders in a value, at any depth.
func references(value any) (found []string) {
	fillValue(value, func(reference string) string { found = append(found, reference); return "" })
	return found
}

func hasPlaceholder(value any) bool { return references(value) != nil }

func fillValue(given any, value func(string) string) any {
	return mapTexts(given, func(text string) string { return fill(text, value) })
}

// mapTexts rewrites the texts in a TOML value, and never its keys.
func mapTexts(given any, rewrite func(string) string) any {
	switch given := given.(type) {
	case string:
		return rewrite(given)
	case []any:
		mapped := make([]any, len(given))
		for i, item := range given {
			mapped[i] = mapTexts(item, rewrite)
		}
		return mapped
	case map[string]any:
		mapped := make(map[string]any, len(given))
		for key, item := range given {
			mapped[key] = mapTexts(item, rewrite)
		}
		return mapped
	}
	return given
}

// fillArgs fills a step's arguments. Text becomes a number or a truth value
// where the operation takes one.
func fillArgs(operation *core.Operation, given map[string]any, value func(string) string) map[string]any {
	args := fillValue(given, value).(map[string]any)
	for _, param := range operation.Params() {
		text, isText := args[param.Name].(string)
		if number, err := strconv.Atoi(strings.TrimSpace(text)); param.Type == "integer" && err == nil {
			args[param.Name] = number
		} else if number, err := strconv.ParseFloat(strings.TrimSpace(text), 64); param.Type == "number" && err == nil {
			args[param.Name] = number
		} else if truth, ok := parseTruth(text); param.Type == "boolean" && ok {
			args[param.Name] = truth
		} else if param.Type == "array" && isText {
			args[param.Name] = []any{text}
		}
	}
	return args
}
