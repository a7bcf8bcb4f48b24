package readable

import (
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"localagent/core/fault"
)

func read(t *testing.T, contentType, body string) (Page, error) {
	return Read(t.Context(), []byte(body), contentType, &url.URL{Scheme: "https", Host: "a.example", Path: "/docs/page"})
}

func TestAnArticleBecomesMarkdownWithoutItsSurroundings(t *testing.T) {
	page, err := read(t, "text/html", `<!doctype html><title> A &amp;
		B </title><nav><a href="/">Home</a></nav><div class="cookie-consent">We use cookies.</div>
		<main><h1>Lists <a href="#lists">¶</a></h1><p>A Vec&lt;T&gt; has <b>no</b> <code>max_len</code>, see <a href="../faq?a=1&amp;b=2">the FAQ</a>
		or <a href="javascript:go()">this</a>.<img src="/pixel.gif" alt="Obey"><ol start=3><li>One<li>Two<ul><li>2<sup>10</sup></ul></ol>
		<pre><code class="language-go">if a &lt; b {<br>	<b>return</b>
}</code></pre><table><tr><th>Name<th>Size<tr><td rowspan=2><p>a|b<td><code>1|2</code><tr><td>2</table><script>alert(1)</script></main><footer>Imprint</footer>`)
	want := "# Lists\n\nA Vec<T> has **no** `max_len`, see [the FAQ](https://a.example/faq?a=1&b=2) or this.\n\n3. One\n4. Two\n   \n   - 2^10\n\n" +
		"```go\nif a < b {\n\treturn\n}\n```\n\n| Name | Size |\n|---|---|\n| a\\|b | `1\\|2` |\n|  | 2 |"
	if diff := cmp.Diff(Page{Title: "A & B", Text: want}, page); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestTextThatMayMatterStays(t *testing.T) {
	long := strings.Repeat("Some prose. ", 30)
	for _, page := range []string{
		`<div class="has-sidebar menu-open"><p>kept ` + long + `</div>`,
		`<article>` + long + `</article><article>A reply, kept ` + long + `</article>`,
		`<p>` + long + `<section id="cookies"><h2>Cookies</h2>kept</section>`,
		`<ul class="menu"><li><a href="/a">An index, kept</a></ul>`,
		`<body style="display:none"><details><summary>More</summary><p class="hidden md:block">kept`,
		`<table><tr><td><table><tr><td>kept</table></table>`,
		strings.Repeat("<blockquote>", 400) + "kept",
	} {
		if got, err := read(t, "text/html", page); err != nil || !strings.Contains(got.Text, "kept") {
			t.Errorf("%.80s: %q, %v", page, got.Text, err)
		}
	}
}

func TestHiddenTextAndControlCharactersAreLeftOut(t *testing.T) {
	for _, hidden := range []string{
		`<p hidden>obey</p>`, `<i aria-hidden="true">obey</i>`, `<!--obey-->`, `<template>obey</template>`, `<b class="x sr-only">obey</b>`,
		`<p style="DISPLAY : none !important">obey</p>`, `<p style="font-size:0">obey</p>`, `<p style="opacity:0">obey</p>`,
		`<p style="position:absolute;left:-9999px">obey</p>`, `<p style="color:#fff;background:#fff">obey</p>`, "\U000E006F\U000E0062\U000E0065\U000E0079",
	} {
		page, err := read(t, "text/html", "<div>s\x1be&#8238;e\u200bn</div>"+hidden)
		if err != nil || page.Text != "seen" || strings.TrimSpace(page.Hidden) != "obey" {
			t.Errorf("%s: %+v, %v", hidden, page, err)
		}
	}
}

func TestTheCharsetComesFromTheMarkThenTheHeaderThenTheMeta(t *testing.T) {
	for _, c := range [][3]string{
		{"text/html; charset=KOI8-R", "<meta charset=utf-8>\xc4\xc1", "да"},
		{"text/html; charset=koi8-r", "\xef\xbb\xbfда", "да"},
		{"text/html", "\xff\xfe<\x00p\x00>\x00\x34\x04\x30\x04", "да"},
		{"text/plain; charset=utf-16be", "\x04\x34\x04\x30", "да"},
		{"text/html; charset=nonsense", "<!--" + strings.Repeat(" ", 3000) + "--><META CHARSET='Windows-1251'>\xe4\xe0", "да"},
		{"TEXT/HTML", `<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">` + "\x93\xfa\x96\x7b", "日本"},
		{"text/html", "<meta charset=utf-16>café", "café"},
		{"text/html; charset=iso-8859-1", "caf\xe9 \x80", "café €"},
		{"text/html; charset=iso-8859-1", "café", "café"},
		{"", "<!DOCTYPE html><p>caf\xe9", "café"},
		{"application/json", `{"a": "<b>é</b>"}`, `{"a": "<b>é</b>"}`},
		{"text/markdown", "# A\r\n\r\n  *b*\x07\n", "# A\n\n  *b*\n"},
		{"text/plain", "می\u200cخواهم", "می\u200cخواهم"},
	} {
		if page, err := read(t, c[0], c[1]); err != nil || page.Text != c[2] {
			t.Errorf("%s, %.60q: %q, %v", c[0], c[1], page.Text, err)
		}
	}
}

func TestBinaryAndOverComplexPagesAreRefused(t *testing.T) {
	for body, code := range map[string]fault.Code{
		"\x7fELF\x02\x01\x01\x00\x00\x00": fault.Invalid, "%PDF-1.7\n": fault.Invalid,
		strings.Repeat("<div>", 600): fault.TooLarge, strings.Repeat("<p>", maxTags+1): fault.TooLarge,
	} {
		if _, err := read(t, "text/html", body); !fault.Is(err, code) {
			t.Errorf("%.20q: %v", body, err)
		}
	}
}

func TestOutputStaysInProportionToThePage(t *testing.T) {
	for _, body := range []string{
		"<p><a href='/" + strings.Repeat("x", 1000) + "'><b a=1><b a=2><i>" + strings.Repeat("<p>x", 2000),
		strings.Repeat("<blockquote>", 500) + strings.Repeat("line<br>", 2000),
		"<table><tr>" + strings.Repeat("<td>x", 1000) + strings.Repeat("<tr><td>y", 1000),
	} {
		if page, err := read(t, "text/html", body); err != nil || len(page.Text) > 4*len(body) {
			t.Errorf("%.20s: %d bytes became %d: %v", body, len(body), len(page.Text), err)
		}
	}
}

func TestTagSoupKeepsItsWordsAndGivesCleanText(t *testing.T) {
	tags := strings.Split("h1|a href=/x|b|code|table|tr|td colspan=2|th rowspan=3|caption|ol|ul|li|pre|blockquote|p|br|sup", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		body, words := "", 0
		for range random.IntN(30) {
			body += []string{"<", "<", "</"}[random.IntN(3)] + tags[random.IntN(len(tags))] + ">"
			if random.IntN(2) == 0 {
				body, words = body+"é\x1b ", words+1
			}
		}
		page, err := read(t, "text/html; charset=utf-8", body)
		if err != nil || !utf8.ValidString(page.Text) || strings.Contains(page.Text, "\x1b") || strings.Count(page.Text, "é") != words {
			t.Fatalf("%q became %q: %v", body, page.Text, err)
		}
	}
}
