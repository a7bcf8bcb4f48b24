package git

import (
	"context"
	"strings"
	"time"

	"localagent/core/fault"
	"localagent/core/text"
)

// commit writes a draft as a commit. The index is updated last, when nothing can be refused any more.
// If it returns both a hash and an error, only that last step failed.
func (r *repository) commit(ctx context.Context, d *draft, message string) (hash string, err error) {
	stored, err := r.hash(ctx, d.entries)
	if err != nil {
		return "", err
	}
	// Deletions go first, since a file may take the place of a folder.
	var deletions, others strings.Builder
	for _, file := range d.files {
		switch {
		case !file.exists():
			deletions.WriteString(indexLine(file.version, file.treePath))
		case stored[file.treePath] != file.version:
			return "", stale()
		default:
			others.WriteString(indexLine(file.version, file.treePath))
		}
	}
	lines := deletions.String() + others.String()
	tree, err := r.writeTree(ctx, d.parent, lines)
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if d.parent != "" {
		args = append(args, "-p", d.parent)
	}
	hash, err = r.line(ctx, message+"\n", args...)
	if err != nil {
		return "", err
	}
	switch {
	case r.has("index.lock"):
		return "", locked()
	case currentBranch(r.root) != d.branch:
		return "", stale()
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	}

	// Ctrl+C must not come between the branch and the index.
	ctx = context.WithoutCancel(ctx)
	subject, _, _ := strings.Cut(message, "\n")
	subject = text.Head(subject, 200)
	// Naming the parent makes this fail if the branch has moved.
	if _, err := r.git(ctx, "", "update-ref", "-m", "commit: "+subject, "refs/heads/"+d.branch, hash, d.parent); err != nil {
		return "", err
	}
	if d.staged {
		return hash, nil
	}
	return hash, r.updateRealIndex(ctx, lines)
}

func (r *repository) writeTree(ctx context.Context, parent, lines string) (string, error) {
	scratch, remove, err := r.withScratchIndex()
	defer remove()
	if err == nil && parent != "" {
		_, err = scratch.git(ctx, "", "read-tree", parent)
	}
	if err == nil {
		err = scratch.setEntries(ctx, lines)
	}
	if err != nil {
		return "", err
	}
	// A partial clone lacks the objects of files that were never checked out.
	return scratch.line(ctx, "", "write-tree", "--missing-ok")
}

// updateRealIndex gives the real index the committed versions, and changes no other entry.
func (r *repository) updateRealIndex(ctx context.Context, lines string) error {
	err := r.setEntries(ctx, lines)
	// An editor that sees the branch move runs git status, which locks the index briefly.
	for tries := 0; err != nil && tries < 5; tries++ {
		time.Sleep(100 * time.Millisecond)
		err = r.setEntries(ctx, lines)
	}
	if err != nil {
		return fault.New(fault.Failed, "The commit was made, but the index still has the files as they were before it: %w", err).
			WithHint("Bring it up to date with git add, naming the committed files.")
	}
	// This only saves the next git status from reading the files again.
	_, _ = r.git(ctx, "", "update-index", "-q", "--ignore-submodules", "--refresh")
	return nil
}
