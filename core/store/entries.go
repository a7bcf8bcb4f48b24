package store

import (
	"strconv"
	"strings"
)

// entry is a table header, or a key with its value. The TOML library does not expose positions, so
// scanEntries finds them.
type entry struct {
	name              string // dotted and in lower case: rule.effect
	key               string // the same with array positions: rule.2.effect
	table             bool
	start, value, end int // byte offsets; end leaves out a trailing comment
	depth             int // of the value's brackets and dotted keys
}

// within reports whether the entry has one of the keys, or lies below one.
func (e entry) within(keys map[string]bool) bool {
	for at := range len(e.key) {
		if e.key[at] == '.' && keys[e.key[:at]] {
			return true
		}
	}
	return keys[e.key]
}

func scanEntries(toml string) []entry {
	var entries []entry
	var table entry
	arrayLength := map[string]int{}
	for at := 0; at < len(toml); at++ {
		switch toml[at] {
		case ' ', '\t', '\n':
		case '#':
			at = lineEnd(toml, at)
		case '[':
			end, _ := valueEnd(toml, at)
			table = entry{name: dotted(strings.Trim(toml[at:end], "[]")), table: true, start: at, value: end, end: end}
			if strings.HasPrefix(toml[at:], "[[") {
				arrayLength[table.name]++
			}
			table.key = table.name
			if top, rest, _ := strings.Cut(table.name, "."); arrayLength[top] > 0 {
				table.key = joinKey(top+"."+strconv.Itoa(arrayLength[top]-1), rest)
			}
			entries = append(entries, table)
			at = lineEnd(toml, end)
		default:
			name, rest, _ := strings.Cut(toml[at:lineEnd(toml, at)], "=")
			value := lineEnd(toml, at) - len(strings.TrimLeft(rest, " \t"))
			end, depth := valueEnd(toml, value)
			name = dotted(name)
			entries = append(entries, entry{joinKey(table.name, name), joinKey(table.key, name), false, at, value, end, depth})
			at = lineEnd(toml, end)
		}
	}
	return entries
}

// Tables returns the offset of each line of a TOML text that opens a table, so
// that a long list can be parsed, and edited, one entry at a time.
func Tables(toml string) (starts []int) {
	for _, entry := range scanEntries(toml) {
		if entry.table {
			starts = append(starts, strings.LastIndexByte(toml[:entry.start], '\n')+1)
		}
	}
	return starts
}

func joinKey(table, name string) string { return strings.Trim(table+"."+name, ".") }

func dotted(key string) string {
	parts := strings.Split(strings.ToLower(key), ".")
	for i, part := range parts {
		parts[i] = strings.Trim(part, " \t\"'")
	}
	return strings.Join(parts, ".")
}

func lineEnd(toml string, at int) int {
	if length := strings.IndexByte(toml[at:], '\n'); length >= 0 {
		return at + length
	}
	return len(toml)
}

func valueEnd(toml string, at int) (end, deepest int) {
	end = at
	for depth, dots := 0, 0; at < len(toml); at++ {
		switch toml[at] {
		case '\n':
			if depth <= 0 {
				return end, deepest
			}
			continue
		case ' ', '\t':
			continue
		case '#':
			at = lineEnd(toml, at) - 1
			continue
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '.':
			dots++
		case ',':
			dots = 0
		case '"', '\'':
			at = StringEnd(toml, at) - 1
		}
		end, deepest = at+1, max(deepest, depth+dots)
	}
	return end, deepest
}

// StringEnd is the offset past the TOML string that opens at an offset. One that
// is never closed ends with its line, or with the text if its quotes are triple.
func StringEnd(toml string, at int) int {
	quote := toml[at : at+1]
	closing := quote
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(toml[at:], triple) {
		closing = triple
	}
	for at += len(closing); at < len(toml); at++ {
		switch {
		case quote == `"` && toml[at] == '\\':
			at++
		case closing == quote && toml[at] == '\n':
			return at
		case strings.HasPrefix(toml[at:], closing) && (closing == quote || !strings.HasPrefix(toml[at+1:], closing)):
			return at + len(closing)
		}
	}
	return len(toml)
}
