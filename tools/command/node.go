package command

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/text"
)

type manifest struct {
	Scripts        map[string]any `json:"scripts"`
	PackageManager any            `json:"packageManager"`
}

func (m manifest) script(name string) string {
	script, _ := m.Scripts[name].(string)
	return script
}

func (c *catalogue) manifest(file string) (m manifest, err error) {
	raw, err := c.project.Definition(c.join(file))
	if err == nil {
		err = json.Unmarshal([]byte(text.Plain(raw)), &m)
	}
	return m, err
}

func (c *catalogue) detectNode() {
	source := c.has("package.json")
	if source == "" {
		return
	}
	m, err := c.manifest(source)
	if err != nil {
		c.unread = fault.New(fault.Config, "Cannot read the scripts of %s: %w.", c.join(source), err).WithHint("Correct that file.")
		return
	}
	manager := c.packageManager()
	for _, name := range names() {
		for _, spelling := range spellings(name) {
			// `npm init` writes a test script that only fails.
			if script := m.script(spelling); script != "" && !strings.Contains(script, "no test specified") {
				c.offer(name, source, manager, "run", spelling)
			}
		}
	}
	// A workspace keeps its tools in its root.
	for up, above := range c.upwards() {
		if config := c.has("tsconfig.json"); config != "" && above.exists("node_modules/.bin/tsc") {
			c.offer(typecheck, config, wayUp(up)+"node_modules/.bin/tsc", "--noEmit")
			break
		}
	}
}

// packageManager goes by the nearest folder that says, since a workspace has one lock file for all its packages.
func (c *catalogue) packageManager() string {
	for _, above := range c.upwards() {
		m, _ := above.manifest(cmp.Or(above.has("package.json"), "package.json"))
		declared, _ := m.PackageManager.(string)
		declared, _, _ = strings.Cut(declared, "@")
		switch {
		case isPackageManager(declared):
			return declared
		case above.has("pnpm-lock.yaml", "pnpm-workspace.yaml") != "":
			return "pnpm"
		case above.has("yarn.lock") != "":
			return "yarn"
		case above.has("bun.lock", "bun.lockb") != "":
			return "bun"
		case above.has("package-lock.json") != "":
			return "npm"
		}
	}
	return "npm"
}

func isPackageManager(program string) bool {
	return program == "npm" || program == "pnpm" || program == "yarn" || program == "bun"
}

// packageScripts adds the scripts that a package manager's arguments name, with
// their pre and post scripts.
func (t *tracer) packageScripts(args []string) {
	folder := t.folderAt(optionValue(args, "--prefix", "--dir", "--cwd", "-C"))
	file := path.Join(folder, "package.json")
	if folder == "" {
		file = t.has(file)
	}
	m, known := t.manifests[file]
	if !known {
		m, _ = t.manifest(file)
		t.manifests[file] = m
	}
	for _, arg := range args {
		named := []string{arg}
		if arg == "t" {
			named = []string{test}
		} else if prefix, _, wild := strings.Cut(arg, "*"); wild && t.firstVisit(file+" "+prefix+"*") {
			named = slices.Sorted(maps.Keys(m.Scripts))
			named = slices.DeleteFunc(named, func(name string) bool { return !strings.HasPrefix(name, prefix) })
		}
		for _, name := range named {
			if m.script(name) == "" {
				continue
			}
			for _, name := range []string{"pre" + name, name, "post" + name} {
				if body := m.script(name); body != "" && t.firstVisit(file+" "+name) {
					t.add(script{title: file + ", script " + name, shown: body, content: body})
					t.within(folder, func() { t.shellText(body) })
				}
			}
		}
	}
}
