package mask

import (
	"strings"
	"unicode/utf8"
)

const (
	// lookBack is how much of a line can say that the next word is a credential.
	lookBack = 200
	// longestKey is more than the text of any private key.
	longestKey = 16 << 10
	// longestHeld bounds the memory that output with no spaces takes.
	longestHeld = 1 << 20
)

// Stream masks text that arrives in pieces, which may split a credential. It
// holds each word back until it is whole.
type Stream struct {
	masker *Masker
	held   []byte
	// before is the end of what has been passed on, unmasked.
	before string
}

// Stream starts a stream.
func (m *Masker) Stream() *Stream { return &Stream{masker: m} }

func endsWord(c byte) bool { return c <= ' ' || c >= utf8.RuneSelf }

// Write takes the next piece, and returns what may be shown now.
func (s *Stream) Write(piece string) (shown string) {
	s.held = append(s.held, piece...)
	if !some(piece, endsWord) && len(s.held) < longestHeld && (len(s.held) > len(piece) || strings.Trim(piece, ".") != "") {
		return "" // a row of dots is progress, and is shown at once
	}
	held := string(s.held)
	end := skipBack(held, len(held), func(c byte) bool { return !endsWord(c) })
	if end == 0 && (len(held) >= longestHeld || strings.Trim(held, ".") == "") {
		end = len(held)
	}
	if start := s.masker.unfinished(held[:end]); start < end && len(held) < longestHeld {
		end = skipBack(held, start, func(c byte) bool { return !endsWord(c) })
	}
	return s.release(end)
}

// Flush returns what was held back.
func (s *Stream) Flush() string { return s.release(len(s.held)) }

func (s *Stream) release(length int) string {
	if length == 0 {
		return ""
	}
	whole := s.before + string(s.held[:length])
	s.held = append(s.held[:0], s.held[length:]...)
	known, masked := s.masker.Text(s.before), s.masker.Text(whole)
	from := max(strings.LastIndexByte(whole, '\n')+1, len(whole)-lookBack)
	if key := strings.LastIndex(whole, armour+"BEGIN"); key >= 0 &&
		len(whole)-key < longestKey && !strings.Contains(whole[key:], armour+"END") {
		from = min(from, key)
	}
	s.before = whole[from:]
	return masked[sharedStart(known, masked):]
}
