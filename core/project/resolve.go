package project

import (
	"os"
	"path/filepath"
	"strings"

	"localagent/policy"
)

// Action describes an effect on a path, which is absolute or relative to the
// root, with either slash. The target is where the path really leads.
func (p *Project) Action(kind policy.Kind, name string) policy.Action {
	asked := p.absolute(name)
	action := policy.Action{Kind: kind, Target: p.relative(asked), Contained: kind != policy.Read && p.shown() != nil}
	if p.Place().DeniesUnresolved(action.Target) {
		return action
	}
	if target := p.relative(p.resolve(asked)); target != action.Target {
		if !policy.Outside(action.Target) {
			action.Via = action.Target
		}
		action.Target = target
	}
	if name, ok := inGitFolder(p, action.Target); ok && !policy.Credential(action.Via) {
		action.Via = name
	}
	return action
}

// Real returns an absolute path with its links resolved, as far as it exists.
func Real(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return realPath(path)
}

func (p *Project) absolute(name string) string {
	name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if rest, ok := strings.CutPrefix(name, `\\?\`); ok && len(rest) > 1 && rest[1] == ':' {
		name = rest
	}
	switch {
	case filepath.IsAbs(name):
		return filepath.Clean(name)
	case strings.HasPrefix(name, string(filepath.Separator)):
		return filepath.Clean(filepath.VolumeName(p.Root) + name)
	}
	return filepath.Join(p.Root, name)
}

func (p *Project) relative(path string) string {
	relative, err := filepath.Rel(p.Root, path)
	if err != nil || policy.Outside(filepath.ToSlash(relative)) {
		return filepath.ToSlash(path)
	}
	return filepath.ToSlash(relative)
}

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// realPath resolves every link in an absolute path, also one that leads to
// nothing yet, since writing through it would create its target.
func realPath(path string) string {
	missing := ""
	for links := 0; ; {
		if resolved, err := finalPath(path); err == nil {
			return filepath.Join(resolved, missing)
		}
		parent := filepath.Dir(path)
		if parent == path {
			return filepath.Join(path, missing)
		}
		destination, err := os.Readlink(path)
		if err != nil || links == maxLinks {
			path, missing = parent, filepath.Join(filepath.Base(path), missing)
			continue
		}
		links++
		path = destination
		if !filepath.IsAbs(destination) {
			if resolved, err := finalPath(parent); err == nil {
				parent = resolved
			}
			path = filepath.Join(parent, destination)
		}
	}
}
