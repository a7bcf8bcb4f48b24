//go:build !windows

package golden

import (
	"os"
	"strings"
	"testing"
)

const editsTwice = `window 100000
call edit_file {"path":"a.txt","old":"one","new":"two"}
call write_file {"path":"b.txt","content":"b\n"}
say Finished.
`

func TestTheFirstQuestionOffersASandboxAndTheDoorCanSendWorkBack(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"a.txt": "one\n"})
	server := d.model(editsTwice + `call edit_file {"path":"a.txt","old":"two","new":"three"}` + "\nsay Finished.")
	d.run("project", "approve", ".", "--yes")
	s := d.start("run", "Do it.")
	s.expect("> Go on in a sandbox")
	s.press(keyEnter)
	s.expect("Apply the sandbox's work?")
	s.expect("No, drop it")
	if d.read("a.txt") != "one\n" || !strings.Contains(s.text(), "Verdict, not checked") {
		t.Fatalf("a.txt holds %q, and the screen:\n%s", d.read("a.txt"), s.text())
	}
	s.press(keyUp, keyUp, keyUp, keyEnter)
	s.answer("What is wrong?", "It should say three.")
	s.expect("Apply the sandbox's work?")
	s.expect("No, drop it")
	s.press(keyEnter)
	s.exits(0)
	if told := lastSaid(server.Requests()[3]); !strings.HasSuffix(told, "It should say three.") || d.read("a.txt") != "three\n" || d.read("b.txt") != "b\n" {
		t.Errorf("the model was told %q, and the screen shows:\n%s", told, s.text())
	}
	s.waitFor("5 steps")
	if strings.Contains(s.text(), "Not done") {
		t.Errorf("the receipt lists what was done in the end as refused:\n%s", s.text())
	}
	d.run("change", "undo", "--yes")
	if d.read("a.txt") != "one\n" {
		t.Errorf("one undo leaves %q", d.read("a.txt"))
	}
}

func TestAlwaysInASandboxHoldsForTerminalsAndNotForScripts(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"a.txt": "one\n"})
	server := d.model(strings.Repeat(editsTwice, 3))
	d.run("project", "approve", ".", "--yes")
	s := d.start("run", "Do it.")
	s.expect("Always use a sandbox")
	s.press(keyDown, keyEnter)
	s.expect("No, drop it")
	s.press(keyUp, keyEnter)
	s.exits(3)
	if listed := d.run("change", "list"); strings.Contains(listed, "pending") || d.read("a.txt") != "one\n" {
		t.Errorf("the dropped work is there still: %s", listed)
	}

	s = d.start("run", "Do it.")
	s.expect("Working in a sandbox, as you agreed earlier")
	s.expect("No, drop it")
	s.press(keyUp, keyUp, keyEnter)
	s.exits(3)
	if first := lastSaid(server.Requests()[3]); !strings.Contains(first, "in a sandbox") || !strings.Contains(d.run("change", "list"), "pending") {
		t.Errorf("the second run began with %q, and shows:\n%s", first, s.text())
	}

	if receipt := d.run("run", "Do it.", "--allow", "write", "--json"); strings.Contains(receipt, `"sandbox"`) {
		t.Errorf("a script got a sandbox: %s", receipt)
	}
}

func TestLeavingTheReviewAppliesNothingAndKeepsTheWork(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"a.txt": "one\n"})
	d.model(strings.Repeat(editsTwice, 2))
	d.run("project", "approve", ".", "--yes")
	for _, key := range []string{keyCtrlC, keyCtrlD} {
		s := d.start("run", "Do it.", "--sandbox")
		s.expect("No, drop it")
		s.press(key)
		s.exits(130)
	}
	if listed := d.run("change", "list"); strings.Count(listed, "pending") != 2 || d.read("a.txt") != "one\n" {
		t.Errorf("a.txt holds %q, and the changes are:\n%s", d.read("a.txt"), listed)
	}
}

func TestAPartOrAnEditOfTheWorkHasNoVerdictAndTheRestGoesOn(t *testing.T) {
	needBubblewrap(t)
	t.Parallel()
	d := newDesk(t, map[string]string{"a.txt": "one\n", ".localagent/commands.toml": "[test]\nrun = ['true']\n"})
	d.check(os.WriteFile(d.path("../editor"), []byte("#!/bin/sh\necho mine >> \"$1\"\n"), 0o755))
	d.env = []string{"EDITOR=" + d.path("../editor")}
	d.model(editsTwice + "say Nothing more.")
	d.run("project", "approve", ".", "--yes")
	s := d.start("run", "Do it.", "--sandbox", "--verify", "test")
	s.expect("Verdict, passed")
	s.expect("No, drop it")
	s.press("p", keyEnter)
	s.expect("Leave it")
	s.press(keyEnter)
	s.expect("b.txt (added")
	s.expect("Leave it")
	s.press("l", keyEnter)
	s.exits(0)
	s.waitFor("not checked: the test command passed, but on other files")

	s = d.start("run", "Go on.", "--continue", "--verify", "test")
	s.expect("Verdict, passed")
	s.expect("No, drop it")
	s.press("e", keyEnter)
	s.expect("go back")
	s.press(keyEnter)
	s.exits(0)
	s.waitFor("not checked: the test command passed, but on other files")
	if d.read("a.txt") != "two\n" || d.read("b.txt") != "b\nmine\n" || strings.Contains(d.run("change", "list"), "pending") {
		t.Errorf("the files hold %q and %q, and the changes are:\n%s", d.read("a.txt"), d.read("b.txt"), d.run("change", "list"))
	}
}
