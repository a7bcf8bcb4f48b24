// Package schema completes and explains the keys of a TOML file from the Go struct
// that it is loaded into. It works on text that does not parse, and never judges it.
package schema

import (
	"reflect"
	"slices"
	"strings"
	"time"
)

// Key is a key or a table that a file may have.
type Key struct {
	Name, Help string
	kind       reflect.Type
}

// Type names what the key holds.
func (k Key) Type() string {
	switch kind := pointee(k.kind); {
	case k.isTables():
		return "list of tables"
	case isTable(kind):
		return "table"
	case kind.Kind() == reflect.Slice:
		return "list"
	case kind.Kind() == reflect.Bool:
		return "true or false"
	case kind.Kind() == reflect.String:
		return "text"
	case kind.Kind() >= reflect.Int && kind.Kind() <= reflect.Float64:
		return "number"
	}
	return ""
}

func (k Key) isTables() bool { return k.kind.Kind() == reflect.Slice && isTable(element(k.kind)) }

func pointee(kind reflect.Type) reflect.Type {
	for kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	return kind
}

func element(kind reflect.Type) reflect.Type {
	kind = pointee(kind)
	if kind.Kind() == reflect.Slice {
		return pointee(kind.Elem())
	}
	return kind
}

func isTable(kind reflect.Type) bool {
	return kind.Kind() == reflect.Map || kind.Kind() == reflect.Struct && kind != reflect.TypeFor[time.Time]()
}

func keysOf(kind reflect.Type) (keys []Key) {
	kind = element(kind)
	if kind.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(kind) {
		if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name != "" && name != "-" {
			keys = append(keys, Key{name, field.Tag.Get("help"), field.Type})
		}
	}
	return keys
}

// find follows a path of names. general is that path with * for each name that the person chose.
func find(root reflect.Type, path []string) (key Key, general string, ok bool) {
	key.kind = root
	for _, name := range path {
		if kind := element(key.kind); kind.Kind() == reflect.Map {
			key, general = Key{name, key.Help, kind.Elem()}, general+".*"
			continue
		}
		keys := keysOf(key.kind)
		at := slices.IndexFunc(keys, func(k Key) bool { return strings.EqualFold(k.Name, name) })
		if at < 0 {
			return Key{}, "", false
		}
		key, general = keys[at], general+"."+keys[at].Name
	}
	return key, strings.TrimPrefix(general, "."), true
}

// Completion replaces the text from Start to End, which are byte offsets, by Insert.
type Completion struct {
	Label, Detail, Help, Insert string
	Start, End                  int
	IsValue                     bool
}

// Complete lists what may be typed at an offset. choices may be nil.
func Complete(root reflect.Type, choices func(key string) []string, text string, offset int) (found []Completion) {
	c := locate(text, offset)
	add := func(key Key, label, insert string) {
		found = append(found, Completion{label, key.Type(), key.Help, insert, c.start, c.end, c.in == inValue})
	}
	parent, general, ok := find(root, c.path)
	switch {
	case c.in == nowhere || !ok:
	case c.in == inValue && pointee(parent.kind).Kind() == reflect.Bool:
		add(parent, "true", "true")
		add(parent, "false", "false")
	case c.in == inValue && choices != nil:
		for _, choice := range choices(general) {
			add(parent, choice, `"`+choice+`"`)
		}
	case c.in != inValue:
		for _, key := range keysOf(parent.kind) {
			name, table := quoted(key.Name), isTable(element(key.kind))
			switch {
			case c.in == inHeader && table:
				add(key, key.Name, name)
			case c.in == inHeader || c.used[key.Name] && !key.isTables():
			case c.assigned:
				add(key, key.Name, name)
			case table && len(c.path) == 0:
				add(key, key.Name, header(key))
			default:
				add(key, key.Name, name+" = ")
			}
		}
	}
	return found
}

func header(key Key) string {
	switch {
	case key.isTables():
		return "[[" + quoted(key.Name) + "]]"
	case key.kind.Kind() == reflect.Map && isTable(pointee(key.kind.Elem())):
		return "[" + quoted(key.Name) + ".NAME]"
	}
	return "[" + quoted(key.Name) + "]"
}

func quoted(name string) string {
	if strings.ContainsAny(name, ":. ") {
		return `"` + name + `"`
	}
	return name
}

// At returns the key at an offset, or the one whose value is there, with its choices.
func At(root reflect.Type, choices func(key string) []string, text string, offset int) (key Key, values []string, ok bool) {
	c := locate(text, offset)
	if c.in != inValue {
		c.path = append(c.path, strings.Trim(text[c.start:c.end], `"'`))
	}
	key, general, ok := find(root, c.path)
	ok = ok && c.in != nowhere && key.Name != ""
	if ok && choices != nil {
		values = choices(general)
	}
	return key, values, ok
}
