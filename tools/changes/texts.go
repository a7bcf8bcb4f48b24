package changes

import (
	"context"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/store"
	"localagent/core/text"
)

// describeTexts takes the bare id, which a package that cannot import this one can give.
func describeTexts(ctx context.Context, s *core.Session, id string) (*core.Plan, error) {
	// It reveals what change.show does, so it takes the same authority.
	plan, err := describeShow(ctx, s, idArgs{id})
	if err != nil {
		return nil, err
	}
	plan.Execute = func(ctx context.Context, p core.Permit) (core.Result, error) {
		c, err := archiveOf(s).Find(id)
		if err != nil {
			return nil, err
		}
		result, size := changeset.Texts{ID: c.ID, Status: string(c.Status)}, 0
		legible, _ := withDocumentsAsText(ctx, p, c.Files, archiveOf(s).Content)
		for _, f := range c.Files {
			before, after, err := sides(f, legible)
			if size += len(before) + len(after); size > maxChangeBytes {
				err = store.TooLarge("This change", maxChangeBytes)
			}
			if err != nil {
				return nil, err
			}
			file := changeset.FileTexts{Path: string(f.Path), OldPath: string(f.From), Status: statusOf(f)}
			file.Binary = f.IsOpaque() || text.IsBinary(before) || text.IsBinary(after)
			if !file.Binary {
				file.Before, file.After = text.Plain(before), text.Plain(after)
			}
			result.Files = append(result.Files, file)
		}
		return result, nil
	}
	return plan, nil
}
