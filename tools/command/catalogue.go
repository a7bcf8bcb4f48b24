// Package command runs a project's five named commands and, where a rule and the
// fence allow, other programs. It never takes a command line, and never uses a shell.
package command

import (
	"os"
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
	source  string
	timeout time.Duration
	needs   fence.Needs
	// secrets are the files and the variables that it is given, as they were written.
	secrets []string
	// env holds NAME=VALUE entries that it needs.
	env []string
}

// catalogue is the commands of one project.
type catalogue struct {
	project *project.Project
	// entries are the names in the project's root.
	entries []string
	defined map[string]*definition
	// passedOver were detected too, after another of their name.
	passedOver []*definition
	// unread is why a manifest could not be used. It matters only when a name is missing.
	unread error
}

func load(p *project.Project) (*catalogue, error) {
	c := detect(p)
	return c, c.override()
}

// detect finds the commands. What the authors wrote down comes before what a
// toolchain offers to every project.
func detect(p *project.Project) *catalogue {
	c := &catalogue{project: p, defined: map[string]*definition{}}
	c.entries = c.list(".")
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
	return c
}

// offer defines a name unless it is defined already.
func (c *catalogue) offer(name, source string, argv ...string) {
	d := &definition{name: name, argv: argv, source: source, timeout: defaultTimeout}
	if c.defined[name] == nil {
		c.defined[name] = d
	} else {
		c.passedOver = append(c.passedOver, d)
	}
}

func (c *catalogue) all() []*definition {
	var all []*definition
	for _, name := range names() {
		if d := c.defined[name]; d != nil {
			all = append(all, d)
		}
	}
	return all
}

func (c *catalogue) find(name string) (*definition, error) {
	if d := c.defined[name]; d != nil {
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

// list returns the names in one of the project's folders.
func (c *catalogue) list(folder string) []string {
	entries, _ := os.ReadDir(c.path(folder))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// has returns the first of the names that is in the root, as it is spelt there.
func (c *catalogue) has(names ...string) string {
	for _, name := range names {
		if at := slices.IndexFunc(c.entries, func(entry string) bool { return strings.EqualFold(entry, name) }); at >= 0 {
			return c.entries[at]
		}
	}
	return ""
}

// read returns the text of a file in the root, or "".
func (c *catalogue) read(name string) string {
	name = c.has(name)
	if name == "" {
		return ""
	}
	raw, _ := c.project.Definition(name)
	return text.Plain(raw)
}

func (c *catalogue) path(name string) string {
	return c.project.Dir() + string(os.PathSeparator) + name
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
