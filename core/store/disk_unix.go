//go:build !windows

package store

import (
	"errors"
	"os"
	"syscall"
)

// nonBlocking changes nothing for an ordinary file, but saves Go four calls in opening one.
const nonBlocking = syscall.O_NONBLOCK

const syncFlags = os.O_RDONLY | nonBlocking

// RetryIfLocked runs a file operation. On Windows it retries for a while when a
// scanner or an editor holds the file.
func RetryIfLocked(operation func() error) error { return operation() }

// SyncFolder waits until a folder's list of names is on the disk.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Some network file systems cannot sync a folder at all.
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func makePrivate(path string) error { return os.MkdirAll(path, 0o700) }
