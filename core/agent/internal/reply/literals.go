package reply

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxDepth   = 32
	gemmaQuote = `<|"|>`
)

// value reads JSON as models write it, Python's and Gemma's spellings included.
// On failure it returns what it had read, which is only good for telling
// whether a call was begun.
func (c *cursor) value(depth int, python bool) (value, bool) {
	c.run(isSpace)
	switch {
	case depth > maxDepth:
		return value{}, false
	case c.take("{"):
		return c.members(object, "}", depth, python)
	case c.take("["):
		return c.members(array, "]", depth, python)
	case c.startsWith(`"`, "'", gemmaQuote) || python && c.startsWith(`r"`, "r'"):
		s, ok := c.quoted(python)
		return text(s), ok
	}
	word := c.run(func(b byte) bool { return isName(b) || b == '+' })
	switch word {
	case "null", "None":
		return value{}, true
	case "true", "True", "false", "False":
		return value{kind: boolean, text: word}, true
	}
	return value{kind: number, text: word}, word != "" && !isLetter(word[0]) && json.Valid([]byte(word))
}

func (c *cursor) members(of kind, closer string, depth int, python bool) (value, bool) {
	v := value{kind: of}
	for !c.takeSpaced(closer) {
		key := ""
		if of == object {
			var ok bool
			key, ok = c.key()
			if !ok {
				return v, false
			}
		}
		item, ok := c.value(depth+1, python)
		v.add(key, item)
		if !ok {
			return v, false
		}
		if !c.takeSpaced(",") {
			return v, c.takeSpaced(closer)
		}
	}
	return v, true
}

func (c *cursor) key() (key string, ok bool) {
	c.run(isSpace)
	if c.startsWith(`"`, "'", gemmaQuote) {
		key, ok = c.quoted(false)
	} else {
		key = c.run(isName)
		ok = key != ""
	}
	return key, ok && c.takeSpaced(":")
}

// quoted reads a string. When it is never closed, the cursor stops just inside it.
func (c *cursor) quoted(python bool) (string, bool) {
	if c.take(gemmaQuote) {
		return c.until(gemmaQuote)
	}
	raw := c.take("r")
	start := c.pos
	c.take(`"""`, "'''", `"`, "'")
	quote := c.text[start:c.pos]
	for at := c.pos; at < len(c.text); at++ {
		if c.text[at] == '\\' {
			at++
		} else if c.text[at] == quote[0] && strings.HasPrefix(c.text[at:], quote) {
			body := c.text[c.pos:at]
			c.pos = at + len(quote)
			if raw {
				return body, true
			}
			return unescape(body, python || quote != `"`), true
		}
	}
	c.starved = true
	return c.text[c.pos:], false
}

// unescape keeps the backslash of an escape that means nothing, as in \d.
func unescape(body string, python bool) string {
	if !strings.Contains(body, `\`) {
		return body
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(body, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		r, size := escaped(rest, python)
		out.WriteRune(r)
		body = rest[size:]
	}
}

// escaped reads what follows a backslash.
func escaped(s string, python bool) (r rune, size int) {
	if s == "" {
		return '\\', 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, s[0]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 1
	}
	if python && s[0] == '\'' {
		return '\'', 1
	}
	if r, ok := hexAfter(s, "x", 2); ok && python {
		return r, 3
	}
	r, ok := hexAfter(s, "u", 4)
	if !ok {
		return '\\', 0
	}
	if low, ok := hexAfter(s[5:], `\u`, 4); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		return utf16.DecodeRune(r, low), 11
	}
	return r, 5
}

func hexAfter(s, prefix string, digits int) (rune, bool) {
	s, ok := strings.CutPrefix(s, prefix)
	if !ok || len(s) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(s[:digits], 16, 16)
	return rune(n), err == nil
}

// parseWhole reads s as one value, perhaps in a code fence.
func parseWhole(s string) (value, bool) {
	c := cursor{text: s}
	v, ok := c.fencedValue()
	c.run(isSpace)
	return v, ok && c.atEnd()
}

func (c *cursor) fencedValue() (value, bool) {
	fenced := c.takeSpaced("```")
	if fenced {
		c.run(isName)
	}
	v, ok := c.value(0, false)
	if ok && fenced {
		c.takeSpaced("```")
	}
	return v, ok
}
