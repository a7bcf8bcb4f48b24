package index

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"localagent/core/rank"
)

const (
	maxClues = 400
	// A word counts for less after the first line, which sums a task up.
	laterWeight = 0.4
	// pairWeight is for two words in a row, which code may have as one name.
	pairWeight = 0.5
)

// clue is a term of a query.
type clue struct {
	term   term
	weight float64
	// isName is set if the query spells it as code does, or a test that the query names calls it.
	isName bool
}

// query is what a text says about where to look.
type query struct {
	clues []clue
	// firstWords counts the words of the first line, but for stop words.
	firstWords int
	// position finds a term's clue.
	position map[term]int
	// mentions are the words that could be files, by their last part in lower case.
	mentions map[string][]mention
	// timeless leaves out when files were changed.
	timeless bool
}

// mention is a path in lower case, and the line after it, or 0.
type mention struct {
	path string
	line int
}

func parseQuery(text string) *query {
	if len(text) > maxQuery {
		text = strings.ToValidUTF8(text[:maxQuery/2]+"\n"+text[len(text)-maxQuery/2:], "")
	}
	q := &query{position: map[term]int{}, mentions: mentionsIn(text)}
	var splitter rank.Splitter
	weight := 1.0
	for line := range strings.Lines(strings.TrimSpace(text)) {
		previous, previousEnd := "", 0
		for start, end := nextWord(line, 0); start < end; start, end = nextWord(line, end) {
			word := line[start:end]
			terms := splitter.Query(word)
			isIssueNumber := word[0]-'0' < 10 && hasSuffix(line[:start], "#")
			if isData(word) || isIssueNumber || len(terms) == 0 {
				previous = ""
				continue
			}
			if weight == 1 {
				q.firstWords++
			}
			for i, t := range terms {
				q.add(hashed(t), weight, i == len(terms)-1 && spelledAsCode(line, start, end))
			}
			if previous != "" && start == previousEnd+1 {
				pair := splitter.Query(previous + "_" + word)
				q.addPair(pair, weight, line[previousEnd] == '-')
			}
			previous, previousEnd = word, end
		}
		weight = laterWeight
	}
	return q
}

// addPair adds the term of two words joined. With a hyphen they are one name, as in Get-Item.
func (q *query) addPair(terms []string, weight float64, hyphenated bool) {
	if len(terms) == 0 {
		return
	}
	if !hyphenated {
		weight *= pairWeight
	}
	q.add(hashed(terms[len(terms)-1]), weight, hyphenated)
}

func (q *query) add(t term, weight float64, isName bool) {
	// Saying a word again adds to its weight, up to a point.
	const repeatShare, mostWeight = 0.25, 1.5
	if at, known := q.position[t]; known {
		c := &q.clues[at]
		c.weight, c.isName = min(max(c.weight, weight)+repeatShare*min(c.weight, weight), mostWeight), c.isName || isName
	} else if len(q.clues) < maxClues && t != 0 {
		q.position[t], q.clues = len(q.clues), append(q.clues, clue{term: t, weight: weight, isName: isName})
	}
}

// clue is the zero clue for a term that the query lacks.
func (q *query) clue(t term) clue {
	if at, known := q.position[t]; known {
		return q.clues[at]
	}
	return clue{}
}

// spelledAsCode reports whether a word is written as in user_id, userID, `user`, a.user or user().
func spelledAsCode(line string, start, end int) bool {
	word := line[start:end]
	hasHump := word[1:] != strings.ToLower(word[1:]) && word != strings.ToUpper(word)
	return hasHump || strings.Contains(word, "_") || hasSuffix(line[:start], "`", ".", "::") ||
		strings.HasPrefix(line[end:], "()") || strings.HasPrefix(line[end:], "`")
}

// mentionsIn finds paths, each with its line as compilers and stack traces give it:
// a.go:12, a.cs(12,3), a.cs:line 12, "a.py", line 12 or a.ps1: line 12.
func mentionsIn(text string) map[string][]mention {
	found := map[string][]mention{}
	text = strings.ToLower(strings.ReplaceAll(text, `\`, "/"))
	inPath := func(c byte) bool { return inWord(c) || c == '/' || c == '.' || c == '-' }
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && inPath(text[end]); {
			end++
		}
		m := mention{path: strings.TrimRight(text[start:end], ".")}
		if path.Ext(m.path) == "" {
			continue
		}
		if rest := strings.TrimLeft(text[end:], `:(", `); !strings.HasPrefix(text[end:], " ") || strings.HasPrefix(rest, "line ") {
			rest = strings.TrimPrefix(rest, "line ")
			m.line, _ = strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
		}
		m.path = path.Clean(m.path)
		if name := path.Base(m.path); !slices.Contains(found[name], m) {
			found[name] = append(found[name], m)
		}
	}
	return found
}

// pointsAt reports whether the query names a file, and which of its lines. A trace may have more
// of the path than the project has, or less.
func (q *query) pointsAt(target string) (named bool, lines []int) {
	if len(q.mentions) == 0 {
		return false, nil
	}
	target = strings.ToLower(target)
	for _, m := range q.mentions[path.Base(target)] {
		if strings.HasSuffix("/"+m.path, "/"+target) || strings.HasSuffix(target, "/"+strings.TrimLeft(m.path, "./")) {
			named = true
			if m.line > 0 {
				lines = append(lines, m.line)
			}
		}
	}
	return named, lines
}

// isAbout is 1 if a short first line has one of some words, and less the more else that line says.
func (q *query) isAbout(words ...string) float64 {
	const short = 4
	if !slices.ContainsFunc(words, func(word string) bool { return q.clue(hashed(rank.Stem(word))).weight >= 1 }) {
		return 0
	}
	return min(short/float64(max(q.firstWords, 1)), 1)
}
