package reply

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// SplitReasoning separates the text in think, thinking and reasoning tags from
// the answer, and trims both. All that precedes a lone closing tag is
// reasoning, as is all that follows an unclosed opening one. Tags in code or in
// a call's arguments are content.
func SplitReasoning(text string) (answer, reasoning string) {
	var said, thought strings.Builder
	for s := (scanner{cursor: cursor{text: text}, tags: true}); !s.done(); {
		switch t := s.next(); t.kind {
		case proseToken, callToken:
			said.WriteString(t.text)
		case reasoningToken:
			thought.WriteString(t.text)
		case loneCloserToken:
			thought.WriteString(said.String())
			said.Reset()
		case tagToken:
			if s.closer != "" {
				thought.WriteByte('\n')
			}
		}
	}
	return strings.TrimSpace(said.String()), strings.TrimSpace(thought.String())
}

// reasoningTag takes a tag that opens or closes reasoning, if one is next.
func (s *scanner) reasoningTag() tokenKind {
	start := s.pos
	switch {
	case !s.tags:
	case s.take("<think>", "<thinking>", "<reasoning>", "[THINK]"):
		if !s.isMention(start, s.pos) {
			s.closer = s.text[start:start+1] + "/" + s.text[start+1:s.pos]
			return tagToken
		}
		s.mentioned = true
	case s.take("</think>", "</thinking>", "</reasoning>", "[/THINK]"):
		if !s.mentionsCloser(start, s.pos) {
			return loneCloserToken
		}
	}
	s.pos = start
	return proseToken
}

// mentionsCloser reports whether a closing tag is a word of a sentence. One that ends
// reasoning stands on a line of its own, after a sentence's end, or before another's start.
func (s *scanner) mentionsCloser(start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(s.text[:start])
	earlier, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(s.text[:start], " "))
	after := s.byteAt(end)
	inSentence := unicode.IsLetter(earlier) || strings.ContainsRune(",:-/", earlier)
	switch {
	case before == ' ' && after == ' ' && s.mentioned:
		return true
	case after == ' ' && (start == 0 || unicode.IsSpace(before)):
		next := rune(s.byteAt(end + 1))
		return next >= 'a' && next <= 'z' || inSentence && (next >= utf8.RuneSelf || !unicode.IsUpper(next) && next != '{' && next != '<')
	case before == ' ':
		return inSentence && (after == 0 || after >= utf8.RuneSelf || among(after, ".,;:!?)\"'\r\n"))
	case strings.ContainsRune(`"'(/*_“‘「（`, before):
		return after >= utf8.RuneSelf || among(after, " .,;:)\"'*_")
	}
	// Chinese and Japanese put no space around it.
	return unicode.In(before, unicode.Han, unicode.Hiragana, unicode.Katakana) && after >= utf8.RuneSelf
}

// inReasoning passes over inline code and whole JSON objects, which may quote
// the closing tag. It ignores fences: reasoning often leaves one open.
func (s *scanner) inReasoning() tokenKind {
	start := s.pos
	switch {
	case s.skipPlain("`<[{"):
	case s.take(s.closer):
		s.closer = ""
		return tagToken
	case s.startsWith("`"):
		if delimiter := s.delimiter(); s.startsWith(s.closer + delimiter) {
			s.skipCodeSpan(delimiter)
		}
	case start >= s.unparsed && s.startsWith("{"):
		if _, ok := s.value(0, false); !ok {
			s.unparsed, s.pos = s.pos, start
		}
	}
	return reasoningToken
}
