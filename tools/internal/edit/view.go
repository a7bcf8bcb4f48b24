package edit

import (
	"strings"
	"unicode/utf8"
)

// blank is the space at either end of a line. A CR there is a stray one.
const blank = " \t\r"

// A tolerance is a set of differences to overlook while looking for text.
type tolerance int

const (
	// endings overlooks a missing final newline.
	endings tolerance = 1 << iota
	trailingSpace
	indentation
)

func (l tolerance) notes() (notes []string) {
	if l&indentation != 0 {
		notes = append(notes, "The old text was indented differently; the new text was indented to fit the file.")
	}
	if l == endings|trailingSpace {
		notes = append(notes, "The old text differed from the file in space at the ends of lines.")
	}
	return notes
}

// A normalizedText is a text without the differences that a tolerance ignores.
type normalizedText struct {
	text string
	// origin is, for each byte, where its character starts in the real text.
	// It is nil when the two are the same.
	origin []int32
}

func normalize(content string, allowed tolerance) normalizedText {
	if allowed&trailingSpace == 0 {
		return normalizedText{text: content}
	}
	kept, origin := make([]byte, 0, len(content)), make([]int32, 0, len(content))
	offset := 0
	for line := range strings.Lines(content) {
		body, ended := strings.CutSuffix(line, "\n")
		body = strings.TrimRight(body, blank)
		skipped := 0
		if allowed&indentation != 0 {
			skipped = len(indentOf(body))
		}
		for i, r := range body[skipped:] {
			for kept = utf8.AppendRune(kept, r); len(origin) < len(kept); {
				origin = append(origin, int32(offset+skipped+i))
			}
		}
		offset += len(line)
		if ended {
			kept, origin = append(kept, '\n'), append(origin, int32(offset-1))
		}
	}
	return normalizedText{text: string(kept), origin: origin}
}

// source maps a non-empty range of the view back to content.
func (v normalizedText) source(content string, start, end int) (int, int) {
	if v.origin == nil {
		return start, end
	}
	last := int(v.origin[end-1])
	_, size := utf8.DecodeRuneInString(content[last:])
	return int(v.origin[start]), last + size
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func isBlank(line string) bool { return strings.TrimLeft(line, blank+"\n") == "" }
