package toolset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/arguments"
	"localagent/core/model"
)

// MostChoices keeps a closed list small enough for a server's grammar.
const MostChoices = 150

// Schemas describes the offered tools to a server.
func (set *Set) Schemas() (schemas []model.ToolSchema) {
	for i := range set.Offered {
		tool := &set.Offered[i]
		if tool.parameters == nil {
			tool.parameters = json.RawMessage(tool.schema())
		}
		schemas = append(schemas, model.ToolSchema{Name: tool.Name, Description: tool.Summary, Parameters: tool.parameters})
	}
	return schemas
}

// schema is written by hand since the order of its keys matters: a model should
// name the path before the text, and the old text before the new.
func (t Tool) schema() string {
	properties, required := []string{}, []string{}
	for i, param := range t.Params {
		property := TypeOf(param)
		switch {
		case param.Schema != nil:
			property = string(param.Schema[1 : len(param.Schema)-1])
		case i == 0 && t.Choices != nil:
			property += `,"enum":` + arguments.JSON(t.Choices)
		case param.Help != "":
			property += `,"description":` + arguments.JSON(param.Help)
		}
		properties = append(properties, arguments.JSON(param.Name)+":{"+property+"}")
		if param.Required {
			required = append(required, param.Name)
		}
	}
	return ObjectSchema(properties, required, false)
}

// TypeOf names an array's items too, without which some servers refuse a schema.
func TypeOf(param core.Param) string {
	if param.Items != "" {
		return `"type":"array","items":{"type":` + arguments.JSON(param.Items) + `}`
	}
	return `"type":` + arguments.JSON(param.Type)
}

// ObjectSchema is the schema of an object whose properties are written out.
func ObjectSchema(properties, required []string, closed bool) string {
	schema := fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s`, strings.Join(properties, ","), arguments.JSON(required))
	if closed {
		schema += `,"additionalProperties":false`
	}
	return schema + "}"
}

// OneOf is the schema of a closed list of texts, or "" for an empty or long one.
func OneOf(values ...string) string {
	if len(values) == 0 || len(values) > MostChoices {
		return ""
	}
	return `{"type":"string","enum":` + arguments.JSON(values) + `}`
}

// Signatures describes the tools in a line each, for a model that takes no schema.
func (set *Set) Signatures() string {
	var lines []string
	for _, tool := range set.Offered {
		var params []string
		for i, param := range tool.Params {
			switch {
			case param.Schema != nil:
				params = append(params, foreignSignature(param))
			case i == 0 && tool.Choices != nil:
				params = append(params, param.Name+": "+strings.Join(tool.Choices, "|"))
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

// ValueSchema is the shape of an argument, as far as a server's grammar can take it.
func (set *Set) ValueSchema(tool Tool, param core.Param) string {
	switch {
	case param.Schema != nil:
		return arguments.JSON(shapeOf(param))
	case tool.Name == LoadTools:
		return `{"type":"array","minItems":1,"items":` + cmp.Or(OneOf(set.Loadable()...), `{"type":"string"}`) + "}"
	}
	return "{" + TypeOf(param) + "}"
}
