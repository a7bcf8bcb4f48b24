package reply

import (
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/model"
)

// maxWrapping is how often arguments may be encoded or nested again.
const maxWrapping = 4

// Normalise gives a call its tool's own name, and compact JSON arguments with
// the tool's own keys and types. What it cannot repair with certainty is a
// fault.Invalid whose hint shows a valid call; the call is then returned as it was.
func Normalise(call model.Call, tools []Tool) (model.Call, error) {
	name := call.Name
	given, parsed := decode(text(call.Arguments))
	if d, ok := draftIn(given); ok && name == "" {
		name = d.name
		given, parsed = decode(d.arguments)
	}
	tool, command, known := resolve(name, tools)
	if !known {
		return call, unknownTool(name, tools)
	}
	if !parsed {
		return call, tool.invalid("The arguments of %s are not one complete JSON object.", tool.Name)
	}
	members := tool.unwrap(given, name, maxWrapping)
	if command != "" {
		members = []member{{"name", text(command)}}
	}
	arguments, err := tool.bind(members)
	if err != nil {
		return call, err
	}
	call.Name, call.Arguments = tool.Name, arguments.json()
	return call, nil
}

// decode finds the object in arguments that were fenced, encoded as a string,
// put in a list or left out.
func decode(v value) (value, bool) {
	for range maxWrapping + 1 {
		switch {
		case v.kind == object:
			return v, true
		case v.kind == null, v.kind == str && strings.TrimSpace(v.text) == "", v.kind == array && len(v.members) == 0:
			return value{kind: object}, true
		case v.kind == array && len(v.members) == 1:
			v = v.members[0].value
		case v.kind == str:
			var ok bool
			v, ok = parseWhole(v.text)
			if !ok {
				return value{}, false
			}
		}
	}
	return value{}, false
}

// unwrap lifts nested arguments, and drops the tool's name from among them.
func (t Tool) unwrap(given value, calledAs string, depth int) []member {
	var members []member
	for _, m := range given.members {
		if depth > 0 && isWrapper(m.key) && t.paramFor(m.key) < 0 {
			if inner, ok := decode(m.value); ok {
				members = append(members, t.unwrap(inner, calledAs, depth-1)...)
				continue
			}
		}
		namesTool := m.key == "name" && (m.text == t.Name || m.text == calledAs)
		if !namesTool || len(given.members) == 1 {
			members = append(members, m)
		}
	}
	return members
}

// paramFor returns the index of the parameter that a key means, or -1.
func (t Tool) paramFor(key string) int {
	if exact := slices.IndexFunc(t.Params, func(p Param) bool { return p.Name == key }); exact >= 0 {
		return exact
	}
	folded := fold(key)
	return slices.IndexFunc(t.Params, func(p Param) bool {
		return fold(p.Name) == folded || isBuiltIn(t.Name) && isAlias(folded, p.Name)
	})
}

func (t Tool) bind(members []member) (value, error) {
	bound := make([]member, len(t.Params))
	var others []member
	for _, m := range members {
		i := t.paramFor(m.key)
		switch {
		case i < 0 && isWrapper(m.key) && m.kind == str && strings.HasPrefix(m.text, "{"):
			return value{}, t.invalid("The arguments of %s are not one complete JSON object.", t.Name)
		case i < 0 && changesMeaning(t.Name, fold(m.key), m.value):
			return value{}, t.invalid("%s has no argument %.40q, and would do something else without it.", t.Name, m.key)
		case i < 0 && t.Foreign:
			others = append(others, m)
			continue
		case t.Foreign && t.Params[i].Type == "":
		case i < 0 || t.Params[i].leftOut(m.value):
			continue
		}
		param := t.Params[i]
		converted, ok := param.convert(m.value)
		if !ok {
			return value{}, t.invalid("The argument %q of %s must be of type %s.", param.Name, t.Name, param.Type)
		}
		if isBuiltIn(t.Name) {
			converted.text = withBackslashes(param.Name, converted.text)
		}
		if bound[i].key == "" {
			bound[i] = member{param.Name, converted}
		} else if bound[i].text != converted.text || len(bound[i].members)+len(converted.members) > 0 {
			return value{}, t.invalid("The argument %q of %s was given twice.", param.Name, t.Name)
		}
	}
	arguments := value{kind: object}
	for i, param := range t.Params {
		if bound[i].key != "" {
			arguments.members = append(arguments.members, bound[i])
		} else if param.Required {
			return value{}, t.invalid("%s needs the argument %q.", t.Name, param.Name)
		}
	}
	arguments.members = append(arguments.members, others...)
	return arguments, nil
}

func (t Tool) invalid(format string, args ...any) error {
	return fault.New(fault.Invalid, format, args...).WithHint("Call it like this: %s", t.example())
}

func unknownTool(name string, tools []Tool) error {
	if len(tools) == 0 {
		return fault.New(fault.Invalid, "There is no tool named %.60q.", name).WithHint("Answer in plain text.")
	}
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	likely := fault.Closest(name, names)
	if oneOf(bareName(name), "bash", "shell", "sh", "exec", "execute", "terminal", "powershell", "runshellcommand") {
		likely = "run_command"
	}
	return fault.New(fault.Invalid, "There is no tool named %.60q. The tools are %s.", name, strings.Join(names, ", ")).
		WithHint("Call one like this: %s", tools[max(0, slices.Index(names, likely))].example())
}
