package command

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/testbed"
)

type files = map[string]string

func asUTF16(text string) string {
	raw := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(text, "\n", "\r\n"))) {
		raw = append(raw, byte(unit), byte(unit>>8))
	}
	return string(raw)
}

// onlyPrograms makes PATH hold nothing but programs of these names.
func onlyPrograms(t *testing.T, programs ...string) {
	folder := t.TempDir()
	for _, name := range programs {
		if runtime.GOOS == "windows" {
			name += ".exe"
		}
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", folder)
}

func TestCommandsAreDetected(t *testing.T) {
	const scripts = `{"scripts": {"test": "jest", "fmt:check": "prettier -c .", "//": ["a comment"]}}`
	const pwsh = "pwsh -NoProfile -NonInteractive -Command "
	venv, gradlew := ".venv/bin/python", "sh ./gradlew"
	if runtime.GOOS == "windows" {
		venv, gradlew = ".venv/Scripts/python.exe", "./gradlew.bat"
	}
	for title, c := range map[string]struct {
		files      files
		programs   string
		name, want string
	}{
		"Go":                     {files{"go.mod": ""}, "", test, "go test ./..."},
		"Go workspace":           {files{"go.work": ""}, "", lint, "go vet work"},
		"golangci-lint":          {files{"go.mod": "", ".golangci.yml": ""}, "golangci-lint", lint, "golangci-lint run"},
		"npm":                    {files{"package.json": scripts}, "", formatCheck, "npm run fmt:check"},
		"npm with a BOM":         {files{"package.json": "\ufeff" + scripts}, "", test, "npm run test"},
		"npm in UTF-16":          {files{"Package.JSON": asUTF16(scripts)}, "", test, "npm run test"},
		"npm's placeholder":      {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "", test, ""},
		"pnpm":                   {files{"package.json": scripts, "pnpm-lock.yaml": ""}, "", test, "pnpm run test"},
		"yarn":                   {files{"package.json": `{"packageManager": "yarn@4.1.0", "scripts": {"build": "x"}}`}, "", build, "yarn run build"},
		"bun":                    {files{"package.json": scripts, "bun.lockb": ""}, "", test, "bun run test"},
		"Cargo":                  {files{"Cargo.toml": ""}, "", typecheck, "cargo check"},
		".NET":                   {files{"A.csproj": "", "My App.sln": ""}, "", test, `dotnet test "My App.sln" --nologo`},
		"Make first":             {files{"go.mod": "", "Makefile": "X := 1\r\nlint test: a\r\n\techo\r\n"}, "make", test, "make test"},
		"Make is missing":        {files{"go.mod": "", "Makefile": "test:\n"}, "", test, "go test ./..."},
		"a variable of Make":     {files{"Makefile": "test := 1\n"}, "make", test, ""},
		"a folder of Make":       {files{"Makefile": "B = build\nall: $(S:.c=.o)\n$(B):\n\tmkdir $@"}, "make", build, "make all"},
		"unittest":               {files{"test_a.py": ""}, "python", test, "python -m unittest discover"},
		"unittest in tests":      {files{"tests/a_test.py": ""}, "python", test, "python -m unittest discover -s tests -p *test*.py"},
		"unittest in package":    {files{"tests/test_a.py": "", "tests/__init__.py": ""}, "python", test, "python -m unittest discover"},
		"pytest":                 {files{"test_a.py": ""}, "python pytest", test, "python -m pytest -q --tb=short"},
		"virtual environment":    {files{"test_a.py": "", venv: ""}, "python pytest", test, "./" + venv + " -m unittest discover"},
		"ruff":                   {files{"pyproject.toml": "[tool.ruff.lint]"}, "python", formatCheck, "python -m ruff format --check ."},
		"uv":                     {files{"pyproject.toml": "dev = ['pytest']", "uv.lock": ""}, "uv", test, "uv run python -m pytest -q --tb=short"},
		"uv is missing":          {files{"pyproject.toml": "", "uv.lock": ""}, "python", test, "python -m unittest discover"},
		"uv's empty environment": {files{"pyproject.toml": "[tool.uv]", venv: ""}, "uv", test, "uv run python -m unittest discover"},
		"uv's environment": {
			files{"pyproject.toml": "[tool.uv]", venv: "", ".venv/lib/python3/site-packages/a.dist-info/RECORD": ""},
			"uv", test, "./" + venv + " -m unittest discover",
		},
		"Poetry":           {files{"pyproject.toml": "[tool.poetry]\n[build-system]"}, "poetry uv", build, "poetry build"},
		"Maven":            {files{"pom.xml": "", "build.gradle": ""}, "mvn", test, "mvn --batch-mode --no-transfer-progress test"},
		"Maven alone":      {files{"pom.xml": "", "build.gradle": ""}, "mvn", lint, ""},
		"Maven is missing": {files{"pom.xml": "", "build.gradle": ""}, "", test, "gradle --no-daemon --console=plain test"},
		"Gradle's wrapper": {files{"gradlew": "", "gradlew.bat": ""}, "gradle", build, gradlew + " --no-daemon --console=plain assemble"},
		"CMake":            {files{"CMakeLists.txt": "", "build/notes": ""}, "ninja", build, "ctest --build-and-test . cmake-build --build-generator Ninja --build-noclean"},
		"CMake, configured": {
			files{"CMakeLists.txt": "", "requirements.txt": "", "out/build/x64/CMakeCache.txt": "CMAKE_GENERATOR_PLATFORM:INTERNAL=\r\n" +
				"CMAKE_GENERATOR:INTERNAL=Visual Studio 17 2022\r\nCMAKE_CONFIGURATION_TYPES:STRING=Debug;Release\r\n"}, "", test,
			`ctest -C Debug --build-and-test . out/build/x64 --build-generator "Visual Studio 17 2022" --build-noclean ` +
				"--test-command ctest -C Debug --output-on-failure --no-tests=error",
		},
		"Pester": {files{"Tests/Unit/A.Tests.ps1": "", "psake.ps1": "Task Test { $ENV:BHProjectPath }"}, "pwsh", test, pwsh + `"` + runPester + `"`},
		"psake": {
			files{"psakefile.ps1": asUTF16("# task lint\nTask -Name 'Analyze' {}")}, "pwsh", lint,
			pwsh + `"Invoke-psake ./psakefile.ps1 analyze -nologo; exit [int](!$psake.build_success)"`,
		},
		"override":       {files{"go.mod": "", overridesFile: asUTF16("[Test]\nrun = ['a', 'b c']\n")}, "", test, `a "b c"`},
		"only a timeout": {files{"go.mod": "", overridesFile: "[test]\ntimeout = '1h'"}, "", test, "go test ./..."},
		"bare colon":     {files{overridesFile: "[format:check] # x\nrun = ['a']"}, "", formatCheck, "a"},
		"quoted colon":   {files{overridesFile: "[\"format:check\"]\nrun = ['a']"}, "", formatCheck, "a"},
		"dot":            {files{overridesFile: "\ufeff[ format.check ]\r\nrun = ['a']"}, "", formatCheck, "a"},
	} {
		t.Run(title, func(t *testing.T) {
			onlyPrograms(t, strings.Fields(c.programs)...)
			s, _ := testbed.Session(t, Operations(), c.files)
			found, err := load(s.Project)
			if err != nil {
				t.Fatal(err)
			}
			got := ""
			if d := found.defined[c.name]; d != nil {
				got = formatArgv(d.argv)
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAMistakeInTheOverridesNamesItsLineAndTheCure(t *testing.T) {
	for content, want := range map[string]string{
		"[test]\nrun = 'go test'":               `commands.toml:2: run is a list of arguments, not a command line. Write: run = ["go", "test"]`,
		"[test]\nrun = ['go test']":             `Write: run = ["go", "test"]`,
		"[test]\nrun = ['a', '&&', 'b']":        "no shell runs the command",
		"[test]\nrun = []":                      "commands.toml:2: run names no program",
		"[test]\nrun = ['sleep', 1]":            "Put it between quotes",
		"[test]\nrun = [\".\\\\x\\test.bat\"]":  "single quotes",
		"\n[tset]\nrun = ['a']":                 `commands.toml:2: Unknown key "tset". Did you mean "test"?`,
		"[format:check]\nrun = ['a']\ntimout=1": `commands.toml:3: Unknown key "timout". Did you mean "timeout"?`,
		"[test]\nrun = ['a']\ntimeout = 30":     "commands.toml:3: The timeout 30",
		"[lint]\ntimeout = '1m'":                "commands.toml:1: The command lint has no run",
		"test = ['go', 'test']":                 "A command is a table",
	} {
		s, _ := testbed.Session(t, Operations(), files{overridesFile: content})
		_, err := s.Do(t.Context(), "run_command", runArgs{Name: test})
		if !fault.Is(err, fault.Config) || !strings.Contains(err.Error()+" "+fault.From(err).Hint, want) {
			t.Errorf("%q: got %#v", content, err)
		}
	}
}

func TestActionsFollowANameOrAPattern(t *testing.T) {
	s, _ := testbed.Session(t, Operations(), files{"package.json": `{"scripts": {"test": "a", "typecheck": "b", "build": "c"}}`})
	for pattern, want := range map[string]string{"": "test typecheck build", "t*": "test typecheck", "BUILD": "build", "tset": "usage", "lint": "not_found"} {
		actions, err := Actions(s, pattern)
		var got []string
		for _, action := range actions {
			got = append(got, action.Target)
		}
		if err != nil {
			got = []string{string(fault.From(err).Code)}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v", pattern, got)
		}
	}
	if got := strings.Join(choices(s), " "); got != "test typecheck build" {
		t.Errorf("the model may choose from %s", got)
	}
}

func definitionOf(t *testing.T, s *core.Session) string {
	t.Helper()
	actions, err := Actions(s, test)
	if err != nil {
		t.Fatal(err)
	}
	return actions[0].Definition
}

func TestADefinitionCoversTheScriptsBehindIt(t *testing.T) {
	npm := func(scripts string) files { return files{"package.json": `{"scripts": {` + scripts + `}}`} }
	run := func(argv, name string) files {
		return files{overridesFile: "[test]\nrun = [" + argv + "]", name: "OLD"}
	}
	for title, c := range map[string]struct {
		files  files
		lapses bool
	}{
		"arguments":          {files{overridesFile: "[test]\nrun = ['a', 'OLD']"}, true},
		"npm script":         {npm(`"test": "OLD"`), true},
		"pre script":         {npm(`"test": "a", "pretest": "OLD"`), true},
		"called script":      {npm(`"test": "a&&npm run -s unit", "unit": "npm test", "postunit": "OLD"`), true},
		"wildcard":           {npm(`"test": "run-s 'test:*'", "test:unit": "OLD"`), true},
		"script's file":      {files{"package.json": `{"scripts": {"test": "X=1 node --trace s/t.js"}}`, "s/t.js": "OLD"}, true},
		"another folder":     {files{"package.json": `{"scripts": {"test": "npm --prefix web test"}}`, "web/package.json": `{"scripts": {"test": "OLD"}}`}, true},
		"Makefile":           {files{"Makefile": "X = OLD\ntest:\n\t$(X)"}, true},
		"included Makefile":  {files{"Makefile": "-include mk/*.mk\ntest:", "mk/a.mk": "include Makefile\nX = OLD"}, true},
		"recipe's script":    {files{"Makefile": "test: a\na:\n\t@./t.sh", "t.sh": ". ./lib.sh", "lib.sh": "OLD"}, true},
		"a shared rule":      {files{"Makefile": "test:\nlint:\ntest lint: a\na:\n\t./t.sh", "t.sh": "OLD"}, true},
		"a new target in it": {files{"Makefile": "lint:\ntest lint:\n\t./t.sh", "t.sh": "OLD"}, true},
		"program":            {run(`'./gradlew'`, "gradlew"), true},
		"its Windows twin":   {run(`'.\gradlew'`, "gradlew.bat"), true},
		"interpreted script": {run(`'python3', '-X', 'dev', 'check.py'`, "check.py"), true},
		"inside a shell":     {run(`'sh', '-c', 'a; ./check'`, "check"), true},
		"unrelated script":   {npm(`"test": "a", "start": "OLD"`), false},
		"a test file":        {run(`'python', '-m', 'pytest', 'test_a.py'`, "test_a.py"), false},
		"a built program":    {files{"Makefile": "test:\n\t./app", "app": "\x00\x00\x01OLD"}, false},
		"a built script":     {files{"package.json": `{"scripts": {"test": "tsc && node dist/t.js"}}`, "dist/t.js": "OLD"}, false},
	} {
		s, _ := testbed.Session(t, Operations(), c.files)
		before := definitionOf(t, s)
		for name, content := range c.files {
			testbed.WriteFiles(t, s.Project.Root, files{name: strings.ReplaceAll(content, "OLD", "NEW")})
		}
		if lapsed := definitionOf(t, s) != before; lapsed != c.lapses {
			t.Errorf("%s: lapsed is %v", title, lapsed)
		}
	}
}

func BenchmarkChoices(b *testing.B) {
	s, _ := testbed.Session(b, Operations(), files{"package.json": `{"scripts": {"test": "jest"}}`, "Makefile": "lint:\n", "tests/test_a.py": ""})
	for b.Loop() {
		choices(s)
	}
}
