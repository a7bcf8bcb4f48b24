package workspace

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"localagent/core/project"
	"localagent/core/store"
)

// A ledger remembers what each file that a sandbox changed had been. That base is
// what tells the sandbox's edits from those that the person made meanwhile.
type ledger struct {
	files map[string]*tracked
	// folder holds the bases' contents.
	folder string
	view   *project.Project
}

// tracked is one path of a ledger. It is a file or a link, never a folder.
type tracked struct {
	// Base is nil where the project had nothing.
	Base *stat `json:"base,omitempty"`
	// Unknown is set when the person saved the file while a command changed it, so that Base is theirs.
	Unknown bool `json:"unknown,omitempty"`
	// Named is set when an edit named the file, which then counts though Git ignores it.
	Named bool `json:"named,omitempty"`
	// Unsaved is set when Base is the editor's buffer, and not the saved file.
	Unsaved bool `json:"unsaved,omitempty"`
	// Seen and Digest are the sandbox's file when it was last looked at.
	Seen   *stat  `json:"seen,omitempty"`
	Digest string `json:"digest,omitempty"`
}

func (l *ledger) get(name string) *tracked { return l.files[strconv.Quote(name)] }

// names come in order of path.
func (l *ledger) names() (names []string) {
	for quoted := range l.files {
		if name, err := strconv.Unquote(quoted); err == nil && filepath.IsLocal(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (l *ledger) baseFile(name string) string {
	return filepath.Join(l.folder, fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
}

func (l *ledger) base(name string) *Entry {
	if t := l.get(name); t != nil && t.Base != nil {
		return t.Base.entry(l.baseFile(name))
	}
	return nil
}

// rebase makes an entry a path's base, and takes the sandbox's file to be the same.
func (l *ledger) rebase(name string, base *Entry) error {
	t := &tracked{Digest: digestOf(base)}
	if earlier := l.get(name); earlier != nil {
		t.Named = earlier.Named
	}
	_ = os.Remove(l.baseFile(name))
	if base != nil {
		t.Base = &stat{Mode: base.Mode | base.Type, Size: base.Size, Modified: base.Modified.UnixNano(), Link: base.Link}
		if base.Owner != nil {
			t.Base.User, t.Base.Group = base.Owner.User, base.Owner.Group
		}
	}
	if base != nil && base.Link == "" {
		if err := l.keep(base, l.baseFile(name)); err != nil {
			return err
		}
	}
	l.files[strconv.Quote(name)] = t
	return nil
}

func (l *ledger) keep(e *Entry, to string) error {
	from, err := store.OpenRegular(e.File)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := os.MkdirAll(l.folder, 0o700); err != nil {
		return err
	}
	return store.CopyFile(from, to, 0o600, e.Modified)
}

// track adds a path that the sandbox has not changed yet.
func (l *ledger) track(files tree, name string) error {
	if l.get(name) != nil {
		return nil
	}
	return l.rebase(name, files.file(name))
}

// look reports whether the sandbox's file differs from when it was last looked at, and whether there was one then.
func (l *ledger) look(files tree, name string) (changed, existed bool) {
	t, now := l.get(name), files.look(name)
	if now != nil && t.Seen != nil && *now == *t.Seen {
		return false, true
	}
	before := t.Digest
	t.Seen, t.Digest = now, digestOf(files.file(name))
	return t.Digest != before, before != ""
}

// file is entry for a file or a link.
func (v tree) file(name string) *Entry {
	if v.isFolder(name) {
		return nil
	}
	return v.entry(name)
}

// digestOf is equal for entries with the same content and mode, and "" for none.
func digestOf(e *Entry) string {
	switch {
	case e == nil:
		return ""
	case e.Link != "":
		return "link " + strconv.Quote(e.Link)
	}
	sum := sha256.New()
	file, err := store.OpenRegular(e.File)
	if err != nil {
		return fmt.Sprint("unread ", e.Mode, e.Size, e.Modified.UnixNano())
	}
	defer file.Close()
	_, _ = io.Copy(sum, file)
	return fmt.Sprintf("%s %x", e.Mode, sum.Sum(nil))
}

// put makes the sandbox's file a copy of an entry, or with nil removes it.
func (l *ledger) put(name string, e *Entry) error {
	switch {
	case e == nil:
		return l.write(name, nil)
	case e.Link != "":
		return l.write(name, func(root *os.Root, at string) error { return root.Symlink(e.Link, at) })
	}
	from, err := store.OpenRegular(e.File)
	if err != nil {
		return err
	}
	defer from.Close()
	return l.write(name, fileOf(from, e.Mode))
}

// fileOf makes a file. With no mode it gets the usual one.
func fileOf(content io.Reader, mode fs.FileMode) func(*os.Root, string) error {
	return func(root *os.Root, at string) error {
		file, err := root.OpenFile(at, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		if mode != 0 {
			_ = file.Chmod(mode)
		}
		return errors.Join(err, file.Close())
	}
}

// write replaces the sandbox's file by what create makes, in one step. Whatever a
// command has put on the way, nothing outside the sandbox is reached.
func (l *ledger) write(name string, create func(root *os.Root, at string) error) error {
	root, err := os.OpenRoot(l.view.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	files, target := newTree(l.view.Dir()), filepath.FromSlash(name)
	if create == nil && files.file(name) == nil {
		return nil
	}
	if create == nil {
		return store.RetryIfLocked(func() error { return root.Remove(target) })
	}
	// A command may have put a link or a file where the path has a folder.
	for end := range len(name) {
		if name[end] == '/' && files.file(name[:end]) != nil {
			_ = root.Remove(target[:end])
		}
	}
	spare := filepath.Join(filepath.Dir(target), ".localagent-"+strconv.FormatInt(time.Now().UnixNano(), 36)+"."+string(project.Incoming))
	err = root.MkdirAll(filepath.Dir(target), 0o777)
	if err == nil {
		err = create(root, spare)
	}
	if err == nil && files.isFolder(name) {
		err = root.RemoveAll(target)
	}
	if err == nil {
		err = store.RetryIfLocked(func() error { return root.Rename(spare, target) })
	}
	if err != nil {
		_ = root.Remove(spare)
	}
	return err
}

func (l *ledger) putContent(name string, content []byte, mode fs.FileMode) error {
	return l.write(name, fileOf(bytes.NewReader(content), mode))
}
