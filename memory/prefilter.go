package memory

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"localagent/memory/internal/book"
)

const (
	// Beyond needleLimit, searching for each costs more than parsing the record.
	needleLimit = 16
	// needleLength keeps bytes.Contains to its vectorised search.
	needleLength = 32
)

// A record is parsed only if it contains one of these byte strings. They are chosen
// to look the same however deeply JSON is nested within JSON.
type prefilter [][]byte

func prefilterFor(notes []book.Note) (found prefilter) {
	for _, note := range notes {
		for _, trace := range append(wordingsOf(note), lineStart+note.ID) {
			var longest string
			for run := range strings.FieldsFuncSeq(trace, oftenEscaped) {
				if len(run) > len(longest) {
					longest = run
				}
			}
			// Wordings differ at their start, so that their ends make one needle.
			needle := []byte(longest[max(0, len(longest)-needleLength):])
			if !slices.ContainsFunc(found, func(other []byte) bool { return bytes.Equal(other, needle) }) {
				found = append(found, needle)
			}
		}
		if len(found) > needleLimit {
			return prefilter{nil} // every record contains the empty string
		}
	}
	return found
}

// oftenEscaped is true of every character that JSON has a short escape for, and
// of those that encoders like to write as \uXXXX. No needle has one.
func oftenEscaped(r rune) bool {
	return r < ' ' || strings.ContainsRune("\"\\/<>&'\u2028\u2029\ufffd", r)
}

// mayMatch is false only when a record has no needle, and no escape that could hide one.
func (c prefilter) mayMatch(record []byte) bool {
	if slices.ContainsFunc(c, func(needle []byte) bool { return bytes.Contains(record, needle) }) {
		return true
	}
	for {
		_, rest, found := bytes.Cut(record, []byte(`\u`))
		record = rest
		if !found || len(rest) < 4 {
			return false
		}
		// An escaped backslash can start an escape of the JSON within.
		if r, err := strconv.ParseUint(string(rest[:4]), 16, 16); err == nil && (r == '\\' || !oftenEscaped(rune(r))) {
			return true
		}
	}
}
