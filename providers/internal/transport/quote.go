package transport

import (
	"net/url"
	"strings"

	"localagent/core/text"
)

// shortestKey is the length below which a key is a placeholder, such as "x",
// whose removal would only garble a message.
const shortestKey = 4

// quote reduces a server's message to one short, harmless sentence without the key.
func (c *Client) quote(said string) string {
	words := strings.Fields(c.redact(said))
	for i, word := range words {
		// Some services echo both ends of a key around a row of stars.
		if strings.Contains(word, "***") {
			words[i] = "[key]"
		}
	}
	said = strings.Join(words, " ")
	if len(said) > maxQuoteBytes {
		said = text.Head(said, maxQuoteBytes) + "..."
	}
	if !strings.HasSuffix(said, ".") {
		said += "."
	}
	return text.EscapeLine(said)
}

func (c *Client) redact(said string) string {
	if len(c.key) < shortestKey {
		return said
	}
	for _, spelling := range [...]string{c.key, url.QueryEscape(c.key), strings.ReplaceAll(c.key, "/", `\/`)} {
		said = strings.ReplaceAll(said, spelling, "[key]")
	}
	return said
}

// silentCause lets a %w verb keep a cause without printing it.
type silentCause struct{ cause error }

func (silentCause) Error() string { return "" }

func (u silentCause) Unwrap() error { return u.cause }
