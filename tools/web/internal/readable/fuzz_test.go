package readable

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAPageBecomesCleanTextOfItsOwnSize(f *testing.F) {
	f.Add("<meta charset=shift_jis><title>a&#x202e;</title><base href=//b><main><h1><a href=c>d</a></h1><ol start=3><li><b>e<p>f</ol>" +
		"<table><tr><th colspan=2>g|<tr><td rowspan=9><code>h</code><td><pre class=language-go>i&#27;</pre></table><p style='opacity:0'>j")
	f.Fuzz(func(t *testing.T, body string) {
		page, err := read(t, "text/html", body)
		if err != nil {
			// A panic in the conversion is reported as a page that is too complex.
			if err.Error() != notText().Error() && strings.Count(body, "<") < 200 {
				t.Errorf("%q: %v", body, err)
			}
			return
		}
		shown := page.Title + "\n" + page.Text
		if !utf8.ValidString(shown) || Clean(shown) != shown || len(shown) > 100*len(body)+4*cellBudget {
			t.Errorf("%q gives %q", body, shown)
		}
	})
}
