package changes

import (
	"path"
	"slices"
	"strings"
)

// splitAtGit gives the .git that a path lies in or is, and the rest of the path.
// A submodule's folder below .git/modules counts as part of the outer one.
func splitAtGit(name string) (git, inside string, found bool) {
	parts := strings.Split(name, "/")
	at := slices.IndexFunc(parts, func(part string) bool { return strings.EqualFold(part, ".git") })
	if at < 0 {
		return "", "", false
	}
	return strings.Join(parts[:at+1], "/"), strings.Join(parts[at+1:], "/"), true
}

func inRepository(name string) bool {
	_, _, found := splitAtGit(name)
	return found
}

// isHook reports whether Git would run the file.
func isHook(name string) bool {
	_, inside, _ := splitAtGit(name)
	folder := path.Dir(inside)
	inHooks := folder == "hooks" || strings.HasPrefix(folder, "modules/") && path.Base(folder) == "hooks"
	return inHooks && path.Ext(name) != ".sample"
}

// isObject reports whether a path in .git holds history itself. Git adds such
// files, never changes one, and removes one only when it has made a new pack.
func isObject(inside string) bool {
	folder, name := path.Split(inside)
	const shortestName = 38
	packed := strings.HasSuffix(folder, "objects/pack/") && strings.HasPrefix(name, "pack-")
	return packed || strings.Contains("/"+folder, "/objects/") && len(name) >= shortestName && strings.Trim(name, "0123456789abcdef") == ""
}

// isGitScratch reports whether Git rewrites a file when it only looks, or only for a moment.
func isGitScratch(inside string) bool {
	name := path.Base(inside)
	return slices.Contains([]string{"index", "FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG"}, name) ||
		path.Ext(name) == ".lock" || strings.HasPrefix(name, "tmp_") || strings.HasPrefix(inside, "fsmonitor--daemon")
}

// sortGitChanges parts what Git itself never does to a repository from what a
// person's commit, fetch or checkout might have done. What loses nothing is left out.
func sortGitChanges(items []*item) (destroyed, other []*item) {
	repacked, wrecked, created := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, i := range items {
		git, inside, _ := splitAtGit(i.Path)
		repacked[git] = repacked[git] || i.Before == nil && isObject(inside) && path.Ext(inside) == ".pack"
		created[git] = created[git] || inside == "" && i.Before == nil
	}
	for _, i := range items {
		git, inside, _ := splitAtGit(i.Path)
		essential := slices.Contains([]string{"", "HEAD", "refs", "objects"}, inside)
		if i.After == nil && (essential || isObject(inside) && !repacked[git]) {
			wrecked[git] = true
		}
	}
	var indexes []*item
	moved := map[string]bool{}
	for _, i := range items {
		git, inside, _ := splitAtGit(i.Path)
		altered := i.Before != nil && i.After != nil && !i.IsFolder()
		switch {
		case isHook(i.Path), wrecked[git] && i.After == nil, altered && (isObject(inside) || inside == ""):
			destroyed = append(destroyed, i)
		case created[git], i.IsFolder(), i.Before == nil && isObject(inside):
		case path.Base(inside) == "index" && altered:
			indexes = append(indexes, i)
		case isGitScratch(inside) && (i.After != nil || path.Base(inside) != "index"):
		default:
			other, moved[git] = append(other, i), true
		}
	}
	// Git rewrites its index when it only looks, so that counts only beside a reset or
	// a checkout. For the same reason, a later rewrite must not stand in the way of an undo.
	for _, i := range indexes {
		if git, _, _ := splitAtGit(i.Path); moved[git] {
			i.file.Ignored, other = true, append(other, i)
		}
	}
	return destroyed, other
}
