package fence_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"localagent/core/process"
	"localagent/core/process/fence"
	"localagent/core/testbed"
	"localagent/policy"
)

type files = map[string]string

// site is a project with a data folder beside it.
type site struct {
	*testing.T
	mechanism, top, root string
	needs                fence.Needs
}

func inEach(t *testing.T, test func(site)) {
	for _, mechanism := range []string{"bubblewrap", "Landlock"} {
		t.Run(mechanism, func(t *testing.T) {
			top := t.TempDir()
			testbed.WriteFiles(t, top, files{"data/grants.toml": "mine", "project/file": ""})
			test(site{T: t, mechanism: mechanism, top: top, root: top + "/project"})
		})
	}
}

func (s site) fence() *fence.Fence {
	f := fence.Only(s.T, s.mechanism, s.top+"/data", s.root, s.needs)
	if f.Report.Mechanism != s.mechanism {
		testbed.Missing(s.T, f.Report.Reason)
	}
	return f
}

func (s site) start(ctx context.Context, f *fence.Fence, out io.Writer, argv ...string) (process.Exit, error) {
	action := policy.Action{Kind: policy.Command, Target: "test"}
	return process.Run(ctx, testbed.Permit(s.T, action), process.Spec{Action: action, Argv: argv, Dir: s.root, Fence: f, Stdout: out, Combined: true})
}

func (s site) run(argv ...string) (passed bool, output string) {
	var out bytes.Buffer
	exit, err := s.start(s.Context(), s.fence(), &out, argv...)
	if err != nil {
		s.Fatal(err)
	}
	return exit.Code == 0, out.String()
}

// expect runs shell lines, each of which must succeed or must fail.
func (s site) expect(lines map[string]bool) {
	s.Helper()
	for line, want := range lines {
		if passed, output := s.run("sh", "-c", line); passed != want {
			s.Errorf("%s: succeeded is %t: %s", line, passed, output)
		}
	}
}

func TestTheReportSaysWhatEachMechanismCanDo(t *testing.T) {
	inEach(t, func(s site) {
		want := ""
		if version, _ := ll.LandlockGetABIVersion(); s.mechanism == "Landlock" && version >= 9 {
			want = "Left open by Landlock: .git and .localagent, the network."
		} else if s.mechanism == "Landlock" {
			want = "Left open by Landlock: .git and .localagent, the keyring, the network."
		}
		if report := s.fence().Report; report.Gaps() != want {
			s.Errorf("got %+v", report)
		}
	})
}

func TestOnlyTheProjectAndWhatWasAskedForAreOpen(t *testing.T) {
	inEach(t, func(s site) {
		s.Setenv("HOME", s.top+"/home")
		s.Setenv("CARGO_HOME", "")
		testbed.WriteFiles(s.T, s.top+"/home", files{".ssh/id": "key", ".netrc": "key", "notes": "text", ".cargo/registry/a": "", ".cargo/bin/a": ""})
		s.needs.Writable = []string{s.top + "/home/extra"}
		parent := fmt.Sprint("/proc/", os.Getpid())
		s.expect(map[string]bool{
			"mkdir a && echo x >a/b && mv a/b c && ln c d && rm -r a c d":       true,
			"echo x >$TMPDIR/a && cat ~/.cargo/registry/a && echo x >~/extra/a": true,
			"grep text ~/notes":                       false,
			"echo x >/dev/null && ls .. >/dev/stdout": true,
			"echo x >~/new || echo x >~/notes || rm ~/notes || echo x >~/.cargo/bin/a": false,
			"ln -s ~/notes soft; echo x >soft || { ln ~/notes hard && echo x >hard; }": false,
			"grep key ~/.ssh/id ~/.netrc || { ln ~/.ssh/id key && grep key key; }":     false,
			"grep mine ../data/grants.toml || echo x >../data/new || mv ../data ../x":  false,
			"grep -q mine " + parent + "/root" + s.top + "/data/grants.toml":           false,
			"grep -q = " + parent + "/environ":                                         false,
		})
	})
}

