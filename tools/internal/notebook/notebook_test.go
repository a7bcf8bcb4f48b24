package notebook

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

const sample = `{
 "cells": [
  {
   "cell_type": "markdown",
   "id": "a",
   "metadata": {
    "tags": []
   },
   "source": "# Title"
  },
  {
   "cell_type": "code",
   "execution_count": 7,
   "id": "b",
   "metadata": {},
   "outputs": [
    {"output_type": "stream", "text": ["\u001b[31m3\u001b[0m\n"]},
    {"output_type": "display_data", "data": {"image/png": "iVBORw0KGgo="}},
    {"output_type": "error", "ename": "NameError", "evalue": "no n", "traceback": []}
   ],
   "source": [
    "caf\u00e9 = 1\n",
    "# %% a mark of its own\n",
    "show(n)"
   ]
  }
 ],
 "metadata": {"kernelspec": {"name": "python3"}},
 "nbformat": 4,
 "nbformat_minor": 5
}
`

const sampleText = `# %% [markdown] cell 1
# Title
# %% [code] cell 2
café = 1
\# %% a mark of its own
show(n)
# out: 3
# out: [image/png]
# out: NameError: no n
`

func edited(t *testing.T, old, replacement string) string {
	t.Helper()
	content, _, err := Parse(sample).With(strings.Replace(sampleText, old, replacement, 1))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestANotebookIsShownAsItsCellsAndAnythingElseAsItIs(t *testing.T) {
	if difference := cmp.Diff(sampleText, Shown("d/A.IPYNB", sample)); difference != "" {
		t.Error(difference)
	}
	for name, content := range map[string]string{"a.json": sample, "a.ipynb": "<<<<<<< HEAD\n" + sample, "b.ipynb": `{"worksheets": []}`} {
		if Shown(name, content) != content {
			t.Errorf("%s was taken for a notebook", name)
		}
	}
}

func TestAnEditChangesOnlyItsLineOfTheFile(t *testing.T) {
	for _, c := range [][4]string{
		{"show(n)", "show(\"<n>\")\nx\n", `"show(n)"`, `"show(\"<n>\")\n",` + "\n    " + `"x"`},
		{"# Title", "# A\nB", `"# Title"`, `"# A\nB"`},
	} {
		if difference := cmp.Diff(strings.Replace(sample, c[2], c[3], 1), edited(t, c[0], c[1])); difference != "" {
			t.Error(difference)
		}
	}
}

func TestCellsAreAddedMovedAndRemovedWithTheirOutputs(t *testing.T) {
	first, second, _ := strings.Cut(sampleText, "# %% [code]")
	second = "# %% [code]" + second
	for title, c := range map[string]struct{ text, want string }{
		"added":                {first + "# %%\nimport os\n\n" + second, "markdown:a code:new code:b+3"},
		"added and renumbered": {first + "# %% [code] cell 2\nimport os\n" + strings.Replace(second, "cell 2", "cell 3", 1), "markdown:a code:new code:b+3"},
		"moved":                {second + first, "code:b+3 markdown:a"},
		"removed":              {second, "code:b+3"},
		"another kind":         {first + strings.Replace(second, "[code]", "[raw]", 1), "markdown:a raw:b"},
		"sent as JSON":         {`{"cells": [{"cell_type": "markdown", "source": "x"}, {"source": ["y"]}]}`, "markdown:a code:b+3"},
	} {
		content, _, err := Parse(sample).With(c.text)
		var file struct {
			Cells []struct {
				Kind    string `json:"cell_type"`
				ID      string
				Outputs []any
			}
		}
		_, afterCells, found := strings.Cut(sample, "\n ],")
		if err != nil || json.Unmarshal([]byte(content), &file) != nil || !found || !strings.HasSuffix(content, "\n ],"+afterCells) {
			t.Fatalf("%s: %v\n%s", title, err, content)
		}
		var got []string
		for _, cell := range file.Cells {
			if len(cell.ID) == 8 {
				cell.ID = "new"
			}
			if len(cell.Outputs) == 3 {
				cell.ID += "+3"
			}
			got = append(got, cell.Kind+":"+cell.ID)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", title, got, c.want)
		}
	}
}

func TestWhatCannotBeWrittenIsNeverDroppedInSilence(t *testing.T) {
	for text, want := range map[string]string{
		"import os\n" + sampleText:                           "outside any cell",
		strings.Replace(sampleText, "out: 3", "out: 4", 1):   "cannot be edited",
		strings.Replace(sampleText, "# out: 3\n", "", 1):     "cannot be edited",
		strings.Replace(sampleText, "out: 3", "out: \nx", 1): "cannot be edited",
	} {
		_, notes, err := Parse(sample).With(text)
		if err != nil {
			notes = []string{err.Error()}
		}
		if !strings.Contains(strings.Join(notes, " "), want) {
			t.Errorf("%q: got %q", text, notes)
		}
	}
}

func FuzzAnUneditedTextGivesTheSameFile(f *testing.F) {
	f.Add(sample)
	f.Add(`{"cells":[{"source":"a\r\n\n"} , {"source":[]},{"source":"\n"},{"source":"\\# out: \n# %%"},{"source":[]}]}`)
	f.Add(`{"cells":[ ]}`)
	f.Fuzz(func(t *testing.T, content string) {
		n := Parse(content)
		if n == nil {
			return
		}
		if again, _, err := n.With(n.Text()); again != content || err != nil {
			t.Errorf("%q became %q, %v", content, again, err)
		}
	})
}

func FuzzAnyTextThatIsTakenGivesANotebookWithItsCells(f *testing.F) {
	f.Add(sampleText + "# %% md\n\"\\\n# %% cell 9\n# %% cell 9\n")
	f.Fuzz(func(t *testing.T, text string) {
		cells, _, err := parseText(text)
		if err != nil || !utf8.ValidString(text) || strings.Contains(text, "\r") {
			return
		}
		for _, n := range []*Notebook{Empty(), Parse(sample)} {
			content, _, err := n.With(text)
			if err != nil {
				continue
			}
			got := Parse(content)
			if got == nil || len(got.cells) != len(cells) {
				t.Fatalf("%q gave %s", text, content)
			}
			for i, c := range got.cells {
				if c.kind != cells[i].kind || c.source != strings.TrimRight(cells[i].source, "\n") {
					t.Errorf("%q gave %s", text, content)
				}
			}
		}
	})
}
