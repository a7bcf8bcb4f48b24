package settings

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"localagent/core/fault"
	"localagent/core/store"
)

// Entry is one setting. Its Value is nil when it is not set.
type Entry struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
	Help  string `json:"help"`

	kind reflect.Kind
}

// Entries lists the general settings, and then those of each named provider.
func (s Settings) Entries() []Entry {
	entries := entriesOf("", s)
	for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
		entries = append(entries, entriesOf("providers."+name+".", s.Providers[name])...)
	}
	return entries
}

func entriesOf(prefix string, table any) (entries []Entry) {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(table)) {
		if field.Tag.Get("help") == "" {
			continue
		}
		entry := Entry{Key: prefix + field.Tag.Get("toml"), Help: field.Tag.Get("help"), kind: field.Type.Kind()}
		if entry.kind == reflect.Pointer {
			entry.kind = field.Type.Elem().Kind()
		}
		if value := reflect.ValueOf(table).FieldByIndex(field.Index); !value.IsZero() {
			entry.Value = reflect.Indirect(value).Interface()
		}
		entries = append(entries, entry)
	}
	return entries
}

// Find returns a setting by its key, in any letter case and with hyphens for
// underscores. The provider in a key need not exist yet.
func (s Settings) Find(key string) (Entry, error) {
	prefix, name, entries := "", strings.ToLower(strings.TrimSpace(key)), entriesOf("", s)
	if parts := strings.Split(name, "."); len(parts) > 1 {
		const nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789_-"
		if len(parts) != 3 || parts[0] != "providers" || parts[1] == "" || strings.Trim(parts[1], nameCharacters) != "" {
			return Entry{}, fault.New(fault.Usage, "There is no setting %.80q.", key).
				WithHint("A provider's settings are providers.NAME.KEY, with a NAME of letters, digits, hyphens and underscores.")
		}
		prefix, name = "providers."+parts[1]+".", parts[2]
		entries = entriesOf(prefix, s.Providers[parts[1]])
	}
	name = strings.ReplaceAll(name, "-", "_")
	var names []string
	for _, entry := range entries {
		if entry.Key == prefix+name {
			return entry, nil
		}
		names = append(names, strings.TrimPrefix(entry.Key, prefix))
	}
	unknown := fault.New(fault.Usage, "There is no setting %.80q.", key)
	namesSecret := slices.Contains([]string{"key", "apikey", "token", "secret", "password"}, name[strings.LastIndex(name, "_")+1:])
	switch closest := fault.Closest(name, names); {
	case namesSecret && closest != "max_tokens":
		return Entry{}, unknown.WithHint("Keys are never kept in the settings. Store one with: localagent secret set PROVIDER")
	case slices.ContainsFunc(entriesOf("", Provider{}), func(e Entry) bool { return e.Key == name }):
		return Entry{}, unknown.WithHint("It belongs to a provider: providers.NAME.%s", name)
	case closest != "":
		return Entry{}, unknown.WithHint("Did you mean %q?", prefix+closest)
	}
	return Entry{}, unknown.WithHint("%s", fault.Suggest("", names))
}

// String is the value as a person would type it.
func (e Entry) String() string {
	if e.Value == nil {
		return ""
	}
	return fmt.Sprint(e.Value)
}

// literal turns what a person typed into TOML of the setting's type.
func (e Entry) literal(typed string) (string, error) {
	var value any = typed
	var err error
	wanted := "a whole number, such as 8192"
	switch e.kind {
	case reflect.Int:
		value, err = strconv.Atoi(typed)
	case reflect.Float64:
		wanted = "a number, such as 0.2"
		value, err = strconv.ParseFloat(typed, 64)
	case reflect.Bool:
		wanted = "true or false"
		value, err = strconv.ParseBool(strings.NewReplacer("yes", "true", "on", "true", "no", "false", "off", "false").
			Replace(strings.ToLower(typed)))
	}
	if err != nil {
		return "", fault.New(fault.Usage, "%s cannot be %.80q.", e.Key, typed).WithHint("Use %s.", wanted)
	}
	line, err := store.EncodeTOML(map[string]any{"v": value})
	return strings.TrimSpace(strings.TrimPrefix(line, "v = ")), err
}
