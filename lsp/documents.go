package lsp

import (
	"os"

	"go.lsp.dev/protocol"

	"localagent/core/location"
	"localagent/core/project"
	"localagent/lsp/internal/document"
)

type documentParams struct {
	TextDocument struct {
		URI, Text string
		Version   int32
	}
	ContentChanges []document.Change
	Position       protocol.Position
}

func (s *server) didOpen(params documentParams) {
	opened := params.TextDocument
	path, ok := location.Here.Path(opened.URI)
	if !ok {
		return
	}
	path = project.Real(path)
	_, err := os.Lstat(path)
	s.documents.Open(document.Document{URI: opened.URI, Path: path, Version: opened.Version, Text: opened.Text, New: os.IsNotExist(err)})
	s.touched(s.documents.Named(opened.URI))
}

func (s *server) didChange(params documentParams) {
	s.touched(s.documents.Change(params.TextDocument.URI, params.TextDocument.Version, params.ContentChanges))
}

func (s *server) didSave(params documentParams) { s.documents.Saved(params.TextDocument.URI) }

func (s *server) didClose(params documentParams) {
	s.touched(s.documents.Close(params.TextDocument.URI))
}

// touched costs nothing for a document that the server has nothing to say about.
func (s *server) touched(d *document.Document) {
	if d != nil && (s.cache.touches(d.Path) || s.formatOf(d.Path) != nil) {
		s.wake()
	}
}
