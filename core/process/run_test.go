package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/policy"
)

// The test binary is also the program that the tests run.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "play" {
		play(os.Args[2], os.Args[3:])
		return
	}
	os.Exit(m.Run())
}

func play(role string, args []string) {
	self, _ := os.Executable()
	switch role {
	case "exit":
		fmt.Print("out ")
		fmt.Fprint(os.Stderr, "err ")
		fmt.Print("out")
		code, _ := strconv.Atoi(args[0])
		os.Exit(code)
	case "cat":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "env":
		fmt.Print(strings.Join(os.Environ(), "\n"))
	case "echo":
		fmt.Printf("%q", args)
	case "flood":
		os.Stdout.Write(bytes.Repeat([]byte("x"), 200_000))
	case "serve":
		// The connection closes when this process dies, which a test can wait for.
		ignoreTermination()
		if connection, err := net.Dial("tcp", args[0]); err == nil {
			fmt.Println("up")
			_, _ = connection.Read(make([]byte, 1))
		}
	case "parent":
		server := exec.Command(self, "play", "serve", args[0])
		server.Stderr = os.Stderr
		if strings.Contains(args[1], "detached") {
			server.SysProcAttr = detached()
		}
		if strings.Contains(args[1], "bare") {
			server.Env = []string{}
		}
		up, _ := server.StdoutPipe()
		_ = server.Start()
		_, _ = up.Read(make([]byte, 1))
		fmt.Println("up")
		if strings.Contains(args[1], "waits") {
			_ = server.Wait()
		}
	case "localagent":
		pm, _ := permit.Issue(nil, []policy.Action{testAction()})
		_, _ = Run(context.Background(), pm, playing("serve", args[0]))
	}
}

func testAction() policy.Action { return policy.Action{Kind: policy.Command, Target: "test"} }

func playing(args ...string) Spec {
	self, _ := os.Executable()
	return Spec{Action: testAction(), Argv: append([]string{self, "play"}, args...)}
}

func allowed() permit.Permit {
	pm, _ := permit.Issue(nil, []policy.Action{testAction()})
	return pm
}

func outputOf(t *testing.T, spec Spec) (string, Exit) {
	t.Helper()
	var out strings.Builder
	spec.Stdout, spec.Combined = &out, true
	exit, err := Run(t.Context(), allowed(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), exit
}

type writerFunc func([]byte) error

func (w writerFunc) Write(p []byte) (int, error) { return len(p), w(p) }

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.(*net.TCPListener).SetDeadline(time.Now().Add(30 * time.Second))
	t.Cleanup(func() { listener.Close() })
	return listener
}

func accept(t *testing.T, listener net.Listener) net.Conn {
	t.Helper()
	connection, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { connection.Close() })
	return connection
}

func mustDie(t *testing.T, server net.Conn) {
	t.Helper()
	_ = server.SetReadDeadline(time.Now().Add(10 * time.Second))
	if _, err := server.Read(make([]byte, 1)); os.IsTimeout(err) {
		t.Error("the server is still running")
	}
}

func TestStatusAndOutputArriveInOrder(t *testing.T) {
	if out, exit := outputOf(t, playing("exit", "3")); out != "out err out" || exit.Code != 3 || exit.TimedOut {
		t.Errorf("got %q, %+v", out, exit)
	}
}

func TestNothingStartsWithoutAPermit(t *testing.T) {
	spec := playing("exit", "0")
	spec.Action.Target = "build"
	for _, start := range []func(context.Context, permit.Permit, Spec) (Exit, error){Run, Attach} {
		if exit, err := start(t.Context(), allowed(), spec); !fault.Is(err, fault.Denied) || exit.Started {
			t.Errorf("got %+v, %v", exit, err)
		}
	}
}

func TestInputIsClosedUnlessGiven(t *testing.T) {
	spec := playing("cat")
	if out, _ := outputOf(t, spec); out != "" {
		t.Errorf("read %q", out)
	}
	spec.Stdin = strings.NewReader("given")
	if out, _ := outputOf(t, spec); out != "given" {
		t.Errorf("read %q", out)
	}
}

