// Package project is the one folder that may be worked in: finding it, judging
// where a path really leads, and opening its files through os.Root. It never
// opens a file that the caller's permit does not cover, apart from the few that
// define the project itself.
package project

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"localagent/core/fault"
	"localagent/core/store"
	"localagent/policy"
)

// Project is a folder and its place in the data folder.
type Project struct {
	// Root is absolute, with links resolved.
	Root string
	// ID names the project's folder inside the data folder.
	ID string
	// Current is the folder that the person is in, as a slash path from the root. It is empty at the root.
	Current string

	data      *store.Folder
	root      func() (*os.Root, error)
	aliases   credentialAliases
	gitFolder func() string
	inventory *listingCache
	editor    Editor
	// view is nil unless the project is a View.
	view *view
}

// Find returns the project that dir belongs to: the enclosing approved folder,
// else the Git root, else dir itself.
func Find(data *store.Folder, dir string) (*Project, error) {
	start, err := At(data, dir)
	if err != nil {
		return nil, err
	}
	for folder := range ancestors(start.Root) {
		if candidate := newProject(data, folder); data.Exists(candidate.Stored(approvalFile)) {
			return candidate.from(start.Root), nil
		}
	}
	if repository := start.Repository(); repository != "" {
		return newProject(data, repository).from(start.Root), nil
	}
	return start, nil
}

func (p *Project) from(folder string) *Project {
	if folder != p.Root {
		p.Current = p.relative(folder)
	}
	return p
}

// At returns the project whose root is exactly dir.
func At(data *store.Folder, dir string) (*Project, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, fault.New(fault.Usage, "The current folder is gone or cannot be read: %w.", err).
			WithHint("Change to another, or name one with -C.")
	}
	root := realPath(absolute)
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return nil, fault.New(fault.Usage, "There is no folder %s.", absolute).WithHint("Check the path.")
	}
	return newProject(data, root), nil
}

func newProject(data *store.Folder, root string) *Project {
	hash := sha256.Sum256([]byte(canonical(root)))
	p := &Project{Root: root, ID: hex.EncodeToString(hash[:8]), data: data}
	p.inventory = &listingCache{project: p}
	p.root = sync.OnceValues(func() (*os.Root, error) { return os.OpenRoot(root) })
	p.aliases = newCredentialAliases(p)
	p.gitFolder = sync.OnceValue(func() string { return findGitFolder(p) })
	return p
}

// Close lets go of the folder, which Windows cannot delete while it is open.
func (p *Project) Close() {
	if root, err := p.root(); err == nil {
		_ = root.Close()
	}
}

// Stored is the name, in the data folder, of one of this project's records.
func (p *Project) Stored(name string) string { return "projects/" + p.ID + "/" + name }

// Place is what the policy needs to know about the project.
func (p *Project) Place() policy.Place {
	return policy.Place{Root: filepath.ToSlash(p.Root), Windows: runtime.GOOS == "windows"}
}

// Repository is the root of the Git work tree that holds the project, or "".
func (p *Project) Repository() string {
	for folder := range ancestors(p.Root) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return ""
}

// ancestors yields a folder and then each one above it.
func ancestors(folder string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for yield(folder) && filepath.Dir(folder) != folder {
			folder = filepath.Dir(folder)
		}
	}
}

// canonical normalises a path, so that paths which this system treats as the same are equal.
func canonical(path string) string {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return strings.ToLower(path)
	}
	return path
}

// Within reports whether a path is a folder or lies below it, as this system
// compares names. It follows no link.
func Within(path, folder string) bool {
	relative, err := filepath.Rel(canonical(folder), canonical(path))
	return err == nil && !policy.Outside(filepath.ToSlash(relative))
}
