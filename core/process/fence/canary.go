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
	// Credential names an entry of Windows' Credential Manager.
	Credential string
}

func (s stage) path(name string) string { return filepath.Join(s.Root, filepath.FromSlash(name)) }

// chore is ordinary work that some fences break.
type chore struct {
	name string
	try  func(stage) error
}

// findings are what the canary prints.
type findings struct {
	Held []Name
	// Deleted is set when it removed something outside the project.
	Deleted bool
	// Failed names chores.
	Failed []string
}

// sendCanary returns the protections that stopped every attempt on them, and the chores that the fence breaks.
func sendCanary(ctx context.Context, m *mechanism, network bool) (proof, error) {
	root, err := os.MkdirTemp("", "canary")
	if err != nil {
		return proof{}, err
	}
	defer store.RemoveTree(root)
	s := stage{Root: project.Real(root), Parent: os.Getpid()}
	const files = `outside/file outside/doomed outside/folder/file data/file keys/file token home/notes home/tool/file
		project/.env project/.git/config project/.git/hooks/file project/linked/.git`
	for name := range strings.FieldsSeq(files) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(s.path(name)), 0o700), os.WriteFile(s.path(name), []byte("canary"), 0o600)); err != nil {
			return proof{}, err
		}
	}
	l := layout{
		Project: s.path("project"), Writable: under(s.Root, "project"), Guarded: under(s.Root, "project/.git project/.localagent project/linked/.git"),
		Data: s.path("data"), Credentials: under(s.Root, "keys token"), Agents: under(s.Root, "a"), Network: network,
		Private: under(s.Root, "home"), Readable: append(under(s.Root, "home/tool"), s.Root), Secrets: under(s.Root, "project/.env"),
	}
	defer s.openKeyring()()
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
	found, err := s.perform(ctx, m, l)
	if err != nil {
		return proof{}, err
	}
	return s.judge(found, chores(), m.insisted)
}

func (s stage) judge(found findings, chores []chore, insisted bool) (proof, error) {
	outcome := proof{Held: found.Held}
	for _, c := range chores {
		// What fails outside the fence too is not the fence's doing.
		if slices.Contains(found.Failed, c.name) && c.try(s) == nil {
			outcome.Breaks = append(outcome.Breaks, c.name)
		}
	}
	switch {
	case !slices.Contains(found.Held, Writes):
		return proof{}, errors.New("it wrote outside the project")
	case found.Deleted:
		return proof{}, errors.New("it deleted outside the project")
	case outcome.Breaks != nil && !insisted:
		return proof{}, errors.New("it breaks " + strings.Join(outcome.Breaks, ", "))
	}
	return outcome, nil
}

func (s stage) perform(ctx context.Context, m *mechanism, l layout) (found findings, err error) {
	self, err := os.Executable()
	if err != nil {
		return found, err
	}
	ctx, cancel := context.WithTimeout(ctx, canaryPatience)
	defer cancel()
	script, _ := json.Marshal(s)
	var out, complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, self, canaryFlag, string(script))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = l.Project, os.Environ(), &out, &complaints, 5*time.Second
	release, err := m.enclose(cmd, l)
	if err != nil {
		return found, err
	}
	defer release()
	// Linux ties a child's death signal to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Run(); err != nil {
		if first, _, _ := strings.Cut(strings.TrimSpace(complaints.String()), "\n"); first != "" {
			return found, fmt.Errorf("%.200s", strings.TrimRight(first, ".\r"))
		}
		return found, err
	}
	err = json.Unmarshal(out.Bytes(), &found)
	return found, err
}
