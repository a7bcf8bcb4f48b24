package reply

import "strings"

// function reads what follows "<function=": Qwen's parameters or Llama's JSON.
func (c *cursor) function() (d draft, ok bool) {
	d = draft{arguments: value{kind: object}}
	d.name, ok = c.tagName()
	if !ok {
		return d, false
	}
	if c.takeSpaced("{") {
		d.arguments, ok = c.members(object, "}", 0, false)
		if ok {
			c.takeSpaced("</function>")
		}
		return d, ok
	}
	if !c.parameters(&d, "<parameter=", "</function>") {
		return d, false
	}
	for i, m := range d.arguments.members {
		d.arguments.members[i].text = trimFramingNewlines(m.text)
	}
	return d, true
}

// invoke reads what follows "<invoke name=".
func (c *cursor) invoke() (d draft, ok bool) {
	d = draft{arguments: value{kind: object}}
	d.name, ok = c.tagName()
	ok = ok && c.parameters(&d, "<parameter name=", "</invoke>")
	return d, ok
}

// parameters needs a closing tag, since without one an argument may be missing.
func (c *cursor) parameters(d *draft, opener, closer string) bool {
	for c.takeSpaced(opener) {
		key, ok := c.tagName()
		if !ok {
			return false
		}
		content, ok := c.tagValue(opener, "</parameter>", closer)
		if !ok {
			return false
		}
		d.arguments.add(key, text(content))
	}
	return c.takeSpaced(closer) || c.takeCloser()
}

// keyValuePairs reads GLM's arguments.
func (c *cursor) keyValuePairs(d draft) (draft, bool) {
	for c.takeSpaced("<arg_key>") {
		c.run(isSpace)
		key := c.run(isName)
		if !c.takeSpaced("</arg_key>") || !c.takeSpaced("<arg_value>") {
			return d, false
		}
		content, ok := c.tagValue("<arg_key>", "</arg_value>", "</tool_call>")
		if !ok {
			return d, false
		}
		d.arguments.add(key, text(content))
	}
	return d, c.takeCloser()
}

// tagName reads a name, quoted or not, and the rest of its tag.
func (c *cursor) tagName() (string, bool) {
	c.take(`"`, "'")
	name := c.run(isName)
	c.run(func(b byte) bool { return !among(b, "<>\n") })
	return name, c.take(">") && name != ""
}

// tagValue reads up to the end tag that the rest of the call follows, so a
// value may hold that tag. It may not hold the next value's opener: that means
// that an end tag was left out.
func (c *cursor) tagValue(opener, endTag, closer string) (string, bool) {
	start := c.pos
	for {
		if _, ok := c.until(endTag); !ok {
			c.pos = len(c.text)
			return "", false
		}
		end := c.pos
		last := c.takeSpaced(opener, closer) || c.takeCloser()
		c.pos = end
		if last {
			content := c.text[start : end-len(endTag)]
			return content, !strings.Contains(content, opener)
		}
	}
}

// trimFramingNewlines removes the one line break that Qwen puts each side of a value.
func trimFramingNewlines(content string) string {
	lineBreak := "\n"
	if strings.HasPrefix(content, "\r\n") {
		lineBreak = "\r\n"
	}
	return strings.TrimSuffix(strings.TrimPrefix(content, lineBreak), lineBreak)
}
