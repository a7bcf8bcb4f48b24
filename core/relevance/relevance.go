// Package relevance holds the argument and the result of the search for the files that a task is about.
package relevance

import "strings"

// Clues is the argument of the internal operation that ranks a project's files by
// how likely a task is to be about them.
type Clues struct {
	// Words are in lower case, and match parts of words too.
	Words []string
	// Defining counts only a file that defines a word, or is named after it.
	Defining bool
}

// Lead is a file that the clues point at, with its most telling line, and the
// last line that has the same word.
type Lead struct {
	Path       string
	Line, Last int
	Score      float64
	// Found counts the words that the file has.
	Found int
}

// Leads come best first.
type Leads []Lead

func (leads Leads) Text() string {
	var paths []string
	for _, lead := range leads {
		paths = append(paths, lead.Path)
	}
	return strings.Join(paths, "\n")
}
