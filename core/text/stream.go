package text

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// longestPending is how much of an unfinished line is held back, in bytes.
const longestPending = 16 << 10

// A Stream turns a program's output into UTF-8 as it arrives. Each line is judged
// alone, since the programs of one command need not agree on an encoding.
type Stream struct {
	emit    func(string)
	pending []byte
	// wide is set while the output is UTF-16.
	wide *codec
	// codePage was guessed from the first guessedAt bytes of evidence, which holds
	// the legacy lines so far. One line alone is often too short to guess from.
	codePage  *codec
	evidence  []byte
	guessedAt int
}

// NewStream returns a writer that calls emit with whole characters.
func NewStream(emit func(string)) *Stream { return &Stream{emit: emit} }

func (s *Stream) Write(raw []byte) (int, error) {
	s.pending = append(s.pending, raw...)
	s.drain(false)
	return len(raw), nil
}

// Flush emits what was held back in the hope of more.
func (s *Stream) Flush() { s.drain(true) }

func (s *Stream) drain(atEnd bool) {
	var out strings.Builder
	rest := s.pending
	for len(rest) > 0 {
		line, size := s.nextLine(rest, atEnd)
		if size == 0 {
			break
		}
		out.WriteString(strings.TrimPrefix(line, "\ufeff"))
		rest = rest[size:]
	}
	s.pending = append(s.pending[:0], rest...)
	if out.Len() > 0 {
		s.emit(out.String())
	}
}

// nextLine decodes the start of raw and says how many bytes it took, which is 0 if it needs more.
func (s *Stream) nextLine(raw []byte, atEnd bool) (text string, size int) {
	size = bytes.IndexByte(raw, '\n') + 1
	if size == 0 {
		size = unfinishedLength(raw, atEnd)
	}
	line := raw[:size]
	hasZero := bytes.IndexByte(line, 0) >= 0
	// UTF-16 has a zero byte in each line, in the line ending at the latest.
	if size > 2 && line[size-1] == '\n' && !hasZero && utf8.Valid(line) && !bytes.HasPrefix(raw[size:], []byte{0}) {
		s.wide = nil
	}
	if s.wide == nil && (hasZero || !IsASCII(line)) {
		if enc, _, _ := sniff(line[:size&^1]); enc != nil && enc.unit == 2 {
			s.wide = enc
		}
	}
	switch {
	case s.wide != nil:
		return s.wideLine(raw, atEnd)
	case mostlyUTF8(line):
		return decodeAll(line, utf8Codec()), size
	}
	if s.guessedAt < sampleLength {
		s.evidence = append(s.evidence, line...)
		if len(s.evidence) > s.guessedAt*5/4 {
			s.codePage, s.guessedAt = guess(s.evidence, systemCodePage()), len(s.evidence)
		}
	}
	return decodeAll(line, s.codePage), size
}

func (s *Stream) wideLine(raw []byte, atEnd bool) (text string, size int) {
	var last uint32
	for ; size+2 <= len(raw) && last != '\n'; size += 2 {
		last = s.wide.unitAt(raw[size:])
	}
	switch isHighSurrogate := last >= 0xD800 && last < 0xDC00; {
	case size == 0 && atEnd:
		return undecodable, len(raw)
	case isHighSurrogate && !atEnd:
		size -= 2
	}
	return decodeAll(raw[:size], s.wide), size
}

// unfinishedLength is how much of a line that has not ended can be decoded now.
func unfinishedLength(raw []byte, atEnd bool) int {
	switch {
	case atEnd, IsASCII(raw) && bytes.IndexByte(raw, 0) < 0 && (len(raw) > 1 || raw[0] == '.'):
		// A row of dots shows as it grows. Any other single byte may be half of UTF-16.
		return len(raw)
	case len(raw) < longestPending:
		return 0
	}
	for size := len(raw); size > len(raw)-utf8.UTFMax; size-- {
		if utf8.Valid(raw[:size]) {
			return size
		}
	}
	// In a double-byte code page, a byte below 0x80 always ends a character.
	run := 0
	for run < len(raw) && isHigh(raw[len(raw)-1-run]) {
		run++
	}
	return len(raw) - run%2
}
