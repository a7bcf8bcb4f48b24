//go:build !windows

package golden

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"localagent/golden/modelserver"
)

func startChat(t *testing.T, script string, files map[string]string, flags ...string) (*desk, *modelserver.Server, *screen) {
	t.Helper()
	d := newDesk(t, files)
	server := d.model(script)
	d.run("project", "approve", ".", "--yes")
	s := d.start(append([]string{"chat"}, flags...)...)
	s.expect(readsLine)
	return d, server, s
}

// send types a message, and waits for the next prompt.
func (s *screen) send(keys ...string) {
	s.t.Helper()
	s.press(append(keys, keyEnter)...)
	s.expect(readsLine)
}

// wantLastMessage checks how the last message of the latest request ends.
func wantLastMessage(t *testing.T, server *modelserver.Server, requests int, ending string) {
	t.Helper()
	sent := server.Requests()
	if len(sent) != requests {
		t.Fatalf("there were %d requests, want %d", len(sent), requests)
	}
	var request struct{ Messages []struct{ Content string } }
	if err := json.Unmarshal(sent[requests-1], &request); err != nil {
		t.Fatal(err)
	}
	if got := request.Messages[len(request.Messages)-1].Content; !strings.HasSuffix(got, ending) {
		t.Fatalf("the model was sent %.500q, want %.500q at its end", got, ending)
	}
}

func TestChatEditsLinesAndRecallsThemMaskedInTheNextChat(t *testing.T) {
	const key = "sk-proj-Zx81kQ0pLm3Vb7Nc2Rt5Yw9Ha4Jd6Fg0Se"
	d, server, s := startChat(t, "say Fine.", nil)
	s.send("dropped", keyCtrlC, "日本x語", "\x1b[D", "\x7f", "\x1b[15~", "\x1b[1~", "say ")
	s.expect("Fine.")
	s.expect(readsLine)
	wantLastMessage(t, server, 1, "say 日本語")
	s.send("use ", key)
	s.press(keyCtrlD)
	s.exits(0)
	if strings.Contains(s.text(), "Changed") {
		t.Errorf("a turn that did nothing has a receipt:\n%s", s.text())
	}

	s = d.start("chat")
	s.expect(readsLine)
	s.press(keyUp)
	s.waitFor("you> use [secret:")
	s.send(keyUp)
	wantLastMessage(t, server, 3, "say 日本語")
	s.press("/exit", keyEnter)
	s.exits(0)

	d.run("history", "delete", "--all", "--yes")
	s = d.start("chat")
	s.expect(readsLine)
	s.send(keyUp, "alone")
	if sent := server.Requests(); strings.Contains(string(sent[3]), "日本") {
		t.Errorf("a deleted line was recalled: %s", sent[3])
	}
}

func TestChatTakesAPasteAsOneMessage(t *testing.T) {
	_, server, s := startChat(t, "say Fine.", nil)
	s.send("see: \x1b[200~/undo\r\tif x {\r\n}\x1b]0;title\a\x1b[201~ ok?")
	wantLastMessage(t, server, 1, "see: /undo\n\tif x {\n}\x1b]0;title\a ok?")
	if strings.Contains(s.raw(), "\x1b]0;") {
		t.Error("pasted text steered the terminal")
	}

	long := "start" + strings.Repeat("\ta line of a long paste, 日本語\r", 2000)
	s.press("\x1b[200~", long, "end\x1b[201~")
	s.waitFor("you> [2001 lines pasted]")
	s.send()
	wantLastMessage(t, server, 2, strings.ReplaceAll(long, "\r", "\n")+"end")

	// One Backspace takes a whole paste, and one past the limit is refused.
	s.press("\x1b[200~a\rb\x1b[201~\x7f", "\x1b[200~", strings.Repeat("x", 2<<20), "\x1b[201~")
	s.waitFor("over the limit")
	s.send("only this")
	wantLastMessage(t, server, 3, "only this")
}

func TestChatCompletesFilesAndCommands(t *testing.T) {
	_, server, s := startChat(t, "say Fine.", map[string]string{"src/alpha.go": "package alpha\n", "src/also.go": "", ".env": "A=b"})
	s.press("read @\t\t")
	s.waitFor("you> read @src/al")
	s.press("\t")
	s.waitFor("@src/alpha.go  @src/also.go")
	s.send("p\t")
	wantLastMessage(t, server, 1, "Task: read @src/alpha.go")
	if !strings.Contains(string(server.Requests()[0]), "package alpha") {
		t.Error("the file was not attached")
	}
	s.send("/he\t")
	s.waitFor("/compact")
}

func TestChatSurvivesCtrlCAndFailuresButNotTheStop(t *testing.T) {
	d, server, s := startChat(t, "hang\nstatus 400 bad day\nsay Still here.", nil)
	s.press("one", keyEnter)
	s.waitUntil("the request", func() bool { return len(server.Requests()) == 1 })
	s.press(keyCtrlC)
	s.expect("Cancelled.")
	s.expect(readsLine)
	s.send("two")
	s.waitFor("bad day")
	s.send("three")
	s.waitFor("Still here.")
	d.run("stop")
	s.exits(6)
	wantLastMessage(t, server, 3, "three")
}

func TestAnOpenChatKeepsWhatOtherCommandsDidToItsConversation(t *testing.T) {
	const note = "Zebras are counted in pairs"
	d, server, s := startChat(t, "say Seen.", nil)
	s.send(note)
	d.run("memory", "add", note)
	d.run("memory", "clear", "project", "--yes")
	d.run("run", "from elsewhere", "--continue")
	s.send("go on")
	wantLastMessage(t, server, 3, "go on")
	if sent := string(server.Requests()[2]); strings.Contains(sent, note) || !strings.Contains(sent, "from elsewhere") {
		t.Errorf("the model was sent %s", sent)
	}
}

func TestChatSharesTheKeyboardWithQuestions(t *testing.T) {
	d := newDesk(t, map[string]string{"a.txt": "one\n"})
	d.model("call edit_file {\"path\": \"a.txt\", \"old\": \"one\", \"new\": \"two\"}\nsay Done.")
	d.env = []string{"EDITOR=sed -i.bak s/two/three/"}
	s := d.start("chat")
	choose := func(question, keys string) {
		s.expect(question)
		s.expect("Yes")
		s.press(keys, keyEnter)
	}
	choose("Approve", "")
	s.expect(readsLine)
	s.press("edit it", keyEnter)
	choose("Apply", "edit")
	choose("as you left it?", "")
	s.expect(readsLine)
	if got := d.read("a.txt"); got != "three\n" {
		t.Fatalf("a.txt holds %q", got)
	}
	s.press("/undo", keyEnter)
	choose("Undo run", "")
	s.expect(readsLine)
	if got := d.read("a.txt"); got != "one\n" {
		t.Fatalf("a.txt holds %q", got)
	}
	d.check(s.cmd.Process.Signal(syscall.SIGTERM))
	s.expect("\x1b[?2004l")
	s.exits(130)
}
