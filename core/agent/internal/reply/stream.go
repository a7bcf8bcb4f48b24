package reply

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Stream shows a reply while it arrives, without the calls in it. Reasoning
// whose opening tag was left out cannot be told from prose, and is shown as prose.
type Stream struct {
	emit     func(text string, reasoning bool)
	received strings.Builder
	scanner  scanner
	// retryAt spaces out the rereading of a long unfinished token.
	retryAt int
	answer  answer
}

// answer is the part of a stream that is not reasoning.
type answer struct {
	text []byte
	// text[from:to] has been emitted, and text[:safe] may be.
	from, to, safe int
	// blank is how far text is known to be white space after to.
	blank int
	// gap is where the prose since the last attempt starts.
	gap int
	// since is at most the length of that prose, trimmed.
	since int
	lead  leadIn
	// doubt is set while an attempt may be a call; sure, once that cannot change.
	doubt, sure bool
}

// NewStream returns a Stream that passes what may be shown to emit.
func NewStream(emit func(text string, reasoning bool)) *Stream {
	return &Stream{emit: emit, scanner: scanner{tags: true}}
}

// Write takes the next piece of the reply.
func (s *Stream) Write(chunk string) {
	s.received.WriteString(chunk)
	if s.received.Len() >= s.retryAt {
		s.scan(wholeRunes(s.received.String()), false)
		s.flush()
	}
}

// Close takes the reply's final prose, and emits the part that was held back.
func (s *Stream) Close(shown string) {
	s.scan(s.received.String(), true)
	emitted := string(s.answer.text[s.answer.from:s.answer.to])
	shown = strings.TrimSpace(shown)
	rest, continues := strings.CutPrefix(shown, emitted)
	if !continues && strings.HasPrefix(emitted, shown) {
		return
	}
	if !continues {
		rest = "\n" + shown
	}
	s.send(rest, false)
}

func (s *Stream) scan(received string, final bool) {
	s.scanner.text = received
	var reasoning strings.Builder
	for !s.scanner.done() {
		checkpoint := s.scanner
		t := s.scanner.next()
		if s.scanner.starved && !final {
			s.scanner = checkpoint
			break
		}
		switch t.kind {
		case proseToken, callToken:
			s.send(reasoning.String(), true)
			reasoning.Reset()
			s.answer.add(t)
		case reasoningToken:
			reasoning.WriteString(t.text)
		case loneCloserToken:
			reasoning.Write(s.answer.text[s.answer.to:])
			if s.answer.to > 0 {
				s.send("\n", false)
			}
			s.answer = answer{}
		case tagToken:
			if !final && s.scanner.closer != "" {
				s.flush()
			}
		}
	}
	s.send(reasoning.String(), true)
	s.retryAt = len(received) + (len(received)-s.scanner.pos)/8
}

func (a *answer) add(t token) {
	if t.kind == callToken {
		a.lead.add(string(a.text[a.gap:]))
		a.gap = len(a.text) + len(t.text)
		a.doubt, a.since = true, 0
		a.sure = a.sure || t.marked || t.broken && !a.lead.isExplanation()
	} else {
		a.since += len(strings.TrimSpace(t.text))
	}
	a.text = append(a.text, t.text...)
	if a.sure {
		return
	}
	// Enough prose after an unmarked attempt shows that it was only quoted.
	if a.lead.isExplanation() || a.since > longestLeadIn {
		a.doubt = false
	}
	if !a.doubt {
		a.safe = len(a.text)
	}
}

// flush keeps back white space at either end, which the final prose lacks.
func (s *Stream) flush() {
	a := &s.answer
	fresh := strings.TrimRightFunc(string(a.text[a.blank:a.safe]), unicode.IsSpace)
	end := a.blank + len(fresh)
	a.blank = a.safe
	if fresh == "" {
		return
	}
	if a.to == 0 {
		a.from = end - len(strings.TrimLeftFunc(fresh, unicode.IsSpace))
		a.to = a.from
	}
	s.send(string(a.text[a.to:end]), false)
	a.to = end
}

func (s *Stream) send(text string, reasoning bool) {
	if text != "" {
		s.emit(text, reasoning)
	}
}

// wholeRunes leaves out a character of which only the first bytes have come.
func wholeRunes(s string) string {
	for i := len(s) - 1; i >= max(0, len(s)-utf8.UTFMax); i-- {
		if utf8.RuneStart(s[i]) {
			if !utf8.FullRuneInString(s[i:]) {
				return s[:i]
			}
			break
		}
	}
	return s
}
