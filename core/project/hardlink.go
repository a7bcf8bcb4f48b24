package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"localagent/policy"
)

// findCredentials lists the credential files of the project and of the user, so
// that a hard link to one can be recognised. It runs only once a file with
// several names is met.
func (p *Project) findCredentials() []os.FileInfo {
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
	collect(p.Root, 64)
	if home, err := os.UserHomeDir(); err == nil {
		collect(realPath(home), 3)
	}
	return found
}
