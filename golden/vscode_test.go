package golden

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"localagent/core/testbed"
	"localagent/golden/modelserver"
)

const vscodeScript = `
call read_file {"path": "calc.go"}
say ` + "`Mean`" + ` divides by one less than the number of values.
and edit_file {"path": "calc.go", "old": "len(values)-1", "new": "len(values)"}
call run_command {"name": "test"}
say It now divides by ` + "`len(values)`" + `, so the mean of 2, 4 and 6 is **4**.
call edit_file {"path": "NOTES.md", "old": "Renamed.", "new": "It was renamed."}
call edit_file {"path": "NOTES.md", "old": "Renamed.", "new": "Renamed to sums."}
say I have left the notes as they were.
say <button>Apply</button> ![pixel](pixel.png) [run](command:localagent.ui.stop)\n\nI am still thinking about the rest of it.
stall

vision
call edit_file {"path": "calc.go", "old": "package calc", "new": "// Package calc does sums.\npackage calc"}
say I will leave it to you.
status 400 out of memory
say The name sum is fine.

say It is a black box.
call edit_file {"path": "NOTES.md", "old": "Renamed.", "new": "A black box."}
say Noted.
say Still here.

call edit_file {"path": "NOTES.md", "old": "Renamed.", "new": "Finished."}
say The notes are finished.
say Nothing is left.
`

// shopScript is for the second window's own folder. Its fourth reply is held back while the next three are played.
const shopScript = `
call edit_file {"path": "list.txt", "old": "bread", "new": "bread\nbutter"}
call run_command {"name": "test"}
say Butter is on the list.
call write_file {"path": "meals.txt", "content": "beans\n"}
call edit_file {"path": "list.txt", "old": "bread", "new": "fruit\nbread"}
and write_file {"path": "fruit.txt", "content": "apples\n"}
call run_command {"name": "test"}
say The fruit has a list of its own.
say There is no meat in it.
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

	work := t.TempDir()
	calcReplies, err := modelserver.ParseScript(vscodeScript)
	if err != nil {
		t.Fatal(err)
	}
	shopReplies, err := modelserver.ParseScript(shopScript)
	if err != nil {
		t.Fatal(err)
	}
	journey, over := context.WithCancel(t.Context())
	shopReplies[3].Before = func() { holdUntilReleased(journey, t, work) }
	calc, shop := modelserver.Start(calcReplies), modelserver.Start(shopReplies)
	defer calc.Close()
	defer shop.Close()
	defer over()
	testbed.WriteFiles(t, work, map[string]string{
		"data/settings.toml": fmt.Sprintf("provider = 'openai'\n[providers.openai]\nbase_url = %q\nmodel = %q\n"+
			"[providers.shop]\nkind = 'openai'\nbase_url = %q\n", calc.URL, modelserver.Model, shop.URL),
		"data/profiles/shopper.toml": "description = 'Has a model of its own.'\nprovider = 'shop'\nmodel = 'thrifty'\n",
		"both.code-workspace": `{"folders": [{"path": "calc"}, {"path": "shop"}],
			"settings": {"files.autoSave": "afterDelay", "files.autoSaveDelay": 50}}`,
		"shop/list.txt":                  "bread\n",
		"shop/.localagent/commands.toml": "[test]\nrun = ['grep', 'butter', 'list.txt']\n",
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

	wasTold(t, calc, len(calcReplies), map[int][]string{
		0:  {"My cursor is on line 12 of calc.go."},
		1:  {"TODO: add Median"},            // the unsaved buffer
		4:  {"Mean gives the wrong answer"}, // the conversation goes on
		5:  {"Their reason: Name the "},
		6:  {"Their reason: The old words were better."},
		9:  {"I have edited the file since", "Keep it short."},
		11: {"Call it total.", "The selection is lines 5 to 5"},
		12: {"data:image/", "Renamed."},
		18: {"The notes are finished."}, // the other window's turn
	})
	wasTold(t, shop, len(shopReplies), map[int][]string{0: {`"model":"scripted"`, "tea"}, 7: {"Plan the meals.", "No meat, please."}})
}

// wasTold checks how many requests a model got, and words in some of them.
func wasTold(t *testing.T, model *modelserver.Server, count int, told map[int][]string) {
	t.Helper()
	requests := model.Requests()
	if len(requests) != count {
		t.Fatalf("the model got %d requests, want %d", len(requests), count)
	}
	for i, all := range told {
		for _, words := range all {
			if !bytes.Contains(requests[i], []byte(words)) {
				t.Errorf("request %d lacks %q:\n%s", i, words, requests[i])
			}
		}
	}
}

// holdUntilReleased makes the file "held", and waits for the journey to make "released".
func holdUntilReleased(ctx context.Context, t *testing.T, work string) {
	if err := os.WriteFile(filepath.Join(work, "held"), nil, 0o600); err != nil {
		t.Error(err)
	}
	for poll := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-poll {
		if _, err := os.Stat(filepath.Join(work, "released")); err == nil {
			return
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
