package command

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"localagent/core/fault"
)

// The search for packages runs at the start of every turn, so it is bounded. A package beyond it can still be named.
const (
	maxPackageDepth   = 3
	maxPackageFolders = 1000
)

// passedOverFolders hold other people's code, samples or build output, whose manifests are not the project's packages.
var passedOverFolders = []string{
	"node_modules", "bower_components", "vendor", "third_party", "testdata", "fixtures", "__fixtures__",
	"example", "examples", "samples", "templates", "target", "dist", "venv",
}

// in returns the catalogue of any folder of the project. Its commands are not yet detected.
func (c *catalogue) in(folder string) *catalogue {
	if folder == "." {
		folder = ""
	}
	if c.folders[folder] == nil {
		other := &catalogue{project: c.project, folder: folder, folders: c.folders}
		entries, _ := os.ReadDir(other.path("."))
		for _, entry := range entries {
			other.entries = append(other.entries, entry.Name())
			if entry.IsDir() {
				other.subfolders = append(other.subfolders, entry.Name())
			}
		}
		c.folders[folder] = other
	}
	return c.folders[folder]
}

func (c *catalogue) root() *catalogue { return c.in("") }

// upwards lists the folder and those above it, the project's root last.
func (c *catalogue) upwards() []*catalogue {
	if c.folder == "" {
		return []*catalogue{c}
	}
	return append([]*catalogue{c}, c.in(path.Dir(c.folder)).upwards()...)
}

// nearest finds the first folder, from this one upwards, that has one of the names. way leads
// there, and ends in a slash. If there is none, it is this folder.
func (c *catalogue) nearest(names ...string) (found *catalogue, way string) {
	for up, above := range c.upwards() {
		if above.has(names...) != "" {
			return above, wayUp(up)
		}
	}
	return c, "./"
}

func wayUp(levels int) string { return cmp.Or(strings.Repeat("../", levels), "./") }

// isPackage reports whether a folder below the root has a manifest of its own, and then detects its commands.
func (c *catalogue) isPackage() bool {
	if c.folder == "" || !c.hasManifest() {
		return false
	}
	c.detect()
	return true
}

func (c *catalogue) hasManifest() bool {
	manifest := c.has("package.json", "go.mod", "go.work", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts",
		"settings.gradle", "settings.gradle.kts", "pyproject.toml", "setup.py")
	switch {
	case manifest != "", c.dotnetFile() != "":
		return true
	case c.has("CMakeLists.txt") != "":
		// Below another, it is only a part of that build.
		outer, _ := c.in(path.Dir(c.folder)).nearest("CMakeLists.txt")
		return outer.has("CMakeLists.txt") == ""
	}
	return c.has("requirements.txt") != "" && c.hasPythonTests()
}

// packages lists the project's packages in order of path, and always the one that the person is in.
func (c *catalogue) packages() []*catalogue {
	root := c.root()
	if root.found != nil {
		return root.found
	}
	ignored := c.project.Ignorer()
	queue := []*catalogue{root}
	for i := 0; i < len(queue); i++ {
		parent := queue[i]
		if strings.Count(parent.folder, "/")+1 >= maxPackageDepth || parent.has("pyvenv.cfg", "CMakeCache.txt") != "" {
			continue
		}
		for _, name := range parent.subfolders {
			passedOver := strings.HasPrefix(name, ".") || slices.Contains(passedOverFolders, strings.ToLower(name))
			if len(queue) <= maxPackageFolders && !passedOver && !ignored(parent.join(name), true) {
				queue = append(queue, c.in(parent.join(name)))
			}
		}
	}
	queue = append(queue, c.in(c.project.Current).upwards()...)
	queue = slices.DeleteFunc(queue, func(p *catalogue) bool { return !p.isPackage() || len(p.defined) == 0 && p.unread == nil })
	slices.SortFunc(queue, func(a, b *catalogue) int { return strings.Compare(a.folder+"/", b.folder+"/") })
	root.found = slices.Compact(queue)
	return root.found
}

// defining lists the packages that have a command.
func (c *catalogue) defining(name string) []*catalogue {
	return slices.DeleteFunc(slices.Clone(c.packages()), func(p *catalogue) bool { return p.defined[name] == nil })
}

// mayDefine is also true of a package whose manifest is broken, so that asking for the command reports that.
func (c *catalogue) mayDefine(name string) bool { return c.defined[name] != nil || c.unread != nil }

// enclosing is the nearest package, from this folder upwards, that has a command.
func (c *catalogue) enclosing(name string) *catalogue {
	for _, above := range c.upwards() {
		if above.isPackage() && above.mayDefine(name) {
			return above
		}
	}
	return nil
}

// below lists the outermost packages under this folder that have a command.
func (c *catalogue) below(name string) (outermost []*catalogue) {
	for _, p := range c.packages() {
		if p.mayDefine(name) && p.isBelow(c) && !slices.ContainsFunc(outermost, p.isBelow) {
			outermost = append(outermost, p)
		}
	}
	return outermost
}

func (c *catalogue) isBelow(other *catalogue) bool {
	return other.folder == "" || strings.HasPrefix(c.folder, other.folder+"/")
}

// meant says whose command a name alone means in this folder: the enclosing package's, or else the
// root's. A root with no tests of its own is only a holder of packages, and stands for them.
func (c *catalogue) meant(name string) ([]*catalogue, error) {
	root := c.root()
	own := root.defined[name]
	if p := c.enclosing(name); p != nil && (own == nil || own.source != overridesFile) {
		return []*catalogue{p}, nil
	}
	if own != nil {
		return []*catalogue{root}, nil
	}
	if root.defined[test] == nil && root.unread == nil {
		for _, above := range c.upwards() {
			if found := above.below(name); found != nil {
				return found, nil
			}
		}
	}
	if others := root.below(name); others != nil && root.unread == nil {
		return nil, fault.New(fault.NotFound, "This project has no %s command for the whole of it.", name).
			WithHint("Give the folder of a package that has one: %s.", someOf(foldersOf(others)))
	}
	_, err := root.find(name)
	return nil, err
}

// named says whose command is meant when this folder is asked for. It never falls back on a wider command.
func (c *catalogue) named(name string) ([]*catalogue, error) {
	if p := c.enclosing(name); p != nil {
		return []*catalogue{p}, nil
	}
	if c.folder == "" && c.defined[name] != nil {
		return []*catalogue{c}, nil
	}
	if found := c.below(name); found != nil {
		return found, nil
	}
	if _, err := c.root().meant(name); err != nil {
		return nil, err
	}
	hint := "Leave the folder out."
	if name == test {
		hint = "Leave the folder out, or give it as the filter."
	}
	return nil, fault.New(fault.NotFound, "%s has no %s command of its own.", c.folder, name).WithHint("%s", hint)
}

// foldersOf is nil for the root alone.
func foldersOf(packages []*catalogue) (folders []string) {
	for _, p := range packages {
		if p.folder != "" {
			folders = append(folders, p.folder)
		}
	}
	return folders
}

// someOf names the first few folders.
func someOf(folders []string) string {
	const mostNamed = 12
	if len(folders) > mostNamed {
		folders = append(folders[:mostNamed:mostNamed], "and more")
	}
	return strings.Join(folders, ", ")
}
