package core

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"localagent/core/fault"
)

// Param is one argument of an operation.
type Param struct {
	Name string `json:"name"`
	// Type is a JSON schema type: string, integer, boolean, array or object. Under
	// a Schema it may also be number, or empty for several types.
	Type     string `json:"type"`
	Help     string `json:"help,omitempty"`
	Required bool   `json:"required"`
	IsPath   bool   `json:"is_path,omitempty"`
	// Items is the type of an array's items.
	Items string `json:"items,omitempty"`
	// Advanced keeps it from a small model.
	Advanced bool `json:"-"`
	// Schema is the whole of it, for an operation from DefineBySchema.
	Schema json.RawMessage `json:"schema,omitempty"`
}

// Params lists the operation's arguments in the order of their definition.
func (o *Operation) Params() []Param {
	if o.schema != nil {
		params, _ := o.schema()
		return params
	}
	var params []Param
	for field := range o.args.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && name != "-" {
			params = append(params, Param{
				Name: name, Type: schemaType(field.Type), Help: field.Tag.Get("help"), Required: options == "",
				IsPath: field.Tag.Get("is") == "path", Items: itemType(field.Type), Advanced: field.Tag.Get("for") == "large",
			})
		}
	}
	return params
}

// Open reports whether the operation takes arguments beyond its Params.
func (o *Operation) Open() (open bool) {
	if o.schema != nil {
		_, open = o.schema()
	}
	return open
}

func itemType(t reflect.Type) string {
	if t.Kind() != reflect.Slice {
		return ""
	}
	return schemaType(t.Elem())
}

func schemaType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaType(t.Elem())
	case reflect.Int, reflect.Int64:
		return "integer"
	case reflect.Bool:
		return "boolean"
	case reflect.Slice:
		return "array"
	case reflect.Map, reflect.Struct:
		return "object"
	}
	return "string"
}

// Decode checks arguments that came as JSON or as a map, and fills into.
func (o *Operation) Decode(given, into any) (err error) {
	raw, isJSON := given.(json.RawMessage)
	if !isJSON {
		raw, err = json.Marshal(given)
		if err != nil {
			return err
		}
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil {
		return fault.New(fault.Usage, "The arguments of %s are not a JSON object.", o.Name).WithHint("Send an object.")
	}
	params := o.Params()
	names := make([]string, len(params))
	for i, param := range params {
		names[i] = param.Name
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(names, name) && !o.Open() {
			return fault.New(fault.Usage, "%s has no argument %q.", o.Name, name).WithHint("%s", fault.Suggest(name, names))
		}
	}
	for _, param := range params {
		if value := fields[param.Name]; param.Required && (value == nil || string(value) == "null" && param.Type != "") {
			return fault.New(fault.Usage, "%s needs the argument %q.", o.Name, param.Name).
				WithHint("Its arguments are: %s.", strings.Join(names, ", "))
		}
	}
	err = json.Unmarshal(raw, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fault.New(fault.Usage, "The argument %q of %s is a %s.", wrong.Field, o.Name, wrong.Value).
			WithHint("Send it as %s.", schemaType(wrong.Type))
	}
	return err
}
