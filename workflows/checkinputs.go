package workflows

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"localagent/core/fault"
)

func (c *checker) checkInputs() {
	given := c.Inputs
	c.Inputs = map[string]Input{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		input, key := given[name], "inputs."+name
		input.Name, input.Type = strings.ToLower(name), inputType(input)
		c.checkName(key, input.Name)
		if _, twice := c.Inputs[input.Name]; twice {
			c.mistake(key, "There are two inputs called "+input.Name+".", "Letter case does not tell them apart.")
		}
		if types := []string{"string", "integer", "boolean"}; !slices.Contains(types, input.Type) {
			c.mistake(key+".type", "Unknown type "+strconv.Quote(input.Type)+".", fault.Suggest(input.Type, types))
		} else if input.Default != nil {
			if _, wrong := input.Parse(input.Default); wrong != nil {
				c.Report(key+".default", wrong)
				input.Default = nil
			}
		}
		c.Inputs[input.Name], c.known = input, append(c.known, "inputs."+input.Name)
	}
}

func inputType(input Input) string {
	switch written := strings.ToLower(strings.TrimSpace(input.Type)); written {
	case "int":
		return "integer"
	case "bool":
		return "boolean"
	case "":
	default:
		return written
	}
	switch input.Default.(type) {
	case int64:
		return "integer"
	case bool:
		return "boolean"
	}
	return "string"
}
