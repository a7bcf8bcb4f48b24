package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/store"
	"localagent/policy"
)

// Stat describes a target without following a link. A missing one gives an
// error that is both fault.NotFound and fs.ErrNotExist.
func (p *Project) Stat(pm permit.Permit, target string) (fs.FileInfo, error) {
	if err := pm.Require(policy.Read, target); err != nil {
		return nil, err
	}
	root, err := p.root()
	if err != nil {
		return nil, err
	}
	info, err := root.Lstat(filepath.FromSlash(target))
	return info, unreadable(target, err)
}

// Open opens an ordinary file by its resolved target. Links, FIFOs, devices and
// other names of credential files are refused.
func (p *Project) Open(pm permit.Permit, target string) (*os.File, fs.FileInfo, error) {
	if err := pm.Require(policy.Read, target); err != nil {
		return nil, nil, err
	}
	root, err := p.root()
	if err != nil {
		return nil, nil, err
	}
	return p.openIn(root, filepath.FromSlash(target), target)
}

// openIn opens a target by its name below one of the project's folders.
func (p *Project) openIn(root *os.Root, name, target string) (*os.File, fs.FileInfo, error) {
	named, err := root.Lstat(name)
	if err != nil {
		return nil, nil, unreadable(target, err)
	}
	if named.IsDir() {
		return nil, nil, fault.New(fault.Invalid, "%s is a folder.", target).WithHint("List it, or name a file in it.")
	}
	if !isRegularFile(named.Mode()) {
		return nil, nil, notOrdinary(target)
	}
	var file *os.File
	err = store.RetryIfLocked(func() error {
		file, err = root.OpenFile(name, readFlags, 0)
		return err
	})
	if err != nil {
		return nil, nil, unreadable(target, err)
	}
	info, err := file.Stat()
	if err == nil && !os.SameFile(named, info) {
		err = fault.New(fault.Stale, "%s was replaced while it was being opened.", target).WithHint("Try again.")
	}
	if err == nil {
		err = p.refuseAlias(target, hasOtherNames(file, info), func(other os.FileInfo) bool { return os.SameFile(other, info) })
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

func notOrdinary(target string) error {
	return fault.New(fault.Denied, "%s is a link, pipe or device, and not an ordinary file.", target).WithHint("Name an ordinary file.")
}

// ReadFile returns a whole file, and refuses one that is past the limit unread.
func (p *Project) ReadFile(pm permit.Permit, target string, limit int64) ([]byte, fs.FileInfo, error) {
	file, info, err := p.Open(pm, target)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if info.Size() > limit {
		return nil, info, store.TooLarge(target, limit)
	}
	data, err := store.ReadAtMost(file, target, limit)
	return data, info, err
}

// HasFile reports whether a name leads to an ordinary file in the project. It
// opens nothing, and lets a caller avoid asking for what is not there.
func (p *Project) HasFile(name string) bool {
	target := p.Action(policy.Read, name).Target
	if policy.Outside(target) {
		return false
	}
	info, err := os.Lstat(p.Location(target))
	return err == nil && isRegularFile(info.Mode())
}

// HasFolder is HasFile for a folder.
func (p *Project) HasFolder(name string) bool {
	target := p.Action(policy.Read, name).Target
	if policy.Outside(target) {
		return false
	}
	info, err := os.Lstat(p.Location(target))
	return err == nil && info.IsDir()
}

// Definition reads a file that defines the project, such as its policy or its
// package.json, before there is a decision to make. The path must stay inside
// the project and away from credentials. What it returns is never for a model.
func (p *Project) Definition(name string) ([]byte, error) {
	if policy.Protected(name) {
		p = p.Original() // a command in a copy can write there
	}
	if _, err := os.Lstat(p.onDisk(p.absolute(name))); err != nil {
		return nil, unreadable(name, err)
	}
	target := p.Action(policy.Read, name).Target
	if policy.Outside(target) || policy.Credential(target) {
		return nil, fault.New(fault.Config, "%s leads to %s, which cannot be read.", name, target).
			WithHint("Replace the link by an ordinary file.")
	}
	if policy.Protected(p.relative(p.absolute(name))) && !policy.Protected(target) {
		return nil, fault.New(fault.Config, "%s leads to %s, which a model could edit.", name, target).
			WithHint("Replace the link by an ordinary file or folder.")
	}
	return store.ReadLimited(p.Location(target), store.MaxTOML)
}

// ReloadTOML is store.Folder.ReloadTOML for one of the project's definition files.
func (p *Project) ReloadTOML(name string, value any) (*store.Source, error) {
	raw, err := p.Definition(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &store.Source{Path: p.absolute(name)}, nil
	case fault.Is(err, fault.Config):
		return nil, err
	case err != nil:
		return nil, fault.New(fault.Config, "%w", err).WithHint("Make %s a readable text file, or remove it.", name)
	}
	return p.data.ReparseTOML(p.absolute(name), raw, value)
}

// isRegularFile also accepts OneDrive's placeholder files, which Go reports as irregular.
func isRegularFile(mode fs.FileMode) bool { return mode.Type()&^fs.ModeIrregular == 0 }

func unreadable(target string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return fault.New(fault.NotFound, "%s does not exist.%.0w", target, fs.ErrNotExist).WithHint("Check the path.")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fault.New(fault.Failed, "Cannot read %s: %w.", target, err).WithHint("Check the path and its permissions.")
}
