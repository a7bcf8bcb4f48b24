package changes

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"localagent/core"
	"localagent/core/fault"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/changes/internal/snapshot"
)

// Tree says how much of the project a command's undo would cover.
type Tree struct {
	skipped   string
	uncovered bool
}

// Survey looks at the project's size, without reading a file.
func Survey(ctx context.Context, s *core.Session, p core.Permit) (*Tree, error) {
	tree, _, err := survey(ctx, s, p)
	return tree, err
}

func survey(ctx context.Context, s *core.Session, p core.Permit) (*Tree, *snapshot.Tree, error) {
	const cannot = "What this command changes cannot be undone"
	listed, err := snapshot.Walk(ctx, s, p)
	switch {
	case fault.Is(err, fault.Denied):
		return &Tree{cannot + ": the policy does not allow reading the project.", true}, nil, nil
	case err != nil:
		return nil, nil, err
	case listed.TooMany:
		return &Tree{fmt.Sprintf("%s: the project has more than %d files or %d GiB that are not ignored.", cannot, snapshot.MaxFiles, snapshot.MaxBytes>>30), true}, nil, nil
	case len(listed.Large) > 0:
		return &Tree{skipped: fmt.Sprintf("%s in files over %d MiB: %s.", cannot, MaxFile>>20, some(listed.Large))}, listed, nil
	}
	return &Tree{}, listed, nil
}

// Skipped is a sentence for the prompt, or empty if everything is covered.
func (t *Tree) Skipped() string { return t.skipped }

// Record calls run between two looks at the project, stores what changed as an
// applied change, and notes it on the run. The note is nil if nothing did, or if
// the whole tree is skipped. After an error, run has not been called.
func (t *Tree) Record(ctx context.Context, s *core.Session, p core.Permit, commandName string, run func()) (*core.ChangeNote, error) {
	before, err := t.copy(ctx, s, p)
	if err != nil {
		return nil, err
	}
	if before == nil {
		run()
		return nil, nil
	}
	// While it is watched, another process makes the record if this one dies.
	end, err := before.Watch(s, commandName)
	if err != nil {
		before.Close()
		return nil, err
	}
	defer end()
	defer before.Close()
	run()
	note, err := recordSince(ctx, s, p, before, commandName)
	if err != nil {
		s.Notice("What %s changed cannot be undone: %v", commandName, err)
	}
	return note, nil
}

func (t *Tree) copy(ctx context.Context, s *core.Session, p core.Permit) (*snapshot.Copy, error) {
	if t.uncovered {
		return nil, nil
	}
	now, listed, err := survey(ctx, s, p)
	if err != nil {
		return nil, err
	}
	if now.skipped != t.skipped && now.skipped != "" {
		s.Notice("%s", now.skipped)
	}
	if now.uncovered {
		return nil, nil
	}
	return snapshot.Take(ctx, s, p, listed)
}

// recordSince outlasts a cancellation: a command that was cut short is the one most worth undoing.
func recordSince(ctx context.Context, s *core.Session, p core.Permit, before *snapshot.Copy, commandName string) (*core.ChangeNote, error) {
	ctx = context.WithoutCancel(ctx)
	found, err := before.Compare(ctx, s, p)
	if err != nil {
		return nil, err
	}
	c := &archive.Change{Status: archive.Applied, Command: commandName, Files: found.Files, Folders: found.Folders}
	if len(c.Files) > 0 {
		_, err = locked(ctx, s, func() (any, error) { return nil, keepDifference(ctx, s, c, found) })
	}
	if len(found.Missed) > 0 {
		s.Notice("What %s did to %s cannot be undone: too large, unreadable or still being written.", commandName, some(found.Missed))
	}
	if err != nil || len(c.Files) == 0 {
		return nil, err
	}
	return new(noteOf(c)), nil
}

// keepDifference stores a command's change. One file that cannot be read any
// more is left out, and does not cost the undo of all the others.
func keepDifference(ctx context.Context, s *core.Session, c *archive.Change, found *snapshot.Difference) error {
	kept := archiveOf(s)
	begin(s, c)
	var lost sync.Map
	err := kept.Back(ctx, c, c.Hashes(), func(hash string) ([]byte, error) {
		content, err := found.Content(hash)
		if err == nil {
			return content, nil
		}
		if lost.Store(hash, true); fault.Is(err, fault.Damaged) {
			snapshot.Forget(ctx, s)
		}
		return nil, archive.ErrSkip
	})
	if err != nil {
		return err
	}
	c.Files = slices.DeleteFunc(c.Files, func(f archive.File) bool {
		for _, version := range []*archive.Version{f.Before, f.After} {
			if version == nil {
				continue
			}
			if _, gone := lost.Load(version.Hash); gone {
				found.Missed = append(found.Missed, string(f.Path))
				return true
			}
		}
		return false
	})
	if len(c.Files) == 0 {
		return nil
	}
	if _, err := compareAll(c.Files, kept.Content); err != nil {
		return err
	}
	return save(s, c)
}
