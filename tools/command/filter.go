package command

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process/shelltext"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

const maxFilter = 500

// A filter picks some of the tests: those in a file, those whose names hold a text, or both.
type filter struct {
	// file is a path in the project, and may be a folder. source is its text.
	file, source string
	isFolder     bool
	name         string
}

// parseFilter takes FILE, NAME or FILE::NAME. No part of it can be read as a flag or a response file.
// A file is looked for from the project's root, and then from each of the folders.
func parseFilter(s *core.Session, given string, folders ...string) (filter, error) {
	given = strings.TrimSpace(given)
	if len(given) > maxFilter {
		return filter{}, store.TooLarge("The filter", maxFilter)
	}
	f := filter{name: given}
	first, rest, _ := strings.Cut(given, "::")
	c := &catalogue{project: s.Project}
	for _, folder := range slices.Compact(append([]string{""}, folders...)) {
		if f.file != "" || !strings.ContainsAny(first, `./\`) {
			break
		}
		action := s.Project.Named(policy.Read, path.Join(folder, first))
		if s.Authority().Decide(action).Effect == policy.Allow && c.exists(action.Target) {
			f = filter{file: action.Target, name: rest, isFolder: !s.Project.HasFile(action.Target)}
			raw, _ := s.Project.Definition(f.file)
			f.source = text.Plain(raw)
		}
	}
	if strings.ContainsFunc(given, unicode.IsControl) || f.name != "" && strings.ContainsAny(f.name[:1], "-@+/") {
		return f, fault.New(fault.Invalid, "%.80q is no filter: it must name a test or a test file.", given).
			WithHint("Give part of a test's name, a file's path, or FILE::NAME. A filter is never a flag.")
	}
	return f, nil
}

// path is the file as an argument, which nothing takes for a flag.
func (f filter) path() string { return "./" + f.file }

// stem is the file's name without its extension, which in Java and C# is its class.
func (f filter) stem() string { return strings.TrimSuffix(path.Base(f.file), path.Ext(f.file)) }

// narrow returns the command that runs only a filter's tests, and its runner.
func (c *catalogue) narrow(d *definition, f filter) (*definition, *runner, error) {
	words := c.runnerWords(d.argv)
	r := runnerOf(words)
	if r == nil {
		return nil, nil, fault.New(fault.Invalid, "No filter can be passed to %s, since its test runner is not known.", formatArgv(d.argv)).
			WithHint("Run all the tests, without a filter.")
	}
	if d.dir != "" && f.file != "" {
		inside, within := strings.CutPrefix(f.file+"/", d.dir+"/")
		if !within {
			return nil, nil, fault.New(fault.Invalid, "%s is not in %s.", f.file, d.dir).WithHint("Leave the folder out.")
		}
		f.file = path.Clean(inside)
	}
	narrowed := *d
	var err error
	narrowed.argv, narrowed.env, err = r.narrow(slices.Clone(d.argv), words, f)
	return &narrowed, r, err
}

// filterable is the test command to pass a filter to. A Makefile's target has no
// way to take one, so the toolchain's own command stands in for it.
func (c *catalogue) filterable(d *definition) *definition {
	if d.source == overridesFile || runnerOf(c.runnerWords(d.argv)) != nil {
		return d
	}
	for _, other := range c.passedOver {
		if other.name == test && runnerOf(c.runnerWords(other.argv)) != nil {
			same := *d
			same.argv, same.source, same.dir = other.argv, other.source, other.dir
			return &same
		}
	}
	return d
}

// runnerWords is the command that gets the arguments which are added to argv: for a package's script, its last.
func (c *catalogue) runnerWords(argv []string) []string {
	if len(argv) < 2 || !isPackageManager(argv[0]) {
		return argv
	}
	m, _ := c.manifest(c.has("package.json"))
	commands := shelltext.Commands(m.script(argv[len(argv)-1]))
	if len(commands) == 0 {
		return argv
	}
	return commands[len(commands)-1]
}

// counted adds up the numbers that a pattern's groups capture. It is -1 if the pattern never matches.
func counted(pattern string) func(string) int {
	return func(output string) int {
		total := -1
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(output, -1) {
			total = max(total, 0)
			for _, group := range match[1:] {
				number, _ := strconv.Atoi(group)
				total += number
			}
		}
		return total
	}
}

// summarised counts the tests that passed or failed in a runner's last line of totals, such as "1 failed, 2 passed, 3 skipped".
func summarised(line string) func(string) int {
	return func(output string) int {
		lines := regexp.MustCompile(line).FindAllString(output, -1)
		if lines == nil {
			return -1
		}
		return max(counted(`(\d+) (?:passed|failed)`)(lines[len(lines)-1]), 0)
	}
}
