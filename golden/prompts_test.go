//go:build !windows

package golden

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

const editThenTest = `call edit_file {"path":"order.toml","old":"95","new":"105"}
call run_command {"name":"test"}
say The **total** is right now.`

func brokenOrder(t *testing.T) *desk {
	d := newDesk(t, map[string]string{
		"order.toml":                "price = 100\r\nshipping = 5\r\ntotal = 95\r\n",
		".localagent/commands.toml": `test.run = ["localagent", "demo", "--check", "order.toml"]`,
	})
	d.run("project", "approve", ".", "--yes")
	return d
}

func (d *desk) wantFile(name, want string) {
	d.t.Helper()
	if got := d.read(name); got != want {
		d.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestTheMainJobOnATerminal(t *testing.T) {
	d := brokenOrder(t)
	d.model(editThenTest)
	s := d.start("run", "make the failing test pass")
	s.expect("\x1b[31m-total = 95")
	s.expect("\x1b[32m+total = 105")
	s.waitFor("> Go on in a sandbox")
	d.wantFile("order.toml", "price = 100\r\nshipping = 5\r\ntotal = 95\r\n")
	s.press("y", keyEnter)
	s.expect("localagent demo --check order.toml")
	s.expect("Always, in this project: command test")
	s.press("y", keyEnter)
	s.exits(0)
	for _, line := range []string{"The total is right now.", "Changed  order.toml (+1 -1)", "order.toml: passed", "Undo     localagent change undo"} {
		s.waitFor(line)
	}
	d.wantFile("order.toml", "price = 100\r\nshipping = 5\r\ntotal = 105\r\n")

	s = d.start("change", "undo")
	s.waitFor("> Yes")
	s.press(keyEnter)
	s.exits(0)
	d.wantFile("order.toml", "price = 100\r\nshipping = 5\r\ntotal = 95\r\n")
	d.run("audit", "verify")
}

func TestARunInAFolderThatIsNotApprovedAsksThereAndThen(t *testing.T) {
	d := newDesk(t, nil)
	server := d.model("say Hello.")
	s := d.start("run", "task")
	s.expect("> Yes")
	s.press("n", keyEnter)
	s.exits(3)
	if len(server.Requests()) != 0 {
		t.Fatal("the model was asked after a no")
	}
	s = d.start("run", "task")
	s.expect("> Yes")
	s.press(keyEnter)
	s.exits(0)
	s.waitFor("Hello.")
}

func TestARefusalGoesBackToTheModelWithItsReason(t *testing.T) {
	d := brokenOrder(t)
	d.env = []string{"NO_COLOR=1"}
	server := d.model(`call edit_file {"path":"order.toml","old":"95","new":"105"}` + "\nsay Understood.")
	s := d.start("run", "task")
	s.expect("tell the model why")
	s.press("n", keyDown, keyEnter)
	s.answer("Why not?", "change the price instead")
	s.exits(0)
	if s.waitFor("Changed   nothing"); !bytes.Contains(server.Requests()[1], []byte("change the price instead")) {
		t.Errorf("the model was sent %s", server.Requests()[1])
	}
	if colour := regexp.MustCompile(`\x1b\[[0-9;]*m`).FindString(s.raw()); colour != "" {
		t.Errorf("%q was written under NO_COLOR", colour)
	}
}

func TestASmallModelRevisesForAReasonAndIsNotAskedToExplainABareNo(t *testing.T) {
	d := brokenOrder(t)
	server := d.model("pick to change\nsay ```\\nprice = 100\\nshipping = 5\\ntotal = 106\\n```\npick edit\n" +
		"say ```\\nprice = 100\\nshipping = 5\\ntotal = 105\\n```")
	s := d.start("run", "Fix the total in order.toml", "--model", "tiny-1.5b")
	s.expect("+total = 106")
	s.expect("tell the model why")
	s.press("n", keyDown, keyEnter)
	s.answer("Why not?", "it is one too many")
	s.expect("+total = 105")
	s.expect("tell the model why")
	s.press("n", keyEnter)
	s.exits(0)
	s.waitFor("You said no, so the change was not made.")
	d.wantFile("order.toml", "price = 100\r\nshipping = 5\r\ntotal = 95\r\n")
	if requests := server.Requests(); len(requests) != 4 || !regexp.MustCompile(`total = 106.*corrected: it is one too many`).Match(requests[3]) {
		t.Errorf("the model was sent %s", requests)
	}
}

func TestARevisionStartsFromWhatThePersonSavedMeanwhile(t *testing.T) {
	d := brokenOrder(t)
	server := d.model("pick to change\nsay ```\\nprice = 100\\nshipping = 5\\ntotal = 106\\n```\npick edit\n" +
		"say ```\\nprice = 200\\nshipping = 5\\ntotal = 205\\n```")
	s := d.start("run", "Fix the total in order.toml", "--model", "tiny-1.5b")
	s.expect("tell the model why")
	d.check(os.WriteFile(d.path("order.toml"), []byte("price = 200\nshipping = 5\ntotal = 95\n"), 0o644))
	s.press("n", keyDown, keyEnter)
	s.answer("Why not?", "add them up again")
	s.expect("tell the model why")
	s.press("n", keyEnter)
	s.exits(0)
	if second := server.Requests()[3]; bytes.Contains(second, []byte("price = 100")) || !regexp.MustCompile(`price = 200.*add them up again`).Match(second) {
		t.Errorf("the model was sent %s", second)
	}
}

func TestAPartIsNotSwappedForItsWholeFileInTheReport(t *testing.T) {
	var long strings.Builder
	for i := range 400 {
		fmt.Fprintf(&long, "def filler_%d():\n    return %d\n\n", i, i)
	}
	d := newDesk(t, map[string]string{"shop.py": long.String() + "def discount():\n    return 0\n"})
	d.run("project", "approve", ".", "--yes")
	server := d.model("pick for information\npick edit\nsay ```\\ndef discount():\\n    return 5\\n```\nsay Done.")
	d.run("run", "Make discount return 5", "--model", "tiny-1.5b", "--allow", "write")
	d.wantFile("shop.py", long.String()+"def discount():\n    return 5\n")
	if report := server.Requests()[3]; bytes.Contains(report, []byte("filler_100")) {
		t.Errorf("the model was sent the whole file, in %d bytes", len(report))
	}
}

func TestAlwaysIsStoredForThatTargetOnly(t *testing.T) {
	d := brokenOrder(t)
	d.model(editThenTest)
	s := d.start("run", "task")
	s.expect("Always, in this project: write order.toml")
	s.press("always,", keyEnter)
	s.expect("Always, in this project: command test")
	s.press(keyCtrlC)
	s.exits(130)
	for target, want := range map[string]string{"order.toml": "allow", "other.toml": "confirm"} {
		if got := d.run("policy", "explain", "write", target); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", target, got)
		}
	}
}

func TestSingleFilesAndHunksCanBeTaken(t *testing.T) {
	gap := strings.Repeat("-\n", 10)
	d := newDesk(t, map[string]string{"a.txt": "one\n" + gap + "two\n", "b.txt": "three\n"})
	d.run("project", "approve", ".", "--yes")
	d.model(`call edit_file {"path":"a.txt","old":"one","new":"1"}
and edit_file {"path":"a.txt","old":"two","new":"2"}
and edit_file {"path":"b.txt","old":"three","new":"3"}
say Thanks.`)
	s := d.start("run", "task")
	for _, turn := range [][2]string{{"Pick files", "p"}, {"a.txt (modified", "p"}, {"Hunk 1 of 2", "l"}, {"Hunk 2 of 2", "t"}, {"b.txt (modified", "l"}} {
		s.expect(turn[0])
		s.press(turn[1], keyEnter)
	}
	s.exits(0)
	d.wantFile("a.txt", "one\n"+gap+"2\n")
	d.wantFile("b.txt", "three\n")
}

func TestTheResultCanBeEditedFirst(t *testing.T) {
	d := brokenOrder(t)
	d.check(os.WriteFile(d.path("../editor"), []byte("#!/bin/sh\necho '# checked' >> \"$1\"\n"), 0o755))
	d.env = []string{"EDITOR=" + d.path("../editor")}
	d.model(`call edit_file {"path":"order.toml","old":"95","new":"105"}` + "\nsay Thanks.")
	s := d.start("run", "task")
	s.expect("Edit the result")
	s.press("e", keyEnter)
	s.expect("+# checked")
	s.expect("go back")
	s.press(keyEnter)
	s.exits(0)
	d.wantFile("order.toml", "price = 100\r\nshipping = 5\r\ntotal = 105\r\n# checked\r\n")
}

func TestAModelsTextCannotSteerTheTerminal(t *testing.T) {
	d := brokenOrder(t)
	d.model(`call write_file {"path":"a\u001b[2J.txt","content":"x\u001b[2J\u202ey"}` + "\nsay bye \x1b[2J\u202e")
	s := d.start("run", "task")
	s.expect("tell the model why")
	s.press("y", keyEnter)
	s.exits(0)
	if strings.Contains(s.raw(), "\x1b[2J") || strings.Contains(s.raw(), "\u202e") {
		t.Errorf("%q", s.raw())
	}
}

func TestASilentModelShowsTheTimeAndEndsWithTheStop(t *testing.T) {
	d := brokenOrder(t)
	d.model("hang")
	s := d.start("run", "task")
	s.waitFor("Waiting for m (1s)")
	d.run("stop")
	s.exits(6)

	s = d.start("stop", "release", "--yes")
	s.expect("> Yes")
	s.press(keyEnter)
	s.exits(0)

	d.model(editThenTest)
	s = d.start("run", "task")
	s.expect("tell the model why")
	d.run("stop")
	s.exits(6)
	d.wantFile("order.toml", "price = 100\r\nshipping = 5\r\ntotal = 95\r\n")
}
