// Package mask replaces credentials in text by placeholders, and puts them
// back when a model edits that text. It does no I/O of its own, and never puts
// a value in an error.
package mask

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// shortestKnown keeps a value such as "none" from blanking out ordinary words.
const shortestKnown = 8

// maxPasses bounds the search for credentials that were glued to one another.
const maxPasses = 8

// Masker hides known values and credential-shaped text. It is safe for
// concurrent use. A nil Masker hides shapes only.
type Masker struct {
	mu    sync.RWMutex
	known *index
	// waiting are the values to fingerprint even if no text is seen to hold them.
	waiting []*knownValue

	// sourceMu guards the rest, and is taken before mu.
	sourceMu sync.Mutex
	source   Source
	expired  bool
	unstored []string
}

// span is the byte range of one credential.
type span struct{ start, end int }

// New returns a Masker that also hides the given values.
func New(known ...string) *Masker {
	m := &Masker{}
	m.Add(known...)
	return m
}

// Add hides more values from now on. Those too short to be keys are ignored.
func (m *Masker) Add(values ...string) {
	m.change(func(x *index) {
		for _, value := range values {
			value = strings.TrimSpace(value)
			if len(value) < shortestKnown {
				continue
			}
			// A fingerprint would help to guess a passphrase, so that gets one only if it is met.
			if known := x.addSpellings(secret{text: value}); !known.recorded && len(value) >= shortestLiteral && isOpaque(value) {
				m.waiting = append(m.waiting, known)
			}
		}
	})
}

// Text returns s with each credential replaced by a placeholder such as
// [secret:ab12]. The same value always gives the same placeholder, and the
// number of lines is kept.
func (m *Masker) Text(s string) string {
	return m.replace(s, func(_, _ string) {})
}

// Contains reports whether s holds a known value or credential-shaped text.
func (m *Masker) Contains(s string) bool { return len(m.find(s)) > 0 }

// replace repeats because a placeholder can expose the start of a neighbour.
func (m *Masker) replace(s string, hidden func(placeholder, value string)) string {
	for range maxPasses {
		spans := m.find(s)
		if len(spans) == 0 {
			break
		}
		var out strings.Builder
		out.Grow(len(s))
		done := 0
		for _, found := range spans {
			out.WriteString(s[done:found.start])
			for line := range strings.Lines(s[found.start:found.end]) {
				value := strings.TrimRight(line, "\r\n")
				if value != "" {
					placeholder := placeholderFor(value)
					hidden(placeholder, value)
					out.WriteString(placeholder)
				}
				out.WriteString(line[len(value):])
			}
			done = found.end
		}
		out.WriteString(s[done:])
		s = out.String()
	}
	return s
}

// find returns the credentials in s, in order and without overlaps.
func (m *Masker) find(s string) []span {
	spans := m.findKnown(s)
	spans = findShapes(spans, s)
	spans = findPrivateKeys(spans, s)
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, next := range spans {
		last := len(merged) - 1
		switch {
		case touchesPlaceholder(s, next):
		case last >= 0 && next.start < merged[last].end:
			merged[last].end = max(merged[last].end, next.end)
		default:
			merged = append(merged, next)
		}
	}
	return merged
}

func (m *Masker) findKnown(s string) []span {
	var spans []span
	var news []secret
	m.withIndex(func(x *index) { spans, news = x.find(s) })
	if len(news) > 0 {
		m.note(news)
	}
	return spans
}

func (m *Masker) unfinished(s string) int {
	start := len(s)
	m.withIndex(func(x *index) { start = x.unfinished(s) })
	return start
}

// withIndex reads the index, brought up to date, if there is anything in it.
func (m *Masker) withIndex(read func(*index)) {
	if m == nil {
		return
	}
	m.catchUp()
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.known != nil && len(m.known.values)+len(m.known.prints) > 0 {
		read(m.known)
	}
}

func (m *Masker) change(write func(*index)) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known = newIndex()
	}
	write(m.known)
}
