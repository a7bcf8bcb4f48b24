package command

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"localagent/core/fault"
)

// A runner is a program that runs tests, with its ways to pick some and to count them.
type runner struct {
	// words are those that a command of this runner has, without their folders and extensions.
	words string
	// narrow changes argv. own are the runner's own words, which differ for a package's script.
	narrow func(argv, own []string, f filter) (narrowed, env []string, err error)
	// count reads how many tests ran, or gives -1 if the output does not say.
	count func(output string) int
}

func runners() []runner {
	return []runner{
		{"go test", narrowGo, countGo},
		{"pytest", appending(pytestArguments), summarised(`(?m)^.*(?:passed|failed|skipped|deselected|no tests ran).* in [\d.]+s`)},
		{"unittest discover", narrowUnittest, counted(`(?m)^Ran (\d+) tests? in `)},
		{"cargo test", narrowCargo, counted(`(?m)^test result: \w+\. (\d+) passed; (\d+) failed`)},
		{"dotnet test", narrowDotnet, countDotnet},
		{"mvn test", byClass(mavenArguments), countMaven},
		{"mvnw test", byClass(mavenArguments), countMaven},
		{"gradle test", byClass(gradleArguments), countGradle},
		{"gradlew test", byClass(gradleArguments), countGradle},
		{"ctest", appending(ctestArguments), counted(`tests? failed out of (\d+)|No tests were found`)},
		{"vitest", appending(named("--testNamePattern=")), summarised(`(?m)^ +Tests +.*|No test files found`)},
		{"jest", appending(named("--testNamePattern=")), summarised(`(?m)^Tests: .*|No tests found`)},
		{"mocha", appending(named("--grep=")), counted(`(?m)^ +(\d+) (?:passing|failing)`)},
		{"node --test", narrowNode, countNode},
		{runPester, narrowPester, counted(`Tests Passed: (\d+),? Failed: (\d+)`)},
	}
}

