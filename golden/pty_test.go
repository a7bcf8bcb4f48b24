//go:build !windows

package golden

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"

	"localagent/golden/modelserver"
)

// Keys, as a terminal sends them.
const (
	keyEnter = "\r"
	keyUp    = "\x1b[A"
	keyDown  = "\x1b[B"
	keyCtrlC = "\x03"
	keyCtrlD = "\x04"
)

const (
	screenColumns, screenRows = 100, 60
	screenPatience            = 20 * time.Second
)

// desk is a folder laid out like a transcript's: project, data and home.
type desk struct {
	t    *testing.T
	work string
	// env adds to environment(work).
	env []string
}

// newDesk makes a project with the given files. It is not yet approved.
func newDesk(t *testing.T, files map[string]string) *desk {
	t.Helper()
	d := &desk{t: t, work: t.TempDir()}
	for _, folder := range []string{"project", "home"} {
		d.check(os.MkdirAll(filepath.Join(d.work, folder), 0o755))
	}
	for name, content := range files {
		d.check(os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
		d.check(os.WriteFile(d.path(name), []byte(content), 0o644))
	}
	return d
}

func (d *desk) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// path is where a name lies, from the project: "../data/settings.toml" works too.
func (d *desk) path(name string) string { return filepath.Join(d.work, "project", name) }

func (d *desk) read(name string) string {
	d.t.Helper()
	raw, err := os.ReadFile(d.path(name))
	d.check(err)
	return string(raw)
}

// model starts a scripted server, and makes it the one that the product uses.
func (d *desk) model(script string) *modelserver.Server {
	d.t.Helper()
	replies, err := modelserver.ParseScript(script)
	d.check(err)
	server := modelserver.Start(replies)
	d.t.Cleanup(server.Close)
	d.check(useServer(filepath.Join(d.work, "data"), "openai", server.URL))
	return server
}

func (d *desk) command(args []string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = d.path("."), append(append(environment(d.work), "TERM=xterm"), d.env...)
	return cmd
}

// run runs the product with no terminal. It must succeed.
func (d *desk) run(args ...string) string {
	d.t.Helper()
	output, err := d.command(args).CombinedOutput()
	if err != nil {
		d.t.Fatalf("localagent %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

// screen is the product running on a pseudo-terminal.
type screen struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	display  vt10x.Terminal
	ended    chan struct{}

	mu     sync.Mutex
	output []byte
	// expected is how much of the output expect has used up.
	expected int
}

// start runs the product on a terminal, and ends it with the test.
func (d *desk) start(args ...string) *screen {
	d.t.Helper()
	return d.attach(d.command(args))
}

// attach does the same for any program.
func (d *desk) attach(cmd *exec.Cmd) *screen {
	d.t.Helper()
	s := &screen{t: d.t, cmd: cmd, ended: make(chan struct{})}
	var err error
	s.keyboard, err = pty.StartWithSize(s.cmd, &pty.Winsize{Cols: screenColumns, Rows: screenRows})
	d.check(err)
	// The writer answers questions about the cursor's position.
	s.display = vt10x.New(vt10x.WithSize(screenColumns, screenRows), vt10x.WithWriter(s.keyboard))
	go s.watch()
	d.t.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		_ = s.keyboard.Close()
		<-s.ended
	})
	return s
}

func (s *screen) watch() {
	defer close(s.ended)
	var pending []byte
	for buffer := make([]byte, 4096); ; {
		n, err := s.keyboard.Read(buffer)
		// The display takes whole characters only.
		pending = append(pending, buffer[:n]...)
		shown, _ := s.display.Write(pending)
		pending = pending[shown:]
		s.mu.Lock()
		s.output = append(s.output, buffer[:n]...)
		s.mu.Unlock()
		if err != nil {
			_ = s.cmd.Wait()
			return
		}
	}
}

// text is what the screen shows now, without trailing blanks.
func (s *screen) text() string {
	var lines []string
	for line := range strings.Lines(s.display.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// raw is every byte that the product has written, escape sequences included.
func (s *screen) raw() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.output)
}

func (s *screen) waitUntil(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(screenPatience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("still waiting for %s; the screen shows:\n%s", what, s.text())
		}
	}
}

// waitFor waits until text is anywhere on the screen.
func (s *screen) waitFor(text string) {
	s.t.Helper()
	s.waitUntil(text, func() bool { return strings.Contains(s.text(), text) })
}

// expect waits for raw output that follows whatever the last expect found. Use
// it for a question that is asked more than once.
func (s *screen) expect(text string) {
	s.t.Helper()
	s.waitUntil(text, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		at := bytes.Index(s.output[s.expected:], []byte(text))
		if at >= 0 {
			s.expected += at + len(text)
		}
		return at >= 0
	})
}

// press types keys.
func (s *screen) press(keys ...string) {
	s.t.Helper()
	if _, err := s.keyboard.WriteString(strings.Join(keys, "")); err != nil {
		s.t.Fatalf("%v; the screen shows:\n%s", err, s.text())
	}
}

// readsLine is how a prompt for a line starts: it turns bracketed paste on.
const readsLine = "\x1b[?2004h"

// answerAlone is answer for a question that survey asks. That asks the terminal twice
// where the cursor is, and may drop keys that come before the replies.
func (s *screen) answerAlone(question, line string) {
	s.t.Helper()
	s.expect(question)
	s.expect("\x1b[6n")
	s.expect("\x1b[6n")
	time.Sleep(50 * time.Millisecond)
	s.press(line, keyEnter)
}

// answer waits for a question that takes a line of text and follows a menu, and types it.
func (s *screen) answer(question, line string) {
	s.t.Helper()
	s.expect(readsLine)
	s.expect(question)
	s.press(line, keyEnter)
}

// exits waits for the product to end, and wants that status.
func (s *screen) exits(status int) {
	s.t.Helper()
	s.waitUntil("the end", func() bool {
		select {
		case <-s.ended:
			return true
		default:
			return false
		}
	})
	if got := s.cmd.ProcessState.ExitCode(); got != status {
		s.t.Fatalf("exit status %d, want %d; the screen shows:\n%s", got, status, s.text())
	}
}

func TestAQuestionOnATerminalIsAnsweredWithKeys(t *testing.T) {
	d := newDesk(t, map[string]string{"a.txt": "a\n"})
	for _, try := range []struct {
		keys   string
		status int
	}{{keyDown + keyEnter, 3}, {keyCtrlC, 130}, {keyDown + keyUp + keyEnter, 0}} {
		s := d.start("project", "approve", ".")
		s.waitFor("> Yes")
		s.press(try.keys)
		s.exits(try.status)
	}
	d.run("file", "read", "a.txt")
}
