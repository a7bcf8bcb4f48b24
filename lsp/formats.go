package lsp

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"localagent/core/fault"
	"localagent/core/location"
	"localagent/core/store"
	"localagent/lsp/internal/document"
	"localagent/lsp/internal/schema"
)

// formatOf says which of the product's own files a resolved path is, if any.
func (s *server) formatOf(file string) *Format {
	if !strings.EqualFold(filepath.Ext(file), ".toml") {
		return nil
	}
	name, ok := location.Here.Below(s.realData, file)
	if slashed := filepath.ToSlash(location.Here.Key(file)); !ok {
		at := strings.LastIndex(slashed, "/.localagent/")
		if at < 0 {
			return nil
		}
		name = slashed[at+1:]
	}
	matches := func(pattern string) bool { matched, _ := path.Match(pattern, strings.ToLower(name)); return matched }
	for i, format := range s.Formats {
		if slices.ContainsFunc(format.Patterns, matches) {
			return &s.Formats[i]
		}
	}
	return nil
}

// checkFormats runs the real loaders on the open documents that are theirs.
func (s *server) checkFormats() {
	var notes []lineDiagnostic
	for _, open := range s.documents.All() {
		if format := s.formatOf(open.Path); format != nil {
			for _, err := range s.check(format, open) {
				why := fault.From(err)
				message, line := strings.TrimPrefix(why.Message, fmt.Sprintf("%s:%d:", open.Path, why.Line)), max(why.Line, 1)
				notes = append(notes, lineDiagnostic{
					open.Path, line - 1, line - 1, protocol.DiagnosticSeverityError, ownSource, "", strings.TrimSpace(message + " " + why.Hint),
				})
			}
		}
	}
	s.publish("formats", notes)
}

func (s *server) check(format *Format, open *document.Document) []error {
	if len(open.Text) > store.MaxTOML {
		return []error{store.TooLarge(filepath.Base(open.Path), store.MaxTOML)}
	}
	session, err := s.session(s.folderFor(open.URI))
	if err != nil {
		return nil
	}
	defer session.Project.Close()
	return format.Check(session, open.Path, []byte(open.Text))
}

func (s *server) formatted(uri string) (*document.Document, *Format) {
	if open := s.documents.Named(uri); open != nil && len(open.Text) <= store.MaxTOML {
		return open, s.formatOf(open.Path)
	}
	return nil, nil
}

func (s *server) complete(params documentParams) any {
	items := []protocol.CompletionItem{}
	open, format := s.formatted(params.TextDocument.URI)
	if format == nil {
		return items
	}
	for _, found := range schema.Complete(format.Type, format.Choices, open.Text, open.Mapper().Offset(params.Position)) {
		item := protocol.CompletionItem{
			Label: found.Label, Kind: protocol.CompletionItemKindProperty,
			Detail: protocol.NewOptional(found.Detail), Documentation: protocol.String(found.Help),
			TextEdit: &protocol.TextEdit{Range: open.Mapper().Range(found.Start, found.End), NewText: found.Insert},
		}
		if found.IsValue {
			item.Kind = protocol.CompletionItemKindValue
		}
		// An editor filters by what is typed, and that may start with a quote.
		if strings.HasPrefix(open.Text[found.Start:found.End], `"`) {
			item.FilterText = protocol.NewOptional(`"` + found.Label + `"`)
		}
		items = append(items, item)
	}
	return items
}

func (s *server) hover(params documentParams) any {
	open, format := s.formatted(params.TextDocument.URI)
	if format == nil {
		return nil
	}
	key, values, ok := schema.At(format.Type, format.Choices, open.Text, open.Mapper().Offset(params.Position))
	if !ok {
		return nil
	}
	lines := []string{strings.TrimSuffix(key.Name+" ("+key.Type()+")", " ()")}
	if key.Help != "" {
		lines[0] += ": " + key.Help
	}
	if len(values) > 0 {
		lines = append(lines, "Values: "+strings.Join(values, ", "))
	}
	return protocol.Hover{Contents: &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText, Value: strings.Join(lines, "\n")}}
}
