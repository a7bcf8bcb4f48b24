package fence

import (
	"cmp"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/BurntSushi/toml"

	"localagent/core/project"
	"localagent/core/store"
)

// ownCache is a project's own folder for a cache, where there is no overlay.
type ownCache struct {
	// root keeps a link that a command left there from leading a write elsewhere.
	root    *os.Root
	shared  string
	project string
}

// withOwnCaches points each toolchain to a folder of the project's own, and leaves the shared ones read-only.
func (l layout) withOwnCaches(folder string, caches []cache, confined bool) (layout, error) {
	for _, c := range caches {
		own := filepath.Join(folder, "own", c.name)
		l.Readable = append(l.Readable, c.shared...)
		if !confined && !c.unconfined || confined && c.downloads && !l.online() && !exists(own) {
			continue
		}
		if err := os.MkdirAll(own, 0o755); err != nil {
			return l, err
		}
		root, err := os.OpenRoot(own)
		if err != nil {
			return l, err
		}
		var variables []string
		for name := range strings.FieldsSeq(c.variables) {
			variables = append(variables, name+"="+own)
		}
		if c.prepare != nil {
			variables = append(variables, c.prepare(ownCache{root, cmp.Or(c.shared...), l.Project})...)
		}
		_ = root.Close()
		l.Writable = append(l.Writable, own)
		l.variables = append(l.variables, variables...)
	}
	return l, nil
}

// setUnlessChosen leaves alone a variable that the caller set for this program.
func setUnlessChosen(cmd *exec.Cmd, variables ...string) {
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		chosen := func(entry string) bool {
			value, named := strings.CutPrefix(entry, name+"=")
			return named && value != os.Getenv(name)
		}
		if !slices.ContainsFunc(cmd.Env, chosen) {
			cmd.Env = append(cmd.Env, variable)
		}
	}
}

func (o ownCache) path(name string) string {
	return filepath.Join(o.root.Name(), filepath.FromSlash(name))
}

func (o ownCache) projectFile(name string) string {
	raw, _ := store.ReadLimited(filepath.Join(o.project, filepath.FromSlash(name)), 64<<20)
	return string(raw)
}

// seed copies what a pattern matches in a shared folder to the same name below
// another, unless the copy is as new. What fails is merely downloaded again.
func (o ownCache) seed(shared, pattern, below string) {
	source := os.DirFS(shared)
	matches, _ := fs.Glob(source, pattern)
	for _, match := range matches {
		_ = fs.WalkDir(source, match, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = o.root.MkdirAll(path.Join(below, name), 0o755)
			} else if err == nil && entry.Type().IsRegular() {
				_ = o.copyIfNewer(filepath.Join(shared, name), path.Join(below, name))
			}
			return nil
		})
	}
}

func (o ownCache) copyIfNewer(source, name string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if copied, err := o.root.Lstat(name); err == nil && !info.ModTime().After(copied.ModTime()) {
		return nil
	}
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	_ = o.root.MkdirAll(path.Dir(name), 0o755)
	temporary := name + "." + store.NewID(4)
	to, err := o.root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	defer func() { _ = o.root.Remove(temporary) }()
	_, err = io.Copy(to, from)
	if err := cmp.Or(err, to.Close()); err != nil {
		return err
	}
	return o.root.Rename(temporary, name)
}

// prepareGoBuild has localagent serve both build caches to Go 1.24 and later.
func prepareGoBuild(o ownCache) []string {
	self, err := os.Executable()
	words := []string{self, goCacheFlag, o.path(""), o.shared}
	if err != nil || goSetting("GOCACHEPROG") != "" || strings.Contains(strings.Join(words, ""), `"`) {
		return nil
	}
	return []string{`GOCACHEPROG="` + strings.Join(words, `" "`) + `"`}
}

// prepareGoModules makes the shared cache the first proxy.
func prepareGoModules(o ownCache) []string {
	const downloads = "cache/download"
	// Private modules are never asked of a proxy.
	for pattern := range strings.SplitSeq(cmp.Or(goSetting("GONOPROXY"), goSetting("GOPRIVATE")), ",") {
		for line := range strings.Lines(o.projectFile("go.sum")) {
			if fields := strings.Fields(line); len(fields) == 3 && matchesPrefix(pattern, fields[0]) {
				version := strings.TrimSuffix(fields[1], "/go.mod")
				o.seed(o.shared, downloads+"/"+escapeModule(fields[0]+"/@v/"+version)+".*", "pkg/mod")
			}
		}
	}
	proxy := fileURL(filepath.Join(o.shared, downloads))
	variables := []string{"GOMODCACHE=" + o.path("pkg/mod"), "GOPROXY=" + proxy + "," + goProxy()}
	if runtime.GOOS == "windows" {
		return variables
	}
	// The checksum database's state is kept under GOPATH, where scripts also look for programs.
	_ = o.root.Symlink(filepath.Join(goPath(), "bin"), "bin")
	return append(variables, "GOPATH="+o.path(""))
}

// goProxy is where the go command would download from.
func goProxy() string {
	if proxy := goSetting("GOPROXY"); proxy != "" {
		return proxy
	}
	program, _ := exec.LookPath("go")
	goRoot := cmp.Or(os.Getenv("GOROOT"), filepath.Dir(filepath.Dir(project.Real(program))))
	return cmp.Or(append(valuesIn(filepath.Join(goRoot, "go.env"), "GOPROXY"), "https://proxy.golang.org,direct")...)
}

