package typeset

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"localagent/core/document/internal/content"
)

// glyph is a character with its face and its width in points. A line break has no face.
type glyph struct {
	char  rune
	face  *face
	width float64
	style *content.Span
}

type line []glyph

func (l line) width() (width float64) {
	for _, g := range l {
		width += g.width
	}
	return width
}

// glyphs finds a face for each character, and notes those that have none.
func (d *document) glyphs(text content.Text, size float64, bold bool) (all line) {
	for _, span := range text.WithAddresses() {
		span.Bold = span.Bold || bold
		for _, r := range norm.NFC.String(strings.ReplaceAll(span.Text, "\t", "    ")) {
			face, width := d.fonts.find(r, &span)
			switch {
			case r == '\n':
				all = append(all, glyph{char: r})
			case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
				// These have no shape of their own.
			case face != nil:
				all = append(all, glyph{r, face, width * size, &span})
			case unicode.IsSpace(r):
				face, width = d.fonts.find(' ', &span)
				all = append(all, glyph{' ', face, width * size, &span})
			case len(d.missing) < mostNamed && !slices.Contains(d.missing, r):
				d.missing = append(d.missing, r)
			}
		}
	}
	return all
}

// mayBreakAfter is true of a space, and of scripts that have none between words.
func mayBreakAfter(r rune) bool {
	return r == ' ' || r >= 0x2E80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// wrap breaks lines between words, and within a word that is too long for one.
func wrap(all line, width float64) (lines []line) {
	// slack keeps a text within a width that was measured from it, despite rounding.
	const slack = 0.01
	start, lastBreak, used := 0, 0, 0.0
	for i := 0; i < len(all); i++ {
		g := all[i]
		used += g.width
		switch {
		case g.char == '\n':
			lines, start, used = append(lines, all[start:i]), i+1, 0
		case used > width+slack && i > start:
			end, next := i, i
			if g.char == ' ' {
				next++
			} else if lastBreak > start {
				end, next = lastBreak, lastBreak
			}
			lines, start, used, i = append(lines, all[start:end]), next, 0, next-1
		case mayBreakAfter(g.char):
			lastBreak = i + 1
		}
	}
	if start < len(all) || lines == nil {
		lines = append(lines, all[start:])
	}
	return lines
}

// extent gives the width of the longest word and of the longest line.
func extent(all line) (word, whole float64) {
	var inWord, inLine float64
	for _, g := range all {
		inWord, inLine = inWord+g.width, inLine+g.width
		word, whole = max(word, inWord), max(whole, inLine)
		if g.char == '\n' {
			inWord, inLine = 0, 0
		} else if mayBreakAfter(g.char) {
			inWord = 0
		}
	}
	return word, whole
}
