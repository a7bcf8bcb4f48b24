package command

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"localagent/core/process"
	"localagent/core/project"
)

func (c *catalogue) detectPython() {
	folder, tests := c.pythonTests()
	source := c.has("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt")
	if source == "" && len(tests) == 0 {
		return
	}
	python := c.interpreter()
	settings := c.read("pyproject.toml") + c.read("setup.cfg") + c.read("tox.ini")
	configured := func(tool string, files ...string) bool {
		return c.has(files...) != "" || strings.Contains(settings, "[tool."+tool) ||
			strings.Contains(settings, "["+tool+"]") || strings.Contains(settings, "[tool:"+tool+"]")
	}
	if source == "" {
		source = path.Join(folder, tests[0])
	}

	manager := c.pythonManager(python, settings)
	var runner []string
	tool := func(name string) ([]string, bool) { return c.pythonTool(python, name) }
	if manager != "" {
		runner, python = []string{manager, "run"}, "python"
		tool = func(name string) ([]string, bool) {
			return []string{manager, "run", python, "-m", name}, strings.Contains(settings, name)
		}
	}

	pytest, installed := tool("pytest")
	usesPytest := configured("pytest", "pytest.ini", "conftest.py")
	switch {
	case c.folder != "" && !usesPytest && !c.hasPythonTests():
		// Its tests, if it has any, are with those of the folder above.
	case installed || usesPytest:
		c.offer(test, source, append(pytest, "-q", "--tb=short")...)
	default:
		c.offer(test, source, append(runner, unittest(python, folder, tests)...)...)
	}
	offer := func(name, program string, files []string, args ...string) {
		if configured(program, files...) {
			argv, _ := tool(program)
			c.offer(name, source, append(argv, args...)...)
		}
	}
	ruffFiles := []string{"ruff.toml", ".ruff.toml"}
	offer(lint, "ruff", ruffFiles, "check", ".")
	offer(lint, "flake8", []string{".flake8"})
	offer(typecheck, "mypy", []string{"mypy.ini", ".mypy.ini"}, ".")
	offer(typecheck, "pyright", []string{"pyrightconfig.json"})
	offer(formatCheck, "black", nil, "--check", ".")
	offer(formatCheck, "ruff", ruffFiles, "format", "--check", ".")
	switch {
	case !strings.Contains(settings, "[build-system]"):
	case manager != "":
		c.offer(build, source, manager, "build")
	default:
		c.offer(build, source, python, "-m", "build")
	}
}

// pythonManager names the program that knows where the project's environment is, or can make it.
// An environment in the project needs none, unless it is empty, as after a first run with no network.
func (c *catalogue) pythonManager(python, settings string) string {
	if strings.Contains(python, "/") {
		venv := filepath.Clean(c.path(path.Dir(path.Dir(python))))
		for _, packages := range []string{"lib/*/site-packages", "Lib/site-packages"} {
			if filesBelow(venv, packages+"/*.dist-info") != nil {
				return ""
			}
		}
	}
	workspace, _ := c.nearest("uv.lock", "poetry.lock")
	for _, manager := range []string{"uv", "poetry"} {
		if workspace.has(manager+".lock") != "" && c.installed(manager) {
			return manager
		}
	}
	for _, manager := range []string{"poetry", "uv"} {
		if strings.Contains(settings, "[tool."+manager) && c.installed(manager) {
			return manager
		}
	}
	return ""
}

func (c *catalogue) hasPythonTests() bool {
	_, modules := c.pythonTests()
	return modules != nil || c.has("tests", "test") != ""
}

// pythonTests finds the folder that holds test modules, and lists its Python files.
func (c *catalogue) pythonTests() (folder string, modules []string) {
	for _, folder := range []string{c.has("tests"), c.has("test"), "."} {
		entries := c.entries
		if folder == "" {
			continue
		} else if folder != "." {
			entries = c.list(folder)
		}
		modules = nil
		for _, name := range entries {
			if strings.HasSuffix(name, "_test.py") || strings.HasPrefix(name, "test") && strings.HasSuffix(name, ".py") {
				modules = append(modules, name)
			}
		}
		if modules != nil && slices.Contains(entries, "__init__.py") {
			modules = append(modules, "__init__.py")
		}
		if modules != nil {
			return folder, modules
		}
	}
	return ".", nil
}

func unittest(python, folder string, modules []string) []string {
	argv := []string{python, "-m", "unittest", "discover"}
	// Discovery enters packages only.
	if folder != "." && !slices.Contains(modules, "__init__.py") {
		argv = append(argv, "-s", folder)
	}
	if slices.ContainsFunc(modules, func(name string) bool { return !strings.HasPrefix(name, "test") && name != "__init__.py" }) {
		argv = append(argv, "-p", "*test*.py")
	}
	return argv
}

// activated returns the way to a program of the virtual environment that the person has activated, if that is
// in the project. Otherwise it returns "". PATH does not lead there, since no program is looked up in the project.
func (c *catalogue) activated(program string) string {
	first, err := process.Find(program, "")
	if err != nil || filepath.Base(program) != program {
		return ""
	}
	folder := project.Real(filepath.Dir(first))
	for _, variable := range []string{"VIRTUAL_ENV", "CONDA_PREFIX"} {
		environment := os.Getenv(variable)
		if environment == "" || !project.Within(folder, project.Real(environment)) {
			continue
		}
		if inside, err := filepath.Rel(c.project.Root, folder); err == nil && project.Within(folder, c.project.Root) {
			return wayUp(len(c.upwards())-1) + path.Join(filepath.ToSlash(inside), filepath.Base(first))
		}
	}
	return ""
}

// interpreter prefers a virtual environment in the project: the folder's own, that of its workspace, or the activated one.
func (c *catalogue) interpreter() string {
	inside, candidates := "/bin/python", []string{"python3", "python"}
	if runtime.GOOS == "windows" {
		inside, candidates = "/Scripts/python.exe", []string{"python", "py"}
	}
	for up, above := range c.upwards() {
		for _, folder := range []string{above.has(".venv"), above.has("venv"), above.has("env")} {
			if folder != "" && above.exists(folder+inside) {
				return wayUp(up) + folder + inside
			}
		}
		// A lock file marks the top of a workspace, which has no use for another's environment.
		if above.has("uv.lock", "poetry.lock") != "" {
			break
		}
	}
	if python := c.activated("python"); python != "" {
		return python
	}
	fallback := ""
	for _, name := range candidates {
		// Windows comes with a python.exe that only opens its shop.
		if file, err := process.Find(name, c.project.Root); err == nil && !strings.Contains(file, `\WindowsApps\`) {
			return name
		} else if err == nil {
			fallback = cmp.Or(fallback, name)
		}
	}
	return cmp.Or(fallback, candidates[0])
}

// pythonTool runs a tool as a module where it can, which puts the project on the
// import path. One that pipx or uv installed has an interpreter of its own.
func (c *catalogue) pythonTool(python, tool string) (argv []string, installed bool) {
	asModule := []string{python, "-m", tool}
	from := c.project.Dir()
	if strings.Contains(python, "/") {
		from = c.path(".")
	}
	if file, err := process.Find(python, from); err == nil {
		for _, beside := range []string{tool, "Scripts/" + tool} {
			if _, err := process.Find(filepath.Join(filepath.Dir(file), beside), ""); err == nil {
				return asModule, true
			}
		}
	}
	if strings.Contains(python, "/") && tool == "pytest" || !c.installed(tool) {
		return asModule, false
	}
	return []string{tool}, true
}
