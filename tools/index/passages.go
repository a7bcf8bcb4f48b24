package index

import (
	"slices"
	"strings"

	"localagent/core/outline"
)

// A passage is cut to about so many lines and bytes.
const (
	passageLines = 24
	passageBytes = 1200
	// longestLead is the most lines of comments that stay with the code below them.
	longestLead = 3
)

// content is a file that has been read.
type content struct {
	text string
	// starts has the offset of each line, and last the text's length.
	starts []int
	outline.Outline
}

func newContent(target, text string) *content {
	c := &content{text: text, starts: []int{0}, Outline: outline.Of(target, text)}
	for line := range strings.Lines(text) {
		c.starts = append(c.starts, c.starts[len(c.starts)-1]+len(line))
	}
	return c
}

// span is a run of lines, from 1.
type span struct {
	start, end int
	// owner is the innermost definition that holds it, or nil.
	owner *outline.Definition
}

func (c *content) lines(start, end int) string { return c.text[c.starts[start-1]:c.starts[end]] }

func (c *content) isBlank(line int) bool { return strings.TrimSpace(c.lines(line, line)) == "" }

// pieces is into how many passages some lines must be cut.
func (c *content) pieces(start, end int) int {
	return min(max((end-start)/passageLines, (len(c.lines(start, end))-1)/passageBytes), end-start) + 1
}

// spans cuts the file into passages: at each definition, but not within a short function, and then to length.
func (c *content) spans() (spans []span) {
	owners := make([]*outline.Definition, len(c.starts))
	for i := range c.Definitions {
		d := &c.Definitions[i]
		if outer := owners[d.Line]; outer != nil && outer.Kind == outline.Function && c.pieces(outer.Start, outer.End) == 1 {
			continue
		}
		for line := d.Start; line <= d.End; line++ {
			owners[line] = d
		}
	}
	var end int
	for start := 1; start < len(owners); start = end + 1 {
		for end = start; end+1 < len(owners) && owners[end+1] == owners[start]; {
			end++
		}
		// A long comment above a definition is a passage of its own, since the code is often wanted without it.
		rest := span{start, end, owners[start]}
		if d := rest.owner; d != nil && start == d.Start && d.Line-start > longestLead {
			spans, rest.start = c.appendCut(spans, span{start, d.Line - 1, d}), d.Line
		}
		spans = c.appendCut(spans, rest)
	}
	return slices.DeleteFunc(spans, func(s span) bool {
		start, end := nextWord(c.lines(s.start, s.end), 0)
		return start == end && s.owner == nil
	})
}

// appendCut adds a span in pieces of about equal length, each starting at a paragraph if one is near.
func (c *content) appendCut(spans []span, rest span) []span {
	const reach = 5
	for rest.end >= rest.start && c.isBlank(rest.end) {
		rest.end--
	}
	for rest.start <= rest.end {
		if c.isBlank(rest.start) {
			rest.start++
			continue
		}
		even := rest.start + (rest.end-rest.start+1)/c.pieces(rest.start, rest.end) - 1
		end := even
		for distance := reach; distance >= 0 && even < rest.end; distance-- {
			for _, near := range []int{even + distance, even - distance} {
				if near > rest.start && near < rest.end && c.isBlank(near+1) {
					end = near
				}
			}
		}
		spans, rest.start = append(spans, span{rest.start, end, rest.owner}), end+1
	}
	return spans
}
