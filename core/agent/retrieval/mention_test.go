package retrieval

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
)

func locateInExample(name string, marked bool) string {
	files := []string{"a.go", "src/x.ts", "app/(shop)/[sku]/page.tsx", "app/@modal/page.tsx", "my notes.txt", "说明.md", "Makefile", "LICENSE"}
	if slices.Contains(files, name) || marked && path.Clean(name) == "src" {
		return name
	}
	return ""
}

func TestPathsAreFoundInProse(t *testing.T) {
	for text, want := range map[string]string{
		"Explain app/(shop)/[sku]/page.tsx.":             "app/(shop)/[sku]/page.tsx",
		"(see [@app/(shop)/[sku]/page.tsx])":             "@app/(shop)/[sku]/page.tsx",
		"app/@modal/page.tsx":                            "app/@modal/page.tsx",
		"请解释a.go的作用，再看说明.md和@src/x.ts:3-4。":              "a.go | 说明.md | @src/x.ts 3-4",
		"a.goを直して a.go를":                                 "a.go | a.go",
		"@a.go:12, @a.go#L3-L9 @a.go:9-3 a.go:7:2":       "@a.go 12-12 | @a.go 3-9 | @a.go 3-9 | a.go 7-7",
		`"my notes.txt" @'my notes.txt':2 my\ notes.txt`: "my notes.txt | @my notes.txt 2-2 | my notes.txt",
		"@src/ and @src, not src":                        "@src/ | @src",
		"a.go's Makefile, @LICENSE, not LICENSE":         "a.go | Makefile | @LICENSE",
		"a.go.bak a.gob data.go b/a.go Makefile.am":      "",
		"me@a.example, @ 5":                              "",
		"@src/y.ts, @src/新.ts and @nothing.":             "missing src/y.ts | missing src/新.ts | missing nothing",
		"```java\n@Override // a.go\n```\n@gone":         "a.go | missing gone",
		strings.Repeat("汉.", 20_000) + " @a.go":          "@a.go",
	} {
		var got []string
		for _, m := range mentionsIn(text, locateInExample) {
			said := m.name
			if m.path == "" {
				said = "missing " + said
			} else if m.marked {
				said = "@" + said
			}
			if m.lines != (Lines{}) {
				said += fmt.Sprintf(" %d-%d", m.lines.Start, m.lines.End)
			}
			got = append(got, said)
		}
		if strings.Join(got, " | ") != want {
			t.Errorf("%.60q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzAMentionIsInItsTextAndHasOrderedLines(f *testing.F) {
	f.Add("看@a.go:99999999999999999999-0 @\"my notes.txt\" @\xff")
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range mentionsIn(text, locateInExample) {
			inText := strings.Contains(text, m.name) || strings.Contains(text, `\ `)
			if m.name == "" || !inText || m.lines.Start > m.lines.End || m.lines.Start < 0 {
				t.Errorf("%+v", m)
			}
		}
	})
}
