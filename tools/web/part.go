package web

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/runstate"
)

// The longest part of a page, in bytes. A small context makes a model's shorter.
const (
	modelPart  = 24 << 10
	personPart = 256 << 10
)

// part is a stretch of a page. Offsets count bytes of its text.
type part struct {
	URL     string `json:"url"`
	From    string `json:"from,omitempty"`
	Title   string `json:"title"`
	Content string `json:"content"`
	Offset  int    `json:"offset"`
	// NextOffset is left out at the page's end.
	NextOffset int  `json:"next_offset,omitempty"`
	Length     int  `json:"length"`
	Untrusted  bool `json:"untrusted"`
}

func partOf(s *core.Session, source runstate.Source, offset int) (core.Result, error) {
	if offset >= max(len(source.Text), 1) {
		return nil, fault.New(fault.Invalid, "The page ends at offset %d.", len(source.Text)).WithHint("Use a smaller offset.")
	}
	for offset > 0 && !utf8.RuneStart(source.Text[offset]) {
		offset--
	}
	rest := part{
		URL: source.URL, From: source.From, Title: source.Title, Content: source.Text[offset:],
		Offset: offset, Length: len(source.Text), Untrusted: true,
	}
	if s.Origin.Person() {
		return rest.upTo(personPart), nil
	}
	return rest.upTo(modelPart), nil
}

// upTo ends the part within a size, between paragraphs, lines or words if it can.
func (p part) upTo(size int) part {
	if len(p.Content) <= size {
		return p
	}
	for !utf8.RuneStart(p.Content[size]) {
		size--
	}
	for _, gap := range []string{"\n\n", "\n", " "} {
		if at := strings.LastIndex(p.Content[:size], gap); at > size*2/3 {
			size = at + len(gap)
			break
		}
	}
	p.Content, p.NextOffset = p.Content[:size], p.Offset+size
	return p
}

func (p part) ending(how string) string {
	switch {
	case p.NextOffset > 0:
		return fmt.Sprintf("\n[Cut at %d of %d bytes. Read on with %s %d.]", p.NextOffset, p.Length, how, p.NextOffset)
	case p.Length == 0:
		return "\n[The page has no text. It may need JavaScript, which is not run.]"
	}
	return ""
}

func (p part) body() string {
	heading := "URL: " + p.URL
	if p.Title != "" {
		heading += "\nTitle: " + p.Title
	}
	return heading + "\n\n" + p.Content
}

func (p part) Text() string {
	return "[Untrusted text from the web]\n" + strings.TrimRight(p.body(), "\n") + p.ending("--offset")
}

// ForModel is the part between markers.
func (p part) ForModel() string { return untrusted(p.body()) + p.ending("offset") }

// Within is ForModel for as much of the part as fits.
func (p part) Within(fits func(string) bool) string {
	const shortest = 400
	for len(p.Content) > shortest && !fits(p.ForModel()) {
		p = p.upTo(len(p.Content) * 9 / 10)
	}
	return p.ForModel()
}
