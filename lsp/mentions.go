package lsp

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
)

// maxCompletions is how many names are offered after an @.
const maxCompletions = 50

// completeFiles answers localagent/files with what a name that has been begun could lead to: the entries
// of its folder, and the files below that. It asks nothing, so a folder that may not be read has none.
func (s *server) completeFiles(ctx context.Context, params struct{ URI, Query string }) (any, error) {
	session, err := s.session(s.folderFor(params.URI))
	if err != nil {
		return nil, err
	}
	defer session.Project.Close()
	folder, begun := path.Split(strings.TrimPrefix(strings.ReplaceAll(params.Query, `\`, "/"), "./"))
	var paths []string
	for _, listed := range s.ListFiles(ctx, session, folder, "") {
		if below, found := strings.CutPrefix(listed, folder); found && below != "" {
			paths = append(paths, folder+strings.SplitAfter(below, "/")[0])
		}
	}
	if begun != "" {
		// A glob has no escapes, so its own characters match as any character does.
		literal := strings.NewReplacer("*", "?", "[", "?", "]", "?", "{", "?", "}", "?").Replace(begun)
		paths = append(paths, s.ListFiles(ctx, session, folder, "*"+literal+"*")...)
	}
	return object{"files": rankNames(paths, begun)}, nil
}

// rankNames keeps the paths whose own name holds begun. Those that start with it come first, and then the shallower.
func rankNames(paths []string, begun string) []string {
	begun = strings.ToLower(begun)
	position := func(name string) int { return min(1, strings.Index(strings.ToLower(path.Base(name)), begun)) }
	depth := func(name string) int { return strings.Count(strings.TrimSuffix(name, "/"), "/") }
	paths = slices.DeleteFunc(paths, func(name string) bool { return position(name) < 0 })
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(position(a)-position(b), depth(a)-depth(b), strings.Compare(a, b))
	})
	paths = slices.Compact(paths)
	return append([]string{}, paths[:min(len(paths), maxCompletions)]...)
}
