package fence

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core/project"
	"localagent/core/store"
)

// controlPaths lists what in a project makes Git or localagent run programs
// later, outside the fence. All of .git is among it, since a new file there,
// such as commondir, can move the settings and the hooks elsewhere.
func controlPaths(root, repository string) (guarded []string, loose string) {
	git, own := filepath.Join(root, ".git"), filepath.Join(root, ".localagent")
	guarded = []string{git, own}
	add := func(path string) {
		// A link can be replaced, however well its destination is guarded.
		for step := path; step != root && project.Within(step, root); step = filepath.Dir(step) {
			if info, err := os.Lstat(step); err == nil && info.Mode()&os.ModeSymlink != 0 && !withinAny(filepath.Dir(step), guarded) {
				loose = step + " is a link, which a program could replace"
			}
		}
		if resolved := project.Real(path); resolved == root {
			loose = "Git's hooks are in the project's root"
		} else if project.Within(resolved, root) && !withinAny(resolved, guarded) {
			guarded = append(guarded, resolved)
		}
	}
	add(git)
	add(own)
	for _, path := range under(own, "commands.toml policy.toml workflows skills") {
		add(path)
	}
	// A repository above the project can keep its hooks in it.
	top := cmp.Or(repository, root)
	folder, common := gitFolders(top)
	config, hooks := filepath.Join(common, "config"), filepath.Join(common, "hooks")
	for _, path := range []string{folder, common, config, hooks} {
		add(path)
	}
	entries, _ := os.ReadDir(hooks)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 {
			add(filepath.Join(hooks, entry.Name()))
		}
	}
	for _, file := range withIncludes(append(personalGitSettings(), config, filepath.Join(folder, "config.worktree"))) {
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			add(file)
		}
		for _, path := range gitValues(file, "hooksPath") {
			add(from(top, path))
		}
	}
	for _, submodule := range gitValues(filepath.Join(top, ".gitmodules"), "path") {
		if path := filepath.Join(top, submodule, ".git"); exists(path) {
			add(path)
		}
	}
	return slices.DeleteFunc(guarded, func(path string) bool { return project.Real(path) != path }), loose
}

// gitFolders returns a work tree's own Git folder, and the one that it shares with other work trees.
func gitFolders(top string) (own, common string) {
	own = pointee(filepath.Join(top, ".git"), "gitdir:", filepath.Join(top, ".git"))
	return own, pointee(filepath.Join(own, "commondir"), "", own)
}

// pointee is the path that a one-line file names, or else the fallback.
func pointee(file, prefix, fallback string) string {
	raw, err := store.ReadLimited(file, 64<<10)
	if path, ok := strings.CutPrefix(string(raw), prefix); ok && err == nil {
		return from(filepath.Dir(file), strings.TrimSpace(path))
	}
	return fallback
}

func from(folder, path string) string {
	if strings.HasPrefix(path, "~/") {
		return Resolve(path, folder)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}
