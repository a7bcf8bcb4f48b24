package git

import (
	"context"
	"fmt"
	"strings"

	"localagent/core/fault"
)

// compareWithBase makes the entries describe how the work tree differs from the commit at which HEAD parted from base.
// That is always an ancestor of HEAD, so no base leads to the content of a stash or of a dropped commit.
func (r *repository) compareWithBase(ctx context.Context, found *state, base, target string) error {
	commit, err := r.resolve(ctx, base)
	if err != nil {
		return err
	}
	fork, err := r.line(ctx, "", "merge-base", commit, "HEAD")
	if fault.Is(err, fault.Failed) {
		return fault.New(fault.NotFound, "%.100s and HEAD have no commit in common.", base).
			WithHint("If this is a shallow clone, get the rest with: git fetch --unshallow")
	} else if err != nil {
		return err
	}
	out, err := r.git(ctx, "", "diff-tree", "-r", "--raw", "-z", "--no-abbrev", "--no-renames", fork, "HEAD", "--", r.pathspec(target))
	if err != nil {
		return err
	}
	committed, err := parseRaw(out)
	if err != nil {
		return err
	}
	byPath := map[string]*entry{}
	for _, e := range found.entries {
		byPath[e.path] = e
	}
	for _, change := range committed {
		e := byPath[change.path]
		if e == nil {
			e = &entry{path: change.path, staged: 'M', unstaged: '.', index: change.after, workMode: change.after.mode}
			e.target, _ = r.target(e.path)
			found.entries = append(found.entries, e)
		}
		e.head = change.before
	}
	found.head = fork
	return r.withholdOldContents(ctx, found)
}

// withholdOldContents leaves out a file whose old content has since been committed at a path that may not be read.
func (r *repository) withholdOldContents(ctx context.Context, found *state) error {
	out, err := r.git(ctx, "", "rev-list", fmt.Sprint("--max-count=", maxCopiedCommits), "HEAD", "^"+found.head, "--")
	if err != nil {
		return err
	}
	files, err := r.filesIntroduced(ctx, strings.Fields(out))
	byContent := map[string][]*entry{}
	for _, e := range found.entries {
		byContent[e.head.object] = append(byContent[e.head.object], e)
	}
	for _, file := range files {
		isEmpty := file.object == objectFormat("sha1").blobName(nil) || file.object == sha256Format.blobName(nil)
		for _, e := range byContent[file.object] {
			if what := r.unreadable(file.path); what != "" && !isEmpty {
				e.leftOut = "its old content became " + what
			}
		}
	}
	return err
}
