package golden

import (
	"bytes"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"localagent/golden/modelserver"
)

// A daemon is a process that goes on while a test talks to it.
type daemon struct {
	t       *testing.T
	command *exec.Cmd
	ended   chan struct{}
	syncBuffer
}

// A syncBuffer can be read while it is written.
type syncBuffer struct {
	mu      sync.Mutex
	printed bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.printed.Write(p)
}

func (b *syncBuffer) output() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.printed.String()
}

// startDaemon starts a command, which ends with the test at the latest.
func startDaemon(t *testing.T, command *exec.Cmd) *daemon {
	t.Helper()
	d := &daemon{t: t, command: command, ended: make(chan struct{})}
	command.Stdout, command.Stderr = d, d
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = command.Wait()
		close(d.ended)
	}()
	t.Cleanup(func() {
		d.kill()
		if t.Failed() {
			t.Logf("%q printed:\n%.6000s", command.Args[1:], d.output())
		}
	})
	return d
}

func (d *daemon) kill() {
	_ = d.command.Process.Kill()
	<-d.ended
}

// expect waits for output that matches, and returns the match and its groups.
func (d *daemon) expect(pattern string) (groups []string) {
	d.t.Helper()
	wanted := regexp.MustCompile(pattern)
	pollUntil(d.t, pattern, func() bool {
		select {
		case <-d.ended:
			if !wanted.MatchString(d.output()) {
				d.t.Fatalf("It ended without printing %s", pattern)
			}
		default:
		}
		groups = wanted.FindStringSubmatch(d.output())
		return groups != nil
	})
	return groups
}

func (d *daemon) status() int {
	d.t.Helper()
	select {
	case <-d.ended:
	case <-time.After(2 * time.Minute):
		d.t.Fatal("It did not end.")
	}
	return d.command.ProcessState.ExitCode()
}

func pollUntil(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("Waited in vain for %s", what)
		}
	}
}

// installApproved is an installation with these files, whose project is approved.
func installApproved(t *testing.T, files map[string]string) *installation {
	in := installAt(t, t.TempDir())
	in.write(files)
	in.must("project", "approve", ".", "--yes")
	return in
}

// scriptedModel starts a model server, and returns it with the flags that name it.
func scriptedModel(in *installation, script string) (*modelserver.Server, []string) {
	in.Helper()
	replies, err := modelserver.ParseScript(script)
	in.check(err)
	server := modelserver.Start(replies)
	in.Cleanup(server.Close)
	return server, []string{"--provider", "openai", "--base-url", server.URL, "--model", "m"}
}

// contains fails unless the text has every part.
func (in *installation) contains(text string, parts ...string) {
	in.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			in.Errorf("%q is not in: %.3000s", part, text)
		}
	}
}

// lacks fails if the text has any of the parts.
func (in *installation) lacks(text string, parts ...string) {
	in.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			in.Errorf("%q is in: %.3000s", part, text)
		}
	}
}
