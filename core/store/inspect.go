package store

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"localagent/core/fault"
)

// maxMistakes bounds a report, since each mistake's line is looked up anew.
const maxMistakes = 100

// Inspection collects all the mistakes in a hand-written file.
type Inspection struct {
	*Source
	Mistakes []error

	// reported holds the keys with a mistake, so that none gets a second one.
	reported map[string]bool
}

// Inspect is ParseTOML that goes on after an unknown key or a value of the wrong
// type. Only text that is not TOML at all ends it, with a nil Source.
func Inspect(path string, raw []byte, limit int64, value any) *Inspection {
	if int64(len(raw)) > limit {
		return &Inspection{Mistakes: []error{fault.New(fault.Config, "%w", TooLarge(path, limit)).WithHint("Shorten it.")}}
	}
	var tree map[string]any
	source, err := parseTOML(path, raw, &tree, false)
	if err != nil {
		return &Inspection{Mistakes: []error{err}}
	}
	in := &Inspection{Source: source, reported: map[string]bool{}}
	maps.DeleteFunc(tree, func(key string, given any) bool {
		_, isNumber := given.(int64)
		return isNumber && strings.EqualFold(key, "version")
	})
	in.fill(reflect.ValueOf(value).Elem(), tree, "")
	return in
}

// Report adds a mistake at a key, which is spelt as for Errorf.
func (in *Inspection) Report(key string, mistake *fault.Error) {
	if mistake != nil && !in.Full() && !in.reported[strings.ToLower(key)] {
		in.Mistakes = append(in.Mistakes, in.Errorf(key, "%s", mistake.Message).WithHint("%s", mistake.Hint))
	}
}

// Full reports whether further mistakes would be dropped.
func (in *Inspection) Full() bool { return len(in.Mistakes) >= maxMistakes }

// Sorted returns the mistakes in the order of their lines.
func (in *Inspection) Sorted() []error {
	slices.SortStableFunc(in.Mistakes, func(a, b error) int { return fault.From(a).Line - fault.From(b).Line })
	return in.Mistakes
}

// Joined makes one error of a file's mistakes, or nil of none.
func Joined(mistakes []error) error {
	switch len(mistakes) {
	case 0:
		return nil
	case 1:
		return mistakes[0]
	}
	lines := make([]string, len(mistakes))
	for i, mistake := range mistakes {
		lines[i] = strings.TrimSpace(mistake.Error() + " " + fault.From(mistake).Hint)
	}
	return fault.New(fault.Config, "%s", strings.Join(lines, "\n")).WithHint("Correct these %d mistakes.", len(mistakes))
}

func (in *Inspection) fill(into reflect.Value, given any, key string) {
	value, want := reflect.ValueOf(given), ""
	table, isTable := given.(map[string]any)
	word, isText := given.(string)
	switch kind := into.Kind(); {
	case kind == reflect.Interface:
		into.Set(value)
	case kind == reflect.Slice:
		if value.Kind() != reflect.Slice {
			value = reflect.ValueOf([]any{given})
		}
		into.Set(reflect.MakeSlice(into.Type(), value.Len(), value.Len()))
		for i := range value.Len() {
			in.fill(into.Index(i), value.Index(i).Interface(), key+"."+strconv.Itoa(i))
		}
	case kind == reflect.Struct && isTable:
		in.fillFields(into, table, key)
	case kind == reflect.Map && isTable:
		into.Set(reflect.MakeMap(into.Type()))
		for _, name := range slices.Sorted(maps.Keys(table)) {
			entry := reflect.New(into.Type().Elem()).Elem()
			in.fill(entry, table[name], key+"."+name)
			into.SetMapIndex(reflect.ValueOf(name), entry)
		}
	case kind == reflect.Struct, kind == reflect.Map:
		want = "a table, such as { name = \"value\" }"
	case kind == reflect.String && isText:
		into.SetString(word)
	case kind == reflect.String:
		want = "text between quotes"
	case kind == reflect.Int && value.CanInt():
		into.SetInt(value.Int())
	case kind == reflect.Int:
		number, err := strconv.Atoi(strings.TrimSpace(word))
		into.SetInt(int64(number))
		if err != nil {
			want = "a whole number"
		}
	case kind == reflect.Bool && value.Kind() == reflect.Bool:
		into.SetBool(value.Bool())
	default:
		truth, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(word)))
		into.SetBool(truth)
		if err != nil {
			want = "true or false"
		}
	}
	if want != "" {
		name := strings.TrimRight(key, ".0123456789")
		in.Report(key, fault.New(fault.Config, "%s has a value of the wrong type.", name[strings.LastIndex(name, ".")+1:]).
			WithHint("Write %s.", want))
		in.reported[strings.ToLower(key)] = true
	}
}

func (in *Inspection) fillFields(into reflect.Value, table map[string]any, key string) {
	fields, known := map[string][]int{}, keysAt(into.Type(), nil)
	for _, field := range reflect.VisibleFields(into.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); slices.Contains(known, name) {
			fields[name] = field.Index
		}
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		switch lower := strings.ToLower(name); {
		case fields[lower] == nil:
			in.Report(joinKey(key, name), fault.New(fault.Config, "Unknown key %q.", name).WithHint("%s", fault.Suggest(name, known)))
		case seen[lower]:
			in.Report(joinKey(key, name), fault.New(fault.Config, "%s is given twice, in different letter case.", lower).
				WithHint("Keep one spelling."))
		default:
			seen[lower] = true
			in.fill(into.FieldByIndex(fields[lower]), table[name], joinKey(key, lower))
		}
	}
}
