// Package words has the tests on words that several parts of the agent share.
package words

import (
	"strings"
	"unicode"
)

// InName reports whether a character can be part of an identifier.
func InName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// Among reports whether a list, with a space before and after each word, holds a word.
func Among(list, word string) bool { return strings.Contains(list, " "+word+" ") }
