package reply

import "strings"

// cursor reads text that may still be arriving.
type cursor struct {
	text string
	pos  int
	// starved is set when a read met the end, so more text could change its result.
	starved bool
}

// peek returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	if c.atEnd() {
		return 0
	}
	return c.text[c.pos]
}

func (c *cursor) atEnd() bool {
	c.starved = c.starved || c.pos >= len(c.text)
	return c.pos >= len(c.text)
}

// startsWith reports whether one of the literals comes next.
func (c *cursor) startsWith(literals ...string) bool {
	start := c.pos
	found := c.take(literals...)
	c.pos = start
	return found
}

// take moves past the first of the literals that comes next.
func (c *cursor) take(literals ...string) bool {
	rest := c.text[c.pos:]
	for _, literal := range literals {
		if strings.HasPrefix(rest, literal) {
			c.pos += len(literal)
			return true
		}
		c.starved = c.starved || strings.HasPrefix(literal, rest)
	}
	return false
}

// takeSpaced is take after white space, which is left when nothing matches.
func (c *cursor) takeSpaced(literals ...string) bool {
	start := c.pos
	c.run(isSpace)
	if c.take(literals...) {
		return true
	}
	c.pos = start
	return false
}

// run moves past the bytes of a class, and returns them.
func (c *cursor) run(class func(byte) bool) string {
	start := c.pos
	for !c.atEnd() && class(c.text[c.pos]) {
		c.pos++
	}
	return c.text[start:c.pos]
}

// until moves past the next literal and returns what came before it. Without
// one it does not move.
func (c *cursor) until(literal string) (string, bool) {
	before, _, found := strings.Cut(c.text[c.pos:], literal)
	if !found {
		c.starved = true
		return "", false
	}
	c.pos += len(before) + len(literal)
	return before, true
}

func isSpace(b byte) bool  { return isBlank(b) || b == '\n' || b == '\r' }
func isBlank(b byte) bool  { return b == ' ' || b == '\t' }
func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
func isName(b byte) bool   { return isLetter(b) || '0' <= b && b <= '9' || among(b, "_-.") }

func among(b byte, set string) bool { return strings.IndexByte(set, b) >= 0 }
