package project

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"localagent/core/store"
	"localagent/core/text"
)

const (
	ignoreFile    = ".gitignore"
	maxIgnoreFile = 1 << 20
)

// ignoreRules are the ignore files in force in one folder, outermost first.
type ignoreRules struct {
	project *Project
	tree    *workTree
	// To turn a target into a path in the work tree, remove strip (for a repository inside the project) or
	// add prefix (for one around it). Each is empty or ends in a slash.
	strip, prefix string
	files         []ignoreSource
	matcher       *gitignore.Matcher
}

type ignoreSource struct {
	folder   string
	patterns []byte
}

// Ignorer returns a function that reports whether Git would ignore a slash path
// below the root, which need not exist. An ignored folder above the path counts.
// A tracked file is never ignored, nor is a folder that holds one. The function
// is safe for concurrent use, and reads each ignore file and index at most once.
func (p *Project) Ignorer() func(target string, isFolder bool) bool {
	var folders sync.Map
	var rulesIn func(folder string) ignoreRules
	rulesIn = func(folder string) ignoreRules {
		load, known := folders.Load(folder)
		if !known {
			load, _ = folders.LoadOrStore(folder, sync.OnceValue(func() ignoreRules {
				if path.Dir(folder) == folder {
					return ignoreRulesAbove(p, ".").enterOnDisk(".")
				}
				above := rulesIn(path.Dir(folder))
				if above.ignores(folder, true) {
					return above
				}
				return above.enterOnDisk(folder)
			}))
		}
		return load.(func() ignoreRules)()
	}
	return func(target string, isFolder bool) bool {
		return target != "." && rulesIn(path.Dir(target)).ignores(target, isFolder)
	}
}

// ignoreRulesAbove collects the rules that apply in a folder, without its own ignore file. If they
// ignore the folder itself, it was asked for by name, and no rule applies.
func ignoreRulesAbove(p *Project, folder string) ignoreRules {
	rules := ignoreRulesAroundRoot(p)
	above := "."
	for name := range strings.SplitSeq(folder, "/") {
		if name != "." {
			rules = rules.enterOnDisk(above).unlessMatching(path.Join(above, name))
			above = path.Join(above, name)
		}
	}
	return rules
}

func ignoreRulesAroundRoot(p *Project) ignoreRules {
	top := cmp.Or(p.Repository(), p.Root)
	rules := baseIgnoreRules(p, openWorkTree(top))
	if top == p.Root {
		return rules
	}
	inside, _ := filepath.Rel(top, p.Root)
	for name := range strings.SplitSeq(filepath.ToSlash(inside), "/") {
		rules = rules.withFile(filepath.Join(top, filepath.FromSlash(rules.prefix), ignoreFile), rules.prefix)
		rules.prefix += name + "/"
	}
	return rules.unlessMatching(".")
}

// baseIgnoreRules are the user's global ignore rules and the repository's exclude file.
func baseIgnoreRules(p *Project, tree *workTree) ignoreRules {
	rules := ignoreRules{project: p, tree: tree}
	if home, err := os.UserHomeDir(); err == nil {
		rules = rules.withFile(filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore"), "")
	}
	return rules.withFile(tree.excludeFile(), "")
}

// enterListed adds the rules of the ignore file among a folder's entries.
func (r ignoreRules) enterListed(folder string, entries []fs.DirEntry) ignoreRules {
	return r.enter(folder, func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	})
}

// enterOnDisk is enterListed for a folder that has not been listed.
func (r ignoreRules) enterOnDisk(folder string) ignoreRules {
	return r.enter(folder, func(name string) bool {
		_, err := os.Lstat(r.project.Location(path.Join(folder, name)))
		return err == nil
	})
}

// enter adds a folder's own file. As in Git, a nested repository starts afresh.
func (r ignoreRules) enter(folder string, has func(name string) bool) ignoreRules {
	if folder != "." && has(".git") {
		if tree := openWorkTree(r.project.absolute(folder)); tree.isRepository() {
			r = baseIgnoreRules(r.project, tree)
			r.strip = folder + "/"
		}
	}
	if !has(ignoreFile) {
		return r
	}
	file := path.Join(folder, ignoreFile)
	return r.withFile(r.project.Location(file), strings.TrimSuffix(r.inTree(file), ignoreFile))
}

// skips reports whether an entry is Git's own, or one that Git would ignore.
func (r ignoreRules) skips(target string, entry fs.DirEntry) bool {
	return strings.EqualFold(entry.Name(), ".git") || target == r.project.gitFolder() || r.ignores(target, entry.IsDir())
}

// withFile adds an ignore file that lies in a folder of the work tree. Like
// Git, it passes over one that is a link or cannot be read.
func (r ignoreRules) withFile(file, folder string) ignoreRules {
	if info, err := os.Lstat(file); err != nil || !isRegularFile(info.Mode()) {
		return r
	}
	raw, err := store.ReadLimited(file, maxIgnoreFile)
	if err != nil {
		return r
	}
	r.files = append(slices.Clip(r.files), ignoreSource{strings.TrimSuffix(folder, "/"), []byte(text.Plain(raw))})
	r.matcher = gitignore.New("")
	for _, source := range r.files {
		r.matcher.AddPatterns(source.patterns, source.folder)
	}
	return r
}

func (r ignoreRules) unlessMatching(folder string) ignoreRules {
	if r.matcher != nil && r.matcher.MatchPath(path.Clean(r.inTree(folder)), true) {
		r.files, r.matcher = nil, nil
	}
	return r
}

func (r ignoreRules) inTree(target string) string {
	return r.prefix + strings.TrimPrefix(target, r.strip)
}

// ignores checks the index last, so that it is read only if a rule matches.
func (r ignoreRules) ignores(target string, isFolder bool) bool {
	name := r.inTree(target)
	return r.matcher != nil && r.matcher.MatchPath(name, isFolder) && !r.tree.tracks(name, isFolder)
}
