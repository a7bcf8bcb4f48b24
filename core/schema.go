package core

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// The bounds on copying out references, which may be circular or fan out.
const (
	mostReferences   = 200
	deepestReference = 3
)

// schemaParams reads the arguments from a JSON schema, the required ones first,
// and reports whether it takes others too.
func schemaParams(raw json.RawMessage) (params []Param, open bool) {
	var root map[string]any
	decoder := json.NewDecoder(strings.NewReader(string(raw)))
	decoder.UseNumber()
	_ = decoder.Decode(&root) // what is no schema names no argument
	top, _ := (&inliner{root: root}).schema(root, 0).(map[string]any)
	properties := map[string]any{}
	// No provider takes alternatives at the top, so their arguments are offered together.
	for _, part := range slices.Concat(listIn(top, "allOf"), listIn(top, "anyOf"), listIn(top, "oneOf"), []any{top}) {
		part, _ := part.(map[string]any)
		own, _ := part["properties"].(map[string]any)
		maps.Copy(properties, own)
	}
	var names []string
	for _, name := range listIn(top, "required") {
		if name, ok := name.(string); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	required := len(names)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if !slices.Contains(names[:required], name) {
			names = append(names, name)
		}
	}
	for i, name := range names {
		property, _ := properties[name].(map[string]any)
		items, _ := property["items"].(map[string]any)
		param := Param{Name: name, Required: i < required, Schema: json.RawMessage("{}")}
		param.Type, _ = property["type"].(string)
		param.Help, _ = property["description"].(string)
		param.Items, _ = items["type"].(string)
		if property != nil {
			param.Schema, _ = json.Marshal(property)
		}
		params = append(params, param)
	}
	others, stated := top["additionalProperties"]
	return params, stated && others != false || top["patternProperties"] != nil || !stated && top["properties"] == nil && len(params) == 0
}

func listIn(schema map[string]any, key string) []any {
	list, _ := schema[key].([]any)
	return list
}

// inliner replaces references by what they refer to, since each argument's
// schema is used apart from the whole.
type inliner struct {
	root   map[string]any
	copied int
}

func (in *inliner) schema(given any, depth int) any {
	if list, ok := given.([]any); ok {
		copied := make([]any, len(list))
		for i, item := range list {
			copied[i] = in.schema(item, depth)
		}
		return copied
	}
	schema, ok := given.(map[string]any)
	if !ok {
		return given
	}
	copied := map[string]any{}
	if reference, ok := schema["$ref"].(string); ok && depth < deepestReference && in.copied < mostReferences {
		in.copied++
		target, _ := in.schema(in.find(reference), depth+1).(map[string]any)
		maps.Copy(copied, target)
	}
	for key, value := range schema {
		switch key {
		case "$ref", "$defs", "definitions", "$schema", "$id":
		default:
			copied[key] = value
		}
	}
	in.descend(schema, copied, depth)
	// Some servers refuse an array that does not say what it holds.
	if copied["type"] == "array" && copied["items"] == nil {
		copied["items"] = map[string]any{}
	}
	return copied
}

// descend goes in a fixed order, so that the bounds always fall in the same place.
func (in *inliner) descend(schema, copied map[string]any, depth int) {
	for _, key := range []string{"properties", "patternProperties"} {
		named, _ := schema[key].(map[string]any)
		each := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(named)) {
			each[name] = in.schema(named[name], depth)
		}
		if named != nil {
			copied[key] = each
		}
	}
	for _, key := range []string{
		"items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contains",
	} {
		if value, ok := schema[key]; ok {
			copied[key] = in.schema(value, depth)
		}
	}
}

// find follows a reference within the schema. One to another document finds nothing.
func (in *inliner) find(reference string) any {
	path, local := strings.CutPrefix(reference, "#")
	if !local {
		return nil
	}
	var at any = in.root
	for _, step := range strings.Split(path, "/")[1:] {
		object, _ := at.(map[string]any)
		at = object[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	return at
}
