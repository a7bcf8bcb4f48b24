package toolset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/reply"
	"localagent/core/text"
)

// shape is the part of a foreign schema that says what shape a value has. The
// rest, such as patterns and formats, is more than a server's grammar can take.
type shape struct {
	Type       any               `json:"type,omitempty"`
	Enum       []json.RawMessage `json:"enum,omitempty"`
	Const      json.RawMessage   `json:"const,omitempty"`
	Items      *shape            `json:"items,omitempty"`
	Properties map[string]*shape `json:"properties,omitempty"`
	Required   []string          `json:"required,omitempty"`
	AnyOf      []*shape          `json:"anyOf,omitempty"`
	OneOf      []*shape          `json:"oneOf,omitempty"`
	// Others is set for an object with no named keys, which a grammar would keep empty.
	Others bool `json:"additionalProperties,omitempty"`
}

// UnmarshalJSON leaves unconstrained whatever it does not understand.
func (o *shape) UnmarshalJSON(raw []byte) error {
	type plain shape
	_ = json.Unmarshal(raw, (*plain)(o))
	o.Others = o.Type == "object" && len(o.Properties) == 0
	o.AnyOf, o.OneOf = slices.DeleteFunc(append(o.AnyOf, o.OneOf...), func(option *shape) bool { return option == nil }), nil
	maps.DeleteFunc(o.Properties, func(_ string, property *shape) bool { return property == nil })
	return nil
}

func shapeOf(param core.Param) (o *shape) {
	o = &shape{}
	_ = o.UnmarshalJSON(param.Schema)
	return o
}

// types lists the types that a value may have. It is nil if it may have any.
func (o *shape) types() (names []string) {
	if o.Type != nil {
		return strings.Fields(strings.Trim(fmt.Sprint(o.Type), "[]"))
	}
	for _, option := range o.AnyOf {
		some := option.types()
		if some == nil {
			return nil
		}
		names = append(names, some...)
	}
	return names
}

func replyParam(param core.Param) reply.Param {
	described := reply.Param{Name: param.Name, Type: param.Type, Required: param.Required}
	if param.Type == "" {
		described.Types = shapeOf(param).types()
	}
	return described
}

// String writes the shape in a few words, as in [{old: string, new?: string}, ...].
func (o *shape) String() string {
	var parts []string
	switch {
	case o.Const != nil:
		return string(o.Const)
	case len(o.Enum) > 0:
		for _, value := range o.Enum {
			parts = append(parts, string(value))
		}
	case len(o.Properties) > 0:
		for _, name := range slices.Sorted(maps.Keys(o.Properties)) {
			parts = append(parts, labelled(name, slices.Contains(o.Required, name), o.Properties[name]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case o.Items != nil:
		return "[" + o.Items.String() + ", ...]"
	case len(o.AnyOf) > 0:
		for _, option := range o.AnyOf {
			parts = append(parts, option.String())
		}
	case o.Type != nil:
		parts = o.types()
	}
	return cmp.Or(strings.Join(parts, "|"), "any")
}

func labelled(name string, required bool, value *shape) string {
	if !required {
		name += "?"
	}
	return name + ": " + value.String()
}

// foreignSignature spells an argument out, since its name alone is no help where
// the tool is not one that models know.
func foreignSignature(param core.Param) string {
	signature := labelled(param.Name, param.Required, shapeOf(param))
	if help := text.OneLine(param.Help); help != "" {
		signature += fmt.Sprintf(" /* %.*s */", longestHeadline, help)
	}
	return signature
}
