package retrieval

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// longestPath is in bytes.
	longestPath = 400
	// mostGuesses bounds the names that are looked up for one task. Those after an @ have as many again.
	mostGuesses = 2000
	// searchedBytes is how much of a text is searched for names without an @.
	searchedBytes = 32 << 10
)

// mention is a file or a folder that a text names.
type mention struct {
	// name is as it was written. path is where that was found, or "", and target where path leads.
	name, path, target string
	// lines is zero if none are given.
	lines Lines
	// marked is set by an @.
	marked bool
}

// mentionFinder finds paths in prose of any language. Brackets may belong to a path or enclose it, and Chinese
// puts no space around one, so spelling alone cannot tell where a path ends: the longest that exists is taken.
type mentionFinder struct {
	// locate returns where a name is found, or "". A folder counts only if the name is marked.
	locate func(name string, marked bool) string

	found   []mention
	guesses map[bool]int
}

// mentionsIn lists what a text names, in order. A name that leads nowhere is listed only if it is marked, outside a code block.
func mentionsIn(text string, locate func(name string, marked bool) string) []mention {
	f := mentionFinder{locate: locate, guesses: map[bool]int{}}
	inCode, passed := false, 0
	for line := range strings.Lines(text) {
		if strings.Count(line, "```")%2 == 1 {
			inCode = !inCode
		}
		for at := 0; at < len(line); {
			if marked := line[at] == '@' && !inCode; marked || passed+at < searchedBytes {
				at += f.step(line, at, marked)
			} else {
				at++
			}
		}
		passed += len(line)
	}
	return f.found
}

// step takes the mention that starts at a position, if one does, and returns how far to move on.
func (f *mentionFinder) step(line string, at int, marked bool) int {
	first, size := utf8.DecodeRuneInString(line[at:])
	before, _ := utf8.DecodeLastRuneInString(line[:at])
	if unicode.IsSpace(first) || f.guesses[marked] >= mostGuesses || !canStart(before, first) {
		return size
	}
	start := at
	if marked {
		start++
		f.guesses[marked]++
	}
	rest := line[start:min(len(line), start+longestPath)]
	quoted, quotedLength := quotedAtStart(rest)
	word := wordAtStart(rest)
	m, length := mention{name: quoted, path: f.try(quoted, marked), marked: marked}, quotedLength
	for end := len(word); m.path == "" && end > 0; end-- {
		if canEnd(word, end) {
			m.name, length = strings.ReplaceAll(word[:end], `\ `, " "), end
			m.path = f.try(m.name, marked)
		}
	}
	if m.path == "" {
		if name := cmp.Or(quoted, likelyName(word)); marked && name != "" {
			f.found = append(f.found, mention{name: name, marked: true})
			return size + max(quotedLength, len(name))
		}
		return size
	}
	m.lines = linesAtStart(rest[length:])
	f.found = append(f.found, m)
	return start - at + length
}

func (f *mentionFinder) try(name string, marked bool) string {
	plausible := strings.ContainsFunc(name, isAlphanumeric) || marked && name == "./"
	// Windows would take "a.go." for a.go.
	if !plausible || strings.HasSuffix(name, ".") || !marked && !looksLikePath(name) {
		return ""
	}
	f.guesses[marked]++
	return f.locate(name, marked)
}

// looksLikePath passes src/a, a.go, .gitignore and Makefile.
func looksLikePath(name string) bool {
	last, _ := utf8.DecodeLastRuneInString(name)
	ending := strings.TrimPrefix(path.Ext(name), ".")
	hasEnding := ending != "" && !strings.ContainsFunc(ending, func(r rune) bool { return !inSpacedWord(r) })
	return hasEnding || strings.ContainsAny(name, `/\`) && inSpacedWord(last) || strings.HasSuffix(name, "file") && name != "file"
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// inSpacedWord reports whether a character belongs to a word, in a script that sets its words apart.
func inSpacedWord(r rune) bool {
	if r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai) {
		return false
	}
	return isAlphanumeric(r) || unicode.IsMark(r) || r == '_' || r == '-'
}

// canStart is false in the middle of a word, a path or a mail address.
func canStart(before, first rune) bool {
	newScript := isAlphanumeric(first) && !inSpacedWord(first)
	return !strings.ContainsRune(`/\.~`, before) && (!inSpacedWord(before) || newScript)
}

// canEnd keeps a.go from being found in a.gob, a.go.bak or a.go/b.
func canEnd(word string, end int) bool {
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(word[end:], "."))
	inFolder := strings.ContainsRune(`/\`, rune(word[end-1])) && end < len(word) && (isAlphanumeric(next) || next == '(' || next == '[')
	return (end == len(word) || utf8.RuneStart(word[end])) && !inFolder && !inSpacedWord(next) && next != '/' && next != '\\'
}

// wordAtStart ends at a space, unless that is escaped as a terminal does for a dropped file.
func wordAtStart(text string) string {
	for i, r := range text {
		if unicode.IsSpace(r) && (r != ' ' || i == 0 || text[i-1] != '\\') {
			return text[:i]
		}
	}
	return text
}

// quotedAtStart returns what is in the quotes that a text starts with, and the length with them.
func quotedAtStart(text string) (inner string, length int) {
	for _, quotes := range [][2]string{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}} {
		if rest, opens := strings.CutPrefix(text, quotes[0]); opens {
			if inner, _, closes := strings.Cut(rest, quotes[1]); closes {
				return inner, len(quotes[0] + inner + quotes[1])
			}
		}
	}
	return "", 0
}

// likelyName is the part of a word that was meant as a path, when none exists.
func likelyName(word string) string {
	if end := strings.IndexAny(word, ",;\"'`，。、"); end >= 0 {
		word = word[:end]
	}
	if !strings.ContainsFunc(word, isAlphanumeric) {
		return ""
	}
	return strings.TrimRight(word, ".:!?)]")
}

// linesAtStart reads :12, :12-30, #L12 or #L12-L30.
func linesAtStart(text string) Lines {
	number := func(marks ...string) int {
		at := slices.IndexFunc(marks, func(mark string) bool { return strings.HasPrefix(text, mark) })
		if at < 0 {
			return 0
		}
		digits := strings.TrimPrefix(text[len(marks[at]):], "L")
		text = strings.TrimLeft(digits, "0123456789")
		n, _ := strconv.Atoi(digits[:len(digits)-len(text)]) // 0 for no number, and the largest for too large a one
		return n
	}
	start := number(":", "#")
	end := cmp.Or(number("-", "–"), start)
	if start == 0 && end == 0 {
		return Lines{}
	}
	return Lines{max(min(start, end), 1), max(start, end)}
}
