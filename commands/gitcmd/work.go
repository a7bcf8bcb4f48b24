package gitcmd

import (
	"context"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/diff"
	"localagent/policy"
	"localagent/tools/git"
)

// Source reads some changes as a model in the session may see them.
type Source func(context.Context, *core.Session) (git.Changes, error)

// Selected is the source of changes in the repository.
func Selected(selection git.Selection) Source {
	return func(ctx context.Context, s *core.Session) (git.Changes, error) {
		return git.ReadChanges(ctx, s, selection)
	}
}

// Stored is the source of a stored change, such as a sandbox's work.
func Stored(id string) Source {
	return func(ctx context.Context, s *core.Session) (git.Changes, error) {
		changes := git.Changes{Texts: map[string]string{}, LeftOut: map[string]string{}}
		stored, err := core.Do[changeset.Texts](ctx, s, "change.texts", id)
		state := s.As(core.FromModel).Authority()
		readable := func(path string) bool {
			return path == "" || state.Decide(policy.Action{Kind: policy.Read, Target: path}).Effect == policy.Allow
		}
		for _, f := range stored.Files {
			switch {
			case !readable(f.Path) || !readable(f.OldPath):
				changes.LeftOut[f.Path] = "the model may not read it"
			case f.Binary:
				changes.LeftOut[f.Path] = "it is not text"
			default:
				changes.Texts[f.Path] = s.Mask.File(f.Path, f.After)
				compared := diff.Compare(f.Path, s.Mask.File(f.Path, f.Before), changes.Texts[f.Path])
				compared.Status, compared.OldPath = f.Status, f.OldPath
				changes.Files = append(changes.Files, compared)
			}
		}
		return changes, err
	}
}
