package git

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// inSubmodules lists the changed files inside submodules, at or below a target, each marked as left out. Git would run a
// submodule's programs if it looked itself, so each is opened as a repository of its own.
func (r *repository) inSubmodules(ctx context.Context, target string) (entries []*entry, err error) {
	if !exists(filepath.Join(r.root, ".gitmodules")) {
		return nil, nil
	}
	out, err := r.git(ctx, "", "ls-files", "--stage", "-z", "--", r.pathspec("."))
	if err != nil {
		return nil, err
	}
	for _, line := range splitNUL(out) {
		about, place, _ := strings.Cut(line, "\t")
		if !strings.HasPrefix(about, gitlink) {
			continue
		}
		folder, _ := r.target(place)
		inner := &repository{session: r.session, permit: r.permit, action: r.action, root: filepath.Join(r.root, place)}
		if !exists(filepath.Join(inner.root, ".git")) || !r.session.Project.HasNoLinks(r.projectPath(inner.root)) {
			continue
		}
		changed, err := inner.changedFiles(ctx)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			r.session.Notice("The submodule %s is not looked into. %v", folder, err)
		}
		for _, e := range changed {
			e.path, e.target, e.leftOut = place+"/"+e.path, folder+"/"+e.path, "it is in the submodule "+folder
			// Nothing of it is staged in this repository.
			if e.unstaged == '.' {
				e.unstaged = e.staged
			}
			e.staged, e.conflicted = '.', false
			entries = append(entries, e)
		}
	}
	elsewhere := func(e *entry) bool { return target != "." && !strings.HasPrefix(path.Clean(e.target)+"/", target+"/") }
	return slices.DeleteFunc(entries, elsewhere), nil
}

func (r *repository) projectPath(absolute string) string {
	relative, _ := filepath.Rel(r.session.Project.Root, absolute)
	return filepath.ToSlash(relative)
}

func (r *repository) changedFiles(ctx context.Context) ([]*entry, error) {
	if err := r.disableExternalPrograms(ctx); err != nil {
		return nil, err
	}
	found, err := r.status(ctx, ".", "--no-renames", "--no-ahead-behind")
	if err != nil {
		return nil, err
	}
	deeper, err := r.inSubmodules(ctx, ".")
	return append(found.entries, deeper...), err
}
