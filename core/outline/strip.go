package outline

import (
	"strings"
	"unicode/utf8"
)

// inString stands for each byte of a string after its first.
const inString = '\x01'

// stripped returns text with its comments turned into spaces and its strings blanked,
// so that every bracket and word that is left is code. Offsets and lines stay as they are.
func (l language) stripped(text string) string {
	code := []byte(text)
	fill := func(from, to int, with byte) {
		for i := from; i < to; i++ {
			if code[i] != '\n' {
				code[i] = with
			}
		}
	}
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '/', '#', '<', '"', '\'', '`':
			if end := l.commentEnd(text, at); end > at {
				fill(at, end, ' ')
				at = end - 1
			} else if end := l.stringEnd(text, at); end > at {
				fill(at, end, inString)
				code[at], at = '"', end-1
			}
		}
	}
	return string(code)
}

// past is the offset after the next closer, or the text's end.
func past(text string, from int, closer string) int {
	if at := strings.Index(text[from:], closer); at >= 0 {
		return from + at + len(closer)
	}
	return len(text)
}

// commentEnd is 0 if no comment starts at an offset.
func (l language) commentEnd(text string, at int) int {
	switch rest := text[at:]; {
	case l == powerShell && strings.HasPrefix(rest, "<#"):
		return past(text, at+2, "#>")
	case l.hashComments():
		// A shell has $# and ${#name}.
		if rest[0] == '#' && (l != shell || at == 0 || text[at-1] <= ' ') {
			return past(text, at, "\n")
		}
	case strings.HasPrefix(rest, "//"):
		return past(text, at, "\n")
	case strings.HasPrefix(rest, "/*"):
		return past(text, at+2, "*/")
	}
	return 0
}

// stringEnd is 0 if no string, character or regular expression starts at an offset.
func (l language) stringEnd(text string, at int) int {
	quote, before, rest := text[at], text[:at], text[at:]
	switch {
	case quote == '/' && l == javaScript:
		return patternEnd(text, at)
	case quote == '`' && l == golang:
		return past(text, at+1, "`")
	case quote == '`' && l == javaScript:
		return templateEnd(text, at)
	case quote == '`' && l == powerShell:
		return min(at+2, len(text)) // It escapes the next character.
	case quote != '"' && quote != '\'':
		return 0
	case l == powerShell && strings.HasSuffix(before, "@"):
		return past(text, at, "\n"+rest[:1]+"@")
	case l == powerShell && quote == '"':
		return closedBy(text, at+1, `"`, '`', true)
	case l == powerShell:
		return past(text, at+1, "'")
	case l == cSharp && quote == '"' && (strings.HasSuffix(before, "@") || strings.HasSuffix(before, "@$")):
		end := past(text, at+1, `"`)
		for strings.HasPrefix(text[end:], `"`) {
			end = past(text, end+1, `"`)
		}
		return end
	case strings.HasPrefix(rest, `"""`), l == python && strings.HasPrefix(rest, "'''"):
		return closedBy(text, at+3, rest[:3], '\\', true)
	case quote == '\'' && (l == rust || l == cFamily):
		// This may be a lifetime, or part of a number.
		if _, size := utf8.DecodeRuneInString(rest[1:]); !strings.HasPrefix(rest[1:], `\`) && !strings.HasPrefix(rest[1+size:], "'") {
			return 0
		}
	case l == rust:
		if bare := strings.TrimRight(before, "#"); strings.HasSuffix(bare, "r") {
			return past(text, at+1, `"`+before[len(bare):])
		}
		return closedBy(text, at+1, `"`, '\\', true)
	case l == cFamily && strings.HasSuffix(before, "R"):
		const longestDelimiter = 16
		if delimiter, _, isRaw := strings.Cut(rest[1:min(len(rest), longestDelimiter+2)], "("); isRaw {
			return past(text, at+1, ")"+delimiter+`"`)
		}
	}
	return closedBy(text, at+1, rest[:1], '\\', false)
}

// closedBy finds the end of a string with escapes. One that must close on its line ends there at the latest.
func closedBy(text string, from int, closer string, escape byte, multiline bool) int {
	for at := from; at < len(text); at++ {
		switch c := text[at]; {
		case c == escape:
			at++
		case c == closer[0] && strings.HasPrefix(text[at:], closer):
			return at + len(closer)
		case c == '\n' && !multiline:
			return at
		}
	}
	return len(text)
}

// templateEnd finds the end of a JavaScript template, in which others may be nested.
func templateEnd(text string, start int) int {
	open := []byte{'`'}
	for at := start + 1; at < len(text); at++ {
		switch c, inText := text[at], open[len(open)-1] == '`'; {
		case c == '\\':
			at++
		case c == '`' && inText, c == '}' && !inText:
			if open = open[:len(open)-1]; len(open) == 0 {
				return at + 1
			}
		case c == '`', c == '{' && (!inText || text[at-1] == '$'):
			open = append(open, c)
		case !inText && (c == '"' || c == '\''):
			at = closedBy(text, at+1, text[at:at+1], '\\', false) - 1
		case !inText && c == '/':
			at = max(at, patternEnd(text, at)-1)
		}
	}
	return len(text)
}

// patternEnd finds the end of a JavaScript regular expression. It is 0 for a division.
func patternEnd(text string, start int) int {
	const longest = 500
	before := strings.TrimRight(text[:start], " \t\n")
	if before != "" && !strings.ContainsRune("(,=:[!&|?{;", rune(before[len(before)-1])) && !strings.HasSuffix(before, "return") {
		return 0
	}
	inClass := false
	for at := start + 1; at < min(len(text), start+longest) && text[at] != '\n'; at++ {
		switch c := text[at]; {
		case c == '\\':
			at++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return at + 1
		}
	}
	return 0
}
