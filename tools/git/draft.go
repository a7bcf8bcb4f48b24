package git

import (
	"context"
	"slices"
	"strings"

	"localagent/core/diff"
	"localagent/core/fault"
)

// draft is a commit that is fully known, and of which nothing has been written.
type draft struct {
	branch, parent string
	entries        []*entry
	files          []committedFile
	leftOut        []omission
	// staged is set when the files are the index's, which then needs no update.
	staged bool
}

// committedFile is one file of a commit.
type committedFile struct {
	Path   string      `json:"path"`
	Status diff.Status `json:"status"`

	treePath string
	version
}

func (r *repository) draft(ctx context.Context, branch string, within scope) (*draft, error) {
	if command := r.inProgress(); command != "" {
		return nil, fault.New(fault.Conflict, "Not committed: git %s is in progress.", command).
			WithHint("Finish it with git %[1]s --continue, or give it up with git %[1]s --abort.", command)
	}
	found, omitted, err := r.changes(ctx, within)
	if err != nil {
		return nil, err
	}
	if err := r.canCommit(ctx, found, branch); err != nil {
		return nil, err
	}
	d := &draft{branch: branch, parent: found.head, leftOut: omitted, staged: within.staged}
	versions, err := r.hash(ctx, found.entries, "--info-only")
	if err != nil {
		return nil, err
	}
	for _, e := range found.entries {
		now := versions[e.path]
		e.movedFrom = ""
		if !e.present() {
			now = version{absent, e.head.object}
		}
		// A file that is as HEAD has it keeps whatever the person has staged.
		if now.mode != "" && now != e.head {
			d.entries, d.files = append(d.entries, e), append(d.files, committedFile{e.target, e.status(), e.path, now})
		}
	}
	return d, nil
}

func (r *repository) canCommit(ctx context.Context, found *state, branch string) error {
	switch {
	case found.branch == "":
		return fault.New(fault.Conflict, "Not committed: HEAD is detached, so the commit would be on no branch.").
			WithHint("Start a branch here with: git switch -c NAME")
	case branch == ".invalid":
		return fault.New(fault.Failed,
			"Not committed: this repository keeps its branches in a reftable, where the policy cannot see which is current.").
			WithHint("Commit with Git itself.")
	case found.branch != branch:
		return stale()
	case found.conflicts:
		return fault.New(fault.Conflict, "Not committed: some files have unresolved conflicts.").
			WithHint("Resolve them, and mark each with: git add FILE")
	case r.has("index.lock"):
		return locked()
	}
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := r.git(ctx, "", "var", role); fault.Is(err, fault.Failed) {
			return fault.New(fault.Config, "Not committed: Git does not know who you are.").
				WithHint(`Tell it with: git config --global user.name "Your Name", and the same for user.email.`)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func locked() error {
	return fault.New(fault.Conflict, "Not committed: another Git process holds the index.").
		WithHint("Wait for it. If none is running, delete index.lock in the .git folder.")
}

// hash returns what git add would make of the files. It starts from their staged
// versions, on which line endings and the executable bit can depend.
func (r *repository) hash(ctx context.Context, entries []*entry, options ...string) (map[string]version, error) {
	versions := map[string]version{}
	for _, e := range entries {
		if e.fromIndex {
			versions[e.path] = e.index
		}
	}
	entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.present() || e.fromIndex })
	if len(entries) == 0 {
		return versions, nil
	}
	scratch, remove, err := r.withScratchIndex()
	defer remove()
	if err != nil {
		return nil, err
	}
	var staged strings.Builder
	for _, e := range entries {
		if e.index.exists() {
			staged.WriteString(indexLine(e.index, e.path))
		}
	}
	if err := scratch.setEntries(ctx, staged.String()); err != nil {
		return nil, err
	}
	update := slices.Concat([]string{"update-index", "--add", "--remove", "--replace"}, options, []string{"-z", "--stdin"})
	if _, err := scratch.git(ctx, paths(entries), update...); err != nil {
		return nil, err
	}
	out, err := scratch.git(ctx, "", "ls-files", "--stage", "-z")
	for _, line := range splitNUL(out) {
		about, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			versions[path] = version{fields[0], fields[1]}
		}
	}
	return versions, err
}
