package project

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"localagent/core/internal/permit"
	"localagent/policy"
)

// Walk visits everything below a folder, in order of name, parents first. It skips .git, ignored files
// and whatever the permit does not cover, and follows no links. visit may return fs.SkipDir for a
// folder, or fs.SkipAll. withheld counts the entries that the policy or the file system hid.
func (p *Project) Walk(
	ctx context.Context, pm permit.Permit, folder string, visit func(target string, entry fs.DirEntry) error,
) (withheld int, err error) {
	return p.walk(ctx, folder, walker{permit: pm, visit: visit})
}

// Lister lists one folder at a time, for a caller that goes level by level. It remembers the ignore
// rules of the folders that it has listed, so the result is the same as one Walk's.
type Lister struct {
	project *Project
	permit  permit.Permit
	shown   map[string]ignoreRules
}

// Lister returns a Lister that has listed nothing yet.
func (p *Project) Lister(pm permit.Permit) *Lister {
	return &Lister{project: p, permit: pm, shown: map[string]ignoreRules{}}
}

// List is Walk without entering any folder.
func (l *Lister) List(ctx context.Context, folder string, visit func(target string, entry fs.DirEntry) error) (withheld int, err error) {
	return l.project.walk(ctx, folder, walker{permit: l.permit, visit: visit, shown: l.shown})
}

func (p *Project) walk(ctx context.Context, folder string, w walker) (withheld int, err error) {
	if _, err := p.Stat(w.permit, folder); err != nil {
		return 0, err
	}
	root, _ := p.root()
	start, err := root.OpenRoot(filepath.FromSlash(folder))
	if err != nil {
		return 0, unreadable(folder, err)
	}
	defer start.Close()
	rules, shown := w.shown[folder]
	if !shown {
		rules = ignoreRulesAbove(p, folder)
	}
	if err = w.walk(ctx, start, folder, rules); errors.Is(err, fs.SkipAll) {
		err = nil
	}
	return w.withheld, err
}

type walker struct {
	permit   permit.Permit
	visit    func(string, fs.DirEntry) error
	withheld int
	// shown, if set, receives each folder's ignore rules, and the folder is not entered.
	shown map[string]ignoreRules
}

func (w *walker) walk(ctx context.Context, dir *os.Root, folder string, rules ignoreRules) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	entries, err := readFolder(dir)
	if err != nil {
		w.withheld++
		return nil
	}
	rules = rules.enterListed(folder, entries)
	for _, entry := range entries {
		target := path.Join(folder, entry.Name())
		if rules.skips(target, entry) {
			continue
		}
		if !w.permit.Covers(policy.Read, target) {
			w.withheld++
			continue
		}
		err := w.visit(target, entry)
		if err == nil && entry.IsDir() {
			err = w.enter(ctx, dir, target, rules)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (w *walker) enter(ctx context.Context, parent *os.Root, target string, rules ignoreRules) error {
	if w.shown != nil {
		w.shown[target] = rules
		return nil
	}
	dir, err := parent.OpenRoot(path.Base(target))
	if err != nil {
		w.withheld++
		return nil
	}
	defer dir.Close()
	return w.walk(ctx, dir, target, rules)
}

// readFolder lists by path, since a listing through os.Root stats every entry.
// Only names come of it: whatever is then opened goes through the root.
func readFolder(dir *os.Root) ([]fs.DirEntry, error) { return os.ReadDir(dir.Name()) }

func byName(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }
