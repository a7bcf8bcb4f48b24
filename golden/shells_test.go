package golden

import (
	"archive/zip"
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"localagent/golden/modelserver"
)

// shellEnvironment keeps PowerShell from calling home.
func shellEnvironment() []string {
	return []string{"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "LANG=C.UTF-8"}
}

func needShell(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	// Under Wine no shell can run.
	if err != nil && os.Getenv("LOCALAGENT_TEST_ALL") != "" && runtime.GOOS != "windows" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%s is not installed", name)
	}
	return path
}

// shellProject is a folder with a project, whose workflows have words that a shell could take for code.
type shellProject struct {
	t    *testing.T
	work string
}

func newShellProject(t *testing.T) shellProject {
	p := shellProject{t, t.TempDir()}
	const workflow = "description = 'Ship $(touch ran) `touch ran`: now'\n[inputs.note]\ndefault = 'none'\n" +
		"[[step]]\nid = 'look'\ntool = 'read_file'\nargs = { path = 'a.txt' }\n"
	for name, content := range map[string]string{
		"home/.keep":                                        "",
		"project/a.txt":                                     "one\n",
		"project/sub folder/b.txt":                          "",
		"project/.localagent/commands.toml":                 "test.run = ['localagent', '--version']\n'format:check'.run = ['localagent', '--version']",
		"project/.localagent/workflows/ship.toml":           workflow,
		"project/.localagent/workflows/sh$(touch ran).toml": workflow,
	} {
		p.write(name, []byte(content))
	}
	return p
}

func (p shellProject) write(name string, content []byte) {
	p.t.Helper()
	path := filepath.Join(p.work, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		p.t.Fatal(err)
	}
}

// run starts a program in the project. It must succeed.
func (p shellProject) run(program string, args ...string) string {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = filepath.Join(p.work, "project"), append(environment(p.work), shellEnvironment()...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return string(output)
}

func (p shellProject) approved() shellProject {
	p.run(binary, "project", "approve", ".", "--yes")
	return p
}

func (p shellProject) contents() map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(p.work, func(path string, _ fs.DirEntry, err error) error {
		raw, _ := os.ReadFile(path)
		files[path] = string(raw)
		return err
	})
	return files
}

// offered is the kind and the words that completion gives at the end of a line.
func (p shellProject) offered(line string) string {
	var words []string
	for row := range strings.Lines(p.run(binary, "__complete", "bash", "localagent "+line)) {
		words = append(words, strings.Fields(row)[0])
	}
	return strings.Join(words, " ")
}

func TestCompletionOffersWhatFitsAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	p := newShellProject(t)
	check := func(cases map[string]string) {
		t.Helper()
		before := p.contents()
		for line, want := range cases {
			if got := p.offered(line); got != want {
				t.Errorf("%q: got %q, want %q", line, got, want)
			}
		}
		if diff := cmp.Diff(before, p.contents()); diff != "" {
			t.Errorf("completion wrote something:\n%s", diff)
		}
	}
	check(map[string]string{"workflow run s": "words", "command run ": "words", "change show ": "words", "workflow run fix": "words fix-tests"})

	p.approved().run(binary, "change", "propose", "a.txt", "--old", "one", "--new", "two")
	change := strings.Fields(p.run(binary, "change", "list"))[0]
	_, run, _ := strings.Cut(p.run(binary, "workflow", "run", "ship", "--json"), `"run":"`)
	run, _, _ = strings.Cut(run, `"`)
	check(map[string]string{
		"WORK": "words workflow", "_": "words", "nonsense ": "words", "help chan": "words change channel",
		"workflow ru": "words run runs", "automation clipboard ": "words read write",
		"change apply ": "words " + change, "change undo ": "words", "change apply x ": "words",
		"workflow run s": "words ship", "workflow resume ": "words " + run, "workflow new ": "words",
		"-C .. workflow run s": "words", "-C missing workflow run ": "words", "-C ": "folders",
		"profile use rev": "words reviewer", "run x --profile=rev": "words --profile=reviewer",
		"command run f": "words format:check", "run --allow command:t": "words command:test",
		"run --tool-mode j": "words json", "run --provider mo": "words mock", "run --file ": "files",
		"stop --rea": "words --reason", "stop --reason ": "words", "run -- --pro": "words", "file read ": "files",
		"automation run window.nothing": "words",
	})

	p.write("data/memory/personal.toml", []byte("[[note]]\nid = 'money'\ntext = 'Money is in cents.'"))
	p.run(binary, "memory", "list")
	p.write("data/mcp/notes.toml", []byte("command = ['notes']"))
	check(map[string]string{
		"memory forget ": "words money", "memory add x --scope pe": "words personal", "config set lang": "words language",
		"mcp call ": "words notes", "mcp call notes ": "words", "mcp import ": "files", "policy add d": "words deny",
		"eval run --kind f": "words find fix-test", "eval run --tasks ": "folders", "eval report ": "words",
		"audit search --only r": "words refused", "inspect --export ": "words " + run, "history explain ": "words " + run,
	})

	p.write("data/policy.toml", []byte("efect = 'deny'"))
	check(map[string]string{"change apply ": "words"})
}

