package rank

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"localagent/core/text"
)

// unaccented drops accents and invisible characters, and gives full-width and
// other compatibility forms their plain spelling. The marks that make another
// letter in kana or an Indic script lie outside the range that it drops.
func unaccented(phrase string) string {
	if text.IsASCII(phrase) {
		return phrase
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= 0x0300 && r <= 0x036F || r != '\u200b' && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(phrase)))
}

// lower also spells out the letters that have no accent to drop.
func lower(word string) string {
	word = strings.ToLower(word)
	if text.IsASCII(word) {
		return word
	}
	spellings := [...][2]string{{"ß", "ss"}, {"æ", "ae"}, {"œ", "oe"}, {"ø", "o"}, {"ł", "l"}, {"đ", "d"}, {"ı", "i"}, {"ς", "σ"}}
	for _, pair := range spellings {
		word = strings.ReplaceAll(word, pair[0], pair[1])
	}
	return word
}

func stopWord(word string) bool {
	switch word {
	case "a", "about", "after", "again", "all", "also", "always", "am", "an", "and", "any", "are", "as", "at", "be", "because", "been",
		"before", "being", "both", "but", "by", "can", "could", "did", "do", "does", "doesn", "don", "each", "every", "for", "from",
		"had", "has", "have", "he", "her", "here", "him", "his", "how", "i", "if", "in", "into", "is", "isn", "it", "its", "just",
		"ll", "may", "me", "more", "must", "my", "never", "no", "not", "of", "on", "only", "or", "our", "out", "please", "re", "s",
		"shall", "she", "should", "so", "some", "t", "than", "that", "the", "their", "them", "then", "there", "these", "they", "this",
		"those", "to", "too", "up", "us", "ve", "very", "was", "we", "were", "what", "when", "where", "which", "while", "who", "why",
		"will", "with", "would", "you", "your":
		return true
	}
	return false
}
