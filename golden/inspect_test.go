package golden

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"localagent/core/testbed"
	"localagent/golden/modelserver"
)

// TestInspectShowsHostileRecordsAsText has lsp/vscode/test/inspect.ts use the page, and
// the console in the same browser. LOCALAGENT_SCREENSHOTS names a folder, by its full path, for pictures.
func TestInspectShowsHostileRecordsAsText(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the hostile file names cannot exist on Windows, and the keyring is GNOME's")
	}
	browser := testbed.Program(t, "chromium")
	testbed.Program(t, "npm")
	extension, err := filepath.Abs("../lsp/vscode")
	if err != nil {
		t.Fatal(err)
	}
	if os.Getenv(packagedVariable) == "" {
		if _, err := os.Stat(filepath.Join(extension, "node_modules")); err != nil {
			runLogged(t, extension, nil, "npm", "ci")
		}
		runLogged(t, extension, nil, "node", "build.mjs", "tests")
		if t.Setenv("LOCALAGENT_TEST_BINARY", binary); rerunOffline(t) {
			return
		}
	}

	work := t.TempDir()
	project, env := inspectedProject(t, work)
	writeEvalReport(t, filepath.Join(work, "eval.html"))
	link, end := servePage(t, project, env, "inspect")
	console := startConsole(t)
	runLogged(t, project, env, "node", filepath.Join(extension, "out/inspect.js"),
		link, browser, work, os.Getenv("LOCALAGENT_SCREENSHOTS"), console.link, console.project)
	end()
	console.check(t)
}

const hostileText = "<img src=x onerror=alert(1)></pre><script>alert(2)</script>\u202e\x1b[2J"

func asJSON(value any) string {
	raw, _ := json.Marshal(value)
	return string(raw)
}

func hostileCall(name string, args map[string]string) modelserver.Reply {
	return modelserver.Reply{Text: hostileText, Calls: []modelserver.Call{{Name: name, Arguments: asJSON(args)}}}
}

func settingsFor(server *modelserver.Server) string {
	return fmt.Sprintf("provider = \"openai\"\n[providers.openai]\nbase_url = %q\nmodel = %q\n", server.URL, modelserver.Model)
}

// inspectedProject has one of each kind of record, with hostile text in every field that can hold it.
func inspectedProject(t *testing.T, work string) (project string, env []string) {
	const secret, storedKey = "hunter2hunter2", "open-sesame-barley"
	home := filepath.Join(work, "home")
	server := modelserver.Start([]modelserver.Reply{
		hostileCall("write_file", map[string]string{"path": "boxed.txt", "content": "made in a sandbox\n"}),
		hostileCall("run_command", map[string]string{"name": "test"}),
		{Text: "Boxed."},

		hostileCall("read_file", map[string]string{"path": "a.txt"}),
		hostileCall(hostileText, map[string]string{hostileText: hostileText}),
		hostileCall("write_file", map[string]string{"path": "locked/" + hostileText, "content": hostileText}),
		hostileCall("edit_file", map[string]string{"path": "a.txt", "old": "before\ncache " + home, "new": "after\ncache ~"}),
		{Text: "Done: " + hostileText + secret},
		{Hang: true},
	})
	t.Cleanup(server.Close)
	repairer := modelserver.Start([]modelserver.Reply{
		{Text: "total = 100", Continues: true}, {Text: "shipping = 5"}, {Text: `price = "1`},
		{Text: "```\nprice = 100\nshipping = 5\ntotal = 105\n```"},
	})
	t.Cleanup(repairer.Close)
	testbed.WriteFiles(t, work, map[string]string{
		"data/settings.toml": settingsFor(server),
		"data/policy.toml": fmt.Sprintf("[[rule]]\nid = %s\nkind = \"write\"\ntarget = \"locked/**\"\neffect = \"deny\"\nreason = %[1]s\n",
			asJSON(hostileText)),
		"data/workflows/peek.toml": "[inputs.why]\n\n[[step]]\nid = \"read\"\ntool = \"read_file\"\nargs = { path = \"a.txt\" }\n",
		"data/workflows/stamp.toml": "rollback = true\n[[step]]\nid = \"stamp\"\ntool = \"run_command\"\nargs = { name = \"build\" }\n" +
			"[[step]]\nid = \"keep\"\nconfirm = \"Keep it?\"\n",
		"home/.keep": "",
		"<b>/.localagent/commands.toml": "[test]\nrun = [\"localagent\", \"demo\", \"--check\", \"order.toml\"]\n" +
			"[build]\nrun = [\"sh\", \"-c\", \"echo stamped > stamp.txt\"]\n",
		"<b>/order.toml": "price = 100\nshipping = 5\ntotal = 95\n",
		"<b>/stamp.txt":  "blank\n",
		"<b>/a.txt": strings.Join([]string{
			hostileText, "the word before", "cache " + home + "/x", secret + " " + storedKey, strings.Repeat("wide", 200), "",
		}, "\n"),
	})
	project, env = filepath.Join(work, "<b>"), append(environment(work), "SOME_API_KEY="+secret)
	env = storeInSystemKeyring(t, project, env, "openai", storedKey)
	for _, args := range [][]string{
		{"project", "approve", ".", "--yes"},
		{"memory", "add", hostileText, "--category", "<i>"},
		{"memory", "add", "Parcel labels are printed by Hermes.", "--about", "Hermes"},
		{"memory", "add", "Restart it with systemctl.", "--about", "Hermes"},
		{"run", "Mend the total", "--base-url", repairer.URL, "--model", "tiny-1.5b", "--attempts", "20",
			"--allow", "write", "--allow", "command:test"},
		{"run", "Work in a box", "--sandbox", "--allow", "write", "--allow", "command:test"},
		{"workflow", "run", "peek", "--input", "why=" + hostileText},
		{"run", "Fix it " + hostileText + secret, "--allow", "write"},
	} {
		runLogged(t, project, env, binary, append(args, "--json")...)
	}
	return project, env
}

