package index

import (
	"context"

	"localagent/core"
	"localagent/core/agent/retrieval"
	"localagent/core/outline"
	"localagent/policy"
)

// describeSource reads one file whole, which read_file would give in pages.
func describeSource(_ context.Context, s *core.Session, q retrieval.SourceQuery) (*core.Plan, error) {
	action := s.Project.Named(policy.Read, q.Path)
	return &core.Plan{Actions: []policy.Action{action}, Execute: func(_ context.Context, p core.Permit) (core.Result, error) {
		content, err := newReader(s, p).text(action.Target)
		return retrieval.NewSource(action.Target, content), err
	}}, nil
}

// describeCode lists the files of the project's own code.
func describeCode(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Read, ".", func(ctx context.Context, p core.Permit) (core.Result, error) {
		c, err := newReader(s, p).list(ctx)
		if err != nil {
			return nil, err
		}
		var found retrieval.Found
		for _, f := range c.files {
			if roleOf(f.path) == source && outline.IsCode(f.path) && f.size <= maxFileSize {
				found.Files = append(found.Files, f.path)
			}
		}
		return found, nil
	}), nil
}