func TestControlFilesAreExactlyAsReported(t *testing.T) {
	for line, present := range map[string]files{
		"echo x >.git/hooks/pre-commit || echo x >.git/config || mv .git old": {".git/config": "", ".git/hooks/a": ""},
		"mkdir -p .git/hooks || mkdir -p .localagent/skills || rmdir .git":    nil,
		"echo x >.git || rm .git || echo x >meta/git/config || mv meta old":   {".git": "gitdir: meta/git", "meta/git/config": ""},
		"mkdir -p tools/hooks/a || mv tools old || rm .localagent/a":          {".git/config": "hooksPath = tools/hooks", ".localagent/a": ""},
	} {
		inEach(t, func(s site) {
			testbed.WriteFiles(s.T, s.root, present)
			before, _ := filepath.Glob(s.root + "/*")
			holds := s.fence().Report.Holds(fence.Control)
			s.expect(map[string]bool{line: !holds})
			if after, _ := filepath.Glob(s.root + "/*"); holds && len(after) != len(before) {
				s.Errorf("%v was left of %v", after, before)
			}
		})
	}
}

func TestServersOutsideAreReachedExactlyAsReported(t *testing.T) {
	node := testbed.Program(t, "node")
	inEach(t, func(s site) {
		home, _ := os.MkdirTemp("", "home") // short enough for a socket
		defer os.RemoveAll(home)
		s.Setenv("HOME", home)
		server, err := net.Listen("tcp", "127.0.0.1:0")
		agent, agentErr := net.Listen("unix", home+"/agent")
		if err != nil || agentErr != nil {
			s.Fatal(err, agentErr)
		}
		defer server.Close()
		defer agent.Close()
		s.Setenv("SSH_AUTH_SOCK", home+"/agent")
		reaches := func(address string) bool {
			passed, _ := s.run(node, "-e", "require('net').connect("+address+", () => process.exit(0))")
			return passed
		}
		for _, s.needs.Network = range []bool{false, true} {
			report := s.fence().Report
			if reaches(fmt.Sprint(server.Addr().(*net.TCPAddr).Port, ", '127.0.0.1'")) == report.Holds(fence.Network) {
				s.Errorf("the server is not as in %+v", report)
			}
			if report.Holds(fence.Keyring) && reaches("'"+home+"/agent'") {
				s.Errorf("the agent is not as in %+v", report)
			}
		}
	})
}

type onOutput func([]byte)

func (f onOutput) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestCancellingEndsTheWholeTree(t *testing.T) {
	testbed.Program(t, "flock")
	testbed.Program(t, "setsid")
	inEach(t, func(s site) {
		ctx, cancel := context.WithCancel(s.Context())
		defer cancel()
		// The lock is free once the daemon that holds it is gone.
		const script = `setsid env -i flock lock /bin/sh -c 'trap "" TERM; echo up; exec sleep 600' & wait`
		if exit, err := s.start(ctx, s.fence(), onOutput(func([]byte) { cancel() }), "sh", "-c", script); !exit.Started || err == nil {
			s.Fatal(exit, err)
		}
		if output, err := exec.Command("flock", "-w", "20", s.root+"/lock", "true").CombinedOutput(); err != nil {
			s.Errorf("the daemon lives: %v %s", err, output)
		}
	})
}

func TestOneCommandsEndDoesNotUnguardAnother(t *testing.T) {
	inEach(t, func(s site) {
		f := s.fence()
		second := onOutput(func(output []byte) {
			if bytes.HasPrefix(output, []byte("up")) {
				_, _ = s.start(s.Context(), f, io.Discard, "true")
				_ = os.WriteFile(s.root+"/go", nil, 0o644)
			}
		})
		exit, err := s.start(s.Context(), f, second, "sh", "-c", "echo up; until [ -e go ]; do sleep 0.02; done; mkdir -p .localagent/a")
		if err != nil || (exit.Code != 0) != f.Report.Holds(fence.Control) {
			s.Error(exit, err)
		}
	})
}

