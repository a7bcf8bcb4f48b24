package lsp

import (
	"context"
	"path/filepath"

	"go.lsp.dev/protocol"

	"localagent/core"
	"localagent/core/diff"
)

// changeTexts is the result of change.texts, and with URIs of localagent/change.
type changeTexts struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Files  []struct {
		Path    string `json:"path"`
		OldPath string `json:"old_path,omitempty"`
		URI     string `json:"uri"`
		Status  string `json:"status"`
		Binary  bool   `json:"binary,omitempty"`
		Before  string `json:"before"`
		After   string `json:"after"`
	} `json:"files"`
}

func pathIn(s *core.Session, target string) string {
	return filepath.Join(s.Project.Root, filepath.FromSlash(target))
}

func diffsOf(result core.Result) []diff.File {
	if shown, ok := result.(interface{ Diffs() []diff.File }); ok {
		return shown.Diffs()
	}
	return nil
}

func (s *server) listChanges(context.Context, struct{}) (any, error) {
	s.refresh()
	return object{"changes": append([]*change{}, s.board.list()...)}, nil
}

func (s *server) showChange(ctx context.Context, params struct{ ID, URI string }) (any, error) {
	session, err := s.session(s.folderOfChange(ctx, params.ID, params.URI))
	if err != nil {
		return nil, err
	}
	defer session.Project.Close()
	result, err := session.Do(ctx, "change.texts", params.ID)
	if err != nil {
		return nil, err
	}
	texts := convert[changeTexts](result)
	for i, file := range texts.Files {
		texts.Files[i].URI = s.uriOf(pathIn(session, file.Path))
	}
	return texts, nil
}

// folderOfChange finds the folder whose project has a change, unless a URI says which.
func (s *server) folderOfChange(ctx context.Context, id, uri string) *folder {
	if folders := s.allFolders(); id != "" && uri == "" && len(folders) > 1 {
		for _, f := range folders {
			if session, err := s.session(f); err == nil {
				session.Watching = true
				_, err = session.Do(ctx, "change.show", object{"id": id})
				if session.Project.Close(); err == nil {
					return f
				}
			}
		}
	}
	return s.folderFor(uri)
}

func (j *job) showDiff(ctx context.Context, args arguments) (core.Result, error) {
	result, err := j.session.Do(ctx, "change.show", object{"id": args.ID})
	if err != nil {
		return nil, err
	}
	shown := result.Text() + "\n\n" + diff.Unified(diffsOf(result))
	if !j.client.showsDocuments {
		j.show(protocol.MessageTypeInfo, shown)
		return result, nil
	}
	return result, j.showText(ctx, convert[core.ChangeNote](result).ID+".diff", shown)
}
