package markdown

import (
	"slices"
	"strings"
)

// htmlScanner finds where raw HTML would load something. A backslash there makes the name one that no
// renderer knows. Other tags stay as they are, since most of them are code, such as Vec<T> or <div class="x">.
//
// It cannot know which "<" a renderer takes for a tag, so it follows every reading at once: any number of
// inTag, inDouble and inSingle may be set.
type htmlScanner struct {
	inTag, inDouble, inSingle bool
	// word is the latest run of letters, in lower case, and last the latest byte that is not blank.
	word string
	last byte
	// inWord is set until the word ends, and isName if it came straight after a "<".
	inWord, isName, afterAngle bool
	// notOnlyLinks is set if a tag other than <a> may be open.
	notOnlyLinks bool
	// midLine is set once the line has more than blanks and the marks of a quotation.
	midLine bool
}

// longestWord is more than the length of any name that is looked for.
const longestWord = 16

// needsBackslash takes the next byte, and reports whether a backslash has to go before it.
func (h *htmlScanner) needsBackslash(b byte) (needed bool) {
	lower := b | ' '
	if lower >= 'a' && lower <= 'z' {
		h.addLetter(lower)
		return false
	}
	// Markdown takes a quotation's marks away before it reads a tag.
	blank := b == ' ' || b == '\t' || b == '\n' || b == '>' && !h.midLine
	if h.inWord && h.isName {
		h.notOnlyLinks = h.notOnlyLinks || h.word != "a"
		needed = slices.Contains([]string{"style", "script", "svg"}, h.word) && (blank || b == '>' || b == '/')
	}
	h.inWord, h.afterAngle, h.midLine = false, b == '<', b != '\n' && (h.midLine || !blank)
	if blank {
		return needed
	}
	needed = needed || b == '=' && h.inTag && h.wordLoads()
	h.addMark(b)
	return needed
}

func (h *htmlScanner) addLetter(letter byte) {
	if !h.inWord {
		h.word, h.inWord, h.isName = "", true, h.afterAngle
	}
	if len(h.word) < longestWord {
		h.word += string(letter)
	}
	h.inTag, h.last, h.afterAngle, h.midLine = h.inTag || h.afterAngle, letter, false, true
}

func (h *htmlScanner) addMark(mark byte) {
	opensValue := h.inTag && h.last == '='
	switch mark {
	case '"':
		h.inTag, h.inDouble = h.inTag || h.inDouble, opensValue
	case '\'':
		h.inTag, h.inSingle = h.inTag || h.inSingle, opensValue
	case '>':
		h.inTag, h.notOnlyLinks = false, h.notOnlyLinks && (h.inDouble || h.inSingle)
	}
	h.word, h.last = "", mark
}

// wordLoads reports whether the word is an attribute whose value is fetched without a click.
func (h *htmlScanner) wordLoads() bool {
	loading := strings.Fields("src srcset imagesrcset srcdoc style background poster data content code codebase archive")
	return slices.Contains(loading, h.word) || h.word == "href" && h.notOnlyLinks
}
