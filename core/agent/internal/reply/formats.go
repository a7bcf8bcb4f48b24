package reply

import "strings"

const deepSeekSeparator = "<｜tool▁sep｜>"

// attempt is a stretch of a reply that has the form of one or more calls.
type attempt struct {
	drafts []draft
	// marked is set when a model family's own marker says that it is a call.
	marked bool
	// broken is set when it was cut off or does not parse. Its drafts then only
	// tell which tool was meant.
	broken bool
}

func (c *cursor) takeOpener() bool {
	return c.takeSpaced("<tool_call>", "<tool_calls>", "<function_call>", "<function_calls>", "<tools>", "<tool_use>",
		"<minimax:tool_call>", "<|python_tag|>", "[TOOL_CALLS]", "<|tool_call_start|>", "<|tool_call>", "<|tool_call|>",
		"<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>")
}

func (c *cursor) takeCloser() bool {
	return c.takeSpaced("</tool_call>", "</tool_calls>", "</function_call>", "</function_calls>", "</tools>", "</tool_use>",
		"</minimax:tool_call>", "<|eom_id|>", "<|eot_id|>", "<|im_end|>", "</s>", "<|tool_call_end|>", "<tool_call|>",
		"<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>", "<｜end▁of▁sentence｜>")
}

// attempt reads calls in any format. When there are none it may still have
// moved, over text that is known to be prose.
func (c *cursor) attempt() (a attempt, found bool) {
	start := c.pos
	// <tools> is also ordinary XML.
	weak := c.startsWith("<tools>")
	opened := false
	for c.takeOpener() {
		opened = true
	}
	mentioned := opened && c.isMention(start, c.pos)
	c.run(isSpace)
	mentioned = mentioned && !c.startsWith("{", "[")
	a.marked = opened || c.startsWith("<function=", "<invoke name=")
	for {
		drafts, ok := c.body(opened)
		if len(drafts)+len(a.drafts) == 0 && (!a.marked || weak || mentioned) {
			return a, false
		}
		// "Qwen writes <function=NAME> tags" stops at the first tag.
		if !opened && !ok && strings.Count(c.text[start:c.pos], "<") == 1 && c.text[start] == '<' && c.isMention(start, c.pos) {
			return a, false
		}
		a.drafts = append(a.drafts, drafts...)
		a.broken = !ok || len(drafts) == 0 || c.takeSpaced("}", "]") || c.startsWith(`"`)
		if a.broken {
			return a, true
		}
		if !opened || !c.seesAnotherBody() {
			break
		}
	}
	for closed := true; closed; {
		closed = c.takeCloser()
	}
	return a, true
}

// seesAnotherBody moves to the next call inside the same pair of markers.
func (c *cursor) seesAnotherBody() bool {
	start := c.pos
	c.takeSpaced(",", ";")
	c.run(isSpace)
	next := c.pos
	another := c.startsWith("{", "<function=", "<invoke name=") || c.run(isName) != "" && c.startsWith("(")
	c.pos = start
	if another {
		c.pos = next
	}
	return another
}

// body reads one call, or one list of them.
func (c *cursor) body(opened bool) ([]draft, bool) {
	switch {
	case c.take("<function="):
		return one(c.function())
	case c.take("<invoke name="):
		return one(c.invoke())
	case c.seesPythonList():
		return c.pythonList()
	case c.startsWith("{") || c.seesObjectList() || opened && c.startsWith("```"):
		v, ok := c.fencedValue()
		if !ok {
			return begunIn(v), false
		}
		return draftsIn(v), true
	case opened:
		return one(c.named())
	}
	return nil, false
}

func one(d draft, ok bool) ([]draft, bool) {
	if d.name == "" {
		return nil, false
	}
	return []draft{d}, ok
}

func (c *cursor) seesObjectList() bool {
	start := c.pos
	found := c.take("[") && c.takeSpaced("{")
	c.pos = start
	return found
}

// named reads the formats that give the tool's name straight after a marker.
func (c *cursor) named() (d draft, ok bool) {
	c.take("call:", "function"+deepSeekSeparator)
	d = draft{name: c.run(isName), arguments: value{kind: object}}
	if c.take("[CALL_ID]") {
		c.run(isName)
	}
	if c.take("(") {
		return c.pythonArguments(d.name)
	}
	if c.startsWith("</tool_call>", "\n</tool_call>") {
		return d, true
	}
	separated := c.takeSpaced("[ARGS]", deepSeekSeparator)
	c.run(isSpace)
	switch {
	case separated || c.startsWith("{", "```"):
		d.arguments, ok = c.fencedValue()
		return d, ok
	case c.startsWith("<arg_key>"):
		return c.keyValuePairs(d)
	}
	return draft{}, false
}

// isMention reports whether the tag at text[start:end] is being talked about,
// as in "the <think> tag", rather than used.
func (c *cursor) isMention(start, end int) bool {
	if start == 0 || !among(c.byteAt(end), " .,;:)\"'") {
		return false
	}
	if before := c.text[start-1]; before != ' ' {
		return among(before, `"'(/`)
	}
	word := strings.TrimSuffix(c.text[:start-1], ",")
	return word != "" && isLetter(word[len(word)-1])
}

func (c *cursor) byteAt(at int) byte {
	start := c.pos
	c.pos = at
	b := c.peek()
	c.pos = start
	return b
}
