// Package index finds the passages of a project that a task is about, and outlines its files.
//
// A search has two stages. The first ranks every file by a table of hashed terms, which a
// large project keeps in the data folder. The second reads the best files as they are now,
// under the search's permit, and ranks their passages. So no text ever comes from the store.
package index

import (
	"context"

	"localagent/core"
	"localagent/core/agent/retrieval"
	"localagent/core/model"
	"localagent/policy"
)

// The limits that docs/limits.md states.
const (
	maxFiles       = 100_000
	maxFileSize    = 1 << 20
	maxProjectSize = 256 << 20
	maxQuery       = 16 << 10
	maxPassages    = 100
	maxOutlined    = 500
	// A search reads at most so many of the best files, and stops after so many bytes.
	maxCandidates     = 40
	maxCandidateBytes = 1 << 20
)

// Embedder returns the client for the embedding model, or nil when none is configured.
type Embedder func(context.Context, *core.Session) (*model.Client, error)

// Operations returns the package's operations.
func Operations(embedder Embedder) []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "file.find", Summary: "Rank the passages that a task, a question or an error is about.", Kind: policy.Read},
			embedder.find),
		core.Define(core.Spec{Name: "file.outline", Summary: "List the definitions in a file or a folder.", Kind: policy.Read}, outlineOf),
		core.Define(core.Spec{Name: retrieval.SearchOperation, Summary: "Find what a task is about.", Kind: policy.Read, Internal: true},
			embedder.retrieve),
		core.Define(core.Spec{Name: retrieval.SourceOperation, Summary: "Read and outline a file.", Kind: policy.Read, Internal: true},
			describeSource),
		core.Define(core.Spec{Name: retrieval.CodeOperation, Summary: "List the files of code.", Kind: policy.Read, Internal: true}, describeCode),
	}
}

func (e Embedder) retrieve(_ context.Context, s *core.Session, q retrieval.Query) (*core.Plan, error) {
	plan := core.Simple(policy.Read, ".", func(ctx context.Context, p core.Permit) (core.Result, error) {
		r := newReader(s, p)
		if !q.PathsOnly {
			found, _, err := e.search(ctx, r, q)
			return found, err
		}
		c, err := r.list(ctx)
		if err != nil {
			return nil, err
		}
		drawn, all := r.projectMap(c, nil, nil, q.MapBytes)
		return retrieval.Found{Map: drawn, Files: all}, nil
	})
	plan.NamesOnly = q.PathsOnly
	return plan, nil
}
