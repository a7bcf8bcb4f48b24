//go:build !windows

package golden

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"localagent/core/testbed"
)

// gated is a project whose test command writes a file, and then waits for
// another, outside its fork. Only what a command wrote in a fork is rolled back.
func gated(t *testing.T, workflow string) *desk {
	t.Helper()
	needBubblewrap(t)
	d := newDesk(t, map[string]string{
		"a.txt":                     "one\n",
		"../gate/here":              "",
		"../data/workflows/w.toml":  workflow,
		".localagent/commands.toml": "[test]\nrun = ['sh', 'wait.sh']\nwritable = ['../gate']\n",
		"wait.sh":                   "echo made > made.txt; touch ../gate/started; n=0; while [ ! -e ../gate/open ] && [ $((n+=1)) -lt 1500 ]; do sleep 0.02; done\n",
	})
	d.run("project", "approve", ".", "--yes")
	d.run("workflow", "approve", "w", "--allow", "write", "--allow", "command:test", "--yes")
	t.Cleanup(d.openGate)
	return d
}

const gatedWorkflow = `rollback = true
[[step]]
id = "edit"
tool = "edit_file"
args = { path = "a.txt", old = "one", new = "two" }
[[step]]
id = "wait"
tool = "run_command"
args = { name = "test" }
[[step]]
id = "last"
tool = "write_file"
args = { path = "last.txt", content = "x" }
`

func (d *desk) openGate() { d.check(os.WriteFile(d.path("../gate/open"), nil, 0o644)) }

func (d *desk) present(name string) bool {
	_, err := os.Stat(d.path(name))
	return err == nil
}

func (d *desk) eventually(what string, holds func() bool) {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatalf("still waiting for %s", what)
		}
	}
}

// unattended is the product running with no terminal, beside the test.
type unattended struct {
	*exec.Cmd
	d      *desk
	output bytes.Buffer
}

func (d *desk) unattended(args ...string) *unattended {
	d.t.Helper()
	u := &unattended{Cmd: d.command(args), d: d}
	u.Stdout, u.Stderr = &u.output, &u.output
	d.check(u.Start())
	d.t.Cleanup(func() { _ = u.Process.Kill() })
	return u
}

// atGate starts the gated workflow, and returns once its command is waiting.
func (d *desk) atGate() *unattended {
	d.t.Helper()
	u := d.unattended("workflow", "run", "w")
	d.eventually("the command", func() bool { return d.present("../gate/started") })
	return u
}

func (u *unattended) ends(status int, says ...string) {
	u.d.t.Helper()
	_ = u.Wait() // the status says how it went
	if got := u.ProcessState.ExitCode(); got != status {
		u.d.t.Fatalf("%v: exit status %d, want %d\n%s", u.Args[1:], got, status, &u.output)
	}
	for _, words := range says {
		if !strings.Contains(u.output.String(), words) {
			u.d.t.Fatalf("%v does not say %q:\n%s", u.Args[1:], words, &u.output)
		}
	}
}

func (d *desk) untouched() {
	d.t.Helper()
	if d.read("a.txt") != "one\n" || d.present("made.txt") || d.present("last.txt") {
		d.t.Fatalf("A trace is left:\n%s", d.run("workflow", "show"))
	}
}

func TestFixTestsIsKilledMidStepAndResumed(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "go")
	for ending, status := range map[string]int{"a * b": 1, "a + b": 0} {
		const broken = "package sum\n\nfunc Sum(a, b int) int { return a - b }\n"
		d := newDesk(t, map[string]string{
			"go.mod": "module sum\n\ngo 1.21\n", "sum.go": broken,
			"sum_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
		})
		d.run("project", "approve", ".", "--yes")
		d.run("workflow", "approve", "fix-tests", "--allow", "write", "--allow", "command:test", "--yes")
		server := d.model(`call edit_file {"path":"sum.go","old":"a - b","new":"a / b"}` + "\nhang\n" +
			`call edit_file {"path":"sum.go","old":"a / b","new":"` + ending + `"}` + "\nsay There.")
		first := d.unattended("workflow", "run", "fix-tests")
		d.eventually("the second request", func() bool { return len(server.Requests()) == 2 })
		d.unattended("workflow", "resume").ends(1, "another localagent")
		d.check(first.Process.Kill())
		first.ends(-1)

		d.unattended("workflow", "runs").ends(0, "interrupted")
		d.unattended("workflow", "resume").ends(3, "the step fix was interrupted", "--repeat")
		d.unattended("workflow", "resume", "--repeat").ends(status)
		var shown struct{ Result struct{ Run string } }
		d.check(json.Unmarshal([]byte(d.run("workflow", "show", "--json")), &shown))
		if status == 0 {
			d.run("change", "undo", "--run", shown.Result.Run, "--yes")
		}
		if got := d.read("sum.go"); got != broken {
			t.Errorf("After %s, sum.go holds %q.", ending, got)
		}
	}
}

