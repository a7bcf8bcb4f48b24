package project

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"localagent/core/internal/permit"
	"localagent/core/store"
	"localagent/policy"
)

// Direct reports whether a target that was resolved earlier still leads to
// itself, with no link on the way.
func (p *Project) Direct(target string) bool {
	return canonical(p.Action(policy.Read, target).Target) == canonical(target)
}

// Footing returns the nearest folder that exists above a target. blocker is
// what lies in it on the way to the target, if that is anything but a folder.
func (p *Project) Footing(pm permit.Permit, target string) (folder, blocker string, err error) {
	if err := mayTouch(pm, target); err != nil {
		return "", "", err
	}
	// From the top, since a look at a deeper folder would follow a link above it.
	folder = "."
	for end := range len(target) {
		if target[end] != '/' {
			continue
		}
		info, err := os.Lstat(p.Location(target[:end]))
		if err != nil {
			break
		}
		if !info.IsDir() {
			return folder, target[:end], nil
		}
		folder = target[:end]
	}
	return folder, "", nil
}

// Spelt reports whether a file exists under exactly this name, which a file
// system that ignores letter case will not say when asked directly.
func (p *Project) Spelt(pm permit.Permit, target string) bool {
	if mayTouch(pm, target) != nil {
		return false
	}
	entries, _ := os.ReadDir(filepath.Dir(p.Location(target)))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == path.Base(target) })
}

// SyncFolder waits until a folder's list of names is on the disk. A folder that
// has gone has nothing to wait for.
func (p *Project) SyncFolder(folder string) error {
	if info, err := os.Lstat(p.Location(folder)); err != nil || !info.IsDir() {
		return nil
	}
	return store.SyncFolder(p.Location(folder))
}
