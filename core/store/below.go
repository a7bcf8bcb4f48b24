package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"localagent/core/fault"
)

// ReadBelow reads a regular file below a folder of the data folder. A file over the limit is refused
// without being read. The folder itself may be a link, but nothing below it may.
func (f *Folder) ReadBelow(folder, name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(f.Path(folder))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var named fs.FileInfo
	way := ""
	for part := range strings.SplitSeq(name, "/") {
		way = filepath.Join(way, part)
		named, err = root.Lstat(way)
		if err != nil {
			return nil, err
		}
		// Go calls OneDrive's placeholders irregular, and Windows' junctions too.
		if _, err := root.Readlink(way); err == nil || named.Mode().Type()&^(fs.ModeDir|fs.ModeIrregular) != 0 {
			return nil, fault.New(fault.Denied, "%s is a link, pipe or device.", filepath.ToSlash(way)).
				WithHint("Put an ordinary file or folder in its place.")
		}
	}
	if named.IsDir() {
		return nil, fault.New(fault.Invalid, "%s is a folder.", name).WithHint("Name a file in it.")
	}
	if named.Size() > limit {
		return nil, TooLarge(name, limit)
	}
	var file *os.File
	if err := RetryIfLocked(func() error { file, err = root.Open(way); return err }); err != nil {
		return nil, err
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(named, opened) {
		return nil, fault.New(fault.Stale, "%s was replaced while it was being opened.", name).WithHint("Try again.")
	}
	return ReadAtMost(file, name, limit)
}
