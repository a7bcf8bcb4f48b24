package command

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
)

// keptInMiddle bounds the failures that are kept from between the ends of a long output, in bytes.
const keptInMiddle = 64 << 10

// middle picks the failures out of the output that is too far from either end to be kept.
type middle struct {
	kept []byte
	// line is the start of the line in hand, and lineSize its whole length so far.
	line     []byte
	lineSize int
	// recent is a ring of the last lines that were left out, since go test -v prints a test's messages before its failure.
	recent    [linesAfter]heldLine
	held      int
	following int
	omitted   int64
	announces *regexp.Regexp
}

type heldLine struct {
	text []byte
	size int
}

// failureClues spare most lines the slow regular expression. Each line that it is to find holds one.
var failureClues = []string{"FAIL", "ailed", "rror", "ERROR", "panic", "DATA RACE", "Traceback", "not ok", "●", "✖", "___ ", "[-] "}

func (m *middle) scan(output []byte) {
	if len(m.kept) >= keptInMiddle {
		m.omitted += int64(len(output))
		return
	}
	for piece := range bytes.Lines(output) {
		m.line = append(m.line, piece[:min(len(piece), 2*longestLine-len(m.line))]...)
		m.lineSize += len(piece)
		if piece[len(piece)-1] == '\n' {
			m.take(bytes.TrimSuffix(m.line, []byte("\n")), m.lineSize)
			m.line, m.lineSize = m.line[:0], 0
		}
	}
}

func (m *middle) take(line []byte, size int) {
	if len(m.kept) < keptInMiddle && m.isFailure(line) {
		var before []heldLine
		for i := max(m.held-len(m.recent), 0); i < m.held; i++ {
			before = append(before, m.recent[i%len(m.recent)])
			m.omitted -= int64(m.recent[i%len(m.recent)].size)
		}
		for _, held := range before {
			m.keep(held.text)
		}
		m.held, m.following = 0, linesAfter+1
	}
	if m.following > 0 {
		m.following--
		m.keep(line)
		return
	}
	slot := &m.recent[m.held%len(m.recent)]
	slot.text, slot.size = append(slot.text[:0], line...), size
	m.held++
	m.omitted += int64(size)
}

func (m *middle) isFailure(line []byte) bool {
	if !slices.ContainsFunc(failureClues, func(clue string) bool { return bytes.Contains(line, []byte(clue)) }) {
		return false
	}
	if m.announces == nil {
		m.announces = failureStart()
	}
	return m.announces.Match(line)
}

func (m *middle) keep(line []byte) {
	m.kept, m.omitted = append(append(append(m.kept, gap(m.omitted)...), line...), '\n'), 0
}

func (m *middle) String() string { return string(m.kept) + gap(m.omitted+int64(m.lineSize)) }

func gap(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("[%d bytes of output left out]\n", bytes)
}
