package command

import (
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// runPester works in Pester 3 to 5, whose own ways to set a status differ. It fails when Pester is missing or finds no test.
const runPester = `$r = Invoke-Pester -PassThru; exit [int](!$r.TotalCount -or $r.FailedCount -or $r.Result -eq 'Failed')`

func (c *catalogue) detectPsake() {
	source := c.has("psakefile.ps1", "psake.ps1", "default.ps1")
	script := strings.ToLower(c.read(source))
	// A script that reads BuildHelpers' variables works only under the project's own bootstrap, which installs modules.
	if source == "" || strings.Contains(script, "$env:bh") {
		return
	}
	var tasks []string
	for _, match := range regexp.MustCompile(`(?m)^\s*task\s+(?:-name\s+)?['"]?([\w-]+)`).FindAllStringSubmatch(script, -1) {
		tasks = append(tasks, match[1])
	}
	for _, name := range names() {
		candidates := spellings(name)
		if name == lint {
			candidates = append(candidates, "analyze")
		}
		if at := slices.IndexFunc(candidates, func(task string) bool { return slices.Contains(tasks, task) }); at >= 0 {
			c.offerPowerShell(name, source, "Invoke-psake ./"+source+" "+candidates[at]+" -nologo; exit [int](!$psake.build_success)")
		}
	}
}

func (c *catalogue) detectPester() {
	// Behind a psake task, Pester is what takes a filter.
	if d := c.defined[test]; d != nil && !strings.EqualFold(path.Ext(d.source), ".ps1") {
		return
	}
	folders := []string{"."}
	if tests := c.has("tests", "test"); tests != "" {
		folders = append(folders, tests)
		for _, name := range c.list(tests) {
			if path.Ext(name) == "" {
				folders = append(folders, tests+"/"+name)
			}
		}
	}
	for _, folder := range folders {
		for _, name := range c.list(folder) {
			if strings.HasSuffix(strings.ToLower(name), ".tests.ps1") {
				c.offerPowerShell(test, path.Join(folder, name), runPester)
				return
			}
		}
	}
}

func (c *catalogue) offerPowerShell(name, source, script string) {
	argv := []string{"pwsh", "-NoProfile", "-NonInteractive"}
	if runtime.GOOS == "windows" && !c.installed("pwsh") {
		argv[0] = "powershell"
	}
	c.offer(name, source, append(argv, "-Command", script)...)
}
