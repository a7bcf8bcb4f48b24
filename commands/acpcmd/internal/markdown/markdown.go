// Package markdown makes text safe for an editor that renders it as Markdown. An image there would be fetched
// without a question, and its address could carry away whatever the model has read.
package markdown

import (
	"strings"

	"localagent/core/text"
)

// Stream is a text that comes in pieces. Its zero value is at the start.
//
// An image needs "![", and an address after a later "](" or after a "]:" anywhere. A space goes into whichever of
// the two comes second. So code with only one of them, such as vec![1], stays as it is, and no Markdown has to be parsed.
// Raw HTML is dealt with by htmlScanner.
type Stream struct {
	last                  byte
	sawImage, sawLinkName bool
	html                  htmlScanner
}

// Next returns a piece as it is to be sent.
func (s *Stream) Next(piece string) string {
	var safe strings.Builder
	for _, b := range []byte(text.Escape(strings.ReplaceAll(piece, "\r", ""))) {
		opensImage, namesLink := s.last == '!' && b == '[', s.last == ']' && b == ':'
		switch {
		case opensImage && s.sawLinkName, s.sawImage && (namesLink || s.last == ']' && b == '('):
			safe.WriteByte(' ')
		case opensImage:
			s.sawImage = true
		case namesLink:
			s.sawLinkName = true
		}
		if s.html.needsBackslash(b) {
			safe.WriteByte('\\')
		}
		safe.WriteByte(b)
		s.last = b
	}
	return safe.String()
}

// Plain is a whole text as it is to be sent.
func Plain(s string) string { return new(Stream).Next(s) }

// Quote sets a text apart from the model's words.
func Quote(s string) string { return "> " + strings.ReplaceAll(strings.TrimSpace(s), "\n", "\n> ") }

// Code is a block that shows a text as it is, whatever fences it holds.
func Code(s string) string {
	longest, run := 2, 0
	for _, b := range []byte(s) {
		run++
		if b != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + text.Escape(strings.TrimRight(strings.ReplaceAll(s, "\r\n", "\n"), "\n")) + "\n" + fence
}
