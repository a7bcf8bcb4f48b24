package changes

import (
	"strings"

	"localagent/core/text"
	"localagent/tools/internal/edit"
	"localagent/tools/internal/notebook"
)

// notebookIn returns the notebook whose cells a model edits, or nil if the file is edited as it is, as by a patch.
// A file that is new or empty counts as a notebook with no cells, unless JSON was sent for it.
func (d *draft) notebookIn(f *file, raw []byte, sent []string) *notebook.Notebook {
	switch {
	case len(sent) == 0 || !d.session.Origin.Model() || !notebook.Is(f.path):
		return nil
	case len(raw) == 0 && !strings.HasPrefix(strings.TrimSpace(sent[len(sent)-1]), "{"):
		return notebook.Empty()
	}
	return notebook.Parse(text.Plain(raw))
}

// withCells turns an edit of a notebook's text into one of its file.
func withCells(book *notebook.Notebook, raw []byte, edited edit.Result) (edit.Result, error) {
	content, notes, err := book.With(string(edited.Bytes))
	if err != nil {
		return edit.Result{}, err
	}
	raw, err = edit.SetText(raw, content)
	return edit.Result{Bytes: raw, Notes: append(edited.Notes, notes...)}, err
}
