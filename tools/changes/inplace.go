package changes

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"localagent/core/store"
	"localagent/core/text"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/changes/internal/transaction"
)

// recordInPlace stores what differs after a command ran in the project itself.
// Nothing says who made a difference, so it stands until a person undoes it by
// its id. Only plain destruction of credentials or of a repository is put back at once.
func (h *harvest) recordInPlace(ctx context.Context, items []*item) error {
	name := h.workspace.Job.Name
	h.dropRecorded(&items)
	h.dropUnkept(&items)
	destroyed, history := sortGitChanges(extract(&items, func(i *item) bool { return inRepository(i.Path) && !i.Class.Generated() }))
	destroyed = append(destroyed, extract(&items, func(i *item) bool { return isHook(i.Path) || h.isCredential(i) && i.isDestroyed() })...)
	for _, i := range extract(&items, (*item).isNewOutput) {
		if !i.IsFolder() {
			h.writes.IgnoredFiles++
		}
	}
	if h.late || !h.putBack(ctx, destroyed) {
		items = append(items, destroyed...)
		slices.SortStableFunc(items, func(a, b *item) int { return strings.Compare(a.Path, b.Path) })
	}
	c, err := h.store(ctx, history, archive.Applied, beforeSide)
	if err != nil {
		return err
	} else if c != nil {
		h.session.Notice("Git's own files changed while the %s command ran: %s. If that was not you, put them back with: localagent change undo %s",
			name, pathsOf(c), c.ID)
	}
	if c, err = h.store(ctx, items, archive.Applied, beforeSide); c == nil || c.OnlyOutput() {
		return err
	}
	if h.writes.Change, h.writes.Unattributed = c.ID, true; h.late {
		h.session.Notice("localagent was ended while the %s command ran. All that has changed since that began, your own edits too, "+
			"is now change %s. See it with: localagent change show %[2]s", name, c.ID)
	}
	return nil
}

func (h *harvest) putBack(ctx context.Context, items []*item) bool {
	slices.SortStableFunc(items, func(a, b *item) int { return strings.Compare(a.Path, b.Path) })
	c, err := h.prepare(ctx, items, archive.Undone, beforeSide|afterSide)
	if c != nil && err == nil {
		err = h.write(ctx, c, items, true)
	}
	if err != nil {
		h.session.Notice("%v", err)
	} else if c != nil {
		h.session.Notice("Put back as before the %s command: %s. If that was your own doing, make it again with: localagent change redo %s",
			c.Command, pathsOf(c), c.ID)
	}
	return err == nil
}

// dropRecorded leaves out what other changes did while the command ran.
func (h *harvest) dropRecorded(items *[]*item) {
	left, folders := map[string]*archive.Version{}, map[string]bool{}
	recordedIn, shared := map[string]*archive.Change{}, map[*archive.Change]bool{}
	for _, c := range archiveOf(h.session).Since(h.workspace.Began) {
		if c.Status != archive.Applied && c.Status != archive.Undone {
			continue
		}
		for _, dir := range c.Dirs {
			folders[string(dir.Path)] = true
		}
		for _, f := range c.Files {
			if c.Status == archive.Undone {
				f = f.Reversed()
			}
			left[string(f.Source())] = nil
			left[string(f.Path)], recordedIn[string(f.Path)] = f.After, c
			for folder := range transaction.Above(string(f.Path)) {
				folders[folder] = true
			}
		}
	}
	extract(items, func(i *item) bool {
		version, recorded := left[i.Path]
		switch {
		case i.IsFolder():
			return folders[i.Path] && (i.Before == nil || i.After == nil)
		case !recorded:
			return false
		case version.SameContent(i.file.After):
			shared[recordedIn[i.Path]] = true
			return true
		case !version.IsOpaque() && !i.file.IsOpaque():
			// The difference begins where that change left off.
			i.file.Before = version
		}
		return false
	})
	// A command that ran beside this one and ended first has recorded the writes of both.
	for c := range shared {
		if c != nil && c.Unattributed && c.Status == archive.Applied && !c.OnlyOutput() {
			h.session.Note(noteOf(c))
			h.writes.Change, h.writes.Unattributed = c.ID, true
		}
	}
}

// dropUnkept names what has changed and cannot come back, since no copy of it was made.
func (h *harvest) dropUnkept(items *[]*item) {
	unkept := extract(items, func(i *item) bool {
		return i.Before != nil && !i.IsFolder() && i.Before.File == "" && i.Before.Type != fs.ModeSymlink
	})
	var lost []string
	for _, i := range unkept {
		switch {
		case i.file.Output:
			h.writes.IgnoredFiles++
		case i.Root != "":
			lost = append(lost, i.Root)
		default:
			lost = append(lost, i.Path)
		}
	}
	if h.writes.Lost = slices.Compact(lost); lost != nil {
		h.session.Notice("Changed while the %s command ran, with no copy to restore: %s.", h.workspace.Job.Name, some(h.writes.Lost))
	}
}

// isDestroyed tells the loss of a credential file from an edit to it, after which
// some line, or the name of some setting, would still be there.
func (i *item) isDestroyed() bool {
	switch {
	case i.Before == nil:
		return false
	case i.After == nil || i.Before.Type != i.After.Type:
		return true
	case i.IsFolder() || i.Before.Link != "":
		return false
	}
	before, after := settingNames(i.Before.File), settingNames(i.After.File)
	for name := range before {
		if after[name] {
			return false
		}
	}
	return len(before) > 0
}

func settingNames(file string) map[string]bool {
	raw, _ := store.ReadLimited(file, MaxFile)
	names := map[string]bool{}
	for line := range strings.Lines(text.Plain(raw)) {
		name, _, _ := strings.Cut(line, "=")
		if name = strings.TrimSpace(name); len(name) > 1 {
			names[name] = true
		}
	}
	return names
}
