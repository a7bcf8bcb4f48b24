package golden

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"localagent/core/testbed"
)

// documented saves the block of a reference page that is in a language, and returns its path.
func (w *lspWorkspace) documented(name, language string) string {
	w.Helper()
	page, _ := os.ReadFile("../docs/reference/" + name)
	_, rest, _ := strings.Cut(strings.ReplaceAll(string(page), "\r", ""), "```"+language+"\n")
	block, _, found := strings.Cut(rest, "```")
	if !found {
		w.Fatalf("The page has no %s.", language)
	}
	testbed.WriteFiles(w, w.work, map[string]string{"documented." + language: block})
	return filepath.Join(w.work, "documented."+language)
}

func TestNeovimDoesTheMainJobWithNoPlugIn(t *testing.T) {
	t.Parallel()
	nvim := testbed.Program(t, "nvim")
	w := newLSPWorkspace(t, lspShop(), lspFix)
	w.git("init")
	job, _ := filepath.Abs("testdata/neovim_job.lua")
	if output, err := w.command(nvim, "--headless", "-i", "NONE", "-n", "-u", w.documented("editors.md", "lua"), "-l", job).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	fixed := strings.Replace(lspPrice, "return price + count", "/* 💶 unsaved */ return price * count", 1)
	w.holds("shop/price.go", fixed)
	if committed := w.git("show", "HEAD:shop/price.go"); committed != fixed {
		t.Errorf("The checkpoint holds %q.", committed)
	}
}

func TestTheDocumentedScriptAppliesAChangeOnlyAfterAYes(t *testing.T) {
	t.Parallel()
	python := "python3"
	if runtime.GOOS == "windows" {
		python = "python"
	}
	w := newLSPWorkspace(t, map[string]string{"a.txt": "old\n"}, "say Unused.")
	for _, c := range [][3]string{{"n", "said no", "old\n"}, {"y", "Applied change", "new\n"}} {
		script := w.command(testbed.Program(t, python), w.documented("lsp.md", "python"), "a.txt", "old", "new")
		script.Stdin = strings.NewReader(c[0] + "\n")
		if output, _ := script.CombinedOutput(); !strings.Contains(string(output), "-old") || !strings.Contains(string(output), c[1]) {
			t.Fatalf("After %s: %s", c[0], output)
		}
		w.holds("a.txt", c[2])
	}
}
