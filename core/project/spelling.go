package project

import (
	"os"
	"path"
	"strings"

	"localagent/core/text"
	"localagent/policy"
)

// Named is Action for a name that someone typed. If nothing has exactly that name, but one entry looks
// the same (decomposed accents, a no-break space), that entry is used.
func (p *Project) Named(kind policy.Kind, name string) policy.Action {
	action := p.Action(kind, name)
	mayDiffer := !text.IsASCII(action.Target) || strings.Contains(action.Target, " ")
	if !mayDiffer || policy.Outside(action.Target) || p.Place().DeniesUnresolved(action.Target) {
		return action
	}
	spelt := "."
	for part := range strings.SplitSeq(action.Target, "/") {
		spelt = path.Join(spelt, spelling(p, spelt, part))
	}
	if spelt == action.Target {
		return action
	}
	return p.Action(kind, spelt)
}

// spelling is a name as a folder spells it.
func spelling(p *Project, folder, name string) string {
	if _, err := os.Lstat(p.Location(path.Join(folder, name))); err == nil {
		return name
	}
	entries, _ := os.ReadDir(p.Location(folder))
	wanted := canonical(text.Normal(name))
	var alike []string
	for _, entry := range entries {
		if canonical(text.Normal(entry.Name())) == wanted {
			alike = append(alike, entry.Name())
		}
	}
	if len(alike) != 1 {
		return name
	}
	return alike[0]
}
