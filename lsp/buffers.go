package lsp

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/lsp/internal/document"
)

const (
	// editTimeout is for the answer to an edit, and reportPatience for its didChange.
	editTimeout    = 30 * time.Second
	reportPatience = time.Second
)

// editor is the open documents as the executor sees them: a project.Editor.
type editor struct{ *server }

// Buffer passes over a blank document with no file, which is what an editor opens
// to show the diagnostic of a change that would create it.
func (e editor) Buffer(path string) (project.Buffer, bool) {
	if open := e.documents.At(path); open != nil && (!open.New || strings.TrimSpace(open.Text) != "") {
		return project.Buffer{Text: open.Plain(), New: open.New}, true
	}
	return project.Buffer{}, false
}

func (e editor) Paths() (paths []string) {
	for _, open := range e.documents.All() {
		paths = append(paths, open.Path)
	}
	return paths
}

// Edit sends one workspace edit. If the editor takes only some of it, that is taken back.
func (e editor) Edit(_ context.Context, edits []project.BufferEdit) error {
	taken, err := e.send(edits)
	if err == nil || len(taken) == 0 {
		return err
	}
	var back []project.BufferEdit
	for _, edit := range taken {
		now, _ := e.Buffer(edit.Path)
		if restored, conflicts := diff.Merge(edit.After, now.Text, edit.Before); len(conflicts) == 0 {
			back = append(back, project.BufferEdit{Path: edit.Path, Before: now.Text, After: restored})
		}
	}
	if restored, _ := e.send(back); len(restored) < len(taken) {
		e.show(protocol.MessageTypeWarning,
			"Part of a change that was not applied remains in an open document. Take it back with the editor's undo.")
	}
	return err
}

func (e editor) send(edits []project.BufferEdit) (taken []project.BufferEdit, err error) {
	if len(edits) == 0 {
		return nil, nil
	}
	params := protocol.ApplyWorkspaceEditParams{Label: new("localagent")}
	expected := make([]*document.Expectation, len(edits))
	for i, edit := range edits {
		open := e.documents.At(edit.Path)
		if open == nil || open.Plain() != edit.Before {
			return nil, typedMeanwhile(edit.Path)
		}
		textEdits, edited := open.Mapper().Edits(edit.After)
		e.addEdits(&params.Edit, open, textEdits)
		expected[i] = e.documents.Expect(open, edited)
		defer expected[i].Forget()
	}
	var answer struct {
		Applied       bool
		FailureReason string
	}
	asking, cancel := context.WithTimeout(e.ctx, editTimeout)
	defer cancel()
	if err := e.call(asking, "workspace/applyEdit", params, &answer); err != nil {
		answer.FailureReason = err.Error()
	}
	waiting, cancel := context.WithTimeout(e.ctx, reportPatience)
	defer cancel()
	if !answer.Applied && len(edits) == 1 {
		cancel()
	}
	for i, edit := range edits {
		if expected[i].Wait(waiting, answer.Applied) {
			taken = append(taken, edit)
		} else if now, _ := e.Buffer(edit.Path); now.Text != edit.Before {
			err = typedMeanwhile(edit.Path)
		}
	}
	if err == nil && len(taken) < len(edits) {
		err = fault.New(fault.Failed, "Not applied: the editor declined the edit (%s).", cmp.Or(answer.FailureReason, "it gave no reason")).
			WithHint("Try again, or save and close the document first.")
	}
	return taken, err
}

func (e editor) addEdits(to *protocol.WorkspaceEdit, open *document.Document, edits []protocol.TextEdit) {
	if !e.client.versionedEdits {
		if to.Changes == nil {
			to.Changes = map[uri.URI][]protocol.TextEdit{}
		}
		to.Changes[uri.URI(open.URI)] = edits
		return
	}
	change := &protocol.TextDocumentEdit{}
	change.TextDocument.URI, change.TextDocument.Version = uri.URI(open.URI), &open.Version
	for _, edit := range edits {
		change.Edits = append(change.Edits, &edit)
	}
	to.DocumentChanges = append(to.DocumentChanges, change)
}

func typedMeanwhile(path string) error {
	return fault.New(fault.Stale, "Not applied: %s was edited or closed just then.", filepath.Base(path)).
		WithHint("Look at it, then ask again.")
}
