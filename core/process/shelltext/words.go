// Package shelltext reads shell text with mvdan.cc/sh. It runs and expands nothing.
package shelltext

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Words splits one command, such as the value of EDITOR, and removes its quotes. A
// quote left open ends with the line. Operators such as | are an error.
func Words(line string, windows bool) (words []string, _ error) {
	// In a Windows path, a backslash and the apostrophe of O'Neil are ordinary
	// characters. Private-use characters take their place while the line is parsed.
	const backslash, apostrophe = "\U0010fffc", "\U0010fffd"
	if windows {
		line = strings.ReplaceAll(line, `\`, backslash)
		line = regexp.MustCompile(`(\pL)'(\pL)`).ReplaceAllString(line, "${1}"+apostrophe+"${2}")
	}
	restore := strings.NewReplacer(backslash, `\`, apostrophe, "'")
	for word, err := range syntax.NewParser(syntax.RecoverErrors(1)).WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return nil, err
		}
		words = append(words, restore.Replace(unquote(word.Parts, `\\(.)`)))
	}
	return words, nil
}

// unquote joins the parts of a word. escape matches a backslash and the character that it protects.
func unquote(parts []syntax.WordPart, escape string) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(regexp.MustCompile(escape).ReplaceAllString(part.Value, "$1"))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(unquote(part.Parts, "\\\\([\"$`\\\\])"))
		default:
			// Writing to a strings.Builder cannot fail.
			_ = syntax.NewPrinter().Print(&word, part)
		}
	}
	return word.String()
}
