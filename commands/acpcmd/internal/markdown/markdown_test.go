package markdown

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestCodeWithNoImageStaysAsItIs(t *testing.T) {
	for _, s := range []string{
		"let v = vec![1, 2];", "See [the manual](https://example.com).", "if seen[x]:\n\tcalls[0](x)",
		"let v: Vec<T> = new();\ndata = src = 1", `<div className="a" onClick={go}><a href="/x">it's</a></div> style = 1`,
	} {
		if got := Plain(s); got != s {
			t.Errorf("%q became %q", s, got)
		}
	}
}

func TestABlockOutlastsTheFencesInIt(t *testing.T) {
	if got, want := Code("a\r\n````\n\x1b\n"), "`````\na\n````\n\\x1b\n`````"; got != want {
		t.Errorf("%q, want %q", got, want)
	}
}

func FuzzNoImageSurvivesHoweverTheTextIsCut(f *testing.F) {
	for _, s := range []string{"![a](http://x/)", "[a]: http://x/\n\n![a]", "![a][b]\n\n[b]: http://x/", "!\r[a]\r(x)"} {
		for cut := range len(s) {
			f.Add(s[:cut], s[cut:])
		}
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		var stream Stream
		sent := stream.Next(first) + stream.Next(second)
		_, after, hasImage := strings.Cut(sent, "![")
		if hasImage && (strings.Contains(after, "](") || strings.Contains(sent, "]:")) {
			t.Errorf("%q", sent)
		}
	})
}

// loads reports whether a browser would fetch something for the tag that a text starts with.
func loads(s string) bool {
	tokens := html.NewTokenizer(strings.NewReader(s))
	kind, tag := tokens.Next(), tokens.Token()
	fetched := func(a html.Attribute) bool {
		return a.Val != "" && (slices.Contains([]string{"src", "srcset", "style", "background", "poster", "data"}, a.Key) ||
			a.Key == "href" && tag.Data != "a")
	}
	isStart := kind == html.StartTagToken || kind == html.SelfClosingTagToken
	return isStart && (tag.Data == "style" || tag.Data == "svg" || slices.ContainsFunc(tag.Attr, fetched))
}

func FuzzNoHTMLLoadsAnythingHoweverTheTextIsCut(f *testing.F) {
	quotationMarks := regexp.MustCompile(`(?m)^[ \t>]*>`)
	anyLoads := func(s string) bool {
		s = quotationMarks.ReplaceAllString(s, "")
		for at := range len(s) {
			if s[at] == '<' && loads(s[at:]) {
				return true
			}
		}
		return false
	}
	for _, s := range []string{
		`<img src="http://x/">`, "<IMG\r\nSRC\t= //x>", `<img/src=//x>`, `<img alt=">"src='//x'>`, "`<a b='` <img alt='>' srcset=//x>",
		"> <img\n> src\n> =//x>", `<p style="background:url(//x)">`, "<style\n>@import '//x';</style>", `<link title="<a >" href=//x>`,
		`<svg><rect fill="url(//x)"/></svg>`,
	} {
		if !anyLoads(s + ">") {
			f.Errorf("%q is harmless as it is", s)
		}
		for cut := range len(s) {
			f.Add(s[:cut], s[cut:])
		}
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		var stream Stream
		if sent := stream.Next(first) + stream.Next(second+">"); anyLoads(sent) {
			t.Errorf("%q", sent)
		}
	})
}
