package changes

import (
	"context"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/tools/changes/internal/archive"
)

// again is the direction that repeats whatever was last done with a change.
func again(c *archive.Change) direction {
	if c.Status == archive.Undone {
		return direction{"finish undoing", "Finished undoing", "finished", "redo", archive.Undone, archive.Undone}
	}
	return direction{"finish applying", "Finished applying", "finished", "undo", archive.Applied, archive.Applied}
}

// isLost reports whether repeating a change would alter its files without a conflict.
func isLost(s *core.Session, permit core.Permit, c *archive.Change) bool {
	r := &reversal{direction: again(c), session: s, changes: []*archive.Change{c}}
	d, err := r.draft(permit)
	return err == nil && len(d.altered()) > 0
}

func describeFindLost(_ context.Context, s *core.Session, ids []string) (*core.Plan, error) {
	return viewing(func(permit core.Permit) (core.Result, error) {
		lost := changeset.Lost{}
		for _, id := range ids {
			if c, err := archiveOf(s).Find(id); err == nil && isLost(s, permit, c) {
				lost[id] = true
			}
		}
		return lost, nil
	}), nil
}

func describeFinish(ctx context.Context, s *core.Session, id string) (*core.Plan, error) {
	c, err := archiveOf(s).Find(id)
	if err != nil {
		return nil, err
	}
	if c.Status != archive.Applied && c.Status != archive.Undone {
		return nil, fault.New(fault.Invalid, "There is nothing to finish: change %s is %s.", c.ID, c.Status).
			WithHint("See where things stand with: localagent change list")
	}
	return again(c).describe(ctx, s, undoArgs{ID: c.ID})
}
