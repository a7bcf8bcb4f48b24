package project

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"localagent/core/internal/permit"
	"localagent/core/store"
	"localagent/policy"
)

// An Entry is a file or a link that is handled whole, and never looked into.
type Entry struct {
	Traits
	Modified time.Time
	// Link is where a link leads. File is where any other content lies.
	Link, File string
	// Movable is set when File may become the project's file itself, by a hard link.
	Movable bool
	// Durable waits until the content is on the disk.
	Durable bool
}

// Location is a target's path on this machine. Unlike a name from a person or a
// model, a target may hold a backslash that separates nothing.
func (p *Project) Location(target string) string {
	return filepath.Join(p.Dir(), filepath.FromSlash(target))
}

// checkMetadataAccess checks the permit for an access that reveals nothing of a target's content.
func checkMetadataAccess(pm permit.Permit, target string) error {
	if pm.Describes(target) || pm.Covers(policy.Write, target) || pm.Covers(policy.Delete, target) {
		return nil
	}
	return pm.Require(policy.Read, target)
}

// Lstat describes a target whose folders the caller has checked, and says where it leads if it is a link.
func (p *Project) Lstat(pm permit.Permit, target string) (info fs.FileInfo, link string, err error) {
	if err := checkMetadataAccess(pm, target); err != nil {
		return nil, "", err
	}
	info, link, err = lstatLink(p.Location(target))
	return info, link, unreadable(target, err)
}

func lstatLink(file string) (info fs.FileInfo, link string, err error) {
	info, err = os.Lstat(file)
	if err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		link, _ = os.Readlink(file)
	}
	return info, link, err
}

// IsSpare reports whether a name is that of a swap's temporary file.
func IsSpare(name string) bool {
	if !strings.HasPrefix(name, sparePrefix) {
		return false
	}
	kind := Spare(strings.TrimPrefix(path.Ext(name), "."))
	return kind == Incoming || kind == Outgoing || kind == Returning
}

// StageEntry copies an entry to a spare. It keeps the modification time, which build tools depend on.
func (s Swap) StageEntry(spare Spare, entry Entry) error {
	return s.do(func(root *os.Root, target string) error {
		name := s.name(spare)
		if entry.Link != "" {
			return root.Symlink(entry.Link, name)
		}
		at := filepath.Join(root.Name(), name)
		if err := entry.create(at); err != nil {
			return err
		}
		if !entry.Durable {
			return nil
		}
		// Only root can open a file whose mode forbids it, and such a file keeps what it has.
		if file, err := root.OpenFile(name, readFlags, 0); err == nil {
			copyAttributes(root, target, file)
			_ = entry.give(file)
			_ = file.Close()
		}
		return store.SyncFile(at)
	})
}

// create fails where the name is taken.
func (e Entry) create(at string) error {
	if e.Link != "" {
		return os.Symlink(e.Link, at)
	}
	if e.Movable {
		if err := os.Link(e.File, at); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	from, err := store.OpenRegular(e.File)
	if e.Movable && errors.Is(err, fs.ErrPermission) && os.Chmod(e.File, e.Mode|0o400) == nil {
		from, err = store.OpenRegular(e.File)
	}
	if err != nil {
		return err
	}
	defer from.Close()
	return store.CopyFile(from, at, e.Mode, e.Modified)
}

// Describe is Lstat for a spare.
func (s Swap) Describe(spare Spare) (fs.FileInfo, string, error) {
	return lstatLink(filepath.Join(s.project.Dir(), s.name(spare)))
}

// direct does a step on a target that has only real folders above it, or none yet.
func (s Swap) direct(step func(at string, parentExists bool) error) error {
	return s.do(func(*os.Root, string) error {
		folder, blocker, err := s.project.NearestExistingDir(s.permit, s.target)
		if err != nil {
			return err
		}
		if blocker != "" {
			return errors.New(blocker + " is not a folder")
		}
		return step(s.project.Location(s.target), folder == path.Dir(s.target))
	})
}

// Add creates an entry where nothing exists. It cannot be undone.
func (s Swap) Add(entry Entry) error {
	return s.direct(func(at string, parentExists bool) error {
		if !parentExists {
			if err := os.MkdirAll(filepath.Dir(at), 0o777); err != nil {
				return err
			}
		}
		return entry.create(at)
	})
}

// Touch sets a file's time of modification.
func (s Swap) Touch(modified time.Time) error {
	return s.do(func(root *os.Root, target string) error { return root.Chtimes(target, time.Time{}, modified) })
}

// Respell gives a folder the target's letter case, where the file system takes both names for one.
func (s Swap) Respell() error {
	return s.direct(func(at string, _ bool) error {
		if info, err := os.Lstat(at); err != nil || !info.IsDir() || s.project.ExistsWithExactCase(s.permit, s.target) {
			return nil
		}
		// Some file systems take a rename to the same name in another case for nothing to do.
		aside := at + path.Base(s.stem)
		if err := os.Rename(at, aside); err != nil {
			return err
		}
		return store.RetryIfLocked(func() error { return os.Rename(aside, at) })
	})
}

// SetFolder makes the target a folder with a mode. With mode 0 it removes the
// folder, if that is empty. Anything else that has the name is left alone.
func (s Swap) SetFolder(mode fs.FileMode) error {
	if _, blocker, err := s.project.NearestExistingDir(s.permit, s.target); err != nil || blocker != "" {
		return err
	}
	return s.direct(func(at string, _ bool) error {
		info, err := os.Lstat(at)
		switch {
		case err == nil && !info.IsDir(), err != nil && mode == 0:
			return nil
		case mode == 0:
			// On every system, "folder not empty" is fs.ErrExist.
			if err := os.Remove(at); !errors.Is(err, fs.ErrExist) {
				return err
			}
			return nil
		case err != nil:
			if err := os.MkdirAll(at, 0o777); err != nil {
				return err
			}
		}
		return os.Chmod(at, mode)
	})
}
