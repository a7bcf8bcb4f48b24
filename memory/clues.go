package memory

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"localagent/memory/internal/book"
)

const (
	// mostClues is about where a search for each costs as much as parsing.
	mostClues = 16
	// longestClue keeps bytes.Contains to its vectorised search.
	longestClue = 32
)

// clues are bytes of which a record must hold one, at any depth of JSON within
// JSON, for an eraser to change it. They spare the parsing of all the others.
type clues [][]byte

func cluesTo(notes []book.Note) (found clues) {
	for _, note := range notes {
		for _, trace := range append(wordingsOf(note), lineStart+note.ID) {
			var longest string
			for run := range strings.FieldsFuncSeq(trace, oftenEscaped) {
				if len(run) > len(longest) {
					longest = run
				}
			}
			// Wordings differ at their start, so that their ends make one clue.
			clue := []byte(longest[max(0, len(longest)-longestClue):])
			if !slices.ContainsFunc(found, func(other []byte) bool { return bytes.Equal(other, clue) }) {
				found = append(found, clue)
			}
		}
		if len(found) > mostClues {
			return clues{nil} // which everything holds
		}
	}
	return found
}

// oftenEscaped is true of every character that JSON has a short escape for, and
// of those that encoders like to write as \uXXXX. No clue has one.
func oftenEscaped(r rune) bool {
	return r < ' ' || strings.ContainsRune("\"\\/<>&'\u2028\u2029\ufffd", r)
}

// mayBeIn is false only when a record has no clue, and no escape that could hide one.
func (c clues) mayBeIn(record []byte) bool {
	if slices.ContainsFunc(c, func(clue []byte) bool { return bytes.Contains(record, clue) }) {
		return true
	}
	for {
		_, rest, found := bytes.Cut(record, []byte(`\u`))
		if record = rest; !found || len(rest) < 4 {
			return false
		}
		// An escaped backslash can start an escape of the JSON within.
		if r, err := strconv.ParseUint(string(rest[:4]), 16, 16); err == nil && (r == '\\' || !oftenEscaped(rune(r))) {
			return true
		}
	}
}
