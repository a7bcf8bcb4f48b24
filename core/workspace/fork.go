package workspace

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

func (w *Workspace) inFork(name string) string {
	return filepath.Join(w.Dir(), filepath.FromSlash(name))
}

// Edited reports whether the project's file has been written, replaced or given
// another mode since the fork was made. No program can set the time that says so.
func (w *Workspace) Edited(name string) bool {
	now, err := lstat(w.inProject(name))
	return err == nil && w.edited(now)
}

func (w *Workspace) edited(s stat) bool {
	began := w.Began.UnixNano()
	// A folder's times both move when an entry comes or goes. One alone means that it was moved here.
	return s.Changed > began && (!s.Mode.IsDir() || s.Modified <= began)
}

// A tree looks at the paths below a folder, without following a link.
type tree struct {
	root string
	seen map[string]*stat
}

func newTree(root string) tree { return tree{root, map[string]*stat{}} }

func (v tree) path(name string) string { return filepath.Join(v.root, filepath.FromSlash(name)) }

// A projectView looks at the project's side of a fork's paths.
type projectView struct {
	*Workspace
	tree
}

// look returns nil where there is nothing, also below a link or a file.
func (v tree) look(name string) *stat {
	if found, known := v.seen[name]; known {
		return found
	}
	var found *stat
	if name == "." || v.isFolder(path.Dir(name)) {
		if s, err := lstat(v.path(name)); err == nil {
			found = &s
		}
	}
	v.seen[name] = found
	return found
}

func (v tree) isFolder(name string) bool {
	found := v.look(name)
	return found != nil && found.Mode.IsDir()
}

func (v tree) entry(name string) *Entry {
	if found := v.look(name); found != nil && !found.special() {
		return found.entry(v.path(name))
	}
	return nil
}

// contested reports whether someone else made or changed the path, or put in
// place something that it lies below.
func (v projectView) contested(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if found := v.look(name); found != nil && v.edited(*found) {
			return true
		}
	}
	return false
}

// lostEntry reports whether an entry came or went, since the fork was made, in
// the nearest folder above a path.
func (v projectView) lostEntry(name string) bool {
	folder := path.Dir(name)
	for folder != "." && !v.isFolder(folder) {
		folder = path.Dir(folder)
	}
	found := v.look(folder)
	return found != nil && found.Modified > v.Began.UnixNano()
}

func (c *comparison) viewProject(fork *listing) projectView {
	v := projectView{c.Workspace, newTree(c.project.Root)}
	c.classifier = newClassifier(cmp.Or(c.sandbox, c.project), func(name string) bool { return v.look(name) != nil }, fork.has)
	c.classifier.newPackages = c.sandbox != nil
	return v
}

// readCopy compares the mirror with what it held when the command began.
func (c *comparison) readCopy(ctx context.Context) error {
	m := c.mirror
	now, err := list(ctx, m.root(), listOptions{own: true, withoutGit: true})
	if err != nil {
		return err
	}
	v := c.viewProject(now)
	for name, after := range now.entries {
		file := m.Files[name]
		if file.Copied && (after == file.Copy || after.Mode.IsDir() && after.Mode == file.Copy.Mode) {
			continue
		}
		before, entry := v.entry(name), after.entry(m.path(name))
		if !after.Mode.IsDir() {
			m.spent = append(m.spent, name)
		}
		if file.Copied {
			// A hard link to a file alters its stat, and nothing else.
			if after.Size == file.Copy.Size && after.Modified == file.Copy.Modified && after.Mode == file.Copy.Mode && v.contested(name) {
				continue
			}
			entry.Owner = file.Source.traits().Owner
		}
		c.add(name, before, entry, v.contested(name) || file.Copied && before == nil)
	}
	for name, file := range m.Files {
		if file.Copied && !now.has(name) {
			c.add(name, v.entry(name), nil, v.contested(name))
		}
	}
	return nil
}

// readUpperLayer reads only what the command wrote. The kernel marks a deletion
// with a device file, and a folder that was deleted and made again as opaque.
func (c *comparison) readUpperLayer(ctx context.Context) error {
	upper, err := list(ctx, c.Dir(), listOptions{own: true, special: true})
	if err != nil {
		return err
	}
	v := c.viewProject(upper)
	// replaced holds the folders in which nothing of the project shows through.
	replaced := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(upper.entries)) {
		after, file := upper.entries[name], c.inFork(name)
		before, contested := v.entry(name), v.contested(name)
		var entry *Entry
		if !after.special() {
			entry = after.entry(file)
		}
		if after.Mode.IsRegular() && takeOriginMark(file) && before == nil && after.Modified > c.Began.UnixNano() {
			// The project had this file when the command edited it, unless the command also moved it here.
			contested = contested || v.lostEntry(name)
		}
		c.add(name, before, entry, contested)
		replaced[name] = !after.Mode.IsDir() || replaced[path.Dir(name)] || isOpaque(file)
		if replaced[name] && !replaced[path.Dir(name)] && (after.Mode.IsDir() || v.isFolder(name)) {
			c.replaced = append(c.replaced, name)
		}
		if replaced[name] && v.isFolder(name) {
			c.removeBelow(v, name, upper)
		}
	}
	return nil
}

// removeBelow notes the removal of what a folder holds in the project and not in the fork.
func (c *comparison) removeBelow(v projectView, folder string, upper *listing) {
	entries, _ := os.ReadDir(c.inProject(folder))
	for _, entry := range entries {
		name := folder + "/" + entry.Name()
		if upper.has(name) {
			continue
		}
		if c.add(name, v.entry(name), nil, v.contested(name)); entry.Type() == fs.ModeDir {
			c.removeBelow(v, name, upper)
		}
	}
}
