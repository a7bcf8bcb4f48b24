// Package seen tracks which lines of which version of a file a model has been
// shown, so that it can be kept from replacing any others. It does no I/O, and
// every text that it is given is masked, as the model gets it.
package seen

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"

	"localagent/core/diff"
)

// heldBytes bounds the texts that wait to be shown.
const heldBytes = 32 << 20

// Files is what one model has seen. A line gets there in two steps, Read and then
// Shown, since much that is read for a model is cut or dropped on the way to it.
// The zero value has seen nothing. A nil Files ignores Read, Shown and Forget.
type Files struct {
	mu      sync.Mutex
	records map[string]record
	// waiting has the last text read of each file, oldest first, until all of it is shown.
	waiting []pending
}

// record is the version of a file that the model last saw any of.
type record struct {
	Version string `json:"version"`
	// Seen holds the first and last line, from 1, of each stretch that it saw.
	Seen [][2]int `json:"seen,omitempty"`
}

type pending struct {
	path, text, version string
	lines               []string
}

// Line is how a numbered line is worded for a model, without a line break.
func Line(number int, line string) string {
	line = strings.TrimSuffix(line, "\n")
	if line == "" {
		return strconv.Itoa(number) + "|"
	}
	return strconv.Itoa(number) + "| " + line
}

// Read notes a file's whole text, some of which may be about to reach the model.
func (f *Files) Read(path, text string) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopWaiting(path)
	f.waiting = append(f.waiting, pending{path, text, versionOf(text), diff.Lines(text)})
	size := 0
	for i, p := range slices.Backward(f.waiting) {
		size += len(p.text)
		if size > heldBytes {
			f.waiting = slices.Delete(f.waiting, 0, i+1)
			break
		}
	}
}

// Shown notes a message that has reached the model. A file that was Read counts
// as seen if the message holds all of it, and otherwise line by numbered line.
func (f *Files) Shown(message string) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.waiting) == 0 {
		return
	}
	numbered := numberedLines(message)
	f.waiting = slices.DeleteFunc(f.waiting, func(p pending) bool {
		seen, found := f.seenLines(p.path, p.version, len(p.lines)), false
		body := strings.TrimSpace(p.text)
		if body == "" || strings.Contains(message, "\n"+body) || strings.Contains(message, "\n"+strings.TrimRight(p.text, "\n")) {
			seen, found = slices.Repeat([]bool{true}, len(p.lines)), true
		}
		for _, n := range numbered {
			if n.number <= len(p.lines) && n.line == Line(n.number, p.lines[n.number-1]) {
				seen[n.number-1], found = true, true
			}
		}
		if found {
			f.store(p.path, p.version, seen)
		}
		return !slices.Contains(seen, false)
	})
}

// Wrote notes the model's own edit, which took a text at one path to a text at
// the same or another. It knows the lines that it wrote, and still those that it saw.
func (f *Files) Wrote(from, before, to, after string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	oldLines, newLines := diff.Lines(before), diff.Lines(after)
	old := f.seenLines(from, versionOf(before), len(oldLines))
	var seen []bool
	passed := 0
	for _, change := range diff.Changes(oldLines, newLines) {
		seen = append(seen, old[passed:change.OldStart]...)
		seen = append(seen, slices.Repeat([]bool{true}, change.NewEnd-change.NewStart)...)
		passed = change.OldEnd
	}
	f.stopWaiting(from)
	f.stopWaiting(to)
	delete(f.records, from)
	f.store(to, versionOf(after), append(seen, old[passed:]...))
}

// Forget is for when the model's context has been shortened, and it no longer
// has the files' text. Which version it last saw is kept.
func (f *Files) Forget() {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for path, r := range f.records {
		f.records[path] = record{Version: r.Version}
	}
}

// Changed reports whether the model has seen a version of a file other than text.
func (f *Files) Changed(path, text string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	r, known := f.records[path]
	return known && r.Version != versionOf(text)
}

// Unseen lists the lines of a file's text, from 1, that the model has not seen.
// It is empty if they are all blank.
func (f *Files) Unseen(path, text string) (numbers []int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	lines, filled := diff.Lines(text), false
	for i, seen := range f.seenLines(path, versionOf(text), len(lines)) {
		if !seen {
			numbers, filled = append(numbers, i+1), filled || strings.TrimSpace(lines[i]) != ""
		}
	}
	if !filled {
		return nil
	}
	return numbers
}

// MarshalJSON stores no text, only hashes and line numbers.
func (f *Files) MarshalJSON() ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.records == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(f.records)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (f *Files) UnmarshalJSON(raw []byte) error { return json.Unmarshal(raw, &f.records) }

func (f *Files) stopWaiting(path string) {
	f.waiting = slices.DeleteFunc(f.waiting, func(p pending) bool { return p.path == path })
}

func (f *Files) seenLines(path, version string, count int) []bool {
	seen := make([]bool, count)
	if r := f.records[path]; r.Version == version {
		for _, stretch := range r.Seen {
			for number := max(stretch[0], 1); number <= min(stretch[1], count); number++ {
				seen[number-1] = true
			}
		}
	}
	return seen
}

func (f *Files) store(path, version string, seen []bool) {
	r := record{Version: version}
	for i := range seen {
		if seen[i] && i > 0 && seen[i-1] {
			r.Seen[len(r.Seen)-1][1]++
		} else if seen[i] {
			r.Seen = append(r.Seen, [2]int{i + 1, i + 1})
		}
	}
	if f.records == nil {
		f.records = map[string]record{}
	}
	f.records[path] = r
}

func versionOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

type numberedLine struct {
	number int
	line   string
}

func numberedLines(message string) (found []numberedLine) {
	for line := range strings.SplitSeq(message, "\n") {
		digits, _, ok := strings.Cut(line, "|")
		if number, err := strconv.Atoi(digits); ok && err == nil && number > 0 {
			found = append(found, numberedLine{number, line})
		}
	}
	return found
}