func TestArgumentsMeetNoShell(t *testing.T) {
	args := []string{"a b", "$HOME", "%PATH%", "*", `"; echo`, "", `ends\`}
	if out, _ := outputOf(t, playing(append([]string{"echo"}, args...)...)); out != fmt.Sprintf("%q", args) {
		t.Errorf("got %s", out)
	}
}

func TestCancellingEndsTheWholeTree(t *testing.T) {
	for _, manner := range []string{"waits", "waits detached", "waits detached bare"} {
		t.Run(manner, func(t *testing.T) {
			listener, cause := listen(t), errors.New("the stop")
			ctx, cancel := context.WithCancelCause(t.Context())
			spec := playing("parent", listener.Addr().String(), manner)
			spec.Stdout, spec.Combined = writerFunc(func([]byte) error { cancel(cause); return nil }), true
			if exit, err := Run(ctx, allowed(), spec); !errors.Is(err, cause) || exit.Code == 0 {
				t.Errorf("got %+v, %v", exit, err)
			}
			mustDie(t, accept(t, listener))
		})
	}
}

func TestATimeoutEndsTheWholeTree(t *testing.T) {
	listener := listen(t)
	spec := playing("parent", listener.Addr().String(), "waits")
	for spec.Timeout = 200 * time.Millisecond; ; spec.Timeout *= 3 {
		out, exit := outputOf(t, spec)
		if !exit.TimedOut {
			t.Fatalf("got %+v", exit)
		}
		if out != "" {
			break
		}
	}
	mustDie(t, accept(t, listener))
}

func TestPausedTimeDoesNotCountTowardTheTimeout(t *testing.T) {
	spec := playing("serve", listen(t).Addr().String())
	spec.Timeout, spec.Paused = time.Millisecond, func() time.Duration { return 300 * time.Millisecond }
	if _, exit := outputOf(t, spec); !exit.TimedOut || exit.Duration < 300*time.Millisecond {
		t.Errorf("got %+v", exit)
	}
}

func TestWhatAProgramLeavesBehindIsEnded(t *testing.T) {
	for _, manner := range []string{"leaves", "leaves bare", "leaves detached"} {
		listener := listen(t)
		if _, exit := outputOf(t, playing("parent", listener.Addr().String(), manner)); exit.Code != 0 {
			t.Errorf("%s: got %+v", manner, exit)
		}
		mustDie(t, accept(t, listener))
	}
}

func TestADaemonThatCannotBeFoundDoesNotHoldTheRun(t *testing.T) {
	listener := listen(t)
	if out, _ := outputOf(t, playing("parent", listener.Addr().String(), "leaves detached bare")); out != "up\n" {
		t.Errorf("got %q", out)
	}
	accept(t, listener)
}

func TestTheProgramDiesWithLocalagent(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS has no means for this")
	}
	listener := listen(t)
	argv := playing("localagent", listener.Addr().String()).Argv
	localagent := exec.Command(argv[0], argv[1:]...)
	if err := localagent.Start(); err != nil {
		t.Fatal(err)
	}
	server := accept(t, listener)
	_ = localagent.Process.Kill()
	_ = localagent.Wait()
	mustDie(t, server)
}

func TestASlowWriterLosesNothing(t *testing.T) {
	total, spec := 0, playing("flood")
	spec.Stdout = writerFunc(func(p []byte) error {
		total += len(p)
		if total > 130_000 {
			time.Sleep(2 * drainTimeout)
		}
		return nil
	})
	if _, err := Run(t.Context(), allowed(), spec); err != nil || total != 200_000 {
		t.Errorf("got %d bytes, %v", total, err)
	}
}

func TestAFailingWriterEndsTheProgram(t *testing.T) {
	full, spec := errors.New("full"), playing("flood")
	spec.Stdout = writerFunc(func([]byte) error { return full })
	if _, err := Run(t.Context(), allowed(), spec); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func TestTheEnvironmentHoldsNoCredentials(t *testing.T) {
	secrets := map[string]string{
		"OPENAI_API_KEY": "k9Xw2mQ7vLp4Zr8T", "LOCALAGENT_API_KEY": "abc", "COPY_OF_IT": "x k9Xw2mQ7vLp4Zr8T", "SSH_AUTH_SOCK": "/tmp/agent",
		"DATABASE_URL": "postgres://app:pw@db/app", "INNOCENT": "ghp_" + strings.Repeat("aB3d", 9),
	}
	for name, value := range secrets {
		t.Setenv(name, value)
	}
	t.Setenv("GOFLAGS_TOO", "-mod=mod")
	t.Setenv("UNWANTED", "1")
	spec := playing("env")
	spec.Env, spec.Withhold = []string{"ADDED=1"}, func(name string) bool { return name == "UNWANTED" }
	out, _ := outputOf(t, spec)
	out = "\n" + out
	for name := range secrets {
		if strings.Contains(out, "\n"+name+"=") {
			t.Errorf("%s was inherited", name)
		}
	}
	if !strings.Contains(out, "\nGOFLAGS_TOO=-mod=mod") || !strings.Contains(out, "\nADDED=1") || strings.Contains(out, "\nUNWANTED=") {
		t.Error("ordinary variables were not handled as asked")
	}

	var attached strings.Builder
	spec.Stdout = &attached
	if _, err := Attach(t.Context(), allowed(), spec); err != nil || !strings.Contains(attached.String(), "OPENAI_API_KEY=") {
		t.Errorf("the person's own program lacks their environment: %v", err)
	}
}

func TestAProgramInTheProjectRunsOnlyByItsPath(t *testing.T) {
	dir, name := t.TempDir(), "tool"
	if runtime.GOOS == "windows" {
		name += ".cmd"
	}
	_ = os.Mkdir(filepath.Join(dir, "bin"), 0o755)
	for _, file := range []string{name, "bin/" + name} {
		if err := os.WriteFile(filepath.Join(dir, file), []byte("#!/bin/sh\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	t.Setenv("PATH", strings.Join([]string{".", "", "bin", dir, filepath.Join(dir, "bin")}, string(filepath.ListSeparator)))
	if path, err := Find("tool", dir); !fault.Is(err, fault.NotFound) || !strings.Contains(fault.From(err).Hint, "./tool") {
		t.Errorf("got %q, %v", path, err)
	}
	if path, err := Find("./bin/tool", dir); err != nil || path != filepath.Join(dir, "bin", name) {
		t.Errorf("got %q, %v", path, err)
	}
	if got, want := absoluteEntries(os.Getenv("PATH")), dir+string(filepath.ListSeparator)+filepath.Join(dir, "bin"); got != want {
		t.Errorf("a child's PATH is %q", got)
	}
}

func TestBatchArgumentsAreQuotedOrRefused(t *testing.T) {
	line, err := batchLine([]string{`C:\Program Files\npm.cmd`, "run", "format:check", "a&b", "", `c d\`})
	if want := `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\npm.cmd" run format:check "a&b" "" "c d\\""`; err != nil || line != want {
		t.Errorf("got %s, %v", line, err)
	}
	for _, arg := range []string{`a"&calc`, "%PATH%", "a\nb"} {
		if _, err := batchLine([]string{"npm.cmd", arg}); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q: got %v", arg, err)
		}
	}
}