// TestPowerShell runs each script of testdata/shells in one process, under every PowerShell there is.
func TestPowerShell(t *testing.T) {
	t.Parallel()
	shells := []string{"pwsh"}
	// Wine's powershell is a stub, and the binary is given only there.
	if runtime.GOOS == "windows" && os.Getenv("LOCALAGENT_TEST_BINARY") == "" {
		shells = append(shells, "powershell")
	}
	for _, name := range shells {
		for script, prepare := range map[string]func(shellProject){"native": func(shellProject) {}, "module": serveModel, "install": writeReleases} {
			t.Run(name+"/"+script, func(t *testing.T) {
				t.Parallel()
				shell, p := needShell(t, name), newShellProject(t).approved()
				prepare(p)
				path, _ := filepath.Abs(filepath.Join("testdata", "shells", script+".ps1"))
				if output := p.run(shell, "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File", path); !strings.Contains(output, "All passed.") || strings.Contains(output, "FAILED") {
					t.Error(output)
				}
			})
		}
	}
}

func serveModel(p shellProject) {
	replies, err := modelserver.ParseScript(`call edit_file {"path":"a.txt","old":"one","new":"three"}` + "\nsay Fertig: 完了\nsay Read.\nsay Reviewed.\nsay {\"bugs\": 2}\nstatus 401 no")
	if err != nil {
		p.t.Fatal(err)
	}
	server := modelserver.Start(replies)
	p.t.Cleanup(func() {
		server.Close()
		if !p.t.Failed() && !bytes.Contains(bytes.Join(server.Requests(), nil), []byte(`ééé\n\"last\" line`)) {
			p.t.Error("the long task did not reach the model as it was piped")
		}
		if !p.t.Failed() && !bytes.Contains(server.Requests()[3], []byte("-é\\n\\n+b\\n```\\n\\nTask: review this")) {
			p.t.Errorf("the piped lines did not come with the task: %s", server.Requests()[3])
		}
	})
	if err := useServer(filepath.Join(p.work, "data"), "openai", server.URL); err != nil {
		p.t.Fatal(err)
	}
}

func writeReleases(p shellProject) {
	for name, entries := range map[string][]string{
		"one": {"localagent.exe", "localagent.vsix", "../escaped"}, "two": {"localagent.exe"}, "linux": {"localagent"},
	} {
		var archive bytes.Buffer
		writer := zip.NewWriter(&archive)
		for _, entry := range entries {
			file, _ := writer.Create(entry)
			_, _ = file.Write([]byte(name))
		}
		_ = writer.Close()
		p.write("project/"+name+".zip", archive.Bytes())
	}
}
