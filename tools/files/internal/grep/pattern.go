// Package grep finds the lines of a text that match a pattern. It does no I/O.
// Its shortcuts only pass over lines: a line that it reports has always been
// matched by package bytes or package regexp.
package grep

import (
	"bytes"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"

	"localagent/core/text"
)

// Pattern matches a line that holds the text as typed, or that matches it as a
// regular expression. So "Add(a, b)" and "xs[0]" find what was meant.
type Pattern struct {
	literal []byte
	// expression and program are nil when the text is no expression, or a plain one.
	expression *regexp.Regexp
	program    *syntax.Prog
	// Every matching line contains one of the needles. If noNeedles is set, the expression requires no
	// literal text and is tried on every line.
	needles   []needle
	noNeedles bool
}

// Compile takes any text without a line break that is not empty.
func Compile(typed string) *Pattern {
	p := &Pattern{literal: []byte(typed)}
	if tree, err := syntax.Parse(typed, syntax.Perl); err == nil && regexp.QuoteMeta(typed) != typed {
		p.expression, _ = regexp.Compile(typed)
		p.program, _ = syntax.Compile(tree.Simplify())
		p.needles = needlesFor(requiredLiterals(tree))
		p.noNeedles = p.needles == nil
	}
	if !slices.ContainsFunc(p.needles, func(n needle) bool { return n.index(p.literal) >= 0 }) {
		p.needles = append(p.needles, newNeedle(literal{text: typed}))
	}
	return p
}

// Matcher is a Pattern at work in one goroutine.
type Matcher struct {
	*Pattern
	automaton *automaton
	// ahead is where each needle, and then the automaton, is next found.
	ahead []int
}

// Matcher returns a new matcher.
func (p *Pattern) Matcher() *Matcher {
	m := &Matcher{Pattern: p, ahead: make([]int, len(p.needles))}
	if p.program != nil {
		m.automaton = newAutomaton(p.program)
	}
	if p.noNeedles {
		m.ahead = append(m.ahead, 0)
	}
	return m
}

// Absent reports that no line of a file can match, whatever its encoding turns out
// to be. It says false when it cannot tell without decoding the file.
func (p *Pattern) Absent(raw []byte) bool {
	return !p.noNeedles && text.KeepsASCII(raw) && !slices.ContainsFunc(p.needles, func(n needle) bool {
		return !n.ascii || n.index(raw) >= 0
	})
}

// Line is a line that matches.
type Line struct {
	// Number counts from 1. At is where in Text the match starts.
	Number, At int
	Text       []byte
}

// Lines yields the matching lines of UTF-8 text with LF endings.
func (m *Matcher) Lines(content []byte) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for i := range m.ahead {
			m.ahead[i] = -1
		}
		number, counted := 1, 0
		for from := 0; from < len(content); {
			hit := m.candidate(content, from)
			if hit > len(content) {
				return
			}
			start, end := from+bytes.LastIndexByte(content[from:hit], '\n')+1, len(content)
			if length := bytes.IndexByte(content[hit:], '\n'); length >= 0 {
				end = hit + length
			}
			if at := m.index(content[start:end]); at >= 0 {
				number, counted = number+bytes.Count(content[counted:start], []byte{'\n'}), start
				if !yield(Line{number, at, content[start:end]}) {
					return
				}
			}
			from = end + 1
		}
	}
}

// candidate is an offset in the first line, from the one that starts at from, that
// may match. It is past the content's length when there is none.
func (m *Matcher) candidate(content []byte, from int) int {
	for i, at := range m.ahead {
		if at >= from {
			continue
		}
		if i < len(m.needles) {
			at = m.needles[i].index(content[from:])
		} else {
			at = m.automaton.index(content[from:])
		}
		m.ahead[i] = from + at
		if at < 0 {
			m.ahead[i] = len(content) + 1
		}
	}
	return slices.Min(m.ahead)
}

func (m *Matcher) index(line []byte) int {
	if at := bytes.Index(line, m.literal); at >= 0 || m.expression == nil {
		return at
	}
	if !m.noNeedles && m.automaton.index(line) < 0 {
		return -1
	}
	if span := m.expression.FindIndex(line); span != nil {
		return span[0]
	}
	return -1
}
