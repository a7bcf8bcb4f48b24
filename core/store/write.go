package store

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"localagent/core/fault"
)

// Write replaces a stored file whole, and returns once it is on the disk.
func (f *Folder) Write(name string, data []byte) error {
	if err := f.WriteContent(name, data); err != nil {
		return err
	}
	return f.writeError(name, SyncFolder(filepath.Dir(f.Path(name))))
}

// WriteContent is Write for one of many files in a folder: its name is on the
// disk only once the caller has called SyncFolder.
func (f *Folder) WriteContent(name string, data []byte) error { return f.replace(name, data, true) }

// WriteUnsynced replaces a stored file whole, without waiting for the disk. It
// is for what a power cut may take: caches and the text of a conversation.
func (f *Folder) WriteUnsynced(name string, data []byte) error { return f.replace(name, data, false) }

// Amend is Write that keeps the file's modification time.
func (f *Folder) Amend(name string, data []byte) error {
	info, err := os.Stat(f.Path(name))
	if err != nil {
		return f.writeError(name, err)
	}
	if err := f.Write(name, data); err != nil {
		return err
	}
	return f.writeError(name, os.Chtimes(f.Path(name), info.ModTime(), info.ModTime()))
}

// Postdate moves a file's time of last change forward to at, if it is earlier.
func (f *Folder) Postdate(name string, at time.Time) error {
	info, err := os.Stat(f.Path(name))
	if err != nil || !info.ModTime().Before(at) {
		return err
	}
	return os.Chtimes(f.Path(name), at, at)
}

// NewlyFailing records whether a write of name failed, and reports whether it is the first failure in
// a row. Callers use it to warn only once.
func (f *Folder) NewlyFailing(name string, err error) bool {
	if err == nil {
		f.failing.Delete(name)
		return false
	}
	_, already := f.failing.LoadOrStore(name, true)
	return !already
}

func (f *Folder) replace(name string, data []byte, durable bool) error {
	// Settings are often links into a folder of dotfiles, and a rename would cut the link.
	if info, err := os.Lstat(f.Path(name)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if target, err := filepath.EvalSymlinks(f.Path(name)); err == nil {
			return (&Folder{path: filepath.Dir(target)}).replace(filepath.Base(target), data, durable)
		}
	}
	temporary := name + "." + NewID(4) + ".tmp"
	file, err := f.create(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return f.writeError(name, err)
	}
	_, err = file.Write(data)
	if err == nil && durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = RetryIfLocked(func() error { return os.Rename(f.Path(temporary), f.Path(name)) })
	}
	if err != nil {
		_ = os.Remove(f.Path(temporary))
		return f.writeError(name, err)
	}
	return nil
}

// OpenFile opens a stored file with the flags of os.OpenFile, making its folder
// when the file is to be created.
func (f *Folder) OpenFile(name string, flag int) (*os.File, error) {
	if flag&os.O_CREATE == 0 {
		return os.OpenFile(f.Path(name), flag|nonBlocking, 0o600)
	}
	file, err := f.create(name, flag)
	return file, f.writeError(name, err)
}

func (f *Folder) create(name string, flag int) (*os.File, error) {
	path := f.Path(name)
	file, err := os.OpenFile(path, flag|nonBlocking, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = f.makeFolder(filepath.Dir(path)); err == nil {
			file, err = os.OpenFile(path, flag|nonBlocking, 0o600)
		}
	}
	return file, err
}

// makeFolder makes a folder in the data folder, and that too if need be.
func (f *Folder) makeFolder(path string) error {
	if err := makePrivate(f.path); err != nil {
		return err
	}
	return os.MkdirAll(path, 0o700)
}

// Rename moves a stored file within its folder, durably.
func (f *Folder) Rename(from, to string) error {
	err := RetryIfLocked(func() error { return os.Rename(f.Path(from), f.Path(to)) })
	if err == nil {
		err = SyncFolder(filepath.Dir(f.Path(to)))
	}
	return f.writeError(to, err)
}

// Remove deletes a stored file. A missing one is no error. If a folder has the name, its contents are
// left alone, since localagent did not make it.
func (f *Folder) Remove(name string) error { return f.remove(name, os.Remove) }

// RemoveFolder deletes a stored folder with all that it holds.
func (f *Folder) RemoveFolder(name string) error { return f.remove(name, os.RemoveAll) }

func (f *Folder) remove(name string, remove func(string) error) error {
	if f.Path(name) == f.path {
		return fault.New(fault.Failed, "The data folder itself is never removed.")
	}
	err := RetryIfLocked(func() error { return remove(f.Path(name)) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return f.writeError(name, err)
}

func (f *Folder) writeError(name string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fault.New(fault.Failed, "Cannot write %s: %w.", f.Path(name), err).
		WithHint("Check the disk's free space, and that you can write to %s.", f.path)
}

// NewID returns size random bytes in hexadecimal.
func NewID(size int) string {
	id := make([]byte, size)
	_, _ = rand.Read(id) // documented never to fail
	return hex.EncodeToString(id)
}
