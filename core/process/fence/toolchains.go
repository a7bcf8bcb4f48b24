package fence

import (
	"io"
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

// finder collects what a program needs to read in the private folders. What it
// learns from the project, which a program can write to, must be recognisably a
// toolchain, or else one command could open any file to the next.
type finder struct {
	layout
	homes []string
	// found are paths as they were named, with their links.
	found []string
	// whole are the folders that were found, without links.
	whole []string
	seen  map[string]bool
}

// withToolchains adds to the layout what a command's toolchains need to read.
func (l layout) withToolchains(cmd *exec.Cmd) layout {
	f := &finder{layout: l, homes: homes(), seen: map[string]bool{}}
	self, _ := os.Executable()
	f.show(self, "/etc/resolv.conf", "/run/current-system", "/run/opengl-driver")
	f.show(installedPrograms()...)
	f.usualPlaces()
	for _, entry := range cmd.Env {
		name, value, _ := strings.Cut(entry, "=")
		f.variable(strings.ToUpper(name), value)
	}
	f.program(cmd.Path)
	if runtime.GOOS == "windows" && len(cmd.Args) > 0 {
		// A program keeps its libraries beside it. For a batch file, Path is cmd.exe.
		f.show(cmd.Args[0])
		f.programFolder(filepath.Dir(cmd.Args[0]))
	}
	f.aroundProject()
	f.git()
	l.Readable = slices.Concat(l.Readable, f.found)
	l.Credentials = slices.Concat(l.Credentials, f.strayCredentials())
	return l
}

func (f *finder) first(kind, path string) bool {
	met := f.seen[kind+path]
	f.seen[kind+path] = true
	return !met && filepath.IsAbs(path)
}

// show takes the paths that exist and are no mixed folders.
func (f *finder) show(paths ...string) {
	for _, path := range paths {
		if !f.first("show", path) {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		resolved := project.Real(path)
		if holdsAny(resolved, f.mixed) {
			continue
		}
		f.found = append(f.found, path)
		if info.IsDir() && f.isPrivate(resolved) {
			f.whole = append(f.whole, resolved)
		}
	}
}

func (f *finder) isPrivate(path string) bool {
	return withinAny(path, f.Private) && !within(path, f.Project)
}

// tokenSetting matches a settings file that may hold a credential.
var tokenSetting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)token|password|secret|auth|://[^/\s]+@|/t/[\w-]+/`)
})

// usualPlaces are where toolchains keep what neither PATH nor a variable leads to.
func (f *finder) usualPlaces() {
	home, _ := os.UserHomeDir()
	config, _ := os.UserConfigDir()
	cache, _ := os.UserCacheDir()
	xdgConfig, xdgData := variableOr("XDG_CONFIG_HOME", home, ".config"), variableOr("XDG_DATA_HOME", home, ".local/share")
	f.show(variableOr("RUSTUP_HOME", home, ".rustup"), variableOr("GOENV", config, "go/env"), os.Getenv("UV_PYTHON_INSTALL_DIR"))
	f.show(under(variableOr("CARGO_HOME", home, ".cargo"), "bin config config.toml")...)
	f.show(under(home, `.local/lib Library/Python .virtualenvs .conda/envs .conda/environments.txt .pyenv/versions .gem .dotnet/tools
		.gradle/jdks .m2/wrapper .m2/toolchains.xml .jdks .tool-versions .nvm/nvm.sh .nvm/alias .nvm/versions`)...)
	f.show(under(xdgData, "uv/python uv/tools virtualenvs hatch/env mise/installs gem powershell/Modules")...)
	f.show(under(cache, "pypoetry/virtualenvs node/corepack ms-playwright Cypress puppeteer")...)
	f.show(os.Getenv("PLAYWRIGHT_BROWSERS_PATH"), os.Getenv("COREPACK_HOME"))
	downloadedGo, _ := filepath.Glob(filepath.Join(home, "sdk", "go*"))
	f.show(downloadedGo...)
	f.show(under(os.Getenv("APPDATA"), "Python uv/python uv/tools")...)
	settings := under(home, ".condarc .pip/pip.conf .yarnrc .yarnrc.yml")
	settings = append(settings, under(os.Getenv("APPDATA"), "pip/pip.ini uv/uv.toml NuGet/NuGet.Config")...)
	settings = append(settings, under(xdgConfig, "pip/pip.conf uv/uv.toml mise/config.toml")...)
	for _, file := range append(settings, os.Getenv("PIP_CONFIG_FILE"), os.Getenv("UV_CONFIG_FILE")) {
		if holdsNoToken(file) {
			f.show(file)
		}
	}
}

