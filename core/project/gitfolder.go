package project

import (
	"path"
	"path/filepath"
	"strings"

	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

// findGitFolder returns the folder of the project that stands in for .git, as
// "gitdir: ./.bare" makes one, or "".
func findGitFolder(p *Project) string {
	name := filepath.Join(p.Root, ".git")
	if raw, err := store.ReadLimited(name, 4<<10); err == nil {
		name = p.absolute(strings.TrimSpace(strings.TrimPrefix(text.Plain(raw), "gitdir:")))
	}
	folder := p.relative(realPath(name))
	if folder == "." || policy.Outside(folder) || policy.Protected(folder) {
		return ""
	}
	return folder
}

// inGitFolder gives a target its name below .git, if it has a second one there.
func inGitFolder(p *Project, target string) (string, bool) {
	folder := p.gitFolder()
	if folder == "" || len(target) < len(folder) || !strings.HasPrefix(canonical(target)+"/", canonical(folder)+"/") {
		return "", false
	}
	return path.Join(".git", target[len(folder):]), true
}
