// Package command runs a project's five named commands and, where a rule and the
// fence allow, other programs. It never takes a command line, and never uses a shell.
package command

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/core/project"
	"localagent/core/text"
)

const (
	test        = "test"
	lint        = "lint"
	typecheck   = "typecheck"
	build       = "build"
	formatCheck = "format:check"

	defaultTimeout = 10 * time.Minute
)

func names() []string { return []string{test, lint, typecheck, build, formatCheck} }

// definition is what a name runs.
type definition struct {
	name string
	argv []string
	// source is the file that it was taken from or detected by.
	source string
	// folder is its package, and dir is where it runs, which differs for a Maven module. Each is empty for the root.
	folder, dir string
	timeout     time.Duration
	needs       fence.Needs
	// secrets are the files and the variables that it is given, as they were written.
	secrets []string
	// env holds NAME=VALUE entries that it needs.
	env []string
}

// program is the first argument, as it is looked up from the project's root.
func (d *definition) program() string {
	if d.dir == "" || !strings.Contains(d.argv[0], "/") || filepath.IsAbs(d.argv[0]) {
		return d.argv[0]
	}
	return "./" + path.Join(d.dir, d.argv[0])
}

// catalogue is the commands of one folder: the project's root, or a package.
type catalogue struct {
	project *project.Project
	// folder is a slash path from the root, and empty for the root.
	folder string
	// folders holds every catalogue of the project that has been looked at.
	folders map[string]*catalogue
	// entries are the names in the folder. subfolders are those that are folders, and not links.
	entries, subfolders []string
	// defined is nil until the commands are detected.
	defined map[string]*definition
	// passedOver were detected too, after another of their name.
	passedOver []*definition
	// unread is why a manifest could not be used. It matters only when a name is missing.
	unread error

	// Only the root has these: the packages, once they are looked for, and the
	// time limit and needs that commands.toml gives to every detected command of a name.
	found    []*catalogue
	settings map[string]*definition
}

func load(p *project.Project) (*catalogue, error) {
	c := detect(p)
	return c, c.override()
}

// detect returns the root's catalogue, without the overrides.
func detect(p *project.Project) *catalogue {
	c := (&catalogue{project: p, folders: map[string]*catalogue{}}).root()
	c.settings = map[string]*definition{}
	c.detect()
	return c
}

// detect finds the commands. What the authors wrote down comes before what a
// toolchain offers to every project.
func (c *catalogue) detect() {
	if c.defined != nil {
		return
	}
	c.defined = map[string]*definition{}
	c.detectMake()
	c.detectPsake()
	c.detectNode()
	c.detectGo()
	c.detectCargo()
	c.detectDotnet()
	c.detectMaven()
	c.detectGradle()
	// A Python package may be built with CMake, and a C++ project may have Python helpers.
	if c.has("pyproject.toml", "setup.py") != "" {
		c.detectPython()
	}
	c.detectCMake()
	c.detectPester()
	c.detectPython()
}

// offer defines a name unless it is defined already.
func (c *catalogue) offer(name, source string, argv ...string) *definition {
	d := &definition{name: name, argv: argv, source: c.join(source), folder: c.folder, dir: c.folder, timeout: defaultTimeout}
	if c.defined[name] == nil {
		c.defined[name] = d
	} else {
		c.passedOver = append(c.passedOver, d)
	}
	return d
}

func (c *catalogue) all() []*definition {
	var all []*definition
	for _, name := range names() {
		if c.defined[name] != nil {
			d, _ := c.find(name)
			all = append(all, d)
		}
	}
	return all
}

func (c *catalogue) find(name string) (*definition, error) {
	if d := c.defined[name]; d != nil {
		if set := c.root().settings[name]; set != nil {
			d.timeout, d.needs, d.secrets = set.timeout, set.needs, set.secrets
		}
		return d, nil
	}
	if c.unread != nil {
		return nil, c.unread
	}
	table := name
	if name == formatCheck {
		table = `"` + name + `"`
	}
	return nil, fault.New(fault.NotFound, "This project has no %s command.", name).
		WithHint(`Define it in %s, with the line [%s] and below it: run = ["program", "argument"]`, overridesFile, table)
}

// knownName gives a name its own spelling.
func knownName(given string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(given))
	if slices.Contains(names(), name) {
		return name, nil
	}
	return "", fault.New(fault.Usage, "There is no command %q: a command is one of five names, never a command line.", given).
		WithHint("%s", fault.Suggest(name, names()))
}

// list returns the names in a folder below this one.
func (c *catalogue) list(folder string) []string {
	entries, _ := os.ReadDir(c.path(folder))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// has returns the first of the names that is in the folder, as it is spelt there.
func (c *catalogue) has(names ...string) string {
	for _, name := range names {
		if at := slices.IndexFunc(c.entries, func(entry string) bool { return strings.EqualFold(entry, name) }); at >= 0 {
			return c.entries[at]
		}
	}
	return ""
}

// read returns the text of a file in the folder, or "".
func (c *catalogue) read(name string) string {
	name = c.has(name)
	if name == "" {
		return ""
	}
	raw, _ := c.project.Definition(c.join(name))
	return text.Plain(raw)
}

// join makes a name in the folder into a path from the root.
func (c *catalogue) join(name string) string {
	if c.folder == "" {
		return name
	}
	return path.Join(c.folder, name)
}

func (c *catalogue) path(name string) string {
	return c.project.Dir() + string(os.PathSeparator) + c.join(name)
}

func (c *catalogue) exists(name string) bool {
	_, err := os.Stat(c.path(name))
	return err == nil
}

// spellings are what authors call a script or a target that does a command's job.
func spellings(name string) []string {
	switch name {
	case test:
		return []string{test, "tests"}
	case typecheck:
		return []string{typecheck, "type-check", "check-types", "check:types", "types:check", "tsc"}
	case formatCheck:
		return []string{formatCheck, "format-check", "fmt:check", "fmt-check",
			"check-format", "check:format", "check-fmt", "fmtcheck", "prettier:check"}
	}
	return []string{name}
}
