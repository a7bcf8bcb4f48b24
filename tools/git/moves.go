package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// followMoves has Git compare new files with deleted ones, staged or not, so that renaming a
// credential file does not expose it. If the entries cover only part of the work tree, a file may have
// been moved from outside that part.
func (r *repository) followMoves(ctx context.Context, found *state, partial bool) error {
	added, gone := map[string]*entry{}, false
	var lines strings.Builder
	for _, e := range found.entries {
		gone = gone || !e.present()
		if !e.head.exists() && e.leftOut == "" && e.workMode != gitlink {
			added[e.path] = e
			// With no dates in the entry Git reads the file, so any object will do.
			lines.WriteString(indexLine(version{plainFile, found.head}, e.path))
		}
	}
	if found.head == "" || len(added) == 0 || !gone && !partial {
		return nil
	}
	scratch, remove, err := r.withScratchIndex()
	defer remove()
	if err != nil {
		return err
	}
	if _, err := scratch.git(ctx, "", "read-tree", found.head); err != nil {
		return err
	}
	// A sparse checkout lacks files that were never moved, and perhaps their objects too.
	if err := scratch.forgetSkipped(ctx, r); err != nil {
		return err
	}
	if err := scratch.setEntries(ctx, lines.String()); err != nil {
		return err
	}
	return scratch.markMoves(ctx, found.head, added)
}

// takeStaged makes the entries describe the index. Git has already put what is staged through its filters.
func (r *repository) takeStaged(ctx context.Context, found *state) error {
	added := map[string]*entry{}
	for _, e := range found.entries {
		e.fromIndex, e.untracked, e.workMode = true, false, cmp.Or(e.index.mode, absent)
		if !e.head.exists() && e.leftOut == "" {
			added[e.path] = e
		}
	}
	if found.head == "" || len(added) == 0 {
		return nil
	}
	return r.markMoves(ctx, found.head, added, "--cached")
}

// markMoves notes where each added file came from, and leaves out those that came from an unreadable path.
func (r *repository) markMoves(ctx context.Context, head string, added map[string]*entry, options ...string) error {
	out, err := r.git(ctx, "", slices.Concat([]string{"diff-index", "-z", "--name-status", "--find-renames", "--no-rename-empty", "-l2000",
		"--diff-filter=R", "--ignore-submodules=all"}, options, []string{head, "--"})...)
	for move := range slices.Chunk(splitNUL(out), 3) {
		if len(move) < 3 || added[move[2]] == nil {
			continue
		}
		e := added[move[2]]
		e.movedFrom = move[1]
		if r.unreadable(e.movedFrom) != "" {
			e.leftOut = "it was moved from " + r.unreadable(e.movedFrom)
		}
	}
	return err
}

// forgetSkipped marks as unchanged what the real index keeps out of the work tree.
func (r *repository) forgetSkipped(ctx context.Context, actual *repository) error {
	if !actual.has("info/sparse-checkout") {
		return nil
	}
	out, err := actual.git(ctx, "", "ls-files", "-z", "-t")
	if err != nil {
		return err
	}
	var skipped strings.Builder
	for _, line := range splitNUL(out) {
		if path, ok := strings.CutPrefix(line, "S "); ok {
			skipped.WriteString(path + "\x00")
		}
	}
	_, err = r.git(ctx, skipped.String(), "update-index", "--skip-worktree", "-z", "--stdin")
	return err
}
