package text

import (
	"bytes"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Normal removes the differences that cannot be seen: accents are composed, every
// kind of space becomes a plain one, and characters of no width are dropped.
func Normal(s string) string { return norm.NFC.String(strings.Map(plainSpace, s)) }

// IsNormal reports whether Normal would leave UTF-8 text as it is.
func IsNormal(s []byte) bool {
	// Most lines are ASCII, which is much quicker to see.
	for line := range bytes.Lines(s) {
		if !IsASCII(line) && (bytes.ContainsFunc(line, func(r rune) bool { return plainSpace(r) != r }) || !norm.NFC.IsNormal(line)) {
			return false
		}
	}
	return true
}

// Fold is Normal, and also makes typographic quotation marks and dashes plain.
func Fold(s string) string {
	if IsASCII(s) {
		return s
	}
	return strings.Map(plainPunctuation, Normal(s))
}

// Characters yields what a reader takes for single characters: each letter with
// its accents, and with any character of no width after it.
func Characters(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := s; rest != ""; {
			size := 1
			if !IsASCII(rest[:min(len(rest), 2)]) && rest[0] != '\n' {
				size = max(norm.NFC.NextBoundaryInString(rest, true), 1)
				size = len(rest) - len(strings.TrimLeftFunc(rest[size:], hasNoWidth))
			}
			if !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// hasNoWidth leaves out the joiners, which change how emoji and some scripts look.
func hasNoWidth(r rune) bool { return r == '\u200b' || r == '\u2060' || r == '\ufeff' || r == '\u00ad' }

func plainSpace(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case hasNoWidth(r):
		return -1
	case unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}

func plainPunctuation(r rune) rune {
	switch r {
	case '‘', '’', '‚', '‛':
		return '\''
	case '“', '”', '„', '‟':
		return '"'
	case '‐', '‑', '‒', '–', '—', '−':
		return '-'
	}
	return r
}
