package command

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"localagent/core/process"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/core/text"
)

// Without a mount namespace a sandbox is a copy at another path. Whatever names
// the project by its own path then leads a command back to the wrong code.

// elsewhereEnvironment points the variables that name the project, and Python's editable installs, to the copy.
func elsewhereEnvironment(p *project.Project, dir string) []string {
	// Git would otherwise take a repository above the data folder for the project's.
	env := []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(p.Dir())}
	moved := func(list string) (paths []string) {
		for _, path := range filepath.SplitList(list) {
			if filepath.IsAbs(path) {
				path = project.Rebase(path, p.Root, p.Dir())
			}
			paths = append(paths, path)
		}
		return paths
	}
	environ := os.Environ()
	withheld := process.Withheld(environ)
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if name != "" && mentions(value, p.Root) && !slices.Contains(withheld, name) {
			env = append(env, name+"="+strings.Join(moved(value), string(os.PathListSeparator)))
		}
	}
	var sources []string
	for _, file := range installRecords(p, dir) {
		for line := range strings.Lines(readSmall(file)) {
			if line = strings.TrimSpace(line); filepath.IsAbs(line) && project.Within(line, p.Root) {
				sources = append(sources, project.Rebase(line, p.Root, p.Dir()))
			}
		}
	}
	if sources != nil {
		env = append(env, "PYTHONPATH="+strings.Join(append(sources, moved(os.Getenv("PYTHONPATH"))...), string(os.PathListSeparator)))
	}
	return env
}

// leadBack says what may have made a command use the project and not its copy, or returns "".
func leadBack(p *project.Project, v *invocation, output string) string {
	if mentions(strings.Join(v.argv, " "), p.Root) || slices.ContainsFunc(v.scripts, func(s script) bool { return mentions(s.shown, p.Root) }) {
		return "it names the project's folder"
	}
	dirs := []string{""}
	for _, d := range v.each {
		dirs = append(dirs, d.dir)
	}
	files := installRecords(p, dirs...)
	for _, pattern := range []string{"CMakeCache.txt", "*/CMakeCache.txt", "*/*/CMakeCache.txt", "go.work", "go.mod", "Cargo.toml", "package.json"} {
		for _, dir := range slices.Compact(dirs) {
			files = append(files, filesBelow(filepath.Join(p.Dir(), dir), pattern)...)
		}
	}
	for _, file := range files {
		if mentions(readSmall(file), p.Root) {
			return filepath.Base(file) + " leads there"
		}
	}
	if mentions(output, p.Root) {
		return "its output names the project's folder"
	}
	return ""
}

// installRecords lists the files by which Python finds a package that was installed as editable:
// in the project's environments, in those on PATH, and among the user's own packages.
func installRecords(p *project.Project, dirs ...string) (files []string) {
	home, _ := os.UserHomeDir()
	folders := filesBelow(p.Dir(), "*/pyvenv.cfg")
	for _, dir := range dirs {
		for ; dir != "" && dir != "."; dir = path.Dir(dir) {
			folders = append(folders, filesBelow(filepath.Join(p.Dir(), dir), "*/pyvenv.cfg")...)
		}
	}
	for _, name := range []string{"python", "python3", "pytest"} {
		if program, err := process.Find(name, p.Root); err == nil {
			folders = append(folders, program, filepath.Dir(program))
		}
	}
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), "/usr/local", filepath.Join(home, ".local")}
	for _, below := range folders {
		prefixes = append(prefixes, filepath.Dir(below))
	}
	sites := append(filesBelow(os.Getenv("APPDATA"), "Python/*/site-packages"), filesBelow(home, "Library/Python/*/lib/python/site-packages")...)
	for _, prefix := range prefixes {
		sites = slices.Concat(sites, filesBelow(prefix, "lib/python*/*-packages"), filesBelow(prefix, "Lib/site-packages"))
	}
	for _, site := range slices.Compact(slices.Sorted(slices.Values(sites))) {
		files = slices.Concat(files, filesBelow(site, "*.pth"), filesBelow(site, "*.egg-link"), filesBelow(site, "*editable*.py"))
	}
	return files
}

// filesBelow is filepath.Glob for a folder whose own name is no pattern.
func filesBelow(folder, pattern string) (paths []string) {
	if !filepath.IsAbs(folder) {
		return nil
	}
	names, _ := fs.Glob(os.DirFS(folder), pattern)
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, filepath.FromSlash(name)))
	}
	return paths
}

func readSmall(file string) string {
	raw, _ := store.ReadLimited(file, 4<<20)
	return text.Plain(raw)
}

// mentions reports whether a text holds a folder's path, with either slash, escaped or not.
func mentions(content, folder string) bool {
	plain := strings.NewReplacer(`\\`, "/", `\`, "/")
	content, folder = plain.Replace(content)+"\n", plain.Replace(folder)
	if runtime.GOOS != "linux" {
		content, folder = strings.ToLower(content), strings.ToLower(folder)
	}
	// A neighbour's name may start with the folder's.
	return slices.ContainsFunc(strings.Split(content, folder)[1:], func(rest string) bool {
		return rest != "" && strings.ContainsRune("/\n\r\t \"':;,)]", rune(rest[0]))
	})
}
