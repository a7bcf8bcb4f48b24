package store

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveTree removes a scratch folder as far as it can. That includes read-only
// folders, such as those of Go's module cache and the one that an overlay works in.
func RemoveTree(folder string) {
	if RetryIfLocked(func() error { return os.RemoveAll(folder) }) == nil {
		return
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(folder)
}
