package store

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// syntaxError rewords the library's syntax error for the person who wrote the file.
func (s *Source) syntaxError(err error) error {
	line, message := 1, strings.TrimPrefix(err.Error(), "toml: ")
	if parseErr, ok := errors.AsType[toml.ParseError](err); ok {
		line, message = parseErr.Position.Line, parseErr.Message
	} else if rest, ok := strings.CutPrefix(message, "line "); ok {
		line, message = leadingNumber(rest), strings.TrimLeft(rest, "0123456789 ")
	}
	if mistyped := s.typeError(line, message); mistyped != nil {
		return mistyped
	}
	hint, content := "Correct that line.", s.line(line)
	switch {
	case strings.Contains(content, "\r"):
		hint = "Save the file with LF or CRLF line endings."
	case strings.ContainsAny(content, "“”‘’„"):
		hint = `Use straight quotes (") there, not typographic ones.`
	case strings.Contains(content, `\`):
		hint = `Write paths with /, or between single quotes: 'C:\like\this'.`
	case strings.Contains(content, "\u00a0"):
		hint = "Replace the no-break space there by an ordinary one."
	case strings.HasPrefix(content, "```"):
		hint = "Remove the lines of backticks, which came from Markdown."
	case strings.HasPrefix(message, "expected value but found"):
		hint = `Put text between quotes: key = "text".`
	}
	return s.errorAt(line, "%s.", message).WithHint("%s", hint)
}

// typeError rewords the error for a value of the wrong type. The library names Go types, and points at
// the key's last use even when an earlier one is wrong.
func (s *Source) typeError(line int, message string) error {
	rest, hasKey := strings.CutPrefix(message, `(last key "`)
	key, rest, _ := strings.Cut(rest, `"): incompatible types`)
	_, wanted, ok := strings.Cut(rest, "destination has type ")
	if !hasKey || !ok {
		return nil
	}
	name := key[strings.LastIndex(key, ".")+1:]
	hint, starts := "Write a number, without quotes.", "+-0123456789"
	switch wanted {
	case "string":
		hint, starts = "Write one text, between quotes.", `"'`
	case "boolean":
		hint, starts = "Write true or false, without quotes.", "tf"
	case "slice":
		hint, starts = "Write a list between brackets, or start each entry with [["+name+"]].", "["
	}
	for _, entry := range scanEntries(s.Text) {
		if entry.name == strings.ToLower(key) && entry.value < entry.end && !strings.Contains(starts, s.Text[entry.value:entry.value+1]) {
			line = s.lineAt(entry.start)
			break
		}
	}
	return s.errorAt(line, "%s has a value of the wrong type.", name).WithHint("%s", hint)
}

// refuseDuplicateKeys refuses a table with one key in two letter cases, such as [[rule]]
// and [[Rule]]. The library would keep either at random, and drop the other.
func (s *Source) refuseDuplicateKeys(keys []toml.Key) error {
	spellings := map[string]string{}
	varies := slices.ContainsFunc(keys, func(key toml.Key) bool {
		return slices.ContainsFunc(key, func(name string) bool {
			before, seen := spellings[strings.ToLower(name)]
			spellings[strings.ToLower(name)] = name
			return seen && before != name
		})
	})
	if !varies {
		return nil
	}
	var tree map[string]any
	if _, err := toml.Decode(s.Text, &tree); err != nil {
		return s.syntaxError(err)
	}
	return s.clashIn(tree, "")
}

func (s *Source) clashIn(value any, key string) error {
	switch value := value.(type) {
	case []map[string]any:
		return clashInList(s, value, key)
	case []any:
		return clashInList(s, value, key)
	case map[string]any:
		seen := map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if other, ok := seen[strings.ToLower(name)]; ok {
				at := joinKey(key, name)
				if _, isList := value[name].([]map[string]any); isList {
					at += ".0"
				}
				return s.Errorf(at, "%s is also given as %s, in another letter case.", name, other).WithHint("Keep one spelling.")
			}
			seen[strings.ToLower(name)] = name
			if err := s.clashIn(value[name], joinKey(key, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func clashInList[T any](s *Source, list []T, key string) error {
	for i, item := range list {
		if err := s.clashIn(item, key+"."+strconv.Itoa(i)); err != nil {
			return err
		}
	}
	return nil
}
