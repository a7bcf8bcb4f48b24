package fence

import (
	"path/filepath"
	"slices"

	"localagent/core/project"
)

// Isolation is what more a program is kept from when it runs in a sandbox.
type Isolation struct {
	// Caches takes its writes to toolchains' caches, which no command outside the sandbox then reads.
	Caches string
	// Hidden are the project's files and folders that it may not read, as absolute paths.
	Hidden []string
	// Replaced come last, and cover whatever else is at their paths.
	Replaced []Replacement
}

// Replacement shows the file or folder From at the path At. With no From, an empty one is shown.
type Replacement struct {
	At, From string
	Writable bool
}

// Isolated returns a fence for a sandbox that is mounted at the project's path.
// The rest of a repository that holds the project is out of view too.
func (f *Fence) Isolated(isolation Isolation) *Fence {
	isolated := *f
	l := f.layout.withInventory()
	granted := func(path string) bool {
		name, _ := filepath.Rel(l.Project, path)
		return Lists(l.asked, l.Project, filepath.ToSlash(name))
	}
	l.Secrets = slices.Concat(l.Secrets, slices.DeleteFunc(slices.Clone(isolation.Hidden), granted))
	l.replaced, l.ownCaches, l.repository = isolation.Replaced, cacheStore(isolation.Caches), ""
	isolated.layout = l
	return &isolated
}

// Elsewhere returns a fence for a program that runs in dir, a copy of the project
// at another path. Of the project itself it may read only what is in shown.
func (f *Fence) Elsewhere(dir string, shown []string) *Fence {
	moved, l := *f, f.layout
	if l.Project == "" {
		return &moved
	}
	root := l.Project
	l.Project, l.repository, l.inventory = dir, "", nil
	l.Writable = append([]string{dir}, l.Writable[1:]...)
	l.Private, l.Readable = append(slices.Clip(l.Private), root), slices.Concat(l.Readable, shown)
	l.Guarded = slices.Clone(l.Guarded)
	for i, path := range l.Guarded {
		l.Guarded[i] = project.Rebase(path, root, dir)
	}
	moved.layout = l
	return &moved
}

// HoldsNoSecret reports whether a file with a credential's name shows by its
// content that it is none, as a public certificate does.
func HoldsNoSecret(p *project.Project, name string) bool {
	return onlyPublic(filepath.Join(p.Root, filepath.FromSlash(name)), name, p.Tracker())
}
