package schema

import (
	"slices"
	"strings"

	"localagent/core/store"
)

type place int

const (
	nowhere place = iota // in a comment, a long string or an inline table
	inHeader
	inKey
	inValue
)

// cursor is what surrounds an offset.
type cursor struct {
	in place
	// path leads to the table whose key is being typed, or to the key whose value is.
	path []string
	// start and end enclose the word at the offset.
	start, end int
	// assigned is set when the line already has its "=".
	assigned bool
	// used are the other keys of the table.
	used map[string]bool
}

// statement is a header, or a key with its value, however many lines that takes.
type statement struct {
	start, end int
	// equals is the offset of the "=", or -1. opaque is set if the offset is where nothing is offered.
	equals int
	opaque bool
}

func locate(text string, offset int) cursor {
	c := cursor{start: offset, end: offset, used: map[string]bool{}}
	var table []string
	reached := false
	for at := len(text) - len(strings.TrimPrefix(text, "\ufeff")); at <= len(text); {
		s := scan(text, at, offset)
		body := strings.TrimSpace(text[s.start:s.end])
		isHeader := strings.HasPrefix(body, "[")
		at = s.end + 1
		switch {
		case s.start <= offset && offset <= s.end:
			reached = true
			if !s.opaque {
				c.place(text, s, table, isHeader)
			}
		case isHeader && reached:
			return c
		case isHeader:
			name, _, _ := strings.Cut(strings.TrimLeft(body, "["), "]")
			table, c.used = names(name), map[string]bool{}
		case s.equals >= 0:
			c.used[strings.ToLower(names(text[s.start:s.equals])[0])] = true
		}
	}
	return c
}

func (c *cursor) place(text string, s statement, table []string, isHeader bool) {
	inWord := func(b byte) bool {
		return b > ' ' && !strings.ContainsRune("[]{}=,#", rune(b)) && (b != '.' || c.in == inValue)
	}
	c.in, c.assigned = inKey, s.equals >= 0
	switch {
	case isHeader:
		c.in, table = inHeader, nil
	case c.assigned && c.start > s.equals:
		c.in = inValue
	}
	for c.start > s.start && inWord(text[c.start-1]) {
		c.start--
	}
	for c.end < s.end && inWord(text[c.end]) {
		c.end++
	}
	if c.in == inValue {
		c.path = slices.Concat(table, names(text[s.start:s.equals]))
		return
	}
	typed := names(strings.TrimLeft(text[s.start:c.start], " \t["))
	c.path = slices.Concat(table, typed[:len(typed)-1])
}

func names(dotted string) []string {
	parts := strings.Split(dotted, ".")
	for i, part := range parts {
		parts[i] = strings.Trim(part, " \t\r\"'")
	}
	return parts
}

func scan(text string, at, offset int) statement {
	s := statement{start: at, equals: -1}
	lists, tables := 0, 0
	for ; at < len(text) && (text[at] != '\n' || lists > 0); at++ {
		from := at
		switch text[at] {
		case '#':
			for at+1 < len(text) && text[at+1] != '\n' {
				at++
			}
			s.opaque = s.opaque || from < offset && offset <= at+1
		case '"', '\'':
			long := strings.HasPrefix(text[at:], strings.Repeat(text[at:at+1], 3))
			at = store.StringEnd(text, at) - 1
			s.opaque = s.opaque || (long || tables > 0) && from < offset && offset <= at
		case '=':
			if s.equals < 0 {
				s.equals = at
			}
		case '[':
			if s.equals >= 0 {
				lists++
			}
		case ']':
			lists = max(lists-1, 0)
		case '{':
			tables++
		case '}':
			tables--
		}
		s.opaque = s.opaque || tables > 0 && offset == at+1
	}
	s.end = at
	return s
}
