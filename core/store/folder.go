// Package store keeps the product's own files in the data folder: private to
// the user, written atomically, under locks that other processes respect. It
// never writes anywhere else, unless the user has made one of them a link.
package store

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"localagent/core/fault"
)

// maxStored is the largest stored file that has no lower limit of its own, in bytes.
const maxStored = 256 << 20

// Folder is the data folder. Names given to its methods are relative to it and
// use forward slashes.
type Folder struct {
	path string
	// parsed holds what ReparseTOML has made of each file.
	parsed sync.Map
	// failing holds the names whose last write went wrong.
	failing sync.Map
}

// Locate finds the user's data folder, without creating it.
func Locate() (*Folder, error) {
	if home := os.Getenv("LOCALAGENT_HOME"); home != "" {
		return At(home)
	}
	base, err := os.UserConfigDir()
	if err != nil {
		return nil, fault.New(fault.Config, "There is no place for the data folder: %w.", err).
			WithHint("Set LOCALAGENT_HOME to a folder of your own.")
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return At(filepath.Join(base, "Local-Agent"))
	}
	return At(filepath.Join(base, "localagent"))
}

// At uses path as the data folder.
func At(path string) (*Folder, error) {
	absolute, err := filepath.Abs(path)
	return &Folder{path: absolute}, err
}

// Path is where a stored file lies. The empty name is the folder itself.
func (f *Folder) Path(name string) string {
	// Cleaning below a root first keeps every name inside the folder.
	return filepath.Join(f.path, filepath.Clean(string(filepath.Separator)+filepath.FromSlash(name)))
}

// Read returns a stored file. A missing one gives an error that is fs.ErrNotExist.
func (f *Folder) Read(name string) ([]byte, error) { return ReadLimited(f.Path(name), maxStored) }

// List returns a folder's entries by name. A missing folder has none.
func (f *Folder) List(name string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(f.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Exists reports whether anything has the name.
func (f *Folder) Exists(name string) bool {
	_, err := os.Lstat(f.Path(name))
	return err == nil
}

// ReadLimited reads a regular file from anywhere, and refuses a larger one unread.
func ReadLimited(path string, limit int64) ([]byte, error) {
	var info fs.FileInfo
	err := RetryIfLocked(func() (err error) { info, err = os.Stat(path); return err })
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fault.New(fault.Invalid, "%s is not an ordinary file.", path).WithHint("Put a text file in its place.")
	}
	if info.Size() > limit {
		return nil, TooLarge(path, limit)
	}
	var file *os.File
	if err := RetryIfLocked(func() error { file, err = os.OpenFile(path, os.O_RDONLY|nonBlocking, 0); return err }); err != nil {
		return nil, err
	}
	defer file.Close()
	// Room for the whole file saves copying it as it is read.
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err = content.ReadFrom(io.LimitReader(file, limit+1)); int64(content.Len()) > limit {
		return nil, TooLarge(path, limit)
	}
	return content.Bytes(), err
}

// ReadAtMost reads a stream to its end, and refuses one that goes past the limit.
func ReadAtMost(r io.Reader, name string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, TooLarge(name, limit)
	}
	return data, err
}

// TooLarge is the refusal of an input that is past its limit in bytes.
func TooLarge(name string, limit int64) *fault.Error {
	size, unit := limit>>10, "KiB"
	if limit >= 1<<20 {
		size, unit = limit>>20, "MiB"
	}
	return fault.New(fault.TooLarge, "%s is larger than the limit of %d %s.", name, size, unit).
		WithHint("Use a smaller one, or split it.")
}
