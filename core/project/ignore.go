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
	tree *workTree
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
					return p.ignoreRulesOnDisk(".", p.ignoreRulesAbove("."))
				}
				above := rulesIn(path.Dir(folder))
				if above.ignores(folder, true) {
					return above
				}
				return p.ignoreRulesOnDisk(folder, above)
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
func (p *Project) ignoreRulesAbove(folder string) ignoreRules {
	rules := p.ignoreRulesAroundRoot()
	above := "."
	for name := range strings.SplitSeq(folder, "/") {
		if name != "." {
			rules = p.ignoreRulesOnDisk(above, rules).unlessMatching(path.Join(above, name))
			above = path.Join(above, name)
		}
	}
	return rules
}

func (p *Project) ignoreRulesAroundRoot() ignoreRules {
	top := cmp.Or(p.Repository(), p.Root)
	rules := baseIgnoreRules(openWorkTree(top))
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
func baseIgnoreRules(tree *workTree) ignoreRules {
	rules := ignoreRules{tree: tree}
	if home, err := os.UserHomeDir(); err == nil {
		rules = rules.withFile(filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore"), "")
	}
	return rules.withFile(tree.excludeFile(), "")
}

// ignoreRulesIn adds the rules of the ignore file among a folder's entries.
func (p *Project) ignoreRulesIn(folder string, entries []fs.DirEntry, above ignoreRules) ignoreRules {
	return p.enterIgnoreRules(folder, above, func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	})
}

// ignoreRulesOnDisk is ignoreRulesIn for a folder that has not been listed.
func (p *Project) ignoreRulesOnDisk(folder string, above ignoreRules) ignoreRules {
	return p.enterIgnoreRules(folder, above, func(name string) bool {
		_, err := os.Lstat(p.absolute(path.Join(folder, name)))
		return err == nil
	})
}

// enterIgnoreRules adds a folder's own file. As in Git, a nested repository starts afresh.
func (p *Project) enterIgnoreRules(folder string, rules ignoreRules, has func(name string) bool) ignoreRules {
	if folder != "." && has(".git") {
		if tree := openWorkTree(p.absolute(folder)); tree.isRepository() {
			rules = baseIgnoreRules(tree)
			rules.strip = folder + "/"
		}
	}
	if !has(ignoreFile) {
		return rules
	}
	file := path.Join(folder, ignoreFile)
	return rules.withFile(p.absolute(file), strings.TrimSuffix(rules.inTree(file), ignoreFile))
}

// isIgnored reports whether an entry is Git's own, or one that Git would ignore.
func (p *Project) isIgnored(target string, entry fs.DirEntry, rules ignoreRules) bool {
	return strings.EqualFold(entry.Name(), ".git") || target == p.gitFolder() || rules.ignores(target, entry.IsDir())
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
