package changes

import (
	"cmp"
	"io/fs"
	"runtime"

	"localagent/core"
	"localagent/core/fault"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/internal/edit"
	"localagent/tools/internal/patch"
)

// patched is one file of a patch.
type patched struct{ patch.File }

// request edits the file where it is, and then moves or deletes it.
func (p patched) request(s *core.Session) (request, error) {
	content, err := rewriting(s, cmp.Or(p.OldPath, p.NewPath), nil, p.apply)
	if err != nil || p.OldPath == "" || p.OldPath == p.NewPath {
		return content, err
	}
	var then asker = moveArgs{p.OldPath, p.NewPath}
	if p.NewPath == "" {
		then = deleteArgs{p.OldPath}
	}
	last, err := then.request(s)
	return request{actions: last.actions, make: func(d *draft) error {
		if err := content.make(d); err != nil {
			return err
		}
		return last.make(d)
	}}, err
}

func (p patched) apply(_ *draft, f *file, raw []byte, _ []string) (edit.Result, error) {
	switch {
	case p.OldPath != "" && f.now == nil:
		return edit.Result{}, fault.New(fault.NotFound, "There is no such file.").WithHint("A patch's paths start at the project's root.")
	case p.OldPath == "" && f.now != nil:
		return edit.Result{}, fault.New(fault.Conflict, "The patch creates this file, which already exists.").
			WithHint("Move it away, or make the patch against it.")
	}
	after, err := p.Apply(raw)
	next := *cmp.Or(f.now, &archive.Version{})
	next.Mode = patchedMode(next.Mode, p.Mode)
	f.now = &next
	return edit.Result{Bytes: after}, err
}

// patchedMode takes only the executable bit from a patch, as Git does.
func patchedMode(present, wanted fs.FileMode) fs.FileMode {
	switch {
	case wanted == 0 || runtime.GOOS == "windows":
		return present
	case wanted&0o111 == 0:
		return present &^ 0o111
	case present == 0:
		return 0o755
	}
	return present | present&0o444>>2
}
