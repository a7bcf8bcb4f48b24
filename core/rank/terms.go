// Package rank is the one stemmer and the one ranking, BM25, for every search by
// words. Its terms are stemmed words, the parts of identifiers, and pairs of letters
// in scripts that use no spaces. It does no I/O. Terms are stored in indexes, so a
// change to them needs a new format for each index.
package rank

import (
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// Splitter remembers the words that it has stemmed. It is for one goroutine.
type Splitter struct{ stems map[string]string }

// Document returns the terms under which a text can be found.
func (s *Splitter) Document(text string) []string { return s.split(text, true) }

// Query returns the terms to look for.
func (s *Splitter) Query(text string) []string { return s.split(text, false) }

func (s *Splitter) split(text string, singleLetters bool) (terms []string) {
	runes := []rune(unaccented(text))
	for at := 0; at < len(runes); {
		end := at + 1
		switch {
		case unspaced(runes[at]):
			for end < len(runes) && unspaced(runes[end]) {
				end++
			}
			terms = appendPairs(terms, runes[at:end], singleLetters)
		case inWord(runes[at]):
			end = identifierEnd(runes, at)
			terms = s.appendIdentifier(terms, runes[at:end])
		}
		at = end
	}
	return terms
}

func unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxLatin1 && unicode.IsMark(r)) && !unspaced(r)
}

func isJoiner(r rune) bool { return r == '_' || r == '-' || r == '.' }

// identifierEnd reads on through snake_case, kebab-case and file.names, and
// takes the signs of C++ and C#.
func identifierEnd(runes []rune, start int) int {
	end := start
	for end < len(runes) && (inWord(runes[end]) || isJoiner(runes[end]) && end+1 < len(runes) && inWord(runes[end+1])) {
		end++
	}
	for single := end == start+1; single && end < min(len(runes), start+3) && (runes[end] == '+' || runes[end] == '#'); {
		end++
	}
	return end
}

func appendPairs(terms []string, run []rune, singleLetters bool) []string {
	for i, r := range run {
		// One Han character can be a word; one kana is hardly ever.
		if len(run) == 1 || singleLetters && unicode.In(r, unicode.Han, unicode.Hangul) {
			terms = append(terms, string(r))
		}
		if i > 0 {
			terms = append(terms, string(run[i-1:i+1]))
		}
	}
	return terms
}

// appendIdentifier adds each part and then the whole, so that userID, user_id
// and "user id" find one another.
func (s *Splitter) appendIdentifier(terms []string, runes []rune) []string {
	parts := make([]string, 0, 8)
	start := 0
	for at := 1; at <= len(runes); at++ {
		separator := at < len(runes) && isJoiner(runes[at])
		if at > start && (at == len(runes) || separator || startsPart(runes, at)) {
			parts = append(parts, lower(string(runes[start:at])))
			start = at
			if separator {
				start++
			}
		}
	}
	if len(parts) > 1 {
		parts = append(parts, strings.Join(parts, ""))
	}
	for _, part := range parts {
		if stem := s.stem(part); stem != "" {
			terms = append(terms, stem)
		}
	}
	return terms
}

func startsPart(runes []rune, at int) bool {
	before, here := runes[at-1], runes[at]
	if unicode.IsDigit(before) != unicode.IsDigit(here) {
		return true
	}
	if !unicode.IsUpper(here) || !unicode.IsUpper(before) {
		return unicode.IsUpper(here)
	}
	// HTTPServer has two parts, and URLs has one.
	lowerAt := func(i int) bool { return i < len(runes) && unicode.IsLower(runes[i]) }
	return lowerAt(at+1) && (runes[at+1] != 's' || lowerAt(at+2))
}

func (s *Splitter) stem(word string) string {
	const mostRemembered = 1 << 15
	// No ending has a digit, so there is nothing to take off.
	if word == "" || word[len(word)-1] <= '9' && word[len(word)-1] >= '0' {
		return word
	}
	stem, known := s.stems[word]
	if !known {
		if s.stems == nil {
			s.stems = map[string]string{}
		} else if len(s.stems) == mostRemembered {
			clear(s.stems)
		}
		stem = Stem(word)
		s.stems[word] = stem
	}
	return stem
}

// Stem is the term for a word in lower case. It is empty for a stop word such as "the".
func Stem(word string) string {
	const longestWord = 64
	switch {
	case len(word) > longestWord:
		return word
	case word == "apis" || word == "clis" || word == "uris" || word == "cpus" || word == "gpus":
		return word[:3] // the stemmer spares words such as "basis" and "bonus"
	case stopWord(word):
		return ""
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// Prefix is the start that a word shares with its stem, such as "quer" for "query".
// It finds the word's other forms in text that has not been split into terms.
func Prefix(word string) string {
	stem := Stem(word)
	for !strings.HasPrefix(word, stem) {
		stem = stem[:len(stem)-1]
	}
	// The "op" of "ops" would be found everywhere.
	const shortest = 3
	if stem != "" && len(stem) < shortest {
		return word
	}
	return stem
}