func holdsNoToken(file string) bool {
	raw, err := store.ReadLimited(file, 1<<20)
	return err == nil && !tokenSetting().Match(raw)
}

func hasAnySuffix(name, suffixes string) bool {
	return slices.ContainsFunc(strings.Fields(suffixes), func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func (f *finder) variable(name, value string) {
	for _, path := range filepath.SplitList(value) {
		if !filepath.IsAbs(path) {
			continue
		}
		path = filepath.Clean(path)
		switch {
		case name == "PATH":
			f.programFolder(path)
		case name == "HOME", name == "CDPATH", strings.HasPrefix(name, "XDG_"), strings.HasSuffix(name, "TMPDIR"):
		case hasAnySuffix(name, "LIBRARY_PATH PYTHONPATH NODE_PATH CLASSPATH GEM_PATH GEM_HOME PERL5LIB PSMODULEPATH"),
			hasAnySuffix(name, "CPATH INCLUDE_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH"),
			hasAnySuffix(name, "CERT CERTS CERT_FILE CERT_DIR CERTS_FILE CA_BUNDLE CAINFO CAFILE FIND_LINKS"):
			f.show(path)
		case !hasAnySuffix(name, "HOME ROOT PATH DIR PREFIX ENV CACHE"):
		case isInstallation(path), f.isTemporary(path) && !strings.HasSuffix(name, "DIR"):
			f.installation(path)
		}
	}
}

// isTemporary reports whether a path is in /tmp, where a tool is unpacked in any shape.
func (f *finder) isTemporary(path string) bool {
	path = project.Real(path)
	return within(path, project.Real("/tmp")) && !withinAny(path, f.homes)
}

// isInstallation tells a toolchain's folder from a project's, which may also have a bin and a lib.
func isInstallation(folder string) bool {
	signs := under(folder, "pyvenv.cfg conda-meta libexec pkg/tool shims tools/image platform-tools mingw64")
	return slices.ContainsFunc(signs, exists) || exists(filepath.Join(folder, "lib")) && !exists(filepath.Join(folder, ".git"))
}

func (f *finder) installation(folder string) {
	f.show(folder)
	f.virtualEnvironment(folder)
}

// virtualEnvironment shows the Python that an environment was made from.
func (f *finder) virtualEnvironment(folder string) {
	if !f.first("venv", folder) {
		return
	}
	homes := valuesIn(filepath.Join(folder, "pyvenv.cfg"), "home")
	if len(homes) == 0 {
		return
	}
	// On Windows the program lies at the top of its installation.
	if exists(filepath.Join(homes[0], "Lib", "os.py")) && !within(project.Real(homes[0]), f.Project) {
		f.show(homes[0])
	}
	python := filepath.Join(folder, "bin", "python")
	for _, bin := range []string{homes[0], filepath.Dir(project.Real(python))} {
		prefix := filepath.Dir(bin)
		libraries, _ := filepath.Glob(filepath.Join(prefix, "lib", "py*", "os.py"))
		if len(libraries) > 0 && !within(project.Real(prefix), f.Project) {
			f.show(prefix)
		}
	}
}

// programFolder takes a folder of PATH, and what its programs lead to.
func (f *finder) programFolder(folder string) {
	resolved := project.Real(folder)
	// WSL adds the PATH of Windows, which is slow to read and of no use in the fence.
	onWindowsDrive, _ := filepath.Match("/mnt/[a-z]/", resolved[:min(len(resolved), len("/mnt/c/"))])
	if onWindowsDrive || !f.first("path", folder) {
		return
	}
	if within(folder, f.Project) || within(resolved, f.Project) {
		f.virtualEnvironment(filepath.Dir(folder))
		return
	}
	installed := f.isPrivate(resolved) && f.besidePrograms(folder)
	f.show(folder)
	// Windows has no #! lines, and few links among its programs.
	if installed || runtime.GOOS == "windows" {
		return
	}
	if resolved == "/usr/bin" || resolved == "/usr/sbin" || resolved == "/bin" || resolved == "/sbin" {
		return
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(resolved, entry.Name())
		if target, err := os.Readlink(path); err == nil {
			if f.isPrivate(from(resolved, target)) {
				f.program(path)
			}
		} else if f.isPrivate(resolved) && entry.Type().IsRegular() {
			f.program(path)
		}
	}
}

// besidePrograms shows the installation that a folder of programs belongs to, if it does to one.
func (f *finder) besidePrograms(folder string) (installed bool) {
	if packages, _, found := strings.Cut(folder+"/", "/node_modules/"); found {
		f.show(packages + "/node_modules")
		return true
	}
	prefix := folder
	if slices.Contains([]string{"bin", "sbin", "shims", "condabin", "libexec", "Scripts", "cmd"}, filepath.Base(folder)) {
		prefix = filepath.Dir(folder)
	}
	if holdsAny(project.Real(prefix), f.mixed) || !isInstallation(prefix) && !f.isTemporary(prefix) {
		return false
	}
	f.installation(prefix)
	return isInstallation(prefix)
}

// program shows a program, its installation and its interpreter.
func (f *finder) program(path string) {
	info, err := os.Stat(path)
	if !f.first("program", path) || err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return
	}
	resolved := project.Real(path)
	if resolved != path || !withinAny(path, f.whole) {
		f.show(path)
	}
	f.virtualEnvironment(filepath.Dir(filepath.Dir(path)))
	if folder := filepath.Dir(resolved); f.isPrivate(resolved) && !within(path, f.Project) && f.first("beside", folder) {
		// A program in a folder of its own among an application's data keeps its parts there.
		if !f.besidePrograms(folder) && strings.Contains(folder, "/.") {
			f.show(folder)
		}
	}
	f.program(interpreter(resolved))
}

// interpreter is the program on a script's #! line, or "".
func interpreter(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256))
	line, isScript := strings.CutPrefix(string(start), "#!")
	if words := strings.Fields(line); isScript && len(words) > 0 {
		return words[0]
	}
	return ""
}

