package edit

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"localagent/core/diff"
	"localagent/core/text"
)

// withFileSpelling rewrites the request with the file's own curly quotes, no-break spaces and decomposed
// accents in place of their lookalikes. ok is false if it does not match even so.
func (r request) withFileSpelling(content string) (_ request, ok bool, err error) {
	folded, plain := fold(content), r
	plain.old, plain.replacement = fold(r.old), fold(r.replacement)
	if folded == content && plain.old == r.old {
		return r, false, nil
	}
	found, ok, err := plain.locate(folded)
	if !ok {
		return r, false, err
	}
	actual := tokens(unfolded(content, found.span.Start, found.span.End))
	sent, wanted := tokens(r.old), tokens(r.replacement)

	spelt := append([]string(nil), sent...)
	eachShared(foldEach(sent), foldEach(actual), func(i, j int) { spelt[i] = actual[j] })
	// In added text, use the old text's spelling of the same token, if it has only one.
	usual := map[string]string{}
	for i := range sent {
		key := spellingKey(sent, i)
		if other, met := usual[key]; met && other != spelt[i] {
			usual[key] = sent[i]
		} else {
			usual[key] = spelt[i]
		}
	}
	written := append([]string(nil), wanted...)
	for j := range wanted {
		if key := spellingKey(wanted, j); key != "" && usual[key] != "" {
			written[j] = usual[key]
		}
	}
	eachShared(sent, wanted, func(i, j int) { written[j] = spelt[i] })
	r.old, r.replacement = strings.Join(spelt, ""), strings.Join(written, "")
	return r, true, nil
}

// fold works character by character, so that unfolded can retrace it.
func fold(s string) string {
	if text.IsASCII(s) {
		return s
	}
	var folded strings.Builder
	for character := range text.Characters(s) {
		folded.WriteString(text.Fold(character))
	}
	return folded.String()
}

// unfolded is the part of content that became a range of fold(content).
func unfolded(content string, start, end int) string {
	var part strings.Builder
	at := 0
	for character := range text.Characters(content) {
		if at >= end {
			break
		}
		if at >= start {
			part.WriteString(character)
		}
		at += len(text.Fold(character))
	}
	return part.String()
}

func foldEach(tokens []string) []string {
	folded := make([]string, len(tokens))
	for i, token := range tokens {
		folded[i] = fold(token)
	}
	return folded
}

// tokens cuts text into words and single other characters.
func tokens(s string) (all []string) {
	start, at, inWord := 0, 0, false
	for character := range text.Characters(s) {
		first, _ := utf8.DecodeRuneInString(character)
		if at > 0 && (!inWord || !isWordRune(first)) {
			all, start = append(all, s[start:at]), at
		}
		at, inWord = at+len(character), isWordRune(first)
	}
	if at > 0 {
		all = append(all, s[start:])
	}
	return all
}

// spellingKey names a token whose spelling is likely to be the same wherever it
// occurs: a word, or a mark within one such as the apostrophe of 've. It is "" for any other.
func spellingKey(tokens []string, i int) string {
	isWord := func(i int) bool {
		if i < 0 || i >= len(tokens) {
			return false
		}
		first, _ := utf8.DecodeRuneInString(tokens[i])
		return isWordRune(first)
	}
	switch {
	case isWord(i):
		return tokens[i]
	case isWord(i-1) && isWord(i+1):
		return tokens[i] + tokens[i+1]
	}
	return ""
}

// eachShared calls visit with the indexes of each token that a diff of a and b keeps.
func eachShared(a, b []string, visit func(i, j int)) {
	i, j := 0, 0
	for _, change := range append(diff.Changes(a, b), diff.Change{OldStart: len(a)}) {
		for ; i < change.OldStart; i, j = i+1, j+1 {
			visit(i, j)
		}
		i, j = change.OldEnd, change.NewEnd
	}
}

// isWordRune leaves out the scripts that put no space between words.
func isWordRune(r rune) bool {
	if r >= utf8.RuneSelf &&
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar) {
		return false
	}
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// splitsWord reports whether an offset lies inside a word or a number such as
// 1.25, or between a letter and its accent.
func splitsWord(content string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(content[:at])
	after, size := utf8.DecodeRuneInString(content[at:])
	next, _ := utf8.DecodeRuneInString(content[at+size:])
	inNumber := unicode.IsDigit(before) && after == '.' && unicode.IsDigit(next)
	return inNumber || isWordRune(before) && (isWordRune(after) || unicode.Is(unicode.Mn, after))
}

// oddCharacter names the first character in which two lines differ, if it is not ASCII and so may be a lookalike.
func oddCharacter(number int, line, sent string) string {
	difference := narrow(strings.TrimSpace(line), strings.TrimSpace(sent), 0)
	has, _ := utf8.DecodeRuneInString(strings.TrimSpace(line)[difference.Start:])
	wanted, _ := utf8.DecodeRuneInString(strings.TrimSpace(sent)[difference.Start:])
	if has == utf8.RuneError || wanted == utf8.RuneError || max(has, wanted) < utf8.RuneSelf {
		return ""
	}
	return fmt.Sprintf(" Line %d has %#U where the old text has %#U.", number, has, wanted)
}
