package store

import (
	"errors"
	"time"

	"golang.org/x/sys/windows"
)

const nonBlocking = 0

// Windows flushes only a file that is open for writing.
const syncFlags = windows.O_WRONLY

// RetryIfLocked runs a file operation. On Windows it retries for a while when a
// scanner or an editor holds the file.
func RetryIfLocked(operation func() error) error {
	err := operation()
	for pause := time.Millisecond; held(err) && pause < 2*time.Second; pause *= 2 {
		time.Sleep(pause)
		err = operation()
	}
	return err
}

func held(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION) ||
		errors.Is(err, windows.ERROR_ACCESS_DENIED)
}

// SyncFolder waits until a folder's list of names is on the disk. Windows has
// no such call; NTFS journals renames itself.
func SyncFolder(string) error { return nil }
