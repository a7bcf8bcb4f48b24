package command

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/testbed"
)

func TestAFilterRunsOnlyItsTestsAndCountsThem(t *testing.T) {
	const pythonTests = "import unittest\nclass A(unittest.TestCase):\n  def test_adds_one(self): pass\n  def test_adds_two(self): pass\n"
	const pythonFailure = "import unittest\nclass B(unittest.TestCase):\n  def test_breaks(self): self.fail()\n"
	const nodeTest = "require('node:test')"
	for title, c := range map[string]struct {
		program, file string
		files         files
	}{
		"go behind make": {"go", "a_test.go", files{
			"go.mod": "module a", "Makefile": "test:\n\tfalse\n",
			"a_test.go": "package a\nimport \"testing\"\nfunc Test_adds_one(*testing.T) {}\nfunc Test_adds_two(*testing.T) {}\n",
			"b_test.go": "package a\nimport \"testing\"\nfunc Test_breaks(t *testing.T) { t.Fail() }\n",
		}},
		"pytest": {"pytest", "tests/test_a.py", files{"pytest.ini": "", "tests/test_a.py": pythonTests, "tests/test_b.py": pythonFailure}},
		"unittest": {"python3", "test_a.py", files{
			overridesFile: "[test]\nrun = ['python3', '-m', 'unittest', 'discover']", "test_a.py": pythonTests, "test_b.py": pythonFailure,
		}},
		"node": {"node", "a.test.js", files{
			"package.json": `{"scripts": {"test": "node --test a.test.js b.test.js"}}`,
			"a.test.js":    nodeTest + "('adds_one', () => {});" + nodeTest + "('adds_two', () => {})",
			"b.test.js":    nodeTest + "('breaks', () => { throw 1 })",
		}},
		"cargo": {"cargo", "src/sums.rs", files{
			"Cargo.toml": "[package]\nname = 'a'\nversion = '0.1.0'\n[lib]\ndoctest = false", ".gitignore": "target",
			"src/lib.rs": "mod sums;\n#[test] fn breaks() { panic!() }", "src/sums.rs": "#[test] fn adds_one() {}\n#[test] fn adds_two() {}",
		}},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			testbed.Program(t, c.program)
			s, _ := testbed.Session(t, Operations(), c.files)
			for filter, want := range map[string]string{
				"adds_one": "passed; 1 test ran", c.file: "passed; 2 tests ran", "breaks": "; 1 test ran", "adds.one": "failed",
			} {
				ran, err := core.Do[*outcome](t.Context(), s, "run_command", runArgs{Name: test, Filter: filter})
				if ran == nil || !strings.Contains(ran.ForModel(), want) || (err == nil) != strings.HasPrefix(want, "passed") {
					t.Errorf("%s: want %q, got %+v, %v", filter, want, ran, err)
				}
			}
		})
	}
}

func TestAFilterIsPassedInEachRunnersOwnWay(t *testing.T) {
	s, _ := testbed.Session(t, Operations(), files{"src/ATest.java": "", "src/a.rs": "", "a.spec.ts": "", "package.json": `{"scripts": {"test": "tsc && vitest run"}}`})
	c := detect(s.Project)
	for _, row := range [][3]string{
		{"npm run test", "a.spec.ts::adds (1)", `npm run test -- "--testNamePattern=adds \\(1\\)" ./a.spec.ts`},
		{"mvn test", "src/ATest.java::adds", "mvn test -Dtest=ATest#*adds* -Dsurefire.failIfNoSpecifiedTests=false"},
		{"sh ./gradlew test", "ATest#adds", "sh ./gradlew test --tests=*ATest.adds* " + formatArgv([]string{"--init-script", gradleScriptPath()})},
		{"dotnet test a.sln", "Adds", "dotnet test a.sln --filter FullyQualifiedName~Adds"},
		{"cargo test --workspace", "src/a.rs::a", "cargo test -- a"},
		{"go test -race ./...", "src/", "go test -race ./src/... -v -run="},
		{"mvn test", "a,b", "Here a filter is"},
		{"./check.sh", "a", "its test runner is not known"},
	} {
		f, err := parseFilter(s, row[1])
		var d *definition
		if err == nil {
			d, _, err = c.narrow(&definition{argv: strings.Fields(row[0])}, f)
		}
		if err != nil && !strings.Contains(err.Error(), row[2]) || err == nil && formatArgv(d.argv) != row[2] {
			t.Errorf("%s with %s: want %s, got %+v, %v", row[0], row[1], row[2], d, err)
		}
	}
}

// The wrapper answers as Gradle 9 was seen to, for a build of two projects.
func TestGradleCanReadItsScriptAndItsCountsAreAddedUp(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the wrapper is a shell script")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	const wrapper = `for last; do :; done; grep -q TestListener "$last" || exit 1
echo 'Tests that ran: 0'; case "$*" in *adds*) echo 'Tests that ran: 2'; esac`
	s, _ := testbed.Session(t, Operations(), files{"gradlew": wrapper})
	for filter, want := range map[string]string{"adds": "passed; 2 tests ran", "other": "no test matches"} {
		if ran, err := core.Do[*outcome](t.Context(), s, "run_command", runArgs{Name: test, Filter: filter}); ran == nil || !strings.Contains(ran.ForModel(), want) {
			t.Errorf("%s: want %q, got %+v, %v", filter, want, ran, err)
		}
	}
}

func TestPesterTakesTheFilterOfAPsakeTask(t *testing.T) {
	s, _ := testbed.Session(t, Operations(), files{"psakefile.ps1": "Task Test {}", "tests/A.Tests.ps1": ""})
	if got := wouldRun(s, runArgs{Name: test, Filter: "tests/A.Tests.ps1"}); !strings.Contains(got, "Invoke-Pester @o") {
		t.Errorf("got %s", got)
	}
}

// Whatever the filter, each runner gets the same flags as for a harmless one.
func FuzzAFilterNeverBecomesAFlag(f *testing.F) {
	for _, seed := range []string{"-exec=rm", " --basetemp=/", "@args", "-x.py", "-x.py::-y", "a.py::--z", "a\n-b", "a -b", "+nightly", "$(x)"} {
		f.Add(seed)
	}
	s, _ := testbed.Session(f, Operations(), files{"-x.py": "", "a.py": ""})
	c := detect(s.Project)
	known := strings.Fields(`-k -v -run -R -- --pattern --start-directory --test --test-reporter --test-name-pattern --testNamePattern --grep
		--filter --tests --init-script -Dtest -Dsurefire.failIfNoSpecifiedTests --manifest-path`)
	f.Fuzz(func(t *testing.T, given string) {
		parsed, err := parseFilter(s, given)
		if err != nil {
			if !fault.Is(err, fault.Invalid, fault.TooLarge) {
				t.Fatal(err)
			}
			return
		}
		for _, r := range runners() {
			argv := strings.Fields(r.words)
			if r.words == runPester {
				argv = []string{"pwsh", runPester}
			}
			d, _, err := c.narrow(&definition{argv: argv}, parsed)
			if err != nil {
				continue
			}
			for _, arg := range d.argv {
				flag, _, _ := strings.Cut(arg, "=")
				if strings.HasPrefix(arg, "@") || strings.HasPrefix(arg, "-") && !slices.Contains(known, flag) {
					t.Errorf("%q gives %q", given, d.argv)
				}
			}
		}
	})
}