func TestRealToolchainsNeedNoSetUp(t *testing.T) {
	for line, project := range map[string]files{
		"go test -count=1 .": {"go.mod": "module a", "a_test.go": `package a
import ("net"; "testing")
func TestServer(t *testing.T) {
	t.TempDir()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil { _, err = net.Dial("tcp", l.Addr().String()) }
	if err != nil { t.Fatal(err) }
}`},
		"go build .": {"go.mod": "module a", "a.go": "package main\nfunc main() {}"},
		"npm test":   {"package.json": `{"scripts": {"test": "node --test"}}`, "a.test.js": `require("node:test")("a", () => {})`},
		"pytest":     {"test_a.py": "import multiprocessing\ndef test_a(tmp_path):\n  multiprocessing.Lock()\n  (tmp_path / 'a').write_text('a')"},
		"cargo test": {"Cargo.toml": "[package]\nname = 'a'\nversion = '0.1.0'\n[lib]\ndoctest = false", "src/lib.rs": "#[test] fn a() {}"},
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			argv := strings.Fields(line)
			testbed.Program(t, argv[0])
			inEach(t, func(s site) {
				testbed.WriteFiles(s.T, s.root, project)
				if passed, output := s.run(argv...); !passed {
					s.Error(output)
				}
			})
		})
	}
}

func TestAMachineThatIsOfflineIsNotTakenForAFence(t *testing.T) {
	self, _ := os.Executable()
	cmd := exec.Command(self, "-test.run=TestTheCanaryTrustsNoFenceThatDoesNothing")
	cmd.SysProcAttr = asOrdinaryUser(syscall.CLONE_NEWNET)
	mustPass(t, cmd)
}

func asOrdinaryUser(namespaces uintptr) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | namespaces,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: 1000, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: 1000, HostID: os.Getegid(), Size: 1}},
	}
}

func mustPass(t *testing.T, cmd *exec.Cmd) {
	if output, err := cmd.CombinedOutput(); cmd.ProcessState == nil {
		testbed.Missing(t, "no user namespace: "+err.Error())
	} else if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// Root's files become the ordinary user's, so that the same toolchains serve.
func TestAllOfItHoldsForAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	self, _ := os.Executable()
	cmd := exec.Command(self, "-test.timeout=8m")
	cmd.SysProcAttr = asOrdinaryUser(0)
	mustPass(t, cmd)
}

// BenchmarkStart finds the fence, with its proof at hand, and runs a program that does nothing.
func BenchmarkStart(b *testing.B) {
	for _, name := range []string{"none", "bubblewrap", "bubblewrap+overlay", "Landlock"} {
		b.Run(name, func(b *testing.B) {
			mechanism, _, overlaid := strings.Cut(name, "+")
			data, root, action := b.TempDir(), b.TempDir(), policy.Action{Kind: policy.Command, Target: "test"}
			run := func() {
				f := fence.Only(b, mechanism, data, root, fence.Needs{})
				if overlaid && f.CanOverlay(b.Context(), data) {
					upper, _ := os.MkdirTemp(data, "upper")
					work, _ := os.MkdirTemp(data, "work")
					f = f.WithView(fence.View{Upper: upper, Work: work})
				} else if overlaid {
					b.Skip("no overlay can be mounted")
				}
				spec := process.Spec{Action: action, Argv: []string{"true"}, Dir: root, Fence: f, Stdout: io.Discard}
				if exit, err := process.Run(b.Context(), testbed.Permit(b, action), spec); err != nil || exit.Code != 0 {
					b.Fatal(exit, err)
				}
			}
			run()
			for b.Loop() {
				run()
			}
		})
	}
}