func TestARunIsPausedAndResumedFromAnotherProcess(t *testing.T) {
	t.Parallel()
	d := gated(t, gatedWorkflow)
	run := d.atGate()
	d.unattended("workflow", "runs").ends(0, "running")
	d.run("workflow", "pause")
	d.openGate()
	if run.ends(130, "paused before the step last"); d.present("last.txt") || d.read("a.txt") != "two\n" {
		t.Fatal("The pause did not leave things as they were.")
	}
	d.unattended("workflow", "resume").ends(0, "succeeded")
	d.read("last.txt")
}

func TestACancelledRunIsRolledBackWithWhatItsCommandChanged(t *testing.T) {
	t.Parallel()
	d := gated(t, gatedWorkflow)
	run := d.atGate()
	d.unattended("workflow", "cancel").ends(0, "Rolled back 2 changes")
	run.ends(130, "Rolled back 2 changes")
	d.untouched()

	d.check(os.Remove(d.path("../gate/started")))
	run = d.atGate()
	d.check(run.Process.Signal(os.Interrupt))
	run.ends(130, "Rolled back 2 changes")
	d.untouched()
}

func TestARollbackYieldsToTheStopADenyAndLaterEdits(t *testing.T) {
	t.Parallel()
	d := gated(t, gatedWorkflow)
	run := d.atGate()
	d.run("stop")
	run.ends(6, "Nothing was rolled back")
	d.unattended("workflow", "cancel").ends(6)
	release := d.start("stop", "release")
	release.waitFor("> Yes")
	release.press(keyEnter)
	release.exits(0)

	d.run("policy", "add", "deny", "write", "a.txt", "--yes")
	d.unattended("workflow", "cancel").ends(3, "Not rolled back. Denied: write a.txt")
	d.check(os.Remove(d.path("../data/policy.toml")))

	d.check(os.WriteFile(d.path("a.txt"), []byte("mine\n"), 0o644))
	if d.unattended("workflow", "cancel").ends(1, "that work would be lost"); d.read("a.txt") != "mine\n" {
		t.Fatal("A later edit was lost.")
	}
	d.check(os.WriteFile(d.path("a.txt"), []byte("two\n"), 0o644))
	d.unattended("workflow", "cancel").ends(0, "Rolled back 2 changes")
	d.untouched()
}

func TestARollbackAdmitsWhatACrashedCommandLeft(t *testing.T) {
	t.Parallel()
	d := gated(t, gatedWorkflow)
	run := d.atGate()
	d.check(run.Process.Kill())
	d.openGate()
	run.ends(-1)
	if d.unattended("workflow", "cancel").ends(0, "Rolled back 1 change. A crash in wait cut a command short"); d.read("a.txt") != "one\n" {
		t.Error("The edit was not taken back.")
	}
}

func TestAChangeAppliedByHandCompletesItsWaitingStep(t *testing.T) {
	t.Parallel()
	d := gated(t, gatedWorkflow)
	d.openGate()
	d.run("workflow", "revoke", "w")
	d.unattended("workflow", "run", "w").ends(3, "--allow write:a.txt")
	d.run("change", "apply", strings.Fields(d.run("change", "list"))[0], "--yes")
	d.unattended("workflow", "resume", "--allow", "command").ends(3, "--allow write:last.txt")
	d.unattended("workflow", "cancel").ends(0, "Rolled back 2 changes")
	if d.untouched(); strings.Contains(d.run("change", "list"), "pending") {
		t.Error("A proposal was left behind.")
	}
}

func TestAWorkflowAsksItsQuestionsOnATerminal(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"../data/workflows/w.toml": `rollback = true
[inputs.count]
description = "How many?"
type = "integer"
[[step]]
id = "first"
tool = "write_file"
args = { path = "a.txt", content = "{{inputs.count}}" }
[[step]]
tool = "write_file"
args = { path = "b.txt", content = "b" }
[[step]]
confirm = "Keep all {{inputs.count}}?"
`})
	d.run("project", "approve", ".", "--yes")
	for _, try := range []struct {
		keys   string
		status int
	}{{keyDown + keyEnter, 3}, {keyCtrlC, 130}, {keyEnter, 0}} {
		s := d.start("workflow", "run", "w")
		s.answerAlone("How many?", "a few")
		s.expect("is a whole number")
		s.answerAlone("How many?", "7")
		s.waitFor("[1/3] first: running")
		s.waitFor("Yes, and to all edits in this run")
		s.press(keyDown, keyEnter)
		s.expect("Keep all 7?")
		s.expect("> Yes")
		s.press(try.keys)
		if s.exits(try.status); d.present("a.txt") != (try.status == 0) || d.present("b.txt") != (try.status == 0) {
			t.Fatalf("The files do not match the answer:\n%s", s.text())
		}
	}
}
