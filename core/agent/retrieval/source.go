package retrieval

import (
	"slices"
	"strings"

	"localagent/core/outline"
)

const (
	// SourceOperation takes a SourceQuery and gives a Source.
	SourceOperation = "project.source"
	// CodeOperation gives a Found whose Files are the project's own code, without its tests.
	CodeOperation = "project.code"
)

// SourceQuery names a file.
type SourceQuery struct{ Path string }

// Source is a whole file, masked and with LF endings.
type Source struct {
	Path  string
	Lines []string
	outline.Outline
}

// NewSource outlines a file's text.
func NewSource(path, content string) *Source {
	return &Source{path, strings.Split(content, "\n"), outline.Of(path, content)}
}

// Text is the file as it was read.
func (s *Source) Text() string { return strings.Join(s.Lines, "\n") }

// Between is the text of some lines.
func (s *Source) Between(l Lines) string { return strings.Join(s.Lines[l.Start-1:l.End], "\n") }

// FunctionAt is the outermost function that holds a line.
func (s *Source) FunctionAt(line int) (outline.Definition, bool) {
	at := slices.IndexFunc(s.Definitions, func(d outline.Definition) bool {
		return d.Kind == outline.Function && d.Start <= line && line <= d.End
	})
	if at < 0 {
		return outline.Definition{}, false
	}
	return s.Definitions[at], true
}

// Replacement is an edit as edit_file takes it.
type Replacement struct {
	Path string `json:"path"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Replace puts other lines in the place of some, with as many lines around them as it takes to be unambiguous.
func (s *Source) Replace(l Lines, with []string) Replacement {
	whole, wide := s.Text(), l
	for step := 1; ; step *= 2 {
		wide = Lines{max(wide.Start-step, 1), min(wide.End+step, len(s.Lines))}
		old := s.Between(wide)
		if strings.Index(whole, old) == strings.LastIndex(whole, old) {
			return Replacement{s.Path, old, strings.Join(slices.Concat(s.Lines[wide.Start-1:l.Start-1], with, s.Lines[l.End:wide.End]), "\n")}
		}
	}
}
