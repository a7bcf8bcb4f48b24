// Package reply works out what a small model's reply means: its reasoning, its
// prose and the tool calls that it wrote as text. It does no I/O, and never
// completes a call by guessing.
package reply

import "strings"

// Tool is a tool that the model may call.
type Tool struct {
	Name   string
	Params []Param
	// Foreign is set when only the tool knows what an unknown argument or a null
	// means, so that neither may be dropped.
	Foreign bool
}

// Param is one of a tool's arguments.
type Param struct {
	Name string
	// Type is a JSON Schema type, such as string, integer or boolean. An
	// argument with no type is passed on as it is.
	Type string
	// Types are those of an argument that has no one Type but may have several, such as integer and null.
	Types    []string
	Required bool
}

// example is a valid call on one line.
func (t Tool) example() string {
	arguments := value{kind: object}
	for _, param := range t.Params {
		if !param.Required {
			continue
		}
		sample := text("...")
		switch {
		case param.Type == "integer" || param.Type == "number":
			sample = value{kind: number, text: "1"}
		case param.Type == "boolean":
			sample = value{kind: boolean, text: "true"}
		case param.Type == "array":
			sample = value{kind: array}
		case param.Type == "object":
			sample = value{kind: object}
		case t.Name == "run_command":
			sample = text("test")
		}
		arguments.add(param.Name, sample)
	}
	return value{kind: object, members: []member{{"name", text(t.Name)}, {"arguments", arguments}}}.json()
}

// fold makes readFile, Read-File and read_file equal.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// findByName finds the one tool whose name is name, give or take its style and a
// prefix such as "functions.".
func findByName(name string, tools []Tool) (Tool, bool) {
	var matches []Tool
	folded := bareName(name)
	for _, tool := range tools {
		if tool.Name == name {
			return tool, true
		}
		if fold(tool.Name) == folded {
			matches = append(matches, tool)
		}
	}
	if len(matches) != 1 {
		return Tool{}, false
	}
	return matches[0], true
}

func bareName(name string) string {
	name, _, _ = strings.Cut(strings.TrimSpace(name), "<|")
	for _, prefix := range [...]string{"functions.", "function.", "functions:", "tools.", "tool.", "tool:", "default_api."} {
		name = strings.TrimPrefix(name, prefix)
	}
	return fold(strings.TrimSuffix(name, "()"))
}

// resolve is spelt with aliases. Some, such as run_tests, also name a command.
func resolve(name string, tools []Tool) (tool Tool, command string, ok bool) {
	tool, ok = findByName(name, tools)
	if ok {
		return tool, "", true
	}
	canonical, command := toolAlias(bareName(name))
	for _, tool := range tools {
		if canonical != "" && tool.Name == canonical {
			return tool, command, true
		}
	}
	return Tool{}, "", false
}
