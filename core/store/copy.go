package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"localagent/core/fault"
)

// OpenRegular opens an ordinary file from anywhere. It never waits for a pipe.
func OpenRegular(path string) (file *os.File, err error) {
	err = RetryIfLocked(func() error {
		file, err = os.OpenFile(path, os.O_RDONLY|nonBlocking, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.Mode().Type()&^fs.ModeIrregular != 0 {
		_ = file.Close()
		return nil, fault.New(fault.Invalid, "%s is not an ordinary file.", path).WithHint("Put a file in its place.")
	}
	return file, nil
}

// CopyFile makes a new file with a content, a mode and a time. Where the file
// system can share blocks between files, the copy takes no room.
func CopyFile(from *os.File, to string, mode fs.FileMode, modified time.Time) error {
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Chtimes(to, time.Time{}, modified)
	}
	if err != nil {
		_ = os.Remove(to)
		return err
	}
	// FAT and some network file systems have one mode for every file.
	_ = os.Chmod(to, mode)
	return nil
}

// Adopt stores a file of any size from outside the data folder. With link set it makes a hard link
// where it can. That costs nothing, but a write through either name then changes both.
func (f *Folder) Adopt(name, source string, link bool) error {
	if err := errors.Join(f.makeFolder(filepath.Dir(f.Path(name))), f.Remove(name)); err != nil {
		return f.writeError(name, err)
	}
	if link && os.Link(source, f.Path(name)) == nil {
		return nil
	}
	from, err := OpenRegular(source)
	if err != nil {
		return fault.New(fault.Failed, "A backup cannot be made: %w.", err).WithHint("Check the file's permissions.")
	}
	defer from.Close()
	info, err := from.Stat()
	temporary := f.Path(name + "." + NewID(4) + ".tmp")
	if err == nil {
		err = CopyFile(from, temporary, 0o600, info.ModTime())
	}
	if err == nil {
		err = RetryIfLocked(func() error { return os.Rename(temporary, f.Path(name)) })
	}
	return f.writeError(name, err)
}

// SyncFile waits until a file's content is on the disk.
func SyncFile(path string) error {
	file, err := os.OpenFile(path, syncFlags, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil // its mode forbids it, and the system writes it out within seconds
	} else if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// SetModified gives a file from anywhere a time of modification.
func SetModified(path string, modified time.Time) error {
	return os.Chtimes(path, time.Time{}, modified)
}
