package readable

import (
	"bytes"
	"context"
	"io"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/html"

	"localagent/core/fault"
)

const (
	maxTags        = 250_000
	maxTitleLength = 200
	timeLimit      = 20 * time.Second
	// renamedTagPrefix is put before the name of a formatting element; see renameFormattingTags.
	renamedTagPrefix = "x-"
)

func tooComplex() error {
	return fault.New(fault.TooLarge,
		"The page is too complex to read: it has over %d tags, nests them over 512 deep, or takes over %v.", maxTags, timeLimit).
		WithHint("Look for a plainer page on the same subject.")
}

func fromHTML(ctx context.Context, source string, address *url.URL) (Page, error) {
	if strings.Count(source, "<") > maxTags {
		return Page{}, tooComplex()
	}
	limited, cancel := context.WithTimeoutCause(ctx, timeLimit, tooComplex())
	defer cancel()
	var page Page
	done := make(chan error, 1)
	// The converter cannot be interrupted, and the stop must not wait for it.
	go func() {
		err := tooComplex()
		defer func() {
			_ = recover() // a stranger's page must not end the run
			done <- err
		}()
		if document, failure := html.Parse(deadlineReader{limited, strings.NewReader(renameFormattingTags(source))}); failure == nil {
			page, err = convert(document, address)
		}
	}()
	select {
	case err := <-done:
		return page, err
	case <-limited.Done():
		return Page{}, context.Cause(limited)
	}
}

func convert(document *html.Node, address *url.URL) (page Page, err error) {
	base := address
	for node := range document.Descendants() {
		if node.Type != html.ElementNode {
			continue
		}
		node.Data = strings.TrimPrefix(node.Data, renamedTagPrefix)
		switch {
		case node.Data == "title" && node.Namespace == "" && page.Title == "":
			page.Title = Line(textOf(node), maxTitleLength)
		case node.Data == "base" && base == address:
			if declared, err := address.Parse(attribute(node, "href")); err == nil {
				base = declared
			}
		}
	}
	var hidden strings.Builder
	dropHidden(document, &hidden)
	page.Text, err = markdown(mainPart(document), base, address)
	page.Hidden = hidden.String()
	return page, err
}

// deadlineReader ends a parse when its time is up.
type deadlineReader struct {
	ctx context.Context
	io.Reader
}

func (p deadlineReader) Read(into []byte) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	return p.Reader.Read(into[:min(len(into), 4096)])
}

// renameFormattingTags renames the formatting elements. An HTML parser must copy each unclosed one into every later
// paragraph, so a small page could need gigabytes of nodes.
func renameFormattingTags(source string) string {
	var out strings.Builder
	for {
		at := strings.IndexByte(source, '<')
		if at < 0 {
			return out.String() + source
		}
		at++
		if strings.HasPrefix(source[at:], "/") {
			at++
		}
		out.WriteString(source[:at])
		source = source[at:]
		if end := strings.IndexAny(source[:min(len(source), len("strong>"))], " \t\n\r\f/>"); end > 0 {
			switch strings.ToLower(source[:end]) {
			case "a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u":
				out.WriteString(renamedTagPrefix)
			}
		}
	}
}

// metaCharset is the encoding that a page names near its start, in lower case.
func metaCharset(body []byte) string {
	tokens := html.NewTokenizer(bytes.NewReader(body[:min(len(body), 64<<10)]))
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		if token.Data != "meta" {
			continue
		}
		meta := &html.Node{Attr: token.Attr}
		declared := strings.ToLower(attribute(meta, "charset"))
		if declared == "" && strings.EqualFold(attribute(meta, "http-equiv"), "content-type") {
			_, declared, _ = strings.Cut(strings.ToLower(attribute(meta, "content")), "charset")
		}
		declared = strings.Trim(declared, " =;\"'")
		if declared != "" {
			return declared
		}
	}
	return ""
}

// Words is the text of a snippet of HTML.
func Words(snippet string) string {
	var out strings.Builder
	for tokens := html.NewTokenizer(strings.NewReader(snippet)); ; {
		switch tokens.Next() {
		case html.ErrorToken:
			return out.String()
		case html.TextToken:
			out.Write(tokens.Text())
		}
	}
}
