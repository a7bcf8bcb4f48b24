package fence

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"localagent/core/project"
	"localagent/core/store"
)

// cache is what one toolchain writes to as it works, and shares among projects.
// It is never the toolchain's home, which also holds its programs and settings.
type cache struct {
	// name is that of the project's own folder for it.
	name    string
	program string
	// shared are the folders that the toolchain uses outside the fence. With none, a project always has its own.
	shared []string

	// The rest is for where there is no overlay.

	// variables are set to the project's own folder.
	variables string
	// prepare, unless nil, lets the own folder draw on the shared ones, and returns more variables.
	prepare func(own ownCache) []string
	// downloads is set for dependencies that work from a read-only folder. A
	// project gets a folder of its own only once a command has network = true.
	downloads bool
	// unconfined is set when a folder of its own loses the toolchain nothing,
	// so that it is used even where no fence closes the shared one.
	unconfined bool
}

func knownCaches() []cache {
	home, _ := os.UserHomeDir()
	shared, _ := os.UserCacheDir()
	goPackages := filepath.Join(goPath(), "pkg")
	npm := variableOr("npm_config_cache", home, ".npm")
	if local := os.Getenv("LOCALAPPDATA"); local != "" {
		npm = variableOr("npm_config_cache", local, "npm-cache")
	}
	simple := func(program, variable string) cache {
		return cache{name: program, program: program, shared: []string{variableOr(variable, shared, program)}, variables: variable}
	}
	disposable := func(program, variable string) cache {
		c := simple(program, variable)
		c.unconfined = true
		return c
	}
	return []cache{
		{
			name: "go-build", program: "go", shared: []string{cmp.Or(goSetting("GOCACHE"), filepath.Join(shared, "go-build"))},
			variables: "GOCACHE", prepare: prepareGoBuild, unconfined: true,
		},
		{
			name: "go", program: "go", prepare: prepareGoModules, downloads: true, unconfined: true,
			shared: []string{cmp.Or(goSetting("GOMODCACHE"), filepath.Join(goPackages, "mod")), filepath.Join(goPackages, "sumdb")},
		},
		{
			name: "cargo", program: "cargo", shared: under(variableOr("CARGO_HOME", home, ".cargo"), "registry git"),
			variables: "CARGO_HOME", prepare: prepareCargo, downloads: true,
		},
		{name: "cargo-target", program: "cargo", shared: []string{os.Getenv("CARGO_TARGET_DIR")}, variables: "CARGO_TARGET_DIR"},
		{name: "npm", program: "npm", shared: under(npm, "_cacache"), variables: "npm_config_cache", prepare: prepareNpm, downloads: true},
		{
			name: "pnpm", program: "pnpm", variables: "npm_config_store_dir pnpm_config_store_dir", downloads: true,
			shared: append(under(variableOr("XDG_DATA_HOME", home, ".local/share"), "pnpm/store"), under(shared, "pnpm")...),
		},
		{
			name: "yarn", program: "yarn", shared: append(under(shared, "yarn"), under(home, ".yarn/berry")...),
			variables: "YARN_GLOBAL_FOLDER", prepare: prepareYarn, downloads: true,
		},
		{name: "bun", program: "bun", shared: under(home, ".bun/install/cache"), variables: "BUN_INSTALL_CACHE_DIR", downloads: true},
		{
			name: "nuget", program: "dotnet", variables: "NUGET_PACKAGES", prepare: prepareNuGet, downloads: true,
			shared: append([]string{variableOr("NUGET_PACKAGES", home, ".nuget/packages")}, under(home, ".local/share/NuGet")...),
		},
		{name: "dotnet", program: "dotnet", variables: "DOTNET_CLI_HOME", prepare: prepareDotnet},
		{name: "maven", program: "mvn", shared: under(home, ".m2/repository"), prepare: prepareMaven, downloads: true},
		{
			name: "gradle", program: "gradle", variables: "GRADLE_USER_HOME", prepare: prepareGradle,
			shared: under(variableOr("GRADLE_USER_HOME", home, ".gradle"), "caches wrapper daemon native notifications workers .tmp"),
		},
		{name: "deno", program: "deno", shared: []string{variableOr("DENO_DIR", shared, "deno")}, variables: "DENO_DIR", downloads: true},
		simple("uv", "UV_CACHE_DIR"), simple("node-gyp", "npm_config_devdir"),
		simple("zig", "ZIG_GLOBAL_CACHE_DIR"), simple("sccache", "SCCACHE_DIR"),
		disposable("pip", "PIP_CACHE_DIR"), disposable("ccache", "CCACHE_DIR"),
		disposable("golangci-lint", "GOLANGCI_LINT_CACHE"), disposable("staticcheck", "STATICCHECK_CACHE"),
	}
}

