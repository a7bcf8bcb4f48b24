package commands

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func pageNames() []string {
	top, _ := fs.Glob(os.DirFS(repository), "docs/*.md")
	below, _ := fs.Glob(os.DirFS(repository), "docs/*/*.md")
	return slices.Concat(top, below, []string{"README.md"})
}

// A block is code, fenced or indented.
type block struct{ language, text string }

// splitPage parts a page into its prose and its blocks.
func splitPage(t testing.TB, name string) (prose string, blocks []block) {
	var text strings.Builder
	fenced, indented := false, false
	for line := range strings.Lines(read(t, name)) {
		language, isFence := strings.CutPrefix(line, "```")
		code, hasIndent := strings.CutPrefix(line, "    ")
		switch {
		case isFence:
			fenced = !fenced
			if fenced {
				blocks = append(blocks, block{language: strings.TrimSpace(language)})
			}
		case fenced:
			blocks[len(blocks)-1].text += line
		case hasIndent:
			if !indented {
				blocks = append(blocks, block{})
			}
			blocks[len(blocks)-1].text += code
		default:
			text.WriteString(line)
		}
		indented = !fenced && (hasIndent || indented && line == "\n")
	}
	return text.String(), blocks
}

// commandLines finds each use of the program in a piece of code, and gives the words after its name.
func commandLines(code string) (lines [][]string) {
	// It starts a line, or follows a prompt, a pipe, a bracket, an assignment, a key, -- or a schedule.
	start := regexp.MustCompile(`(?:^\s*|[$|=:*] |-- |\(|/TR "\S*)localagent(?:\.exe)? `)
	for line := range strings.SplitSeq(strings.ReplaceAll(code, "\\\n", ""), "\n") {
		// Where commands have a prompt, the other lines are their output.
		if strings.HasPrefix(code, "$ ") && !strings.HasPrefix(line, "$ ") {
			continue
		}
		for _, at := range start.FindAllStringIndex(line, -1) {
			lines = append(lines, shellWords(line[at[1]:]))
		}
	}
	return lines
}

// shellWords reads up to the end of a simple command, or to a remark after two
// spaces. The brackets of a synopsis are dropped, so what is optional counts as given.
func shellWords(line string) (words []string) {
	word := regexp.MustCompile(`^ ?((?:"[^"]*"|'[^']*'|[^\s"'|<>)#;\\]|\\[^|])+)`)
	for match := word.FindStringSubmatch(line); match != nil && !strings.HasPrefix(line, " 2>"); match = word.FindStringSubmatch(line) {
		line = line[len(match[0]):]
		words = append(words, regexp.MustCompile(`"([^"]*)"|'([^']*)'|[\[\]]`).ReplaceAllString(match[1], "$1$2"))
	}
	return words
}

func codeSpans(prose string) (spans []string) {
	for _, span := range regexp.MustCompile("`([^`\n]+)`").FindAllStringSubmatch(prose, -1) {
		spans = append(spans, span[1])
	}
	return spans
}

// anchors are the names that GitHub gives to a page's headings.
func anchors(prose string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose, -1) {
		names = append(names, strings.Map(func(r rune) rune {
			switch {
			case r == ' ', r == '-':
				return '-'
			case r == '_', unicode.IsLetter(r), unicode.IsDigit(r):
				return unicode.ToLower(r)
			}
			return -1
		}, heading[1]))
	}
	return names
}
