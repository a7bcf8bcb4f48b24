package project

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	"localagent/policy"
)

// A view lets another folder stand in for the project's own. The project keeps
// its root, and with it its approval, grants, notes and records.
type view struct {
	original *Project
	// shown is nil while the project's own folder is.
	shown atomic.Pointer[os.Root]
}

// View returns a second handle on the project, which Show can point at other files.
func (p *Project) View() *Project {
	viewed := *p.Original()
	viewed.view = &view{original: p.Original()}
	viewed.root = func() (*os.Root, error) {
		if shown := viewed.shown(); shown != nil {
			return shown, nil
		}
		return viewed.Original().root()
	}
	return &viewed
}

// Original is the project that a View was made from. Any other project is its own.
func (p *Project) Original() *Project {
	if p.view == nil {
		return p
	}
	return p.view.original
}

// Show makes a View read the files in dir, or with "" the project's own again.
func (p *Project) Show(dir string) (err error) {
	var root *os.Root
	if dir != "" {
		root, err = os.OpenRoot(dir)
	}
	if err != nil {
		return err
	}
	if earlier := p.view.shown.Swap(root); earlier != nil {
		_ = earlier.Close()
	}
	return nil
}

func (p *Project) shown() *os.Root {
	if p.view == nil {
		return nil
	}
	return p.view.shown.Load()
}

// Dir is the folder in which this process finds the project's files: Root, unless a View shows another.
func (p *Project) Dir() string {
	if shown := p.shown(); shown != nil {
		return shown.Name()
	}
	return p.Root
}

// onDisk says where an absolute path's file is found.
func (p *Project) onDisk(path string) string {
	if p.shown() == nil {
		return path
	}
	return Rebase(path, p.Root, p.Dir())
}

// Rebase moves a path from below one folder to below another. Any other path stays as it is.
func Rebase(path, from, to string) string {
	relative, err := filepath.Rel(from, path)
	if err != nil || policy.Outside(filepath.ToSlash(relative)) {
		return path
	}
	return filepath.Join(to, relative)
}

// resolve is realPath among the files that are shown.
func (p *Project) resolve(path string) string {
	switch {
	case p.shown() == nil:
		return realPath(path)
	case runtime.GOOS == "windows":
		// Only the system knows short names and letter case.
		return Rebase(realPath(p.onDisk(path)), p.Dir(), p.Root)
	}
	// The way to an overlay is itself a link, which must not be followed.
	reached, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(reached, rest[0])
		rest = rest[1:]
		destination, err := os.Readlink(p.onDisk(next))
		if err != nil || links == maxLinks {
			reached = next
			continue
		}
		destination = Rebase(destination, p.Dir(), p.Root)
		links, rest = links+1, append(strings.Split(destination, "/"), rest...)
		if filepath.IsAbs(destination) {
			reached = "/"
		}
	}
	return reached
}

// refuseAlias refuses an open file that is a credential file by another name.
// A copy has lost its other names, so in a View the project's own file is judged.
func (p *Project) refuseAlias(target string, otherNames bool, same func(os.FileInfo) bool) error {
	if p.shown() == nil {
		return p.aliases.refuse(target, otherNames, same)
	}
	file, err := os.OpenFile(p.Original().Location(target), readFlags, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	return p.aliases.refuse(target, hasOtherNames(file, info), func(other os.FileInfo) bool { return os.SameFile(other, info) })
}