func runnerOf(argv []string) *runner {
	var words []string
	for _, arg := range argv {
		base := path.Base(strings.ReplaceAll(arg, `\`, "/"))
		words = append(words, strings.ToLower(strings.TrimSuffix(base, path.Ext(base))))
	}
	for _, r := range runners() {
		lacks := func(word string) bool { return !slices.Contains(words, word) }
		if slices.Contains(argv, r.words) || !slices.ContainsFunc(strings.Fields(r.words), lacks) {
			return &r
		}
	}
	return nil
}

// appending is narrow for a runner that takes its filter at the end.
func appending(arguments func(filter) []string) func(argv, own []string, f filter) ([]string, []string, error) {
	return func(argv, _ []string, f filter) ([]string, []string, error) {
		if argv[0] == "npm" {
			argv = append(argv, "--")
		}
		return append(argv, arguments(f)...), nil, nil
	}
}

func named(flag string) func(filter) []string {
	return func(f filter) (args []string) {
		if f.name != "" {
			args = append(args, flag+regexp.QuoteMeta(f.name))
		}
		if f.file != "" {
			args = append(args, f.path())
		}
		return args
	}
}

func pytestArguments(f filter) []string {
	switch {
	case f.file == "":
		return []string{"-k", strings.ReplaceAll(f.name, "::", " and ")}
	case f.name == "":
		return []string{f.path()}
	}
	return []string{f.path(), "-k", strings.ReplaceAll(f.name, "::", " and ")}
}

func ctestArguments(f filter) []string {
	return []string{"-R", "(" + regexp.QuoteMeta(cmp.Or(f.name, f.stem())) + ")"}
}

func narrowUnittest(argv, _ []string, f filter) ([]string, []string, error) {
	if f.isFolder {
		argv = append(argv, "--start-directory="+f.path())
	} else if f.file != "" {
		argv = append(argv, "--pattern="+path.Base(f.file))
	}
	if f.name != "" {
		argv = append(argv, "-k", strings.ReplaceAll(f.name, "::", "."))
	}
	return argv, nil, nil
}

func narrowGo(argv, _ []string, f filter) ([]string, []string, error) {
	pattern := regexp.QuoteMeta(strings.ReplaceAll(f.name, " ", "_"))
	if f.file != "" {
		isPackages := func(arg string) bool { return arg == "work" || arg == "." || strings.HasPrefix(arg, "./") }
		packages := "./" + path.Dir(f.file)
		if f.isFolder {
			packages = f.path() + "/..."
		}
		argv = append(argv[:1], append(slices.DeleteFunc(argv[1:], isPackages), packages)...)
	}
	if f.name == "" && strings.HasSuffix(f.file, "_test.go") {
		var names []string
		for _, match := range regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)[\pL\pN_]*)\(`).FindAllStringSubmatch(f.source, -1) {
			names = append(names, match[1])
		}
		pattern = "^(" + strings.Join(names, "|") + ")$"
	}
	return append(argv, "-v", "-run="+pattern), nil, nil
}

// countGo leaves out a test that only held subtests, none of which matched.
func countGo(output string) (count int) {
	inPackage := 0
	for line := range strings.Lines(output) {
		switch {
		case strings.HasPrefix(line, "--- PASS: "), strings.HasPrefix(line, "--- FAIL: "):
			inPackage++
		case strings.HasPrefix(line, "testing: warning: no tests to run"):
			inPackage = 0
		case strings.HasPrefix(line, "ok "), strings.HasPrefix(line, "FAIL\t"):
			count, inPackage = count+inPackage, 0
		}
	}
	return count + inPackage
}

func narrowCargo(argv, _ []string, f filter) ([]string, []string, error) {
	name := f.name
	module := strings.TrimSuffix(strings.TrimSuffix(f.file, ".rs"), "/mod")
	_, inSource, isSource := strings.Cut("/"+module, "/src/")
	crate, _, _ := strings.Cut("/"+f.file, map[bool]string{true: "/src/", false: "/tests/"}[isSource])
	var options []string
	switch {
	case f.file == "":
	case !isSource:
		options = []string{"--test=" + f.stem()}
	case name == "" && inSource != "lib" && inSource != "main":
		name = strings.ReplaceAll(inSource, "/", "::") + "::"
	}
	if f.file != "" && crate != "" && crate != "/"+f.file {
		options = append(options, "--manifest-path=."+crate+"/Cargo.toml")
	}
	if f.file != "" {
		argv = slices.DeleteFunc(argv, func(arg string) bool { return arg == "--workspace" })
	}
	if !slices.Contains(argv, "--") {
		argv = append(argv, "--")
	}
	return append(slices.Insert(argv, slices.Index(argv, "--"), options...), name), nil, nil
}

// byClass is narrow for a runner whose filter is a language of its own, in which only plain names are safe.
func byClass(arguments func(class, name string) []string) func(argv, own []string, f filter) ([]string, []string, error) {
	return func(argv, _ []string, f filter) ([]string, []string, error) {
		class, name := "", strings.NewReplacer("::", ".", "#", ".").Replace(f.name)
		if f.file != "" {
			class = f.stem()
		}
		if f.isFolder || !regexp.MustCompile(`^[\pL\pN_.$]*$`).MatchString(class+name) {
			return nil, nil, fault.New(fault.Invalid, "Here a filter is a test's file, its class or its method.").
				WithHint("Give a plain name, such as ParserTest or ParserTest.readsNumbers.")
		}
		return append(argv, arguments(class, name)...), nil, nil
	}
}

func mavenArguments(class, name string) []string {
	patterns := class + "#*" + name + "*"
	if dot := strings.LastIndexByte(name, '.'); class == "" && dot >= 0 {
		patterns = name + "," + name[:dot] + "#*" + name[dot+1:] + "*"
	} else if class == "" {
		patterns = "*" + name + "*,*Test*#*" + name + "*"
	}
	// Of several modules, most hold no such test.
	return []string{"-Dtest=" + patterns, "-Dsurefire.failIfNoSpecifiedTests=false"}
}

// countMaven reads each module's totals, which alone end after the skipped tests.
func countMaven(output string) int {
	const totals = `Tests run: %s, Failures: \d+, Errors: \d+, Skipped: %s\r?\n`
	run, skipped := counted(fmt.Sprintf(totals, `(\d+)`, `\d+`))(output), counted(fmt.Sprintf(totals, `\d+`, `(\d+)`))(output)
	return max(run, 0) - max(skipped, 0)
}

func gradleArguments(class, name string) []string {
	return []string{"--tests=" + strings.ReplaceAll("*"+class+"*"+name+"*", "**", "*"), "--init-script", gradleScriptPath()}
}

// countGradle reads what gradleScript prints. A project with no tests at all prints nothing.
func countGradle(output string) int { return max(counted(`(?m)^Tests that ran: (\d+)`)(output), 0) }

// narrowNode runs node itself, which takes no option after a file's name.
func narrowNode(_, own []string, f filter) ([]string, []string, error) {
	at := slices.Index(own, "--test") + 1
	argv, rest := append(slices.Clone(own[slices.IndexFunc(own, isNode):at]), "--test-reporter=tap"), own[at:]
	if f.name != "" {
		argv = append(argv, "--test-name-pattern="+regexp.QuoteMeta(f.name))
	}
	for _, arg := range rest {
		if isOption := strings.HasPrefix(arg, "-"); !strings.HasPrefix(arg, "--test-reporter") && (isOption || f.file == "") {
			argv = append(argv, arg)
		}
	}
	if f.isFolder {
		argv = append(argv, f.path()+"/**/*.{js,cjs,mjs}")
	} else if f.file != "" {
		argv = append(argv, f.path())
	}
	return argv, nil, nil
}

func isNode(word string) bool { return strings.HasPrefix(path.Base(filepath.ToSlash(word)), "node") }

// countNode leaves out the files, which node counts as tests when it ran none of theirs.
func countNode(output string) int {
	files := regexp.MustCompile(`(?m)^ok \d+ - .*\.[cm]?[jt]s\r?$`).FindAllString(output, -1)
	return max(counted(`(?m)^# (?:pass|fail) (\d+)`)(output)-len(files), 0)
}

// narrowPester passes the filter in variables, since PowerShell would read an argument as code.
func narrowPester(argv, _ []string, f filter) ([]string, []string, error) {
	const picking = `$o = @{ Path = $env:LOCALAGENT_TEST_PATH }; ` +
		`if ($env:LOCALAGENT_TEST_NAME) { $name = '*' + [WildcardPattern]::Escape($env:LOCALAGENT_TEST_NAME) + '*'; ` +
		`if ((Get-Command Invoke-Pester).Parameters.ContainsKey('FullNameFilter')) { $o.FullNameFilter = $name } else { $o.TestName = $name } }; `
	argv[len(argv)-1] = picking + strings.Replace(runPester, "-PassThru", "@o -PassThru", 1)
	return argv, []string{"LOCALAGENT_TEST_PATH=" + f.path(), "LOCALAGENT_TEST_NAME=" + f.name}, nil
}