func matchesPrefix(pattern, module string) bool {
	pattern = strings.TrimSuffix(pattern, "/")
	parts := strings.Split(module, "/")
	matched, _ := path.Match(pattern, strings.Join(parts[:min(len(parts), strings.Count(pattern, "/")+1)], "/"))
	return matched
}

// escapeModule spells a module's path as its cache does, for disks that ignore case.
func escapeModule(name string) string {
	var escaped strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			escaped.WriteByte('!')
		}
		escaped.WriteRune(unicode.ToLower(r))
	}
	return escaped.String()
}

func fileURL(folder string) string {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(folder), "/")}
	return strings.ReplaceAll(address.String(), ",", "%2C")
}

// prepareCargo copies what Cargo.lock names.
func prepareCargo(o ownCache) []string {
	home := filepath.Dir(o.shared)
	var lock struct {
		Package []struct{ Name, Version, Source string }
	}
	_, _ = toml.Decode(o.projectFile("Cargo.lock"), &lock) // Cargo says what is wrong with it
	o.seed(home, "registry/index/*/config.json", "")
	for _, p := range lock.Package {
		if address, isGit := strings.CutPrefix(p.Source, "git+"); isGit {
			if parsed, err := url.Parse(address); err == nil {
				o.seed(home, "git/db/"+strings.TrimSuffix(path.Base(parsed.Path), ".git")+"-*", "")
			}
		} else if p.Source != "" {
			o.seed(home, "registry/index/*/.cache/"+crateIndexPath(strings.ToLower(p.Name)), "")
			o.seed(home, "registry/cache/*/"+p.Name+"-"+p.Version+".crate", "")
		}
	}
	// Cargo finds the settings by itself in a folder above the project, and would join their lists twice.
	if filepath.Base(home) != ".cargo" || !within(o.project, project.Real(filepath.Dir(home))) {
		for _, name := range []string{"config", "config.toml"} {
			_ = o.root.Symlink(filepath.Join(home, name), name)
		}
	}
	return nil
}

func crateIndexPath(name string) string {
	switch len(name) {
	case 0, 1, 2:
		return strconv.Itoa(len(name)) + "/" + name
	case 3:
		return "3/" + name[:1] + "/" + name
	}
	return name[:2] + "/" + name[2:4] + "/" + name
}

// prepareNpm copies the packages that package-lock.json names by their hashes.
func prepareNpm(o ownCache) []string {
	for _, rest := range strings.Split(o.projectFile("package-lock.json"), `"sha512-`)[1:] {
		encoded, _, _ := strings.Cut(rest, `"`)
		if hash, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(hash) == sha512.Size {
			name := hex.EncodeToString(hash)
			o.seed(o.shared, path.Join("content-v2/sha512", name[:2], name[2:4], name[4:]), "_cacache")
		}
	}
	return nil
}

// prepareYarn moves the cache of Yarn 1. In later versions the same variable would move the project's own.
func prepareYarn(o ownCache) []string {
	if o.projectFile(".yarnrc.yml") != "" {
		return nil
	}
	return []string{"YARN_CACHE_FOLDER=" + o.path("cache")}
}

func prepareNuGet(o ownCache) []string {
	variables := []string{"NUGET_HTTP_CACHE_PATH=" + o.path(".http")}
	if exists(o.shared) {
		variables = append(variables, "NUGET_FALLBACK_PACKAGES="+o.shared)
	}
	return variables
}

// prepareDotnet fits out a home for the SDK, which fails where it cannot write to one.
// NuGet follows that home, so it is pointed back to its packages, unless it has been given others.
func prepareDotnet(o ownCache) []string {
	const settings = ".nuget/NuGet/NuGet.Config"
	home, _ := os.UserHomeDir()
	if holdsNoToken(filepath.Join(home, settings)) {
		o.seed(home, settings, "")
	}
	return []string{
		"NUGET_PACKAGES=" + variableOr("NUGET_PACKAGES", home, ".nuget/packages"),
		// In a new home, the SDK would greet the person, make a certificate, change their PATH and check its workloads.
		"DOTNET_NOLOGO=1", "DOTNET_GENERATE_ASPNET_CERTIFICATE=false", "DOTNET_ADD_GLOBAL_TOOLS_TO_PATH=false",
		"DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK=true",
	}
}

// prepareMaven chains the repositories, which Maven does from 3.9.
func prepareMaven(o ownCache) []string {
	options := os.Getenv("MAVEN_OPTS") + " -Dmaven.repo.local=" + o.path("") + " -Dmaven.repo.local.tail=" + o.shared
	return []string{"MAVEN_OPTS=" + strings.TrimSpace(options)}
}

// prepareGradle copies the Gradle that the project's wrapper asks for.
func prepareGradle(o ownCache) []string {
	for _, address := range valuesIn(filepath.Join(o.project, "gradle", "wrapper", "gradle-wrapper.properties"), "distributionUrl") {
		o.seed(filepath.Dir(o.shared), "wrapper/dists/"+strings.TrimSuffix(path.Base(address), ".zip"), "")
	}
	if !exists(filepath.Join(o.shared, "modules-2")) {
		return nil
	}
	return []string{"GRADLE_RO_DEP_CACHE=" + o.shared}
}
