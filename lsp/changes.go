package lsp

import (
	"context"
	"path/filepath"

	"go.lsp.dev/protocol"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/diff"
)

// fileTexts is one file in the result of localagent/change.
type fileTexts struct {
	changeset.FileTexts
	URI string `json:"uri"`
}

func pathIn(s *core.Session, target string) string {
	return filepath.Join(s.Project.Root, filepath.FromSlash(target))
}

func (s *server) listChanges(context.Context, struct{}) (any, error) {
	s.refresh()
	return object{"changes": append([]*change{}, s.cache.list()...)}, nil
}

func (s *server) showChange(ctx context.Context, params struct{ ID, URI string }) (any, error) {
	session, err := s.session(s.folderOfChange(ctx, params.ID, params.URI))
	if err != nil {
		return nil, err
	}
	defer session.Project.Close()
	texts, err := core.Do[changeset.Texts](ctx, session, "change.texts", params.ID)
	if err != nil {
		return nil, err
	}
	var files []fileTexts
	for _, file := range texts.Files {
		files = append(files, fileTexts{file, s.uriOf(pathIn(session, file.Path))})
	}
	result := object{"id": texts.ID, "status": texts.Status, "files": files}
	// The verdict is asked for each time, since an edit to the project voids it.
	if shown, err := core.Do[*changeset.Outcome](ctx, session, "change.show", object{"id": texts.ID}); err == nil && shown.Review != nil {
		result["review"] = shown.Review
	}
	return result, nil
}

// folderOfChange finds the folder whose project has a change, unless a URI says which.
func (s *server) folderOfChange(ctx context.Context, id, uri string) *folder {
	if folders := s.allFolders(); id != "" && uri == "" && len(folders) > 1 {
		for _, f := range folders {
			if session, err := s.session(f); err == nil {
				session.Watching = true
				_, err = session.Do(ctx, "change.show", object{"id": id})
				session.Project.Close()
				if err == nil {
					return f
				}
			}
		}
	}
	return s.folderFor(uri)
}

func (j *job) showDiff(ctx context.Context, args arguments) (core.Result, error) {
	result, err := core.Do[*changeset.Outcome](ctx, j.session, "change.show", object{"id": args.ID})
	if err != nil {
		return nil, err
	}
	shown := result.Text() + "\n\n" + diff.Unified(result.Shown)
	if !j.client.showsDocuments {
		j.show(protocol.MessageTypeInfo, shown)
		return result, nil
	}
	return result, j.showText(ctx, result.ID+".diff", shown)
}
