package fault

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxWordLength bounds the quadratic comparison; no name in the product is longer.
const maxWordLength = 200

// Closest returns the option that word was probably meant to be, or "".
func Closest(word string, options []string) string {
	if word == "" || len(word) > maxWordLength {
		return ""
	}
	word = strings.ToLower(word)
	best, bestDistance := "", max(2, len(word)/3)+1
	for _, option := range options {
		lower := strings.ToLower(option)
		distance := levenshtein.ComputeDistance(word, lower)
		if len(word) >= 3 && strings.HasPrefix(lower, word) {
			distance = min(distance, 2)
		}
		if distance < bestDistance && distance < len(word) {
			best, bestDistance = option, distance
		}
	}
	return best
}

// Suggest is a hint for a misspelt word: the likely spelling, else the options.
func Suggest(word string, options []string) string {
	if closest := Closest(word, options); closest != "" {
		return fmt.Sprintf("Did you mean %q?", closest)
	}
	if len(options) == 0 {
		return ""
	}
	return "Use one of: " + strings.Join(options, ", ") + "."
}
