package project

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/store"
	"localagent/policy"
)

// Spare is one of the temporary files that stand beside a target during a swap.
type Spare string

// Incoming holds the new content, and Outgoing the file that it replaces. Returning holds the old
// content during a rollback, if Outgoing has been lost.
const (
	Incoming  Spare = "new"
	Outgoing  Spare = "old"
	Returning Spare = "back"
)

const sparePrefix = ".localagent-"

// Swap replaces, creates or deletes one file, in steps that can each be taken
// back. It is the only code that writes into a project. Taking a step back is
// covered by the same action as the step.
type Swap struct {
	project *Project
	permit  permit.Permit
	kind    policy.Kind
	target  string
	stem    string
}

// Swap prepares to write or delete a target. Its spares carry the tag in their
// names and lie in folder, which is one of those above the target.
func (p *Project) Swap(pm permit.Permit, kind policy.Kind, target, folder, tag string) Swap {
	if !above(folder, target) {
		folder = path.Dir(target)
	}
	if kind != policy.Delete {
		kind = policy.Write
	}
	return Swap{p, pm, kind, target, path.Join(folder, sparePrefix+filepath.Base(tag))}
}

func above(folder, target string) bool { return folder == "." || strings.HasPrefix(target, folder+"/") }

func (s Swap) name(spare Spare) string {
	return filepath.FromSlash(s.stem + "." + filepath.Base(string(spare)))
}

func (s Swap) do(step func(root *os.Root, target string) error) error {
	if err := s.permit.Require(s.kind, s.target); err != nil {
		return err
	}
	root, err := s.project.root()
	if err == nil {
		err = store.RetryIfLocked(func() error { return step(root, filepath.FromSlash(s.target)) })
	}
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fault.New(fault.Failed, "Cannot %s %s: %w.", s.kind, s.target, err).
		WithHint("Check the disk's free space and the folder's permissions, and close any program that holds the file.")
}

// Stage writes a spare, and returns once its content is on the disk.
func (s Swap) Stage(spare Spare, content []byte, traits Traits) error {
	return s.do(func(root *os.Root, target string) error {
		mode := fs.FileMode(0o666)
		if traits.Mode != 0 {
			mode = 0o600
		}
		file, err := root.OpenFile(s.name(spare), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		if _, err = file.Write(content); err == nil {
			copyAttributes(root, target, file)
			err = traits.give(file)
		}
		if err == nil {
			err = file.Sync()
		}
		if closeErr := file.Close(); err == nil {
			err = closeErr
		}
		return err
	})
}

// SetAside moves the target to its Outgoing spare. A target that is about to be replaced is
// hard-linked instead where possible, so that it is never missing.
func (s Swap) SetAside() error {
	return s.do(func(root *os.Root, target string) error {
		// On Windows an open file can be linked, but then neither name can be removed.
		if s.kind == policy.Write && runtime.GOOS != "windows" && root.Link(target, s.name(Outgoing)) == nil {
			return nil
		}
		return root.Rename(target, s.name(Outgoing))
	})
}

// Replace sets the target aside and places Incoming in one step, which keeps what a rename would lose. Only
// Windows has such a step, for ordinary files. Where it reports false, nothing was done.
func (s Swap) Replace() (replaced bool, err error) {
	if runtime.GOOS != "windows" {
		return false, nil
	}
	err = s.do(func(root *os.Root, target string) error {
		replaced, err = replaceFile(root, target, s.name(Incoming), s.name(Outgoing))
		return err
	})
	return replaced, err
}

// Place makes a spare the target. Folders above it are made, and empty ones in
// its way are removed.
func (s Swap) Place(spare Spare) error {
	return s.do(func(root *os.Root, target string) error {
		info, err := root.Lstat(target)
		if err != nil {
			err = root.MkdirAll(filepath.Dir(target), 0o777)
		} else if info.IsDir() {
			err = removeEmpty(root, target)
		}
		if err != nil {
			return err
		}
		return root.Rename(s.name(spare), target)
	})
}

func removeEmpty(root *os.Root, folder string) error {
	entries, _ := fs.ReadDir(root.FS(), filepath.ToSlash(folder))
	for _, entry := range entries {
		if entry.IsDir() {
			_ = removeEmpty(root, filepath.Join(folder, entry.Name()))
		}
	}
	return root.Remove(folder)
}

// Withdraw removes a target that Place created.
func (s Swap) Withdraw() error {
	return s.do(func(root *os.Root, target string) error { return root.Remove(target) })
}

// Has reports whether a spare exists.
func (s Swap) Has(spare Spare) bool {
	root, err := s.project.root()
	if err == nil {
		_, err = root.Lstat(s.name(spare))
	}
	return err == nil
}

// Read returns a spare's content, or as much as one byte past the limit.
func (s Swap) Read(spare Spare, limit int64) (content []byte, err error) {
	err = s.do(func(root *os.Root, _ string) error {
		file, err := root.OpenFile(s.name(spare), readFlags, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, limit+1))
		return err
	})
	return content, err
}

// Discard removes those of the spares that exist.
func (s Swap) Discard(spares ...Spare) error {
	for _, spare := range spares {
		if s.Has(spare) {
			if err := s.do(func(root *os.Root, _ string) error { return root.Remove(s.name(spare)) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// RemoveFolder removes a folder above the target, if it is empty.
func (s Swap) RemoveFolder(folder string) error {
	return s.do(func(root *os.Root, _ string) error {
		name := filepath.FromSlash(folder)
		if info, err := root.Lstat(name); err != nil || !info.IsDir() || folder == "." || !above(folder, s.target) {
			return nil
		}
		// On every system, "folder not empty" is fs.ErrExist.
		if err := root.Remove(name); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}
