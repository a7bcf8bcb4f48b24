package fence

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"localagent/core/project"
	"localagent/core/store"
)

// HiddenPath returns a path that a failed program's output names, that exists,
// and that the fence kept from it. credential says that only secrets can open it.
func (f *Fence) HiddenPath(output string) (path string, credential bool) {
	if f == nil || f.means == nil || !f.Report.Holds(Home) {
		return "", false
	}
	l := f.layout.withInventory().withToolchains(&exec.Cmd{Env: os.Environ()})
	for _, c := range l.usedCaches() {
		l.Readable = append(l.Readable, c.shared...)
	}
	rules := l.rules()
	tooWide, neverOpen := append([]string{l.Project}, l.mixed...), append([]string{l.Data, string(l.caches)}, l.Agents...)
	for _, word := range slices.Concat(pathWords(output), editableInstalls(l.Project, output)) {
		path := Resolve(word, l.Project)
		decided := rules.at(path)
		open := !decided.Access.hides() || within(path, l.Project) && !f.means.nests
		if open || !exists(path) || holdsAny(path, tooWide) || withinAny(path, neverOpen) {
			continue
		}
		// A dependency is more than the manifest that was missed first.
		if slices.Contains([]string{"go.mod", "Cargo.toml", "package.json", "pyproject.toml", "pom.xml"}, filepath.Base(path)) {
			path = filepath.Dir(path)
		}
		return path, decided.Access == closed
	}
	return "", false
}

var drivePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[A-Za-z]:[\\/][^:'"<>|\r\n]*[^:'"<>|\s.]`) })

// pathWords lists what may be a path in a program's output, from its end.
func pathWords(output string) (words []string) {
	const mostWords = 500
	isQuote := func(r rune) bool { return strings.ContainsRune("'\"`‘’\n", r) }
	endsWord := func(r rune) bool { return isQuote(r) || strings.ContainsRune(" \t\r:,;=()[]<>", r) }
	if runtime.GOOS == "windows" {
		// The colon of a drive ends no word.
		words = drivePath().FindAllString(output, mostWords)
		slices.Reverse(words)
	}
	// Between quotes, a path may have spaces.
	for _, word := range slices.Backward(slices.Concat(strings.FieldsFunc(output, endsWord), strings.FieldsFunc(output, isQuote))) {
		word = strings.TrimRight(word, ".")
		plausible := strings.ContainsAny(word, "/.") && len(word) < 1024 && (!strings.Contains(word, " ") || word[0] == '/')
		if plausible && len(words) < mostWords && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// editableInstalls lists where the project's Python looks for modules, if it missed one.
func editableInstalls(root, output string) (paths []string) {
	if !strings.Contains(output, "No module named") {
		return nil
	}
	for _, environment := range append(under(root, ".venv venv"), os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")) {
		files, _ := filepath.Glob(filepath.Join(environment, "lib", "*", "site-packages", "*.pth"))
		for _, file := range files {
			raw, _ := store.ReadLimited(file, 64<<10)
			paths = append(paths, pathWords(string(raw))...)
		}
	}
	return paths
}

// WroteToCache reports whether a failed program's output names a shared cache
// of downloads, which without an overlay is read-only until network = true.
func (f *Fence) WroteToCache(output string) bool {
	if f == nil || f.means == nil || f.layout.online() || f.Report.Suspect(output) != Writes {
		return false
	}
	return slices.ContainsFunc(f.layout.usedCaches(), func(c cache) bool {
		return c.downloads && slices.ContainsFunc(c.shared, func(folder string) bool { return strings.Contains(output, folder) })
	})
}

// HiddenCredentials lists the project's credential files that the program cannot read.
func (f *Fence) HiddenCredentials() []string {
	if f == nil || !f.Report.Holds(ProjectCredentials) {
		return nil
	}
	return f.layout.withInventory().Secrets
}

// Abbreviate is the reverse of Resolve: it writes a path as a person would.
func Abbreviate(path, root string) string {
	home, _ := os.UserHomeDir()
	for _, base := range []struct{ folder, prefix string }{{root, ""}, {project.Real(home), "~/"}} {
		if relative, err := filepath.Rel(base.folder, path); err == nil && within(path, base.folder) {
			return base.prefix + filepath.ToSlash(relative)
		}
	}
	return filepath.ToSlash(path)
}
