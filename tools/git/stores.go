package git

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"localagent/core/project"
	"localagent/core/store"
)

// gitStores lists every place that holds objects, logs or settings of a repository in or around the project.
// It does not run Git, which may be missing or denied.
func gitStores(p *project.Project, nested []string) (places []string) {
	var workTrees []string
	for _, dotGit := range nested {
		workTrees = append(workTrees, filepath.Dir(filepath.Join(p.Root, dotGit)))
	}
	for folder := p.Root; !slices.Contains(workTrees, folder); folder = filepath.Dir(folder) {
		workTrees = append(workTrees, folder)
	}
	for _, workTree := range workTrees {
		if _, err := os.Lstat(filepath.Join(workTree, ".git")); err != nil {
			continue
		}
		places = append(places, filepath.Join(workTree, ".git"))
		if folder := gitFolder(workTree); exists(filepath.Join(folder, "HEAD")) {
			common := commonFolder(folder)
			places = append(places, folder, common, filepath.Join(common, "lfs"), lfsStorage(common))
			places = append(places, withAlternates(filepath.Join(common, "objects"))...)
		}
	}
	var stores []string
	for _, place := range places {
		if exists(place) {
			stores = append(stores, sparing(project.Real(place), p.Root)...)
		}
	}
	return stores
}

// sparing returns the place itself, or, for a bare repository that holds the project, Git's own entries in it.
func sparing(place, root string) (parts []string) {
	if !project.Within(root, place) {
		return []string{place}
	}
	for _, name := range []string{"objects", "config", "logs", "lfs", "modules", "worktrees", "rr-cache", "hooks", "FETCH_HEAD"} {
		if part := filepath.Join(place, name); exists(part) && !project.Within(root, part) {
			parts = append(parts, part)
		}
	}
	return parts
}

// commonFolder is the Git folder that linked work trees share.
func commonFolder(folder string) string {
	return resolve(folder, firstLine(filepath.Join(folder, "commondir")))
}

// lfsStorage is the folder that the setting lfs.storage names, or "".
func lfsStorage(common string) string {
	raw, _ := store.ReadLimited(filepath.Join(common, "config"), 1<<20)
	for line := range strings.Lines(string(raw)) {
		if key, value, _ := strings.Cut(line, "="); strings.EqualFold(strings.TrimSpace(key), "storage") {
			return resolve(common, unquoted(strings.TrimSpace(value)))
		}
	}
	return ""
}

// withAlternates adds the object folders that one borrows from, and those that they borrow from.
func withAlternates(objects string) []string {
	folders := []string{project.Real(objects)}
	for i := 0; i < len(folders); i++ {
		raw, _ := store.ReadLimited(filepath.Join(folders[i], "info", "alternates"), 1<<20)
		for line := range strings.Lines(string(raw)) {
			other := project.Real(resolve(folders[i], unquoted(strings.TrimSpace(line))))
			if exists(other) && !slices.Contains(folders, other) {
				folders = append(folders, other)
			}
		}
	}
	return folders
}

func unquoted(value string) string {
	if plain, err := strconv.Unquote(value); err == nil {
		return plain
	}
	return value
}

func resolve(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(project.Real(folder), path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// replace adds to what is shown an empty replacement for each hidden place that no other replacement covers.
func replace(hidden []string, shown []Replacement) []Replacement {
	// In this order a folder comes before what it holds.
	for _, place := range sortedSet(hidden) {
		if !slices.ContainsFunc(shown, func(r Replacement) bool { return project.Within(place, r.At) }) {
			shown = append(shown, Replacement{At: place})
		}
	}
	return shown
}

func sortedSet(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