// aroundProject shows the project's environments, and what tools look for in the folders above it.
func (f *finder) aroundProject() {
	for _, folder := range under(f.Project, ".venv venv .env env") {
		if exists(filepath.Join(folder, "pyvenv.cfg")) {
			f.installation(folder)
		}
	}
	if packages := filepath.Join(f.Project, "node_modules"); filepath.Base(project.Real(packages)) == "node_modules" {
		f.show(packages)
	}
	for above := filepath.Dir(f.Project); above != filepath.Dir(above); above = filepath.Dir(above) {
		f.show(under(above, `node_modules package.json tsconfig.json .nvmrc .node-version .tool-versions .editorconfig go.work go.work.sum
			.python-version pyproject.toml setup.cfg tox.ini pytest.ini
			Cargo.toml rust-toolchain rust-toolchain.toml .cargo/config.toml`)...)
	}
}

// git shows the repository, wherever its parts lie, and the user's settings.
func (f *finder) git() {
	home, _ := os.UserHomeDir()
	f.show(under(variableOr("XDG_CONFIG_HOME", home, ".config"), "git/ignore git/attributes")...)
	for _, file := range withIncludes(personalGitSettings()) {
		f.show(file)
		for _, path := range slices.Concat(gitValues(file, "excludesFile"), gitValues(file, "attributesFile")) {
			if path = from(home, path); !isFolder(path) {
				f.show(path)
			}
		}
	}
	if !f.showsRepository() {
		return
	}
	f.show(f.repository)
	own, common := gitFolders(f.repository)
	for _, folder := range []string{own, common} {
		if exists(filepath.Join(folder, "HEAD")) && !within(folder, f.Project) {
			f.show(folder)
		}
	}
	alternates, _ := store.ReadLimited(filepath.Join(common, "objects", "info", "alternates"), 64<<10)
	for line := range strings.Lines(string(alternates)) {
		objects := from(filepath.Join(common, "objects"), strings.TrimSpace(line))
		if filepath.Base(project.Real(objects)) == "objects" && exists(filepath.Join(objects, "pack")) {
			f.show(objects)
		}
	}
}

// strayCredentials finds files such as .env at the top of the folders that were
// found, since one of those may be another project after all.
func (f *finder) strayCredentials() (paths []string) {
	asked := append(realPaths(f.Readable), f.repository)
	for _, folder := range f.whole {
		for _, path := range under(folder, ".env .env.local .env.production .envrc") {
			info, err := os.Lstat(path)
			if err == nil && info.Mode().IsRegular() && !withinAny(path, asked) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
