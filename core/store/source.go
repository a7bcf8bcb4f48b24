package store

import (
	"fmt"
	"strconv"
	"strings"

	"localagent/core/fault"
	"localagent/core/text"
)

// Source is a loaded TOML file's text, kept so that errors can name lines and
// edits can keep comments.
type Source struct {
	Path string
	// Text is UTF-8 with LF endings.
	Text   string
	Exists bool

	raw []byte
}

// Errorf reports a wrong value at its line. The key is a dotted path in which
// the entries of an array of tables are numbered from 0: "rule.2.effect".
func (s *Source) Errorf(key, format string, args ...any) *fault.Error {
	return s.errorAt(s.lineOf(key), format, args...)
}

func (s *Source) errorAt(line int, format string, args ...any) *fault.Error {
	err := fault.New(fault.Config, "%s:%d: %s", s.Path, line, fmt.Sprintf(format, args...))
	err.Line = line
	return err
}

// lineOf is where a key stands, or else the nearest table that holds it.
func (s *Source) lineOf(key string) int {
	key = strings.ToLower(key)
	line, longest := 1, 0
	for _, entry := range scanEntries(s.Text) {
		if (key == entry.key || strings.HasPrefix(key, entry.key+".")) && len(entry.key) > longest {
			line, longest = s.lineAt(entry.start), len(entry.key)
		} else if strings.HasPrefix(entry.key, key+".") && len(key) > longest {
			// A table with no line of its own stands where its first key does.
			line, longest = s.lineAt(entry.start), len(key)
		}
	}
	return line
}

// lineOfName finds the first use of a key whose place in an array is unknown.
func (s *Source) lineOfName(key []string) int {
	name := strings.ToLower(strings.Join(key, "."))
	for _, entry := range scanEntries(s.Text) {
		if entry.name == name || strings.HasPrefix(entry.name, name+".") {
			return s.lineAt(entry.start)
		}
		if !entry.table && strings.HasPrefix(name, entry.name+".") {
			if at := strings.Index(s.Text[entry.value:entry.end], key[len(key)-1]); at >= 0 {
				return s.lineAt(entry.value + at)
			}
		}
	}
	return 1
}

func (s *Source) lineAt(offset int) int { return 1 + strings.Count(s.Text[:offset], "\n") }

func (s *Source) line(number int) string {
	for line := range strings.Lines(s.Text) {
		number--
		if number == 0 {
			return line
		}
	}
	return ""
}

func (s *Source) version() int {
	for _, entry := range scanEntries(s.Text) {
		if entry.key == "version" && !entry.table {
			return leadingNumber(strings.Trim(s.Text[entry.value:entry.end], `"'`))
		}
	}
	return Version
}

// tooDeep finds nesting that would cost the parser quadratic time or its stack.
func (s *Source) tooDeep() (line int) {
	const deepest = 32
	for _, entry := range scanEntries(s.Text) {
		if entry.depth > deepest || strings.Count(entry.name, ".") > deepest {
			return s.lineAt(entry.start)
		}
	}
	return 0
}

func leadingNumber(s string) int {
	number, _ := strconv.Atoi(s[:len(s)-len(strings.TrimLeft(s, "0123456789"))])
	return number
}

// Append returns the text with a block of TOML added at its end.
func (s *Source) Append(block string) string {
	if strings.TrimSpace(s.Text) == "" {
		return fmt.Sprintf("version = %d\n\n%s", Version, block)
	}
	return strings.TrimRight(s.Text, "\n") + "\n\n" + block
}

// Set returns the text with one key given a value, which is a TOML literal.
// Every other line, and the key's own comment, stays.
func (s *Source) Set(key, literal string) string {
	key = strings.ToLower(key)
	table, name := "", key
	if dot := strings.LastIndex(key, "."); dot >= 0 {
		table, name = key[:dot], key[dot+1:]
	}
	after, inTable := -1, table == ""
	for _, entry := range scanEntries(s.Text) {
		if entry.key == key && !entry.table {
			return s.Text[:entry.value] + literal + s.Text[entry.end:]
		}
		if entry.table {
			inTable = entry.key == table
		}
		if inTable {
			after = lineEnd(s.Text, entry.end)
		}
	}
	line := name + " = " + literal
	switch {
	case after >= 0:
		return s.Text[:after] + "\n" + line + s.Text[after:]
	case table != "":
		return s.Append("[" + table + "]\n" + line + "\n")
	case strings.TrimSpace(s.Text) == "":
		return s.Append(line + "\n")
	}
	return line + "\n" + s.Text
}

// Remove returns the text without some keys, or tables and their keys.
func (s *Source) Remove(keys ...string) string {
	unwanted := make(map[string]bool, len(keys))
	for _, key := range keys {
		unwanted[strings.ToLower(key)] = true
	}
	var kept strings.Builder
	from := 0
	for _, entry := range scanEntries(s.Text) {
		if entry.within(unwanted) {
			kept.WriteString(s.Text[from:max(from, strings.LastIndex(s.Text[:entry.start], "\n")+1)])
			from = min(lineEnd(s.Text, entry.end)+1, len(s.Text))
			if strings.HasSuffix(kept.String(), "\n\n") && strings.HasPrefix(s.Text[from:], "\n") {
				from++
			}
		}
	}
	return kept.String() + s.Text[from:]
}

// encode changes only the span in which edited differs from the text.
func (s *Source) encode(edited string) ([]byte, error) {
	if len(s.raw) == 0 {
		return []byte(edited), nil
	}
	document, err := text.Decode(s.raw)
	if err != nil {
		return nil, err
	}
	before, after := strings.SplitAfter(document.Text(), "\n"), strings.SplitAfter(edited, "\n")
	start, tail := 0, 0
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		start, before, after = start+len(before[0]), before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		tail, before, after = tail+len(after[len(after)-1]), before[:len(before)-1], after[:len(after)-1]
	}
	return document.Splice([]text.Span{{Start: start, End: len(document.Text()) - tail, New: edited[start : len(edited)-tail]}})
}
