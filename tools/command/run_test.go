package command

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/core/runstate"
	"localagent/core/testbed"
	"localagent/policy"
)

// The test binary is also the command that the tests define.
func TestMain(m *testing.M) {
	if handled, status := fence.ServeChild(os.Args[1:]); handled {
		os.Exit(status)
	}
	if len(os.Args) < 3 || os.Args[1] != "play" {
		os.Exit(m.Run())
	}
	switch here, _ := os.Getwd(); os.Args[2] {
	case "pass":
		fmt.Println("all is well")
	case "fail":
		fmt.Fprintf(os.Stderr, "\x1b[31m%s:3: wrong\x1b[0m\r\n", filepath.Join(here, "a.go"))
		os.Exit(2)
	case "connect":
		if _, err := net.Dial("unix", os.Args[3]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	case "hang":
		_ = os.WriteFile("made.txt", []byte("x"), 0o644)
		fmt.Println("written")
		time.Sleep(time.Hour)
	}
}

func playing(role, more string) files {
	self, _ := os.Executable()
	return files{overridesFile: fmt.Sprintf("[test]\nrun = [%q, 'play', %q]\n%s", self, role, more)}
}

func runNamed(ctx context.Context, s *core.Session, name string) (*outcome, error) {
	result, err := s.Do(ctx, "run_command", runArgs{Name: name})
	ran, _ := result.(*outcome)
	return ran, err
}

func TestAFailureIsStreamedReturnedAndNoted(t *testing.T) {
	s, _ := testbed.Session(t, Operations(), playing("fail", ""))
	streamed := ""
	s.Run, s.Observe = runstate.New(), func(e core.Event) {
		if e.Type == core.EventOutput {
			streamed += e.Text
		}
	}
	ran, err := runNamed(t.Context(), s, test)
	if want := filepath.Join(s.Project.Root, "a.go") + ":3: wrong\n"; !fault.Is(err, fault.CommandFailed) || streamed != want || ran.Output != want {
		t.Fatalf("got %+v, %v after %q", ran, err, streamed)
	}
	if got := ran.ForModel(); got != "test failed with exit status 2.\na.go:3: wrong" {
		t.Errorf("the model gets %q", got)
	}
	if notes := s.Run.Effects().Commands; len(notes) != 1 || notes[0].ExitCode != 2 {
		t.Errorf("the receipt has %+v", notes)
	}
}

func TestACommandRunsWhereReadingIsDenied(t *testing.T) {
	s, person := testbed.Session(t, Operations(), playing("pass", ""))
	s.Narrowing = []policy.Layer{{Rules: []policy.Rule{{Kind: policy.Read, Effect: policy.Deny}}}}
	if ran, err := runNamed(t.Context(), s, test); err != nil || ran.ForModel() != "test passed." {
		t.Fatalf("got %+v, %v", ran, err)
	}
	if warnings := person.Asked()[0].Preview.Warnings; strings.Contains(strings.Join(warnings, " "), "cannot be undone") {
		t.Errorf("undo covers what may not be read, but the prompt warned of %q", warnings)
	}
}

func TestWhatACancelledCommandChangedIsRecorded(t *testing.T) {
	s, _ := testbed.Session(t, Operations(), playing("hang", ""))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.Observe = func(e core.Event) {
		if e.Type == core.EventOutput {
			cancel()
		}
	}
	if ran, err := runNamed(ctx, s, test); !fault.Is(err, fault.Cancelled) || ran.Change == "" || ran.ExitCode == 0 {
		t.Errorf("got %+v, %v", ran, err)
	}
}

func TestATimeoutIsAFailure(t *testing.T) {
	s, _ := testbed.Session(t, Operations(), playing("hang", "timeout = '100ms'"))
	if ran, err := runNamed(t.Context(), s, test); !fault.Is(err, fault.CommandFailed) || !ran.TimedOut || ran.ExitCode == 0 {
		t.Errorf("got %+v, %v", ran, err)
	}
}

func TestACommandThatChangesDuringThePromptDoesNotRun(t *testing.T) {
	s, person := testbed.Session(t, Operations(), playing("pass", ""))
	person.Reply = func(core.Request) core.Answer {
		testbed.WriteFiles(t, s.Project.Root, playing("fail", ""))
		return core.Answer{Choice: core.Once}
	}
	if ran, err := runNamed(t.Context(), s, test); !fault.Is(err, fault.Stale) || ran != nil {
		t.Errorf("got %+v, %v", ran, err)
	}
}

func TestAStoredGrantLapsesWithTheDefinition(t *testing.T) {
	s, person := testbed.Session(t, Operations(), nil)
	s.Run, person.Reply = runstate.New(), func(core.Request) core.Answer { return core.Answer{Choice: core.Always} }
	for i, role := range []string{"pass", "pass", "fail"} {
		testbed.WriteFiles(t, s.Project.Root, playing(role, ""))
		_, _ = runNamed(t.Context(), s, test)
		if len(person.Asked()) != 1+i/2 {
			t.Errorf("%d questions after %d runs", len(person.Asked()), i+1)
		}
	}
}

func TestDetectedCommandsRunForReal(t *testing.T) {
	python := "python3"
	if filepath.Separator == '\\' {
		python = "python"
	}
	for title, c := range map[string]struct {
		program, name string
		files         files
		// WRONG is replaced to make the command pass.
		right, saying string
	}{
		"go test": {"go", test, files{"go.mod": "module a", "a_test.go": "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { WRONG }"}, "", "a_test.go:3"},
		"gofmt":   {"gofmt", formatCheck, files{"go.mod": "module a", "a.go": "package   a // WRONG\n"}, "-", "a.go"},
		"npm": {"npm", test, files{
			"package.json": `{"scripts": {"test": "node --test"}}`,
			"a.test.js":    `require("node:test")("adds", () => require("assert").equal("WRONG", "right"))`,
		}, "right", "adds"},
		"Python": {python, test, files{
			"app.py":          "x = 'WRONG'",
			"tests/test_a.py": "import app, unittest\nclass A(unittest.TestCase):\n  def test_x(self): self.assertEqual(app.x, 'right')",
		}, "right", "'WRONG' != 'right'"},
		"Cargo": {"cargo", typecheck, files{
			"Cargo.toml": "[package]\nname = 'a'\nversion = '0.1.0'", ".gitignore": "target", "src/lib.rs": "pub const A: u8 = WRONG;",
		}, "1", "E0425"},
		"Make": {"make", test, files{"Makefile": "test:\n\tWRONG\n"}, "echo", "WRONG"},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			testbed.Program(t, c.program)
			s, _ := testbed.Session(t, Operations(), c.files)
			ran, err := runNamed(t.Context(), s, c.name)
			if !fault.Is(err, fault.CommandFailed) || !strings.Contains(ran.ForModel(), c.saying) || ran.ExitCode == 0 {
				t.Fatalf("got %+v, %v", ran, err)
			}
			for name, content := range c.files {
				content = strings.NewReplacer("WRONG", c.right, "package   a", "package a").Replace(content)
				testbed.WriteFiles(t, s.Project.Root, files{name: content})
			}
			if ran, err := runNamed(t.Context(), s, c.name); err != nil {
				t.Errorf("got %+v, %v", ran, err)
			}
		})
	}
}
