package output

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// linter finds what the validator does not: a misspelt type, which no answer could have, and
// references in a circle that never steps into the value, which would overflow its stack.
type linter struct {
	// sameValue lists for each schema, by its JSON pointer, the others that it applies to the same value.
	sameValue map[string][]string
	// finished is false for a schema while those are being followed, and true after.
	finished map[string]bool
}

func lint(root map[string]any) error {
	l := linter{map[string][]string{}, map[string]bool{}}
	if err := l.visit("#", root); err != nil {
		return err
	}
	for _, pointer := range slices.Sorted(maps.Keys(l.sameValue)) {
		if l.leadsInCircle(pointer) {
			return fmt.Errorf("the references from %.80s go round in a circle", pointer)
		}
	}
	return nil
}

func (l linter) visit(pointer string, value any) error {
	schema, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(schema)) {
		if err := l.checkKeyword(pointer, key, schema[key]); err != nil {
			return err
		}
		for suffix, inner := range subschemas(key, schema[key]) {
			if among(key, "allOf anyOf oneOf not if then else dependentSchemas dependencies") {
				l.sameValue[pointer] = append(l.sameValue[pointer], pointer+"/"+key+suffix)
			}
			if err := l.visit(pointer+"/"+key+suffix, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l linter) checkKeyword(pointer, key string, value any) error {
	switch key {
	case "$ref":
		target, _ := url.PathUnescape(fmt.Sprint(value))
		if target != "#" && !strings.HasPrefix(target, "#/") {
			return fmt.Errorf("it refers to %.80q, and only references such as #/$defs/NAME are followed", fmt.Sprint(value))
		}
		l.sameValue[pointer] = append(l.sameValue[pointer], target)
	case "$dynamicRef", "$id":
		if key == "$dynamicRef" || pointer != "#" {
			return errors.New("it has " + key + " at " + pointer + ", and only references such as #/$defs/NAME are followed")
		}
	case "type":
		names, several := value.([]any)
		if !several {
			names = []any{value}
		}
		for _, name := range names {
			if !among(fmt.Sprint(name), "object array string number integer boolean null") {
				return fmt.Errorf("%.80s has the unknown type %.40q", pointer, fmt.Sprint(name))
			}
		}
	}
	return nil
}

// subschemas returns the schemas that a keyword holds, by the rest of their pointers.
func subschemas(key string, value any) map[string]any {
	found := map[string]any{}
	named, _ := value.(map[string]any)
	list, isList := value.([]any)
	switch {
	case among(key, "properties patternProperties $defs definitions dependentSchemas dependencies"):
		for name, schema := range named {
			found["/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(name)] = schema
		}
	case !among(key, "allOf anyOf oneOf not if then else items prefixItems additionalItems contains "+
		"additionalProperties propertyNames unevaluatedItems unevaluatedProperties contentSchema"):
	case isList:
		for i, schema := range list {
			found["/"+strconv.Itoa(i)] = schema
		}
	default:
		found[""] = value
	}
	return found
}

func (l linter) leadsInCircle(pointer string) bool {
	if finished, met := l.finished[pointer]; met {
		return !finished
	}
	l.finished[pointer] = false
	if slices.ContainsFunc(l.sameValue[pointer], l.leadsInCircle) {
		return true
	}
	l.finished[pointer] = true
	return false
}

func among(word, words string) bool { return slices.Contains(strings.Fields(words), word) }
