package retrieval

import (
	"context"
	"strings"

	"localagent/core"
)

// SearchOperation takes a Query and gives a Found.
const SearchOperation = "project.search"

// Retriever finds the passages of a project that a query is about.
type Retriever interface {
	Retrieve(context.Context, Query) (Found, error)
}

// projectIndex is the Retriever of tools/index, which is reached through the pipeline.
type projectIndex struct{ session *core.Session }

func (i projectIndex) Retrieve(ctx context.Context, q Query) (Found, error) {
	return core.Do[Found](ctx, i.session, SearchOperation, q)
}

// Query is what to look for.
type Query struct {
	// Text is a task or a command's output, in any language. Paths and stack traces in it count.
	Text string
	// Names, unless nil, asks only for the definitions and files that have one of these names,
	// or one that Text spells as code or that a test in it calls.
	Names []string
	// NoTests leaves out the passages of tests. What they call still counts.
	NoTests bool
	// MapBytes is the room for a map of the project. With 0 there is none.
	MapBytes int
	// PathsOnly opens no file. The map then names no definitions, and there are no passages.
	PathsOnly bool
	// ByMeaning also asks the embedding model, if one is configured.
	ByMeaning bool
}

// Found is the answer to a Query.
type Found struct {
	// Passages come best first, and do not overlap.
	Passages []Passage
	Map      string
	// Files is set if the map names every file.
	Files []string
}

// Text names the files that the passages are from.
func (f Found) Text() string { return strings.Join(PathsOf(f.Passages), "\n") }

// Passage is a short definition, a piece of a long one, or some lines between definitions.
type Passage struct {
	Path string `json:"path"`
	Lines
	// Definition is the innermost one that holds the whole passage, if any does.
	Definition *Definition `json:"definition,omitempty"`
	// Text is masked, and as the file has it now.
	Text string `json:"text"`
	// Score is how likely the passage is to be the one that is wanted, where the best has 1.
	Score float64 `json:"score"`
	// Test is set for a passage of a file of tests.
	Test bool `json:"test"`
	// FileSize is that of the whole file's text, in bytes.
	FileSize int `json:"-"`
}

// Lines are counted from 1, and include the last.
type Lines struct {
	Start int `json:"start_line"`
	End   int `json:"end_line"`
}

// Definition is a function, a type, a value or a section. Its lines take in the comments and attributes above it.
type Definition struct {
	// Name follows that of the type or function that it belongs to, and a dot.
	Name string `json:"name"`
	Kind string `json:"kind"`
	Lines
}

// PathsOf lists the files of some passages, in the order of each one's first.
func PathsOf(passages []Passage) (paths []string) {
	listed := map[string]bool{}
	for _, p := range passages {
		if !listed[p.Path] {
			listed[p.Path], paths = true, append(paths, p.Path)
		}
	}
	return paths
}
