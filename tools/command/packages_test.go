package command

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/runstate"
	"localagent/core/testbed"
	"localagent/policy"
)

const jest = `{"scripts": {"test": "jest"}}`

// wouldRun says where a call runs what, or else why it does not.
func wouldRun(s *core.Session, args runArgs) string {
	v := resolve(s, args)
	if v.undefined != nil {
		return v.undefined.Error()
	}
	var lines []string
	for _, d := range v.each {
		lines = append(lines, d.dir+": "+formatArgv(d.argv))
	}
	return strings.Join(lines, "; ")
}

func TestAPackagesCommandRunsThere(t *testing.T) {
	venv, gradlew := ".venv/bin/python", "sh ../gradlew"
	if runtime.GOOS == "windows" {
		venv, gradlew = ".venv/Scripts/python.exe", "../gradlew.bat"
	}
	const mvn = "mvn --batch-mode --no-transfer-progress "
	apart := files{
		"site/package.json": jest, "site/a.test.js": "", "api/go.mod": "", "api/db/a_test.go": "", "api/tools/go.mod": "", "notes/a.md": "",
		"examples/a/package.json": jest, "site/node_modules/a/package.json": jest, ".gitignore": "old", "old/go.mod": "",
	}
	pnpm := files{
		"package.json": jest, "pnpm-workspace.yaml": "", "packages/@a/ui/package.json": `{"scripts": {"test": "jest", "build": "x"}}`,
		"packages/plain/package.json": "{}", "packages/plain/tsconfig.json": "", "node_modules/.bin/tsc": "",
	}
	maven := files{"j/pom.xml": "<module>libs</module>", "j/libs/pom.xml": "<module> ./core </module>", "j/libs/core/pom.xml": "", "j/x/pom.xml": ""}
	with := func(base files, name, content string) files {
		more := maps.Clone(base)
		more[name] = content
		return more
	}
	for title, c := range map[string]struct {
		files   files
		current string
		args    runArgs
		want    string
	}{
		"nothing at the root":      {apart, "", runArgs{}, "api: go test ./...; site: npm run test"},
		"from no package":          {apart, "notes", runArgs{}, "api: go test ./...; site: npm run test"},
		"from inside one":          {apart, "api/db", runArgs{}, "api: go test ./..."},
		"from inside a sample":     {apart, "examples/a", runArgs{}, "examples/a: npm run test"},
		"by folder":                {apart, "api", runArgs{Folder: `site\`}, "site: npm run test"},
		"the root by folder":       {apart, "api", runArgs{Folder: "."}, "api: go test ./...; site: npm run test"},
		"by a filter's file":       {apart, "api", runArgs{Filter: "site/a.test.js"}, "site: npm run test -- ./a.test.js"},
		"a file from the folder":   {apart, "api", runArgs{Filter: "db/a_test.go::A"}, "api: go test ./db -v -run=A"},
		"a name in several":        {apart, "", runArgs{Filter: "adds"}, "several have tests: api, site"},
		"another package's file":   {apart, "", runArgs{Filter: "site/a.test.js", Folder: "api"}, "site/a.test.js is not in api"},
		"outside":                  {apart, "", runArgs{Folder: ".."}, "no folder of the project"},
		"a broken manifest":        {with(apart, "site/package.json", "{"), "", runArgs{}, "Cannot read the scripts of site/package.json"},
		"the root's own":           {pnpm, "", runArgs{}, ": pnpm run test"},
		"the workspace's manager":  {pnpm, "packages/@a/ui", runArgs{}, "packages/@a/ui: pnpm run test"},
		"no script of its own":     {pnpm, "packages/plain", runArgs{}, ": pnpm run test"},
		"never more than is asked": {pnpm, "", runArgs{Folder: "packages/plain"}, "packages/plain has no test command of its own"},
		"the workspace's tsc":      {pnpm, "packages/plain", runArgs{Name: typecheck}, "packages/plain: ../../node_modules/.bin/tsc --noEmit"},
		"only a package builds":    {pnpm, "", runArgs{Name: build}, "no build command for the whole"},
		"yarn":                     {files{"yarn.lock": "", "a/package.json": jest}, "", runArgs{}, "a: yarn run test"},
		"an override comes first":  {with(apart, overridesFile, "[test]\nrun = ['all']"), "api", runArgs{}, ": all"},
		"a Cargo member":           {files{"Cargo.toml": "[workspace]", "c/a/Cargo.toml": ""}, "c/a", runArgs{}, "c/a: cargo test"},
		"a crate with members":     {files{"Cargo.toml": "[package]\r\n[workspace]\r\nmembers = []"}, "", runArgs{}, ": cargo test --workspace"},
		"a Maven module":           {maven, "j/libs/core", runArgs{}, "j: " + mvn + "--projects=./libs/core --also-make test"},
		"no Maven module":          {maven, "j/x", runArgs{}, "j/x: " + mvn + "test"},
		"a Gradle subproject": {
			files{"gradlew": "", "gradlew.bat": "", "a/build.gradle": ""}, "a", runArgs{}, "a: " + gradlew + " --no-daemon --console=plain test",
		},
		"the workspace's Python": {
			files{venv: "", "a/pyproject.toml": "", "a/test_a.py": "", "b/pyproject.toml": "", "docs/requirements.txt": ""}, "", runArgs{},
			"a: ../" + venv + " -m unittest discover",
		},
		"a .NET library": {files{"A.sln": "", "Lib/Lib.csproj": ""}, "Lib", runArgs{}, ": dotnet test A.sln --nologo"},
		"Microsoft.Testing.Platform": {
			files{"global.json": asUTF16(`{"test": {"runner": "Microsoft.Testing.Platform"}}`), "T/A.Tests.csproj": ""}, "", runArgs{Filter: "Adds"},
			"T: dotnet test --project A.Tests.csproj --ignore-exit-code 8 --filter FullyQualifiedName~Adds",
		},
	} {
		t.Run(title, func(t *testing.T) {
			onlyPrograms(t, "mvn")
			s, _ := testbed.Session(t, Operations(), c.files)
			s.Project.Current = c.current
			if c.args.Name == "" {
				c.args.Name = test
			}
			isRefusal := !strings.Contains(c.want, ": ") || strings.HasPrefix(c.want, "several")
			if got := wouldRun(s, c.args); got != c.want && (!isRefusal || !strings.Contains(got, c.want)) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOneGrantCoversTheRootAndThePackagesAndEndsForEachApart(t *testing.T) {
	s, _ := testbed.Session(t, Operations(), files{"package.json": jest, "a/package.json": `{"scripts": {"test": "./t.sh"}}`, "a/t.sh": "one"})
	actions, err := Actions(s, test)
	if err != nil {
		t.Fatal(err)
	}
	grant := policy.GrantFor(actions[0], s.Project.Place())
	s.Run = runstate.New(grant)
	expect := func(want string) {
		t.Helper()
		covers := func(folder string) bool {
			return s.Authority().Decide(resolve(s, runArgs{Name: test, Folder: folder}).action).Effect == policy.Allow
		}
		if got := fmt.Sprint(covers("."), covers("a"), Lapsed(s, grant)); got != want {
			t.Errorf("the root, the package and lapsed are %s, want %s", got, want)
		}
	}
	expect("true true false")
	testbed.WriteFiles(t, s.Project.Root, files{"a/t.sh": "two"})
	expect("true false false")
	testbed.WriteFiles(t, s.Project.Root, files{"a/t.sh": "one", "examples/b/package.json": jest})
	if s.Authority().Decide(resolve(s, runArgs{Name: test, Folder: "examples/b"}).action).Effect == policy.Allow {
		t.Error("the grant covers a package that it never saw")
	}
	testbed.WriteFiles(t, s.Project.Root, files{"package.json": `{"scripts": {"test": "other"}}`})
	expect("false true false")
	testbed.WriteFiles(t, s.Project.Root, files{"b/package.json": jest})
	expect("false false true")
}

func TestOnlyAProjectWithPackagesOffersAFolder(t *testing.T) {
	s, _ := testbed.Session(t, Operations(), files{"go.mod": ""})
	operation, _ := s.Registry.Find("run_command")
	if params := operation.Fit(s, operation.Params()); len(params) != 2 {
		t.Errorf("got %+v", params)
	}
	testbed.WriteFiles(t, s.Project.Root, files{"site/package.json": jest, "private/go.mod": ""})
	s.Narrowing = []policy.Layer{{Rules: []policy.Rule{{Kind: policy.Read, Target: "private/**", Effect: policy.Deny}}}}
	if params := operation.Fit(s, operation.Params()); len(params) != 3 || !strings.HasSuffix(params[2].Help, ": site") {
		t.Errorf("got %+v", params)
	}
}

func TestAnActivatedEnvironmentInTheProjectIsUsed(t *testing.T) {
	s, _ := testbed.Session(t, Operations(), files{overridesFile: "[test]\nrun = ['python3', 'a.py']"})
	program := "my env/bin/python3"
	if runtime.GOOS == "windows" {
		program = "my env/Scripts/python3.exe"
	}
	testbed.WriteFiles(t, s.Project.Root, files{program: ""})
	file := filepath.Join(s.Project.Root, program)
	if err := os.Chmod(file, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(file))
	// A folder of the project that is only on PATH supplies no program.
	for environment, want := range map[string]string{"": ": python3 a.py", filepath.Dir(filepath.Dir(file)): `: "./` + program + `" a.py`} {
		t.Setenv("VIRTUAL_ENV", environment)
		if got := wouldRun(s, runArgs{Name: test}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPythonMayPrintAnyCharacter(t *testing.T) {
	testbed.Program(t, "python3")
	// As with a pipe on Windows, the encoding is now one that lacks the character.
	for name, value := range map[string]string{"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""} {
		t.Setenv(name, value)
	}
	s, _ := testbed.Session(t, Operations(), files{overridesFile: "[test]\nrun = ['python3', 'a.py']", "a.py": "print('✓')"})
	if ran, err := runNamed(t.Context(), s, test); err != nil || ran.Output != "✓\n" {
		t.Errorf("got %+v, %v", ran, err)
	}
}

func TestAFailureNamesADatabaseAddressThatWasWithheld(t *testing.T) {
	t.Setenv("DATABASE_URL", "postgres://test:test@localhost/test")
	s, _ := testbed.Session(t, Operations(), playing("fail", ""))
	_, err := runNamed(t.Context(), s, test)
	if hint := fault.From(err).Hint; !strings.Contains(hint, `"DATABASE_URL"`) || !strings.Contains(hint, "add secrets = [") {
		t.Errorf("the hint is %q", hint)
	}
}
