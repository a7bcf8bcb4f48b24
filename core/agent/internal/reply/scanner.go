package reply

import (
	"strings"
	"unicode"
)

// longestCodeSpan bounds the search for the backtick that closes inline code.
const longestCodeSpan = 1000

type tokenKind int

const (
	proseToken tokenKind = iota
	callToken
	reasoningToken
	// tagToken opens or closes reasoning.
	tagToken
	// loneCloserToken says that everything so far was reasoning.
	loneCloserToken
)

type token struct {
	kind tokenKind
	text string
	attempt
}

// scanner cuts a reply into tokens. Whole replies and streams share it, so they
// cannot disagree. A copy of it is a checkpoint.
type scanner struct {
	cursor
	// tags is set when reasoning tags are to be recognised.
	tags bool
	// fence closes the code block that the scanner is in.
	fence string
	// closer ends the reasoning that the scanner is in.
	closer string
	// mentioned is set once prose has talked about an opening tag.
	mentioned bool
	// unparsed is the end of the last JSON in reasoning that did not parse.
	unparsed int
}

func (s *scanner) done() bool { return s.pos == len(s.text) }

func (s *scanner) next() token {
	start := s.pos
	var t token
	switch {
	case s.closer != "":
		t.kind = s.inReasoning()
	case s.fence != "":
		s.inCodeBlock()
	case s.skipPlain("`~<[{"):
	case s.startsWith("`") || s.atLineStart() && s.startsWith("~~~"):
		t = s.code()
	default:
		t.kind = s.reasoningTag()
		if t.kind != proseToken {
			break
		}
		if a, found := s.attempt(); found {
			t = token{kind: callToken, attempt: a}
		}
	}
	s.pos = max(s.pos, start+1)
	t.text = s.text[start:s.pos]
	return t
}

// skipPlain moves to the next special byte, and reports whether it moved.
func (s *scanner) skipPlain(special string) bool {
	length := strings.IndexAny(s.text[s.pos:], special)
	if length < 0 {
		length = len(s.text) - s.pos
	}
	s.pos += length
	return length > 0
}

func (s *scanner) atLineStart() bool {
	before := strings.TrimRightFunc(s.text[:s.pos], func(r rune) bool { return r != '\n' && unicode.IsSpace(r) })
	return before == "" || strings.HasSuffix(before, "\n")
}

func (s *scanner) delimiter() string {
	first := s.peek()
	return s.run(func(b byte) bool { return b == first })
}

// code reads inline code or the start of a code block. If it holds nothing but
// calls it is an attempt, though never a marked one.
func (s *scanner) code() token {
	lineStart := s.atLineStart()
	delimiter := s.delimiter()
	inside := s.pos
	block := false
	if len(delimiter) >= 3 {
		s.run(isName)
		block = lineStart || s.takeLineEnd()
	}
	calls, ok := s.onlyCalls(delimiter)
	switch {
	case ok:
		return token{kind: callToken, attempt: calls}
	case block:
		s.fence = delimiter
	default:
		reached := s.pos
		s.pos = inside
		s.skipCodeSpan(delimiter)
		s.pos = max(s.pos, reached)
	}
	return token{}
}

func (s *scanner) takeLineEnd() bool {
	s.run(isBlank)
	return s.take("\n", "\r\n")
}

func (s *scanner) onlyCalls(delimiter string) (all attempt, ok bool) {
	for {
		before := s.pos
		s.run(isSpace)
		if !s.startsWith("{", "[", "<") {
			s.pos = before
			return all, false
		}
		a, found := s.attempt()
		if !found {
			return all, false
		}
		all.drafts = append(all.drafts, a.drafts...)
		if a.broken && len(delimiter) < 3 {
			return all, false
		}
		all.broken = a.broken
		if all.broken {
			s.fence = delimiter
			return all, true
		}
		s.takeSpaced(",")
		end := s.pos
		s.run(isSpace)
		if s.take(delimiter) || s.atEnd() {
			return all, true
		}
		s.pos = end
	}
}

// skipCodeSpan moves past the closing delimiter, if this line has one.
func (s *scanner) skipCodeSpan(delimiter string) {
	start := s.pos
	for s.pos-start < longestCodeSpan && !s.atEnd() && s.peek() != '\n' {
		if s.peek() != '`' {
			s.pos++
		} else if s.delimiter() == delimiter {
			return
		}
	}
	s.pos = start
}

func (s *scanner) inCodeBlock() {
	if s.skipPlain(s.fence[:1]) {
		return
	}
	lineStart := s.atLineStart()
	if len(s.delimiter()) < len(s.fence) {
		return
	}
	// A fence at the end of a line of code closes the block too.
	if lineStart && !isName(s.peek()) || s.takeLineEnd() {
		s.fence = ""
	}
}
