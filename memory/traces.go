package memory

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"localagent/core"
	"localagent/memory/internal/book"
)

// eraseTraces takes notes out of the suggestions, conversations and workflow
// runs that a scope's notes can have reached, and counts the files it changed.
func eraseTraces(ctx context.Context, s *core.Session, scope string, notes []book.Note) (files int, err error) {
	projects := []string{s.Project.ID}
	if scope == personalScope {
		entries, err := s.Data.List("projects")
		projects = nil
		if err != nil {
			return 0, err
		}
		for _, entry := range entries {
			if entry.IsDir() {
				projects = append(projects, entry.Name())
			}
		}
	}
	e := newEraser(notes)
	for _, id := range projects {
		changed, err := e.folder(ctx, s, "projects/"+id)
		files += changed
		if err != nil {
			return files, err
		}
		if err := dropSuggestions(ctx, s, "projects/"+id+"/"+suggestionStem, notes); err != nil {
			return files, err
		}
	}
	return files, nil
}

func (e eraser) folder(ctx context.Context, s *core.Session, folder string) (files int, err error) {
	entries, err := s.Data.List(folder)
	for _, entry := range entries {
		err = cmp.Or(err, context.Cause(ctx))
		if err != nil {
			break
		}
		name, changed := folder+"/"+entry.Name(), 0
		switch kind := path.Ext(name); {
		case entry.Name() == "changes" || entry.Name() == "workspace" || entry.Name() == "snapshot":
			// These hold the project's own files, which undo needs byte for byte.
		case entry.IsDir():
			changed, err = e.folder(ctx, s, name)
		case strings.Contains(entry.Name(), ".json") && kind != ".lock":
			changed, err = e.amend(s, name, e.record)
		case strings.Contains(folder, "/workflow-runs/") && kind != ".lock" && kind != ".toml":
			// A step's output. The recipe beside it is the person's own, and a resumed run needs it whole.
			changed, err = e.amend(s, name, e.text)
		}
		files += changed
	}
	return files, err
}

func (e eraser) amend(s *core.Session, name string, erase func(string) string) (changed int, err error) {
	raw, err := s.Data.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	if !e.prefilter.mayMatch(raw) {
		return 0, nil
	}
	after := erase(string(raw))
	if after == string(raw) {
		return 0, nil
	}
	return 1, s.Data.Amend(name, []byte(after))
}
