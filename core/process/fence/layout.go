package fence

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
)

// layout is what a fence opens and closes. Every path is absolute and has no links.
type layout struct {
	Project string
	// Writable starts with the project.
	Writable []string
	// Temp is the program's own temporary folder.
	Temp string
	// Guarded lie in the project, and may be read but not written or made.
	Guarded []string
	// Data, Credentials and Agents may not be read either.
	Data                string
	Credentials, Agents []string
	Network             bool

	// view stands in for the project, unless it is zero.
	view View
	// wanted are the Writable folders to make if they are missing.
	wanted []string
	// shown stay in view where the fence replaces the folder above them.
	shown []string
	// loose is why the control files cannot be guarded, or "".
	loose string
	// closedPort is the canary's own listener, where loopback is shared.
	closedPort int
}

func survey(data, root, repository string, needs Needs) (layout, error) {
	l := layout{Project: root, Writable: []string{root}, Data: project.Real(data), Network: needs.Network, shown: append([]string{repository}, needs.Shown...)}
	home, _ := os.UserHomeDir()
	l.Credentials, l.Agents = realPaths(credentialPaths(home)), realPaths(agentPaths(home))
	// An evaluation or a demo has a data folder of its own, and the user's holds keys.
	if own, err := store.Locate(); err == nil && exists(own.Path("")) && project.Real(own.Path("")) != l.Data {
		l.Credentials = append(l.Credentials, project.Real(own.Path("")))
	}
	l.Guarded, l.loose = controlPaths(root, repository)
	for _, other := range needs.Projects {
		guarded, loose := controlPaths(other, "")
		l.Guarded, l.loose = append(l.Guarded, present(guarded, nil)...), cmp.Or(l.loose, loose)
	}
	for _, c := range caches(home) {
		// The project could turn a path of its own into a link to anywhere.
		path := project.Real(c.path)
		if !filepath.IsAbs(c.path) || project.Within(c.path, root) || l.objection(path, home) != "" || holdsPrograms(path) {
			continue
		}
		if l.Writable = append(l.Writable, path); !exists(path) && installed(c.program) {
			l.wanted = append(l.wanted, path)
		}
	}
	for _, path := range needs.Writable {
		if why := l.objection(path, home); why != "" {
			return l, fault.New(fault.Config, "%s cannot be made writable: %s.", path, why).WithHint("Name a folder that holds only what the command writes.")
		}
		l.Writable, l.wanted = append(l.Writable, path), append(l.wanted, path)
	}
	return l, nil
}

// Resolve gives a path as a person wrote it, from ~ or from the project's root,
// the form in which it is shown, hashed and opened.
func Resolve(written, root string) string {
	path := filepath.FromSlash(written)
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~"+string(filepath.Separator))) {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	return project.Real(path)
}

// objection says why making a path writable would undo another protection.
func (l layout) objection(path, home string) string {
	switch {
	case project.Within(path, l.Project):
		return "it is in the project, all of which is writable but for .git and .localagent"
	case project.Within(l.Project, path):
		return "it holds the project"
	case home != "" && project.Within(project.Real(home), path):
		return "it holds your home folder"
	}
	for _, closed := range l.hidden() {
		if project.Within(path, closed) || project.Within(closed, path) {
			return "that would open " + closed
		}
	}
	return ""
}

func (l layout) hidden() []string { return slices.Concat([]string{l.Data}, l.Credentials, l.Agents) }

// spoils says why a protection that the mechanism has fails in this layout.
func (l layout) spoils(name Name, m *mechanism) string {
	if name == Control {
		return l.loose
	}
	for _, path := range map[Name][]string{Data: {l.Data}, Credentials: l.Credentials, Keyring: l.Agents}[name] {
		if project.Within(l.Project, path) {
			return "the project is inside " + path
		}
		if project.Within(path, l.Project) && !m.nests && exists(path) {
			return path + " is inside the project"
		}
	}
	return ""
}

// pinned lists the project's folders above what is closed. Renaming one would
// carry the closed path away, and leave its name free.
func (l layout) pinned() (folders []string) {
	for _, path := range slices.Concat(l.Guarded, l.hidden()) {
		for above := filepath.Dir(path); above != l.Project && project.Within(above, l.Project); above = filepath.Dir(above) {
			if exists(above) && !slices.Contains(folders, above) && !withinAny(above, l.Guarded) {
				folders = append(folders, above)
			}
		}
	}
	return folders
}

// present makes the wanted folders, and returns the paths that then exist.
func present(paths, wanted []string) []string {
	for _, path := range wanted {
		_ = os.MkdirAll(path, 0o755) // the program could not have made it either
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !exists(path) })
}

func realPaths(paths []string) (resolved []string) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			resolved = append(resolved, project.Real(path))
		}
	}
	slices.Sort(resolved)
	return slices.Compact(resolved)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return project.Within(path, folder) })
}
