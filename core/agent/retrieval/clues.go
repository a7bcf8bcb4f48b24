package retrieval

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"localagent/core/agent/internal/words"
	"localagent/core/rank"
)

const mostClues, shortestClue = 32, 3

// PathsIn finds the words that could be file names: src/a.go, @Makefile, "my notes.txt".
func PathsIn(text string) (names []string) {
	for _, quote := range []string{`"`, "`", "'"} {
		for i, quoted := range strings.Split(text, quote) {
			if i%2 == 1 && strings.Contains(quoted, " ") && path.Ext(quoted) != "" && !strings.Contains(quoted, "\n") {
				names = append(names, quoted)
			}
		}
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`()[]<>,;=", r) }) {
		word, marked := strings.CutPrefix(word, "@")
		// What follows a colon is a line number, unless it is a drive's.
		if colon := strings.IndexByte(word[min(2, len(word)):], ':'); colon >= 0 {
			word = word[:colon+2]
		}
		word = strings.TrimRight(word, ".!?")
		if marked || strings.ContainsAny(word, `./\`) || strings.HasSuffix(word, "file") && word != "file" {
			names = append(names, word)
		}
	}
	return names
}

// CluesIn picks the words of a task that could occur in its files. A compound,
// such as an address or a version, counts whole and by its parts.
func CluesIn(task string) (clues []string) {
	for compound := range strings.FieldsSeq(strings.ToLower(task)) {
		compound = strings.TrimFunc(compound, func(r rune) bool { return !words.InName(r) })
		parts := strings.FieldsFunc(compound, func(r rune) bool { return !words.InName(r) })
		if len(parts) > 1 {
			parts = append(parts, compound)
		}
		for _, word := range parts {
			word = rank.Prefix(word)
			if len(word) >= shortestClue && !slices.Contains(clues, word) && len(clues) < mostClues {
				clues = append(clues, word)
			}
		}
	}
	return clues
}

// NamesIn finds what code calls, and the files that it mentions.
func NamesIn(code string) (names []string) {
	code = strings.ToLower(code)
	for start, end := 0, 0; start < len(code) && len(names) < mostClues; start = end + 1 {
		length := strings.IndexFunc(code[start:], func(r rune) bool { return r < unicode.MaxASCII && !words.InName(r) })
		if length < 0 {
			break
		}
		end = start + length
		name, inPath := code[start:end], start > 0 && (code[start-1] == '/' || code[start-1] == '\\')
		if len(name) >= 3 && (code[end] == '(' || inPath) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
