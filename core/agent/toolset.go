package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/reply"
	"localagent/core/model"
	"localagent/core/text"
	"localagent/policy"
)

// tool is an operation as a model is offered it.
type tool struct {
	*core.Operation
	params []core.Param
	// choices are the values of the first argument, when they are a closed list.
	choices []string
	// parameters is the schema, kept from the first request for the later ones.
	parameters json.RawMessage
}

type toolset struct {
	offered []tool
	// denied tools are left out of the schema. A call to one still goes to the
	// pipeline, which refuses it with the reason and records it.
	denied []tool
	// indexed tools are named by load_tools, and join offered once they are loaded.
	indexed []tool
}

func toolsFor(s *core.Session) (set toolset) {
	state := s.Authority()
	registry := s.Registry.All()
	for i := range registry {
		operation := &registry[i]
		if operation.Tool == core.NotATool || operation.Tool == core.OptionalTool && !state.Enables(operation.Kind) && !state.Lists(operation.Name) {
			continue
		}
		candidate := tool{Operation: operation, params: operation.Params()}
		_, withheld := state.Withholds(operation.Name)
		usable := !withheld && !state.WhollyDenies(operation.Kind) && (operation.Available == nil || operation.Available(s))
		// Only a change to files can be kept as a proposal.
		if s.ProposeOnly && !operation.Kind.OnPath() && (policy.Action{Kind: operation.Kind}).Changes() {
			usable = false
		}
		if usable && operation.Target != "" {
			usable = state.Decide(policy.Action{Kind: operation.Kind, Target: operation.Target, ReadOnly: operation.ReadOnly}).Effect != policy.Deny
		}
		if usable && operation.Choices != nil {
			candidate.choices = operation.Choices(s)
			usable = len(candidate.choices) > 0
		}
		if usable {
			set.offered = append(set.offered, candidate)
		} else {
			set.denied = append(set.denied, candidate)
		}
	}
	return set
}

func (set toolset) all() []tool { return slices.Concat(set.offered, set.unseen()) }

// unseen lists the tools that are not in the schema.
func (set toolset) unseen() []tool {
	return slices.DeleteFunc(slices.Concat(set.indexed, set.denied), func(t tool) bool {
		_, loaded := find(set.offered, t.Name)
		return loaded
	})
}

func find(tools []tool, name string) (tool, bool) {
	at := slices.IndexFunc(tools, func(t tool) bool { return t.Name == name })
	if at < 0 {
		return tool{}, false
	}
	return tools[at], true
}

func shapes(tools []tool) (shapes []reply.Tool) {
	for _, tool := range tools {
		shape := reply.Tool{Name: tool.Name, Foreign: tool.foreign()}
		for _, param := range tool.params {
			shape.Params = append(shape.Params, reply.Param{Name: param.Name, Type: param.Type, Required: param.Required})
		}
		shapes = append(shapes, shape)
	}
	return shapes
}

func (set toolset) schemas() (schemas []model.ToolSchema) {
	for i := range set.offered {
		tool := &set.offered[i]
		if tool.parameters == nil {
			tool.parameters = json.RawMessage(tool.schema())
		}
		schemas = append(schemas, model.ToolSchema{Name: tool.Name, Description: tool.Summary, Parameters: tool.parameters})
	}
	return schemas
}

// schema is written by hand since the order of its keys matters: a model should
// name the path before the text, and the old text before the new.
func (t tool) schema() string {
	properties, required := []string{}, []string{}
	for i, param := range t.params {
		property := typeOf(param)
		switch {
		case param.Schema != nil:
			property = string(param.Schema[1 : len(param.Schema)-1])
		case i == 0 && t.choices != nil:
			property += `,"enum":` + toJSON(t.choices)
		case param.Help != "":
			property += `,"description":` + toJSON(param.Help)
		}
		if properties = append(properties, toJSON(param.Name)+":{"+property+"}"); param.Required {
			required = append(required, param.Name)
		}
	}
	return objectSchema(properties, required, false)
}

// typeOf names an array's items too, without which some servers refuse a schema.
func typeOf(param core.Param) string {
	if param.Items != "" {
		return `"type":"array","items":{"type":` + toJSON(param.Items) + `}`
	}
	return `"type":` + toJSON(param.Type)
}

func objectSchema(properties, required []string, closed bool) string {
	schema := fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s`, strings.Join(properties, ","), toJSON(required))
	if closed {
		schema += `,"additionalProperties":false`
	}
	return schema + "}"
}

// signatures describes the tools in a line each, for a model that takes no schema.
func (set toolset) signatures() string {
	var lines []string
	for _, tool := range set.offered {
		var params []string
		for i, param := range tool.params {
			switch {
			case param.Schema != nil:
				params = append(params, foreignSignature(param))
			case i == 0 && tool.choices != nil:
				params = append(params, param.Name+": "+strings.Join(tool.choices, "|"))
			case param.Required && param.Items != "":
				params = append(params, param.Name+": ["+param.Items+", ...]")
			case param.Required:
				params = append(params, param.Name)
			default:
				params = append(params, param.Name+"?")
			}
		}
		lines = append(lines, fmt.Sprintf("%s(%s): %s", tool.Name, strings.Join(params, ", "), tool.Summary))
	}
	return strings.Join(lines, "\n")
}

func toJSON(value any) string {
	encoded, _ := text.JSON(value) // only strings, and what came from JSON, get here
	return string(encoded)
}

// mapArguments rewrites the text values in a call's arguments, at any depth.
func mapArguments(arguments string, rewrite func(string) string) string {
	var values map[string]any
	if json.Unmarshal([]byte(arguments), &values) != nil {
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
	return toJSON(values)
}
