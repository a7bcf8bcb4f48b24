//go:build !windows

package golden

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"localagent/core/testbed"
	"localagent/golden/modelserver"
)

const keyEscape = "\x1b"

// heldChat starts a chat whose model gives its first reply only after release.
func heldChat(t *testing.T, replies ...modelserver.Reply) (d *desk, server *modelserver.Server, s *screen, release func()) {
	t.Helper()
	d = newDesk(t, map[string]string{"a.txt": "one\n", "b.txt": "bee\n"})
	asked, released := make(chan struct{}), make(chan struct{})
	replies[0].Before = func() {
		close(asked)
		select {
		case <-released:
		case <-t.Context().Done():
		}
	}
	server = modelserver.Start(replies)
	t.Cleanup(server.Close)
	d.check(useServer(d.path("../data"), "openai", server.URL))
	d.run("project", "approve", ".", "--yes")
	s = d.start("chat")
	s.expect(readsLine)
	s.press("begin", keyEnter)
	s.waitUntil("the first request", func() bool {
		select {
		case <-asked:
			return true
		default:
			return false
		}
	})
	return d, server, s, func() { close(released) }
}

func TestWhatIsTypedDuringATurnReachesTheModelAtItsNextStep(t *testing.T) {
	t.Parallel()
	_, server, s, release := heldChat(t, calls("read_file", "path", "a.txt"), answers())
	s.press("use tabs as in @b.txt")
	s.waitFor("you> use tabs")
	s.press(keyEnter)
	s.waitFor("next> use tabs")
	s.press("/context", keyEnter)
	s.waitFor("next> /context")
	s.press("half a thou")
	s.waitFor("you> half a thou")
	release()
	s.waitFor("The context is")
	s.expect(readsLine)
	s.waitFor("%\nyou> half a thou")
	wantLastMessage(t, server, 2, "use tabs as in @b.txt")
	if sent := lastSaid(server.Requests()[1]); !strings.Contains(sent, "bee") {
		t.Errorf("the file was not attached: %s", sent)
	}
	s.waitFor("you> use tabs as in @b.txt\n")
	s.waitFor("Finished.\n\nyou> /context")
	if strings.Contains(s.text(), "next>") || strings.Contains(s.text(), "Esc interrupts") {
		t.Errorf("the footer was left behind:\n%s", s.text())
	}
}

func TestEscapeInterruptsAndPutsWaitingMessagesBack(t *testing.T) {
	t.Parallel()
	_, server, s, _ := heldChat(t, answers(), answers())
	s.press("not that", keyEnter)
	s.waitFor("next> not that")
	s.press("/new", keyEnter)
	s.waitFor("next> /new")
	s.press(keyEscape)
	s.expect("Cancelled.")
	s.expect("Not run: /new")
	s.expect(readsLine)
	s.waitFor("you> not that")
	s.send(" way")
	wantLastMessage(t, server, 2, "not that way")
}

func TestNothingTypedAheadAnswersAQuestionOrIsLostToIt(t *testing.T) {
	t.Parallel()
	d, server, s, release := heldChat(t, edits("a.txt", "one", "two"), answers())
	s.press("ye")
	s.waitFor("you> ye")
	release()
	s.waitFor("A question is waiting")
	s.press("s", keyEnter, keyEnter)
	s.waitFor("> Go on in a sandbox")
	// Text that starts like an option and goes on otherwise is a message too.
	s.press("note this")
	s.waitFor("you> note this")
	s.press(keyEscape)
	s.waitFor("> Go on in a sandbox")
	d.wantFile("a.txt", "one\n")
	s.send("no")
	d.wantFile("a.txt", "one\n")
	wantLastMessage(t, server, 2, "yes")
	s.waitFor("you> note this")
}

func TestATypedCommandIsSharedMaskedAndThenCommitted(t *testing.T) {
	t.Parallel()
	const secret = "plain-words-as-a-key"
	d := newDesk(t, map[string]string{".env": "API_TOKEN=" + secret + "\n", ".gitignore": ".env\n"})
	d.env = []string{"GIT_AUTHOR_NAME=Ada", "GIT_COMMITTER_NAME=Ada", "EMAIL=ada@example.com", "SHELL=/bin/sh"}
	d.check(exec.Command(testbed.Program(t, "git"), "init", "-q", d.path("")).Run())
	server := d.model(`say {"findings":[{"path":"a.txt","line":1,"severity":"low","problem":"Too short.","code":"made"}]}` +
		"\nsay ```go\\nreturn \"x\"\\n```\nsay Add a file")
	d.run("project", "approve", ".", "--yes")
	s := d.start("chat")
	s.expect(readsLine)
	s.send("!echo made > a.txt; cat .env; exit 3")
	s.waitFor("exit status 3")
	s.send("/review")
	s.send("why?")
	if sent := lastSaid(server.Requests()[1]); strings.Contains(sent, secret) || !strings.Contains(sent, "API_TOKEN=") ||
		!strings.Contains(sent, "status 3") || !strings.Contains(sent, "a.txt:1: low: Too short.") {
		t.Errorf("the model was sent %s", sent)
	}
	if !strings.Contains(s.raw(), "\x1b[35mreturn") {
		t.Errorf("the code is not highlighted: %q", s.raw())
	}
	s.press("/commit", keyEnter)
	s.expect("Enter takes the draft")
	s.press(keyEnter)
	s.expect("> Yes")
	s.send()
	if log := d.run("git", "log"); !strings.Contains(log, "Add a file") {
		t.Error(log)
	}

	s = d.start("chat", "--read-only", "--continue")
	s.expect(readsLine)
	s.waitFor("you> why?\n```go\nreturn \"x\"")
	s.send("!rm a.txt")
	s.waitFor("This run is read-only")
	d.wantFile("a.txt", "made\n")
}

func TestATypedCommandStaysInASandboxThatHasNoFence(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"sub/a.txt": "one\n"})
	d.model("say Fine.")
	d.run("project", "approve", ".", "--yes")
	d.check(os.WriteFile(d.path("../data/settings.toml"), []byte("confinement = 'off'\n"+d.read("../data/settings.toml")), 0o600))
	chat := d.command([]string{"chat", "--sandbox"})
	chat.Dir = d.path("sub")
	s := d.attach(chat)
	s.expect(readsLine)
	s.send("!echo mine >> a.txt")
	s.send("/diff")
	s.waitFor(" one\n+mine")
	s.send("hello")
	s.press(keyCtrlD)
	s.exits(0)
	s.waitFor("has work that is not applied")
	d.wantFile("sub/a.txt", "one\n")
}

func TestATerminalWithoutControlsGetsANumberedMenu(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	d.env = []string{"TERM=dumb"}
	for keys, status := range map[string]int{"2\r": 3, "\r\x04": 130} {
		s := d.start("project", "approve", ".")
		s.expect("a number")
		s.press(keys)
		s.exits(status)
		if strings.Contains(s.raw(), "\x1b") {
			t.Errorf("%q", s.raw())
		}
	}
}