// usedCaches lists the caches of the toolchains that are here, with real paths.
// It leaves out a folder that is more than a cache, or that is writable anyway.
func (l layout) usedCaches() (used []cache) {
	mixed := slices.Concat(l.mixed, realPaths(filepath.SplitList(os.Getenv("PATH"))), []string{l.Project})
	for _, c := range knownCaches() {
		var folders []string
		for _, named := range c.shared {
			// The project could turn a path of its own into a link to anywhere.
			if !filepath.IsAbs(named) || within(named, l.Project) {
				break
			}
			path := project.Real(named)
			if holdsAny(path, mixed) || holdsAny(path, l.hidden()) || withinAny(path, l.hidden()) || withinAny(path, l.Writable) {
				break
			}
			folders = append(folders, named)
		}
		// Gradle comes with a project, as a script.
		wrapped := c.name == "gradle" && exists(filepath.Join(l.Project, "gradlew"))
		if (folders != nil || c.shared == nil) && (slices.ContainsFunc(folders, exists) || wrapped || installed(c.program)) {
			c.shared = folders
			used = append(used, c)
		}
	}
	return used
}

// withCaches keeps a program from writing to the caches that other projects use.
func (f *Fence) withCaches(caches cacheStore) (_ layout, release func(), err error) {
	l := f.layout
	l.Readable, l.Writable = slices.Clone(l.Readable), slices.Clone(l.Writable)
	folder, closeFolder, err := caches.open(l.Project)
	if err != nil {
		return l, nil, err
	}
	var layered, own []cache
	for _, c := range l.usedCaches() {
		if f.canLayer(c, folder) {
			layered = append(layered, c)
		} else {
			own = append(own, c)
		}
	}
	if f.means != nil {
		// npm writes a log of every run beside its cache, and complains if it cannot.
		l.variables = []string{"npm_config_logs_max=0"}
	}
	freeLayers := func() {}
	l, err = l.withOwnCaches(folder, own, f.means != nil)
	if err == nil && layered != nil {
		l, freeLayers, err = l.withLayers(folder, layered)
	}
	if err != nil {
		closeFolder()
		return l, nil, err
	}
	return l, func() {
		freeLayers()
		closeFolder()
	}, nil
}

// withTemporaryCaches lets a program run though the disk of the usual caches is full.
func (f *Fence) withTemporaryCaches() (_ layout, release func(), err error) {
	folder, err := os.MkdirTemp("", "localagent-")
	if err != nil {
		return f.layout, nil, err
	}
	l, closeCaches, err := f.withCaches(cacheStore(project.Real(folder)))
	if err != nil {
		store.RemoveTree(folder)
		return l, nil, err
	}
	return l, func() {
		closeCaches()
		store.RemoveTree(folder)
	}, nil
}

func (f *Fence) canLayer(c cache, folder string) bool {
	if c.shared == nil || !f.Mounts() || !reusesLayers() {
		return false
	}
	return !slices.ContainsFunc(c.shared, func(shared string) bool {
		// One that is missing is still to be made.
		if !exists(shared) {
			shared = filepath.Join(folder, "empty")
			_ = os.MkdirAll(shared, 0o700)
		}
		return !f.canOverlay(context.Background(), project.Real(shared), folder)
	})
}
