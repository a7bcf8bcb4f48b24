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
	open := s.documents.Named(opened.URI)
	s.failures.anchor(open)
	s.touched(open)
}

func (s *server) didChange(params documentParams) {
	s.touched(s.documents.Change(params.TextDocument.URI, params.TextDocument.Version, params.ContentChanges))
}

func (s *server) didSave(params documentParams) { s.documents.Saved(params.TextDocument.URI) }

func (s *server) didClose(params documentParams) {
	s.documents.Close(params.TextDocument.URI)
	s.wake() // an applied change may have gone with its unsaved text
}

// touched costs nothing for a document that the server has nothing to say about.
func (s *server) touched(d *document.Document) {
	if d != nil && (s.cache.touches(d.Path) || s.failures.touches(d.Path) || s.formatOf(d.Path) != nil) {
		s.wake()
	}
}
