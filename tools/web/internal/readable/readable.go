// Package readable turns what a server sent into the text that a person would
// read there. It does no I/O, and runs nothing that a page holds.
package readable

import (
	"context"
	"mime"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/htmlindex"

	"localagent/core/fault"
	"localagent/core/text"
)

// Page is a document's text: Markdown for HTML, and anything else as it came.
type Page struct {
	Title, Text string
	// Hidden is text that the page keeps from a reader's eyes. It is not in Text.
	Hidden string
}

func mediaType(contentType string) (name, charset string) {
	name, _, _ = strings.Cut(strings.ToLower(contentType), ";")
	_, params, _ := mime.ParseMediaType(contentType)
	return strings.TrimSpace(name), params["charset"]
}

func notText() error {
	return fault.New(fault.Invalid, "That is a binary file, such as a PDF, an image or an archive.").
		WithHint("Only HTML and text can be read.")
}

// Accepts refuses a Content-Type that cannot be text. Of the others, the bytes decide.
func Accepts(contentType string) error {
	name, _ := mediaType(contentType)
	switch family, kind, _ := strings.Cut(name, "/"); {
	case strings.HasSuffix(kind, "+xml"):
	case family == "image", family == "audio", family == "video", family == "font",
		kind == "pdf", kind == "zip", kind == "gzip", kind == "wasm":
		return notText()
	}
	return nil
}

// Read decodes a body. Links in it are made absolute against its address.
func Read(ctx context.Context, body []byte, contentType string, address *url.URL) (Page, error) {
	name, charset := mediaType(contentType)
	opening := strings.ToLower(strings.TrimSpace(text.Plain(body[:min(len(body), 256)])))
	isHTML := name == "text/html" || name == "application/xhtml+xml" ||
		(name == "" || name == "application/octet-stream") &&
			(strings.HasPrefix(opening, "<!doctype html") || strings.HasPrefix(opening, "<html"))
	if text.IsBinary(body) && !strings.HasPrefix(strings.ToLower(charset), "utf-16") || strings.HasPrefix(opening, "%pdf-") {
		return Page{}, notText()
	}
	content := text.Labelled(body, charsetOf(body, charset, isHTML))
	if !isHTML {
		return Page{Text: Clean(content), Hidden: tagText(content)}, nil
	}
	page, err := fromHTML(ctx, content, address)
	page.Hidden += tagText(content)
	return page, err
}

// charsetOf goes by the header, and then by the page's own meta element.
func charsetOf(body []byte, header string, isHTML bool) string {
	if _, err := htmlindex.Get(header); err == nil || !isHTML {
		return header
	}
	// A meta element that could be read as ASCII is wrong about UTF-16.
	if declared := metaCharset(body); !strings.HasPrefix(declared, "utf-16") {
		return declared
	}
	return ""
}

// Clean drops the characters that could steer a terminal, reorder text or hide in
// it. The joiners that Persian and the Indic scripts spell with stay, one at a time.
func Clean(content string) string {
	var last rune
	return strings.Map(func(r rune) rune {
		before := last
		last = r
		switch {
		case r >= ' ' && r < 0x7F, r == '\n', r == '\t':
		case r == '\r', r == '\f', r == '\u2028', r == '\u2029':
			return '\n'
		case r == '\u00a0':
			return ' '
		case (r == '\u200c' || r == '\u200d') && before >= 0x0600 && before < 0x0E00:
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector):
			return -1
		}
		return r
	}, content)
}

// tagText reads out Unicode's tag characters: ASCII that no screen shows and models can read.
func tagText(content string) string {
	const first, last, offset = 0xE0020, 0xE007E, 0xE0000
	return strings.Map(func(r rune) rune {
		if r < first || r > last {
			return -1
		}
		return r - offset
	}, content)
}

// Line is text for a title or an extract: clean, on one line, and of at most so many characters.
func Line(content string, most int) string {
	return text.Shorten(text.OneLine(Clean(content)), most, "…")
}
