package workspace

import (
	"io"
	"path"
	"slices"
	"strings"

	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

// Class says how much a file would be missed.
type Class int

// Output and Dependency are ignored files that a toolchain can make again.
const (
	Source Class = iota
	Ignored
	Output
	Dependency
)

// Generated reports whether a toolchain can make the file again.
func (c Class) Generated() bool { return c >= Output }

// isCredential passes over the certificates and test keys that packages ship.
func isCredential(name string, class Class) bool {
	return class != Dependency && policy.Credential(name)
}

func folderClass(name string) Class {
	switch strings.ToLower(name) {
	case "node_modules", "site-packages", "vendor", "bower_components", "pods", ".tox", ".nox", ".yarn", ".pnpm-store":
		return Dependency
	case "target", "build", "_build", "dist", "out", "bin", "obj", "coverage", "htmlcov", "testresults", "__pycache__", ".cache", ".gradle",
		".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".nyc_output", ".dart_tool", ".zig-cache", "zig-out", ".vs", ".hypothesis":
		return Output
	}
	if strings.HasSuffix(name, ".egg-info") || strings.HasPrefix(name, "cmake-build-") {
		return Output
	}
	return Source
}

func isOutputFile(name string) bool {
	base := strings.ToLower(path.Base(name))
	switch path.Ext(base) {
	case ".o", ".a", ".d", ".so", ".dylib", ".dll", ".exe", ".pdb", ".pyc", ".class", ".obj", ".tsbuildinfo", ".eslintcache",
		".coverage", ".coverprofile", ".lcov", ".gcda", ".gcno", ".profraw", ".log":
		return true
	}
	return slices.Contains([]string{"coverage.out", "cover.out", "coverage.txt", "coverage.xml", "lcov.info", "junit.xml"}, base)
}

// isProgram knows a linker's output, which on Unix has no extension, by its first bytes.
func isProgram(e *Entry) bool {
	if e == nil || e.Mode&0o100 == 0 || !e.Type.IsRegular() {
		return false
	}
	file, err := store.OpenRegular(e.File)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	_, _ = io.ReadFull(file, magic[:])
	const elf, machO = "\x7fELF", "\xcf\xfa\xed\xfe"
	return string(magic[:]) == elf || string(magic[:]) == machO
}

// A classifier sorts the paths of one tree.
type classifier struct {
	ignored func(name string, isFolder bool) bool
	// before and after report whether a path exists, before the command and after it.
	before, after func(name string) bool
	folders       map[string]folderInfo
	// newPackages takes a new folder of installed packages for ignored, whatever the ignore files say.
	newPackages bool
}

type folderInfo struct {
	// root is the topmost ignored folder down to this one, or "".
	root string
	// class is what the folders' names and marks say, whether or not they are ignored.
	class Class
}

func newClassifier(p *project.Project, before, after func(string) bool) *classifier {
	return &classifier{ignored: p.Ignorer(), before: before, after: after, folders: map[string]folderInfo{".": {}}}
}

// classify also gives the generated folder that holds a path, or the path of a generated file.
func (c *classifier) classify(name string, isFolder bool) (class Class, root string) {
	folder := name
	if !isFolder {
		folder = path.Dir(name)
	}
	switch info := c.folder(folder); {
	case info.root != "" && info.class.Generated():
		return info.class, info.root
	case info.root == "" && (isFolder || !c.ignored(name, false)):
		return Source, ""
	case !isFolder && isOutputFile(name):
		return Output, name
	}
	return Ignored, ""
}

func (c *classifier) inGeneratedFolder(name string) bool {
	info := c.folder(path.Dir(name))
	return info.root != "" && info.class.Generated()
}

func (c *classifier) isNewPackages(name string) bool {
	base := path.Base(name)
	named := base == "node_modules" || base == "__pycache__" || strings.HasSuffix(base, ".egg-info")
	return c.newPackages && (named || c.after(name+"/pyvenv.cfg")) && !c.before(name)
}

func (c *classifier) folder(name string) folderInfo {
	info, known := c.folders[name]
	if known {
		return info
	}
	info = c.folder(path.Dir(name))
	info.class = max(info.class, folderClass(path.Base(name)))
	if info.root == "" && (c.ignored(name, true) || c.isNewPackages(name)) {
		info.root = name
	}
	if info.root == "" || !info.class.Generated() {
		// A command cannot hide its work in a folder of the project by tagging it.
		tag := name + "/CACHEDIR.TAG"
		if c.before(tag) || !c.before(name) && c.after(tag) {
			info.root, info.class = name, max(info.class, Output)
		}
	}
	if settings := name + "/pyvenv.cfg"; info.root == name && (c.before(settings) || c.after(settings)) {
		info.class = Dependency
	}
	c.folders[name] = info
	return info
}
