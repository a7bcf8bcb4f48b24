package quotation

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// words reduces a text to its words in lower case, each between single spaces.
// Punctuation, emphasis and the targets of links go; signs that change a figure stay.
func words(text string) string {
	text = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(norm.NFKC.String(text))
	out := append(make([]byte, 0, len(text)+2), ' ')
	part := func() {
		if out[len(out)-1] != ' ' {
			out = append(out, ' ')
		}
	}
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		at += size
		switch rest := text[at:]; {
		case r == ']' && strings.HasPrefix(rest, "("):
			at += targetLength(rest)
		case strings.ContainsRune("*_`\\[]", r):
		case (r == '-' || r == '−') && out[len(out)-1] == ' ' && rest != "" && rest[0] >= '0' && rest[0] <= '9':
			out = append(out, '-')
		case strings.ContainsRune("%+=<$€£¥", r), r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			// These scripts put no space between words.
			part()
			out = append(utf8.AppendRune(out, r), ' ')
		case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
			out = utf8.AppendRune(out, unicode.ToLower(r))
		default:
			part()
		}
	}
	part()
	return string(out)
}

// targetLength measures the "(address)" of a link, or is 0 for other parentheses.
func targetLength(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				return i + 1
			}
		case ' ', '\n', ']':
			return 0
		}
	}
	return 0
}

// fragments are the words of a quotation, split where it leaves something out.
func fragments(quoted string) (parts []string) {
	for part := range strings.SplitSeq(strings.ReplaceAll(quoted, "...", "…"), "…") {
		part = words(part)
		if part != " " {
			parts = append(parts, part)
		}
	}
	if parts == nil {
		return []string{words(quoted)}
	}
	return parts
}
