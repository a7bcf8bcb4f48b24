package project

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"localagent/core/fault"
	"localagent/policy"
)

// credentialAliases recognises a credential file that is opened under another name.
type credentialAliases struct{ hardLinked, symlinked func() []os.FileInfo }

func newCredentialAliases(p *Project) credentialAliases {
	return credentialAliases{
		hardLinked: sync.OnceValue(func() []os.FileInfo { return findCredentials(p.Root) }),
		symlinked:  sync.OnceValue(func() []os.FileInfo { return findLinkedCredentials(p) }),
	}
}

// refuse refuses an open file that is a credential file by another name.
func (a credentialAliases) refuse(target string, otherNames bool, same func(os.FileInfo) bool) error {
	switch {
	case policy.Credential(target):
		return nil // the policy has judged it by this name
	case otherNames && slices.ContainsFunc(a.hardLinked(), same):
		return fault.New(fault.Denied, "%s is a hard link to a credential file.", target).WithHint("Credential files are never read.")
	case slices.ContainsFunc(a.symlinked(), same):
		return fault.New(fault.Denied, "%s is a credential file, since a link with such a name leads to it.", target).
			WithHint("Credential files are never read.")
	}
	return nil
}

// findLinkedCredentials lists the targets of links such as .env at the root. They hold keys whatever
// their own names are. Example files stay readable.
func findLinkedCredentials(p *Project) []os.FileInfo {
	var found []os.FileInfo
	entries, _ := os.ReadDir(p.Root)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 || !policy.Credential(entry.Name()) {
			continue
		}
		target := p.Action(policy.Read, entry.Name()).Target
		if policy.Outside(target) || policy.Example(path.Base(target)) {
			continue
		}
		if info, err := os.Stat(p.absolute(target)); err == nil {
			found = append(found, info)
		}
	}
	return found
}

// findCredentials lists the credential files of the project and of the user, so
// that a hard link to one can be recognised. It runs only once a file with
// several names is met.
func findCredentials(root string) []os.FileInfo {
	var found []os.FileInfo
	collect := func(top string, depth int) {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			relative := filepath.ToSlash(strings.TrimPrefix(path, top))
			if entry.IsDir() {
				// Package stores hold millions of hard links, and none of the user's secrets.
				if strings.Count(relative, "/") >= depth || entry.Name() == "node_modules" || relative == "/.git/objects" {
					return fs.SkipDir
				}
			} else if policy.Credential(relative) {
				if info, err := os.Stat(path); err == nil {
					found = append(found, info)
				}
			}
			return nil
		})
	}
	collect(root, 64)
	if home, err := os.UserHomeDir(); err == nil {
		collect(realPath(home), 3)
	}
	return found
}
