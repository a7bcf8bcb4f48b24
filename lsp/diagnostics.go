package lsp

import (
	"maps"
	"slices"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"localagent/core/location"
	"localagent/core/text"
)

// The sources of diagnostics.
const (
	ownSource    = "localagent"
	changeSource = "localagent change"
)

// lineDiagnostic is a diagnostic on whole lines, counted from 0.
type lineDiagnostic struct {
	path                  string
	first, last           int
	severity              protocol.DiagnosticSeverity
	source, code, message string
}

// diagnostics are kept by who made them, since an editor takes all of a file's at once.
type diagnostics struct {
	mu sync.Mutex
	// notes are by the key of their path, and then by owner.
	notes map[string]map[string][]lineDiagnostic
	// uris are those under which each path's notes were last sent.
	uris map[string]string
}

// publish replaces all of one owner's notes.
func (s *server) publish(owner string, notes []lineDiagnostic) {
	d := &s.diagnostics
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.notes == nil {
		d.notes, d.uris = map[string]map[string][]lineDiagnostic{}, map[string]string{}
	}
	wanted := map[string][]lineDiagnostic{}
	for _, n := range notes {
		key := location.Here.Key(n.path)
		wanted[key] = append(wanted[key], n)
		if d.notes[key] == nil {
			d.notes[key] = map[string][]lineDiagnostic{}
		}
	}
	for key, owners := range d.notes {
		either := slices.Concat(wanted[key], owners[owner])
		if len(either) == 0 {
			continue
		}
		name := s.uriOf(either[0].path)
		if slices.Equal(owners[owner], wanted[key]) && name == d.uris[key] {
			continue
		}
		if old := d.uris[key]; old != "" && old != name {
			s.notify("textDocument/publishDiagnostics", protocol.PublishDiagnosticsParams{URI: uri.URI(old), Diagnostics: []protocol.Diagnostic{}})
		}
		owners[owner], d.uris[key] = wanted[key], name
		all := []protocol.Diagnostic{}
		for _, each := range slices.Sorted(maps.Keys(owners)) {
			for _, n := range owners[each] {
				all = append(all, s.diagnostic(n))
			}
		}
		s.notify("textDocument/publishDiagnostics", protocol.PublishDiagnosticsParams{URI: uri.URI(name), Diagnostics: all})
		if len(all) == 0 {
			delete(d.notes, key)
			delete(d.uris, key)
		}
	}
}

func (s *server) diagnostic(n lineDiagnostic) protocol.Diagnostic {
	made := protocol.Diagnostic{
		Range: s.rangeOf(n.path, n.first, n.last), Severity: n.severity,
		Source: protocol.NewOptional(n.source), Message: protocol.String(text.Escape(n.message)),
	}
	if n.code != "" {
		made.Code = protocol.String(n.code)
	}
	return made
}

// rangeOf needs no text to cover whole lines of a file that is not open.
func (s *server) rangeOf(path string, first, last int) protocol.Range {
	if open := s.documents.At(path); open != nil {
		return open.Mapper().Lines(first, last)
	}
	return protocol.Range{Start: protocol.Position{Line: uint32(first)}, End: protocol.Position{Line: uint32(last + 1)}}
}
