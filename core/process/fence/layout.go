package fence

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
)

// layout is what a fence opens and closes. Paths are absolute and have no links.
type layout struct {
	Project string
	// Writable starts with the project.
	Writable []string
	// Temp is the program's own temporary folder.
	Temp string
	// Guarded lie in the project, and may be read but not written or made.
	Guarded []string
	// Private are out of view, but for Readable and Writable.
	Private []string
	// Readable may have links, which the program needs too.
	Readable []string
	// Data, Credentials, Agents and Secrets are closed wherever they lie, but for Granted.
	Data                string
	Credentials, Agents []string
	// Secrets are the project's credential files. See withInventory.
	Secrets []string
	Granted []string
	Network bool

	// view stands in for the project, unless it is zero.
	view View
	// proxy, unless nil, is the program's way out of its own network.
	proxy Proxy
	// standIns are shown in place of settings files that may hold tokens.
	standIns []standIn
	// layers take the writes to shared caches.
	layers []layer
	caches cacheStore
	// ownCaches and replaced are a sandbox's. See Isolation.
	ownCaches cacheStore
	replaced  []Replacement
	// asked are the paths and patterns that the definition lists under secrets.
	asked []string
	// variables point toolchains to the project's own caches.
	variables []string
	// repository is the top of the work tree that the project is in, or "".
	repository string
	// inventory, unless nil, searches the project once, when a program is about to start.
	inventory func() (guarded, secrets []string)
	// hidesSecrets is set when the project's credential files should be closed.
	hidesSecrets bool
	// mixed hold the files of many programs, and are never shown or layered whole.
	mixed []string
	// openHome is why the home folder is in view, or "".
	openHome string
	// wanted are the Writable folders to make if they are missing.
	wanted []string
	// loose is why the control files cannot be guarded, or "".
	loose string
	// closedPort is the canary's own listener, where loopback is shared.
	closedPort int
}

func survey(data *store.Folder, p *project.Project, needs Needs) (layout, error) {
	root := p.Root
	l := layout{
		Project: root, Writable: []string{root}, Data: project.Real(data.Path("")), Network: needs.Network,
		Readable: slices.Concat(needs.Readable, needs.Shown), caches: storeFor(data), repository: p.Repository(), hidesSecrets: needs.Hide != nil,
	}
	l.asked = needs.Secrets
	home, _ := os.UserHomeDir()
	l.Credentials, l.Agents = realPaths(credentialPaths(home)), realPaths(agentPaths(home))
	// An evaluation or a demo has a data folder of its own, and the user's holds keys.
	if own, err := store.Locate(); err == nil && exists(own.Path("")) && project.Real(own.Path("")) != l.Data {
		l.Credentials = append(l.Credentials, project.Real(own.Path("")))
	}
	l.Guarded, l.loose = controlPaths(root, l.repository)
	for _, other := range needs.Projects {
		guarded, loose := controlPaths(other, "")
		l.Guarded, l.loose = append(l.Guarded, present(guarded, nil)...), cmp.Or(l.loose, loose)
	}
	if err := l.widen(needs, home); err != nil {
		return l, err
	}
	opened := append(realPaths(needs.Readable), l.Writable...)
	l.Private = slices.DeleteFunc(privateFolders(), func(folder string) bool { return withinAny(folder, opened) })
	l.mixed = mixedFolders(l.Private)
	if home != "" && withinAny(project.Real(home), opened) {
		l.openHome = "the project, or a path under readable, holds it"
	}
	l.inventory = sync.OnceValues(func() (guarded, secrets []string) {
		guarded, secrets = takeInventory(p, needs)
		if needs.Hide != nil && needs.Hide.Root == root && l.repository != root && l.showsRepository() {
			secrets = append(secrets, credentialsAround(data, p, needs.Secrets)...)
		}
		return guarded, secrets
	})
	return l, nil
}

// widen adds the paths that a definition asks for, unless one would undo another protection.
func (l *layout) widen(needs Needs, home string) error {
	for _, path := range needs.Writable {
		if why := l.objection(path, home); why != "" {
			return fault.New(fault.Config, "%s cannot be made writable: %s.", path, why).
				WithHint("Name a folder that holds only what the command writes.")
		}
		l.Writable, l.wanted = append(l.Writable, path), append(l.wanted, path)
	}
	for _, path := range slices.Concat(needs.Readable, needs.Secrets) {
		if withinAny(path, append([]string{l.Data, string(l.caches)}, l.Agents...)) {
			return fault.New(fault.Config, "%s cannot be made readable: it is localagent's own, or an agent's socket.", path).
				WithHint("Take it out of the list.")
		}
	}
	for _, path := range needs.Readable {
		if withinAny(path, l.Credentials) {
			return fault.New(fault.Config, "%s cannot be made readable: it holds credentials.", path).
				WithHint("If a command needs it, list it under secrets instead.")
		}
	}
	for _, path := range needs.Secrets {
		if home != "" && within(project.Real(home), path) {
			return fault.New(fault.Config, "%s cannot be listed under secrets: it holds your home folder.", path).
				WithHint("Name the files that the command needs.")
		}
	}
	l.Granted = slices.DeleteFunc(slices.Clone(needs.Secrets), func(path string) bool { return !exists(path) })
	return nil
}

// takeInventory finds the control files of nested repositories, and the credential files to hide.
func takeInventory(p *project.Project, needs Needs) (guarded, secrets []string) {
	inventory := p.Inventory()
	for _, name := range inventory.Repositories {
		nested, _ := controlPaths(filepath.Dir(filepath.Join(p.Root, name)), "")
		guarded = append(guarded, present(nested, nil)...)
	}
	if needs.Hide == nil {
		return guarded, nil
	}
	if needs.Hide.Root != p.Root {
		inventory = needs.Hide.Inventory()
	}
	return guarded, credentialsToHide(needs.Hide, inventory.Credentials, needs.Secrets)
}

// withInventory adds what takes a search of the whole project to find.
func (l layout) withInventory() layout {
	if l.inventory == nil {
		return l
	}
	guarded, secrets := l.inventory()
	l.Secrets, l.Guarded, l.inventory = secrets, slices.Clone(l.Guarded), nil
	for _, path := range guarded {
		if !withinAny(path, l.Guarded) {
			l.Guarded = append(l.Guarded, path)
		}
	}
	return l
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

func (l layout) hidden() []string {
	paths := slices.Concat([]string{l.Data, string(l.caches)}, l.Credentials, l.Agents, l.Secrets)
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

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
			if !slices.Contains(folders, above) && exists(above) && !withinAny(above, l.Guarded) && !withinAny(above, l.hidden()) {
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
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
}

func (l layout) opensCredentials(path string) bool { return withinAny(path, l.Credentials) }

// showsRepository is false of one that is the home folder, as for dotfiles.
func (l layout) showsRepository() bool { return l.repository != "" && !holdsAny(l.repository, l.mixed) }
