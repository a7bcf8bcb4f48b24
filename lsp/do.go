package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"

	"localagent/core"
)

type doParams struct {
	Operation, URI, Stream string
	Args, WorkDoneToken    json.RawMessage
}

// do reaches any operation. Its arguments stay JSON, which an internal one refuses.
func (s *server) do(ctx context.Context, params doParams) (any, error) {
	if isEmpty(params.Args) {
		params.Args = json.RawMessage("{}")
	}
	if params.Operation == "stop.engage" {
		return s.engage(ctx, params.Args)
	}
	shown := &progress{server: s, title: params.Operation, token: params.WorkDoneToken}
	return s.work(ctx, s.folderFor(params.URI), params.Stream, shown, func(ctx context.Context, j *job) (core.Result, error) {
		s.Recover(ctx, j.session)
		result, err := j.session.Do(ctx, params.Operation, params.Args)
		// Only the refusal tells that an operation needs a project.
		if !errors.Is(err, core.ErrUnapproved) {
			return result, err
		}
		if failed := j.approve(ctx); failed != nil || !j.session.Authority().Approved {
			return result, cmp.Or(failed, err)
		}
		return j.session.Do(ctx, params.Operation, params.Args)
	})
}

// engage waits for nothing, and works even when the workspace's folder has gone.
func (s *server) engage(ctx context.Context, args any) (any, error) {
	session, err := s.session(s.folderFor(""))
	if err != nil {
		session, err = s.session(&folder{dir: os.TempDir()})
	}
	if err != nil {
		return nil, err
	}
	defer session.Project.Close()
	result, err := (&job{server: s}).showResult(session.Do(context.WithoutCancel(ctx), "stop.engage", args))
	s.refresh()
	if err != nil {
		return nil, err
	}
	return result, nil
}
