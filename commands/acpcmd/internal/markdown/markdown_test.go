package markdown

import (
	"strings"
	"testing"
)

func TestCodeWithNoImageStaysAsItIs(t *testing.T) {
	for _, s := range []string{"let v = vec![1, 2];", "See [the manual](https://example.com).", "if seen[x]:\n\tcalls[0](x)"} {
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
