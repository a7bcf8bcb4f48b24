package project

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"localagent/core/project/internal/gitindex"
	"localagent/core/store"
	"localagent/core/text"
)

// workTree is one Git work tree: the project's own, a submodule or a nested repository.
type workTree struct {
	gitFolder string
	// tracked is sorted, in indexKey's spelling, and read when it is first needed.
	tracked func() []string
}

func openWorkTree(root string) *workTree {
	tree := &workTree{gitFolder: filepath.Join(root, ".git")}
	// In a linked work tree or a submodule, .git is a file that names the folder.
	if named := pathIn(tree.gitFolder, "gitdir:", root); named != "" {
		tree.gitFolder = named
	}
	tree.tracked = sync.OnceValue(func() []string {
		// An index that is missing or damaged tracks nothing, and the ignore files alone decide.
		names, _ := gitindex.Read(tree.gitFolder)
		for i, name := range names {
			names[i] = indexKey(name)
		}
		slices.Sort(names)
		return names
	})
	return tree
}

// isRepository tells a repository from a stray file or folder called .git.
func (t *workTree) isRepository() bool {
	_, err := os.Lstat(filepath.Join(t.gitFolder, "HEAD"))
	return err == nil
}

// excludeFile is shared by all the work trees of a repository.
func (t *workTree) excludeFile() string {
	common := pathIn(filepath.Join(t.gitFolder, "commondir"), "", t.gitFolder)
	if common == "" {
		common = t.gitFolder
	}
	return filepath.Join(common, "info", "exclude")
}

// tracks reports whether Git tracks a path of the work tree, or for a folder anything below it.
func (t *workTree) tracks(name string, isFolder bool) bool {
	names, key := t.tracked(), indexKey(name)
	_, found := slices.BinarySearch(names, key)
	if found || !isFolder {
		return found
	}
	at, _ := slices.BinarySearch(names, key+"/")
	return at < len(names) && strings.HasPrefix(names[at], key+"/")
}

// indexKey normalises a name so that the index and the disk agree. On macOS Git composes accents that
// the disk may store decomposed.
func indexKey(name string) string {
	if runtime.GOOS == "darwin" {
		name = norm.NFC.String(name)
	}
	return canonical(name)
}

// pathIn returns the path that one of Git's one-line files holds after a label, or "".
func pathIn(file, label, relativeTo string) string {
	raw, err := store.ReadLimited(file, 8<<10)
	named, ok := strings.CutPrefix(text.Plain(raw), label)
	if err != nil || !ok {
		return ""
	}
	named = filepath.FromSlash(strings.TrimSpace(named))
	if filepath.IsAbs(named) {
		return named
	}
	return filepath.Join(relativeTo, named)
}

// Tracker returns a function that reports whether Git tracks a slash path below
// the root, in the nearest repository above it. It reads each index at most once.
func (p *Project) Tracker() func(name string) bool {
	trees := map[string]*workTree{}
	return func(name string) bool {
		path := p.absolute(name)
		for folder := range ancestors(filepath.Dir(path)) {
			if trees[folder] == nil {
				trees[folder] = openWorkTree(folder)
			}
			if trees[folder].isRepository() {
				inside, _ := filepath.Rel(folder, path)
				return trees[folder].tracks(filepath.ToSlash(inside), false)
			}
		}
		return false
	}
}