// writeEvalReport compares two models. Both pass the easy task; on the hard one, one fails and the other's server does.
func writeEvalReport(t *testing.T, file string) {
	server := modelserver.Start([]modelserver.Reply{
		{Text: "It is 7."}, {Text: "No idea."}, {Text: "It is 7."}, {Status: http.StatusBadRequest, Text: "the model has crashed"},
	})
	defer server.Close()
	const task = "kind = \"find\"\nprompt = \"Which number is it?\"\nfiles.\"n.txt\" = \"7\"\nanswer.has = ['7']\n"
	work := t.TempDir()
	testbed.WriteFiles(t, work, map[string]string{
		"data/settings.toml": settingsFor(server), "home/.keep": "", "tasks/easy.toml": task, "tasks/hard.toml": task,
	})
	run := exec.Command(binary, "eval", "run", "--tasks", "tasks", "--name", "both", "--model", "whole", "--model", "flaky")
	run.Dir, run.Env = work, environment(work)
	if said, err := run.CombinedOutput(); run.ProcessState.ExitCode() != 4 {
		t.Fatalf("an evaluation with a server error ended with %v: %s", err, said)
	}
	runLogged(t, work, run.Env, binary, "eval", "report", "both", "--html", file)
}

// storeInSystemKeyring starts GNOME Keyring on a bus of its own, stores a key there, and returns the environment that reaches it.
func storeInSystemKeyring(t *testing.T, project string, env []string, name, key string) []string {
	folder := t.TempDir()
	address := "unix:path=" + filepath.Join(folder, "bus")
	testbed.WriteFiles(t, folder, map[string]string{"bus.conf": "<busconfig><listen>" + address + `</listen><policy context="default">
		<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`})
	env = append(env, "DBUS_SESSION_BUS_ADDRESS="+address, "LOCALAGENT_KEYRING=")
	bus := exec.Command(testbed.Program(t, "dbus-daemon"), "--nofork", "--print-address", "--config-file", filepath.Join(folder, "bus.conf"))
	if _, err := bufio.NewReader(startProgram(t, bus)).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	keyring := exec.Command(testbed.Program(t, "gnome-keyring-daemon"), "--foreground", "--unlock", "--components=secrets")
	keyring.Env, keyring.Stdin = append(slices.Clip(env), "HOME="+folder, "XDG_RUNTIME_DIR="+folder), strings.NewReader("login password")
	startProgram(t, keyring)
	// With no passphrase to be had, this fails until the keyring is there.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		set := exec.Command(binary, "secret", "set", name, "--yes")
		set.Dir, set.Env, set.Stdin = project, env, strings.NewReader(key)
		said, err := set.CombinedOutput()
		if err == nil {
			return env
		} else if time.Now().After(deadline) {
			t.Fatalf("%v: %s", err, said)
		}
	}
}

// startProgram returns the output of a program that lasts until the test ends.
func startProgram(t *testing.T, program *exec.Cmd) io.Reader {
	printed, err := program.StdoutPipe()
	if err == nil {
		err = program.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = program.Process.Kill()
		_ = program.Wait()
	})
	return printed
}

// servePage starts a command that serves a page. end presses Ctrl+C, and wants it to end well.
func servePage(t *testing.T, project string, env []string, args ...string) (link string, end func()) {
	page := exec.Command(binary, append(args, "--json")...)
	page.Dir, page.Env = project, env
	var started struct{ Result struct{ URL string } }
	documents := json.NewDecoder(startProgram(t, page))
	if err := documents.Decode(&started); err != nil {
		t.Fatal(err)
	}
	return started.Result.URL, func() {
		if err := page.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		if documents.More() {
			t.Error("--json printed a second document")
		}
		if err := page.Wait(); err != nil {
			t.Errorf("Ctrl+C ended the page with %v", err)
		}
	}
}
