package git

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/policy"
)

// maxFiles is how many changed files a diff or a checkpoint takes on.
const maxFiles = 20_000

// omission is a changed file that a result does not cover.
type omission struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func (o omission) String() string { return fmt.Sprintf("Left out %s: %s.", o.Path, o.Reason) }

// changes finds how the work tree differs from HEAD, and sets aside the files
// whose content must stay where it is.
func (r *repository) changes(ctx context.Context, within scope) (*state, []omission, error) {
	found, err := r.status(ctx, within.folder, "--no-renames", "--no-ahead-behind")
	if err != nil {
		return nil, nil, err
	}
	if within.base != "" {
		if err := r.compareWithBase(ctx, found, within.base, within.folder); err != nil {
			return nil, nil, err
		}
	}
	nested, err := r.inSubmodules(ctx, within.folder)
	if err != nil {
		return nil, nil, err
	}
	found.entries = append(found.entries, nested...)
	found.conflicts = slices.ContainsFunc(found.entries, func(e *entry) bool { return e.conflicted })
	if err := r.narrow(found, within); err != nil {
		return nil, nil, err
	}
	if len(found.entries) > maxFiles {
		return nil, nil, fault.New(fault.TooLarge, "%d files have changed, and the limit is %d.", len(found.entries), maxFiles).
			WithHint("Add generated folders to .gitignore, or use Git itself.")
	}
	found.entries = slices.DeleteFunc(found.entries, func(e *entry) bool {
		return !e.present() && !e.head.exists() && !e.conflicted && !within.staged
	})
	slices.SortFunc(found.entries, func(a, b *entry) int { return strings.Compare(a.path, b.path) })
	for _, e := range found.entries {
		e.leftOut = cmp.Or(r.readRefusal(e), e.leftOut)
	}
	if within.staged {
		err = r.takeStaged(ctx, found)
	} else if err = r.readFilters(ctx, found); err == nil {
		err = r.followMoves(ctx, found, r.prefix != "" || within.folder != "." || within.only != nil)
	}
	if err != nil {
		return nil, nil, err
	}
	omitted := []omission{}
	found.entries = slices.DeleteFunc(found.entries, func(e *entry) bool {
		if e.leftOut != "" {
			omitted = append(omitted, omission{e.target, e.leftOut})
		}
		return e.leftOut != ""
	})
	return found, omitted, nil
}

// unreadable says why a path in the work tree is closed to reading, if it is.
func (r *repository) unreadable(path string) string {
	target, inside := r.target(path)
	switch {
	case inside && policy.Credential(target) && !r.permit.Covers(policy.Read, target), !inside && policy.Credential(path):
		return "a credential file"
	case inside && !r.permit.Covers(policy.Read, target):
		return "a file that the policy does not allow reading"
	}
	return ""
}

// readRefusal opens a file as the read tools do, and returns their refusal, if any.
func (r *repository) readRefusal(e *entry) string {
	if strings.HasSuffix(e.path, "/") {
		return "it is a repository of its own"
	}
	if what := r.unreadable(e.path); what != "" {
		return "it is " + what
	}
	if !e.present() || e.workMode == gitlink {
		return ""
	}
	p := r.session.Project
	if info, err := p.Stat(r.permit, e.target); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		e.workMode = symlink // Git stores where it points, never what is there
		return ""
	}
	// Git for Windows walks into a junction as if it were a folder.
	if !r.permit.Covers(policy.Read, p.Action(policy.Read, e.target).Target) {
		return "it leads to a file that may not be read"
	}
	file, _, err := p.Open(r.permit, e.target)
	if err != nil {
		return strings.TrimSuffix(strings.Replace(err.Error(), e.target+" ", "it ", 1), ".")
	}
	_ = file.Close()
	return ""
}
