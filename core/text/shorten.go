package text

import "strings"

// Shorten keeps the first most characters of s, and adds the mark if there were more.
func Shorten(s string, most int, mark string) string {
	for at := range s {
		most--
		if most < 0 {
			return s[:at] + mark
		}
	}
	return s
}

// Head is the valid UTF-8 among the first size bytes of s, so it ends at a whole character.
func Head(s string, size int) string { return strings.ToValidUTF8(s[:min(len(s), size)], "") }

// OneLine puts one space between the words of s, and none around them.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
