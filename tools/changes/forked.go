package changes

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"localagent/core/project"
	"localagent/core/workspace"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
)

// maxReplacedBytes is how much of the project, build output aside, a command may
// overwrite or delete unasked. The backups of that take as much room.
const maxReplacedBytes = 4 << 30

// bringHome writes a fork's changes into the project. What may not be written
// unasked becomes a pending change, so that neither side's work is lost.
func (h *harvest) bringHome(ctx context.Context, items []*item) error {
	name := h.workspace.Job.Name
	h.dropContestedOutput(&items)
	touched := extract(&items, func(i *item) bool { return i.Touched })
	if h.late {
		extract(&items, func(i *item) bool { return i.Class.Generated() })
		_, err := h.holdBack(ctx, items, "localagent was ended while the "+name+" command ran, so the project does not have what it wrote to")
		return err
	}
	// A folder that someone else has put in place is left as it is.
	extract(&items, func(i *item) bool { return i.Contested && i.IsFolder() })
	contested := extract(&items, func(i *item) bool { return i.Contested })
	guarded := append(extract(&items, h.isGuarded), extractExcess(&items)...)
	slices.SortStableFunc(guarded, func(a, b *item) int { return cmp.Compare(a.Path, b.Path) })
	arriving := extract(&items, (*item).isNewOutput)

	c, err := h.prepare(ctx, items, archive.Applied, beforeSide)
	if c != nil && err == nil {
		err = h.write(ctx, c, items, false)
	}
	switch {
	case err != nil && unsettled(h.session):
		return err
	case err != nil:
		h.session.Notice("%v", err)
		all := slices.Concat(items, contested, guarded, arriving)
		slices.SortStableFunc(all, func(a, b *item) int { return cmp.Compare(a.Path, b.Path) })
		h.writes.Pending, err = h.holdBack(ctx, all, "The project could not be given what the "+name+" command wrote to")
		return err
	case c == nil:
		// Only folders of output are left, if anything is.
		arriving = append(items, arriving...)
	case !c.OnlyOutput():
		h.writes.Change = c.ID
	}
	if err := h.addOutput(append(arriving, touched...)); err != nil {
		return err
	}
	h.writes.Pending, err = h.holdBack(ctx, contested, "Someone else changed the same files while the "+name+" command ran. Their work stays in")
	if err != nil {
		return err
	}
	h.guarded, err = h.holdBack(ctx, guarded,
		"A command cannot replace credentials, a repository's own files or over 4 GiB unasked, so "+name+" has not changed")
	h.writes.Pending = cmp.Or(h.guarded, h.writes.Pending)
	return err
}

func (h *harvest) holdBack(ctx context.Context, items []*item, why string) (id string, err error) {
	c, err := h.store(ctx, items, archive.Pending, afterSide)
	if c == nil {
		return "", err
	}
	h.session.Notice("%s %s. The command's version is change %s; take it with: localagent change apply %[3]s", why, pathsOf(c), c.ID)
	return c.ID, nil
}

// dropContestedOutput gives up a folder of output that another build wrote to
// meanwhile. A mixture of two builds could pass for up to date.
func (h *harvest) dropContestedOutput(items *[]*item) {
	roots := map[string]bool{}
	for _, i := range *items {
		if i.Contested && i.Class.Generated() && !i.IsFolder() {
			roots[i.Root] = true
		}
	}
	if dropped := extract(items, func(i *item) bool { return roots[i.Root] }); dropped != nil {
		h.session.Notice("The %s command's build output in %s was dropped, since something else wrote there meanwhile.",
			h.workspace.Job.Name, some(slices.Sorted(maps.Keys(roots))))
	}
}

// isGuarded lets a build make and update repositories of its own, but for their hooks.
func (h *harvest) isGuarded(i *item) bool {
	if !policy.Protected(i.Path) {
		return i.Before != nil && h.isCredential(i)
	}
	return isHook(i.Path) || i.Class == workspace.Source || i.Class == workspace.Ignored && i.Before != nil
}

// extractExcess takes out the largest files, until the others are within maxReplacedBytes.
func extractExcess(items *[]*item) []*item {
	replacing := slices.DeleteFunc(slices.Clone(*items), func(i *item) bool { return i.Before == nil || i.IsFolder() || i.Class.Generated() })
	slices.SortStableFunc(replacing, func(a, b *item) int { return cmp.Compare(a.Before.Size, b.Before.Size) })
	excess, total := map[*item]bool{}, int64(0)
	for _, i := range replacing {
		total += i.Before.Size
		excess[i] = total > maxReplacedBytes
	}
	return extract(items, func(i *item) bool { return excess[i] })
}

// addOutput makes the writes that destroy nothing, and so need no record.
func (h *harvest) addOutput(items []*item) error {
	swap := func(path string) project.Swap { return h.session.Project.Swap(h.permit, policy.Write, path, ".", "") }
	dirs := h.readOnlyFolders(items)
	for _, i := range extract(&items, (*item).IsFolder) {
		dirs = append(dirs, i.dir())
	}
	var err error
	for _, dir := range sortDirs(dirs) {
		if dir.Before != 0 && dir.Before&0o200 == 0 {
			err = errors.Join(err, swap(string(dir.Path)).SetFolder(dir.Before|0o700))
		}
	}
	err = errors.Join(err, inParallel(items, func(i *item) error {
		if i.Touched {
			return swap(i.Path).Touch(i.After.Modified)
		}
		source := i.source(i.After)
		source.Movable = true
		return swap(i.Path).Add(source)
	}))
	for _, dir := range slices.Backward(dirs) {
		err = errors.Join(err, swap(string(dir.Path)).SetFolder(dir.After))
	}
	for _, i := range items {
		if !i.Touched {
			h.writes.IgnoredFiles++
		}
	}
	return err
}
