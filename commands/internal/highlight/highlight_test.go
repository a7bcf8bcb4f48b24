package highlight

import (
	"strings"
	"testing"
)

// marked puts each span that is not plain between brackets, after the first letter of its kind.
func marked(l *Lines, text string) string {
	var out strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		for _, span := range l.Next(line) {
			if span.Kind == Plain {
				out.WriteString(span.Text)
			} else {
				out.WriteString(string("-KSC"[span.Kind]) + "[" + span.Text + "]")
			}
		}
		out.WriteString("\n")
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func TestKeywordsStringsAndCommentsAreFoundAcrossLines(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a/b.go", `if iffy.type == "a\"//" { // for`, `K[if] iffy.type == S["a\"//"] { C[// for]`},
		{"a.go", "x := `one\nif\n` + y /* a\n/ if */ return", "x := S[`one]\nS[if]\nS[`] + y C[/* a]\nC[/ if */] K[return]"},
		{"A.PY", "def f():\n  \"\"\"It's\n\n  in\"\"\" # no", "K[def] f():\n  S[\"\"\"It's]\nS[]\nS[  in\"\"\"] C[# no]"},
		{"a.rs", `fn f<'a>(c: &'a char) { '"' }`, `K[fn] f<'a>(c: &'a char) { S['"'] }`},
		{"a.ps1", `ForEach ($in in "C:\") { ForEach-Object }`, `K[ForEach] ($in K[in] S["C:\"]) { ForEach-Object }`},
		{"a.sh", `echo $# it's # 'x'`, `echo $# it's C[# 'x']`},
		{"a.json", `{"a": "b"}`, `{K["a"]: S["b"]}`},
		{"ci/Dockerfile", `FROM a`, `K[FROM] a`},
		{"a.go", "if " + strings.Repeat("x", LongestLine), "if " + strings.Repeat("x", LongestLine)},
	} {
		if got := marked(ForFile(c.file), c.text); got != c.want {
			t.Errorf("%s:\n%s\nwant\n%s", c.file, got, c.want)
		}
	}
	if ForFile("notes.txt") != nil || ForLanguage("") != nil {
		t.Error("plain text has a lexer")
	}
}

func TestEveryLanguageCompiles(t *testing.T) {
	for i := range languages {
		if _, err := lexerOf(&languages[i]).Tokenise(nil, "x"); err != nil {
			t.Errorf("%s: %v", languages[i].names, err)
		}
	}
}

func FuzzSpansAreExactlyTheLine(f *testing.F) {
	for i := range languages {
		f.Add(uint8(i), "if a /* 'b\n\"\"\" `\xff <!-- \r <# é\n*/ --> #> \"c\\\" # d\n\n@'")
	}
	f.Fuzz(func(t *testing.T, language uint8, text string) {
		l := &Lines{language: &languages[int(language)%len(languages)]}
		for line := range strings.SplitSeq(text, "\n") {
			var joined strings.Builder
			for _, span := range l.Next(line) {
				joined.WriteString(span.Text)
			}
			if joined.String() != line {
				t.Errorf("%q became %q", line, joined.String())
			}
		}
	})
}
