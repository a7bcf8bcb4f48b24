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

// HasNoLinks reports whether a target that was resolved earlier still leads to
// itself, with no link on the way.
func (p *Project) HasNoLinks(target string) bool {
	return canonical(p.Action(policy.Read, target).Target) == canonical(target)
}

// NearestExistingDir returns the nearest existing folder above a target. If the next name on the way to the
// target exists but is not a folder, it is returned as blocker.
func (p *Project) NearestExistingDir(pm permit.Permit, target string) (folder, blocker string, err error) {
	if err := checkMetadataAccess(pm, target); err != nil {
		return "", "", err
	}
	// Go from the top: checking a deeper folder first would follow a link above it.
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

// ExistsWithExactCase reports whether a file exists under exactly this path. A case-insensitive file system would
// also find it under other spellings.
func (p *Project) ExistsWithExactCase(pm permit.Permit, target string) bool {
	if checkMetadataAccess(pm, target) != nil {
		return false
	}
	for ; target != path.Dir(target); target = path.Dir(target) {
		entries, _ := os.ReadDir(filepath.Dir(p.Location(target)))
		if !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == path.Base(target) }) {
			return false
		}
	}
	return true
}

// SyncFolder waits until a folder's list of names is on the disk. A folder that
// has gone has nothing to wait for.
func (p *Project) SyncFolder(folder string) error {
	if info, err := os.Lstat(p.Location(folder)); err != nil || !info.IsDir() {
		return nil
	}
	return store.SyncFolder(p.Location(folder))
}
