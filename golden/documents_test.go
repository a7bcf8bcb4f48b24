package golden

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"localagent/core/testbed"
)

const reportMarkdown = `# Quarterly report

Sales **rose** in Привет, see [the site](https://example.com/a?b=1&c=2).

3. First
   - nested
4. Second

## Regions

| Region | Total | Since | Note |
| --- | --: | --- | --- |
| North & East | 1.50 | 2024-02-29 | =111+111 |
`

func withPandoc(t *testing.T) *installation {
	t.Parallel()
	testbed.Program(t, "pandoc")
	in := installAt(t, t.TempDir())
	in.must("project", "approve", ".", "--yes")
	return in
}

// LibreOffice prints each file to a PDF, whose text is then what a person would see.
func TestLibreOfficeOpensEveryKindOfDocument(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("LibreOffice is started as Debian installs it")
	}
	soffice := testbed.Program(t, "soffice")
	in := withPandoc(t)
	in.write(map[string]string{"project/report.md": reportMarkdown})
	names := []string{"word.docx", "slides.pptx", "sheets.xlsx", "pages.pdf"}
	for _, name := range names {
		in.must("change", "document", name, "--from", "report.md", "--yes")
	}
	command := exec.CommandContext(t.Context(), soffice, append([]string{"--headless", "--convert-to", "pdf", "--outdir", "seen"}, names...)...)
	command.Dir, command.Env = in.project, environment(in.work)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, name := range names {
		seen := in.must("--json", "file", "read", "seen/"+strings.TrimSuffix(name, filepath.Ext(name))+".pdf").field("result.content")
		for _, want := range []string{"Quarterlyreport", "Salesrose", "Привет", "nested", "North&East", "1.50", "2024-02-29", "=111+111"} {
			if !strings.Contains(strings.Join(strings.Fields(seen), ""), want) {
				t.Errorf("%s does not show %s:\n%s", name, want, seen)
			}
		}
	}
}

// The fence is off, as it is on most Windows machines, so only what pandoc is given protects the files.
func TestMarkdownMakesPandocReadNothing(t *testing.T) {
	in := withPandoc(t)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched.", r.URL) }))
	defer server.Close()
	private := filepath.ToSlash(filepath.Join(in.work, "private.svg"))
	var source strings.Builder
	for _, place := range []string{private, server.URL + "/a.svg"} {
		fmt.Fprintf(&source, "![a](%s) <img src=\"%[1]s\">\n\n<iframe src=\"%[1]s\"></iframe>\n\n```{=html}\n<img src=\"%[1]s\">\n```\n\n", place)
	}
	in.write(map[string]string{
		"private.svg": `<svg xmlns="http://www.w3.org/2000/svg"/>`, "project/a.md": source.String(), "data/settings.toml": "confinement = 'off'",
	})
	ended := in.must("change", "document", "a.docx", "--from", "a.md", "--yes")
	if strings.Contains(in.read("project/a.docx"), "word/media/") || !strings.Contains(ended.out+ended.errors, "Pictures are not included") {
		t.Error(ended)
	}
}

func TestWhatPandocLeavesOffASlideIsAnError(t *testing.T) {
	in := withPandoc(t)
	in.write(map[string]string{"project/a.md": "- Item\n\n  | Nested |\n  | - |\n  | table |\n"})
	if ended := in.want(1, "change", "document", "a.pptx", "--from", "a.md", "--yes"); !strings.Contains(ended.errors, `"Nested" has no place`) {
		t.Error(ended)
	}
}
