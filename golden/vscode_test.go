package golden

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"localagent/core/testbed"
	"localagent/golden/modelserver"
)

const vscodeScript = `
call read_file {"path": "calc.go"}
say ` + "`Mean`" + ` divides by one less than the number of values.
and edit_file {"path": "calc.go", "old": "len(values)-1", "new": "len(values)"}
say It now divides by ` + "`len(values)`" + `, so the mean of 2, 4 and 6 is **4**.
call edit_file {"path": "NOTES.md", "old": "Renamed.", "new": "It was renamed."}
call edit_file {"path": "NOTES.md", "old": "Renamed.", "new": "Renamed to sums."}
say I have left the notes as they were.
say <button>Apply</button> ![pixel](pixel.png) [run](command:localagent.ui.stop)\n\nI am still thinking about the rest of it.
stall
`

// TestVSCodeDoesTheMainJob installs the packaged extension in code-server, and
// has lsp/vscode/test/journey.ts use it. LOCALAGENT_SCREENSHOTS names a folder,
// by its full path, for a picture of each step.
func TestVSCodeDoesTheMainJob(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("code-server does not run on Windows")
	}
	editor, browser := testbed.Program(t, "code-server"), testbed.Program(t, "chromium")
	testbed.Program(t, "npm")
	testbed.Program(t, "git")
	// Its launcher looks for the rest of it beside its own name.
	editor, err := filepath.EvalSymlinks(editor)
	if err != nil {
		t.Fatal(err)
	}
	extension, err := filepath.Abs("../lsp/vscode")
	if err != nil {
		t.Fatal(err)
	}
	if os.Getenv(packagedVariable) == "" {
		packageExtension(t, extension)
		if rerunOffline(t) {
			return
		}
	}

	script, err := modelserver.ParseScript(vscodeScript)
	if err != nil {
		t.Fatal(err)
	}
	server := modelserver.Start(script)
	defer server.Close()
	work := t.TempDir()
	testbed.WriteFiles(t, work, map[string]string{
		"data/settings.toml": fmt.Sprintf("provider = \"openai\"\n[providers.openai]\nbase_url = %q\nmodel = %q\n", server.URL, modelserver.Model),
		"data/workflows/peek.toml": "[inputs.file]\nchoices = [\"go.mod\", \"NOTES.md\"]\n\n" +
			"[[step]]\nid = \"read\"\ntool = \"read_file\"\nargs = { path = \"{{inputs.file}}\" }\n",
		"home/.gitconfig": "[user]\nname = Tester\nemail = tester@example.invalid\n",
		"calc/go.mod":     "module calc\n\ngo 1.21\n",
		"calc/calc.go": "package calc\n\n// Mean is the average of the values.\nfunc Mean(values []float64) float64 {\n\tsum := 0.0\n" +
			"\tfor _, value := range values {\n\t\tsum += value\n\t}\n\treturn sum / float64(len(values)-1)\n}\n\n",
		"calc/calc_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestMean(t *testing.T) {\n" +
			"\tif got := Mean([]float64{2, 4, 6}); got != 4 {\n\t\tt.Fatal(got)\n\t}\n}\n",
	})
	project, env := filepath.Join(work, "calc"), environment(work)
	runLogged(t, project, env, "git", "init", "-q", "-b", "main")
	runLogged(t, project, env, "git", "add", ".")
	runLogged(t, project, env, "git", "commit", "-q", "-m", "Start")
	runLogged(t, extension, env, "node", "out/journey.js", work, filepath.Join(extension, "localagent.vsix"), editor, browser, os.Getenv("LOCALAGENT_SCREENSHOTS"))

	requests := server.Requests()
	if len(requests) != len(script) {
		t.Fatalf("the model got %d requests, want %d", len(requests), len(script))
	}
	if !bytes.Contains(requests[1], []byte("TODO: add Median")) {
		t.Errorf("the model did not read the unsaved buffer:\n%s", requests[1])
	}
	if !bytes.Contains(requests[3], []byte("Mean gives the wrong answer")) {
		t.Errorf("the second task did not continue the conversation:\n%s", requests[3])
	}
	for i, reason := range map[int]string{4: "Their reason: Name the ", 5: "Their reason: The old words were better."} {
		if !bytes.Contains(requests[i], []byte(reason)) {
			t.Errorf("the model was not told %q:\n%s", reason, requests[i])
		}
	}
}

const packagedVariable = "LOCALAGENT_TEST_PACKAGED"

func packageExtension(t *testing.T, folder string) {
	if _, err := os.Stat(filepath.Join(folder, "node_modules")); err != nil {
		runLogged(t, folder, nil, "npm", "ci")
	}
	runLogged(t, folder, nil, "npm", "run", "--silent", "package")
	runLogged(t, folder, nil, "node", "build.mjs", "tests")
}

// rerunOffline runs the test again in a network with only loopback, where the
// system allows one, so that neither the editor nor the browser can call out.
func rerunOffline(t *testing.T) bool {
	offline := []string{"--net", "--map-root-user", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	if err := exec.Command("unshare", append(offline, "true")...).Run(); err != nil {
		t.Logf("no network namespace: %v", err)
		return false
	}
	runLogged(t, ".", append(os.Environ(), packagedVariable+"=1"), "unshare", append(offline, os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")...)
	return true
}

func runLogged(t *testing.T, folder string, env []string, program string, args ...string) {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = folder, env
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	if len(output) > 0 {
		t.Logf("%s", output)
	}
}
