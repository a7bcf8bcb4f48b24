package edit

import (
	"fmt"
	"strings"
)

// lexicalRules says how a language writes comments and strings, so that brackets inside them can be
// skipped. This is no parser, so its findings can be wrong.
type lexicalRules struct {
	language string
	comment  string
	// spans are the openings and closings of what may run over several lines.
	spans []span
	// quotes open a string that ends on its line.
	quotes string
	// strict is set where a string that does not end on its line is a mistake.
	strict bool
	// characters is set if ' may enclose one character, and patterns if / may enclose a regular expression.
	characters, patterns bool
}

type span struct {
	opening, closing string
	escapes          bool
}

func spellingOf(extension string) (s lexicalRules, known bool) {
	block := span{"/*", "*/", false}
	s = lexicalRules{comment: "//", quotes: `"`, characters: true, spans: []span{block}}
	switch extension {
	case ".py":
		s = lexicalRules{language: "Python", comment: "#", quotes: `"'`, strict: true, spans: []span{{`"""`, `"""`, true}, {`'''`, `'''`, true}}}
	case ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts":
		s.language, s.quotes, s.patterns = "JavaScript", `"'`, true
		s.spans = append(s.spans, span{"`", "`", true})
		if strings.HasSuffix(extension, "ts") {
			s.language = "TypeScript"
		}
	case ".java":
		s.language, s.spans = "Java", append(s.spans, span{`"""`, `"""`, true})
	case ".cs":
		s.language, s.spans = "C#", append(s.spans, span{`"""`, `"""`, false}, span{`@"`, `"`, false}, span{`@$"`, `"`, false})
	case ".rs":
		s.language, s.spans = "Rust", append(s.spans, span{`r##"`, `"##`, false}, span{`r#"`, `"#`, false}, span{`"`, `"`, true})
	}
	return s, s.language != ""
}

func (s lexicalRules) check(source string) (line int, reason string) {
	var open []int
	for at := 0; at < len(source); at++ {
		end, unended := s.skip(source, at)
		switch letter := source[at]; {
		case unended:
			return lineAt(source, at), "the string or comment that begins here does not end"
		case end > at:
			at = end - 1
		case strings.IndexByte("([{", letter) >= 0:
			open = append(open, at)
		case strings.IndexByte(")]}", letter) < 0:
		case len(open) == 0 || source[open[len(open)-1]] != "([{"[strings.IndexByte(")]}", letter)]:
			return lineAt(source, at), fmt.Sprintf("this %c closes nothing", letter)
		default:
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		last := open[len(open)-1]
		return lineAt(source, last), fmt.Sprintf("this %c is never closed", source[last])
	}
	return 0, ""
}

// skip gives the end of the comment or literal that begins at an offset, or that offset.
func (s lexicalRules) skip(source string, at int) (end int, unended bool) {
	rest := source[at:]
	if strings.IndexByte("\"'`/#@r", rest[0]) < 0 {
		return at, false
	}
	if strings.HasPrefix(rest, s.comment) {
		line, _, _ := strings.Cut(rest, "\n")
		return at + len(line), false
	}
	for _, span := range s.spans {
		if inside, found := strings.CutPrefix(rest, span.opening); found {
			length, ended := lengthThrough(inside, span.closing, span.escapes, false)
			return at + len(span.opening) + length, !ended
		}
	}
	switch {
	case strings.IndexByte(s.quotes, rest[0]) >= 0, s.characters && rest[0] == '\'' && len(rest) > 2 && (rest[1] == '\\' || rest[2] == '\''):
		length, ended := lengthThrough(rest[1:], rest[:1], true, true)
		return at + 1 + length, !ended && s.strict
	case s.patterns && rest[0] == '/' && expectsValue(source[:at]):
		return at + 1 + patternLength(rest[1:]), false
	}
	return at, false
}

// lengthThrough is the length of text up to and with closing, or else of all that was looked at.
func lengthThrough(text, closing string, escapes, oneLine bool) (length int, ended bool) {
	for ; length < len(text) && (!oneLine || text[length] != '\n'); length++ {
		if strings.HasPrefix(text[length:], closing) {
			return length + len(closing), true
		}
		if escapes && text[length] == '\\' {
			length++
		}
	}
	return length, false
}

// expectsValue tells the slash that begins a pattern from the one that divides.
func expectsValue(before string) bool {
	before = strings.TrimRight(before, " \t\n")
	return before == "" || strings.IndexByte("(,=:[!&|?{;>+", before[len(before)-1]) >= 0 || strings.HasSuffix(before, "return")
}

func patternLength(text string) (length int) {
	for inClass := false; length < len(text) && text[length] != '\n'; length++ {
		switch text[length] {
		case '\\':
			length++
		case '[', ']':
			inClass = text[length] == '['
		case '/':
			if !inClass {
				return length + 1
			}
		}
	}
	return length
}
