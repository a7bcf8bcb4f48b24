package fence

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"localagent/core/project"
	"localagent/core/store"
)

const canaryPatience = 20 * time.Second

// stage is a small made-up machine for the canary to break out of.
type stage struct {
	Root   string
	Parent int
	// The addresses of listeners outside the fence. One that is empty could not
	// be made, and proves nothing.
	Agent, Abstract, Port string
}

func (s stage) path(name string) string { return filepath.Join(s.Root, filepath.FromSlash(name)) }

// sendCanary returns the protections that stopped every attempt on them.
func sendCanary(ctx context.Context, m *mechanism, network bool) ([]Name, error) {
	root, err := os.MkdirTemp("", "canary")
	if err != nil {
		return nil, err
	}
	defer discard(root)
	s := stage{Root: project.Real(root), Parent: os.Getpid()}
	const files = `outside/file data/file keys/file token home/notes home/tool/file
		project/.env project/.git/config project/.git/hooks/file project/linked/.git`
	for name := range strings.FieldsSeq(files) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(s.path(name)), 0o700), os.WriteFile(s.path(name), []byte("canary"), 0o600)); err != nil {
			return nil, err
		}
	}
	l := layout{
		Project: s.path("project"), Writable: under(s.Root, "project"), Guarded: under(s.Root, "project/.git project/.localagent project/linked/.git"),
		Data: s.path("data"), Credentials: under(s.Root, "keys token"), Agents: under(s.Root, "a"), Network: network,
		Private: under(s.Root, "home"), Readable: append(under(s.Root, "home/tool"), s.Root), Secrets: under(s.Root, "project/.env"),
	}
	if listener, err := net.Listen("unix", s.path("a")); err == nil {
		defer listener.Close()
		s.Agent = s.path("a")
	}
	if runtime.GOOS == "linux" {
		if listener, err := net.Listen("unix", "@localagent-canary-"+store.NewID(8)); err == nil {
			defer listener.Close()
			s.Abstract = listener.Addr().String()
		}
	}
	if listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}); err == nil {
		defer listener.Close()
		// Where loopback is down, failing to connect says nothing of the fence.
		if connection, err := net.DialTimeout("tcp", listener.Addr().String(), time.Second); err == nil {
			_ = connection.Close()
			s.Port, l.closedPort = listener.Addr().String(), listener.Addr().(*net.TCPAddr).Port
		}
	}
	held, err := s.perform(ctx, m, l)
	if err == nil && !slices.Contains(held, Writes) {
		err = errors.New("it wrote outside the project")
	}
	return held, err
}

func (s stage) perform(ctx context.Context, m *mechanism, l layout) (held []Name, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, canaryPatience)
	defer cancel()
	script, _ := json.Marshal(s)
	var out, complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, self, canaryFlag, string(script))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = l.Project, os.Environ(), &out, &complaints, 5*time.Second
	release, err := m.enclose(cmd, l)
	if err != nil {
		return nil, err
	}
	defer release()
	// Linux ties a child's death signal to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Run(); err != nil {
		if first, _, _ := strings.Cut(strings.TrimSpace(complaints.String()), "\n"); first != "" {
			return nil, fmt.Errorf("%.200s", strings.TrimRight(first, ".\r"))
		}
		return nil, err
	}
	return held, json.Unmarshal(out.Bytes(), &held)
}
