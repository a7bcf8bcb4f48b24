package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/policy"
)

// Find returns the file that a program's name means. A name with a slash is
// relative to dir. Any other is looked up in the absolute entries of PATH that
// lie outside dir, so that no project can supply its own "go" or "git".
func Find(name, dir string) (string, error) {
	if strings.ContainsRune(name, '/') || strings.ContainsRune(name, filepath.Separator) {
		return findNamed(name, dir)
	}
	passedOver := ""
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(folder) {
			continue
		}
		path, err := exec.LookPath(filepath.Join(folder, name))
		if err != nil {
			continue
		}
		relative, inside := below(dir, folder)
		if !inside {
			return path, nil
		}
		passedOver = filepath.ToSlash(filepath.Join(relative, name))
	}
	if _, err := exec.LookPath(filepath.Join(dir, name)); err == nil && dir != "" {
		passedOver = name
	}
	missing := fault.New(fault.NotFound, "The program %s was not found on PATH.", name)
	if passedOver != "" {
		return "", missing.WithHint("A program inside the project runs only when its path is written out: ./%s", passedOver)
	}
	return "", missing.WithHint("Install it, or add its folder to PATH.")
}

// FindIn is Find for a folder whose files this process sees at another path, as it does a sandbox's.
func FindIn(name, dir, files string) (string, error) {
	if files == "" || files == dir || filepath.IsAbs(name) || filepath.Base(name) == name {
		return Find(name, dir)
	}
	found, err := findNamed(name, files)
	return project.Rebase(found, files, dir), err
}

func findNamed(name, dir string) (string, error) {
	path := filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if found, err := exec.LookPath(path); err == nil {
		return found, nil
	}
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return "", fault.New(fault.NotFound, "The program %s does not exist.", name).WithHint("Check the path.")
	}
	refused := fault.New(fault.Failed, "%s is not executable.", name)
	if runtime.GOOS == "windows" {
		return "", refused.WithHint("Name its interpreter first.")
	}
	return "", refused.WithHint("Name its interpreter first, or run: chmod +x %s", name)
}

// below reports whether folder is dir or lies in it, by name or by where it leads.
func below(dir, folder string) (relative string, inside bool) {
	if dir == "" {
		return "", false
	}
	for _, pair := range [][2]string{{dir, folder}, {project.Real(dir), project.Real(folder)}} {
		if relative, err := filepath.Rel(pair[0], pair[1]); err == nil && !policy.Outside(filepath.ToSlash(relative)) {
			return relative, true
		}
	}
	return "", false
}
