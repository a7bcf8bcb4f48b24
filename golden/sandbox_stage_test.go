package golden

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"localagent/core/testbed"
	"localagent/golden/modelserver"
)

// A sandboxStage is a project in which a scripted model works with --sandbox.
type sandboxStage struct {
	*commandStage
	server *modelserver.Server
}

func eachSandbox(t *testing.T, places []place, files map[string]string, test func(*sandboxStage)) {
	eachPlace(t, places, files, func(s *commandStage) {
		s.define(false)
		s.script("mkdir .")
		test(&sandboxStage{commandStage: s})
	})
}

func (s *sandboxStage) fenced() bool { return s.mechanism == "bubblewrap" }

func calls(tool string, args ...any) modelserver.Reply {
	named := map[string]any{}
	for i := 0; i < len(args); i += 2 {
		named[args[i].(string)] = args[i+1]
	}
	raw, _ := json.Marshal(named)
	return modelserver.Reply{Calls: []modelserver.Call{{Name: tool, Arguments: string(raw)}}}
}

func edits(path, old, replacement string) modelserver.Reply {
	return calls("edit_file", "path", path, "old", old, "new", replacement)
}

func shell(command string) modelserver.Reply { return calls("shell", "command", command) }

func answers() modelserver.Reply { return modelserver.Reply{Text: "Finished."} }

// tests has the test command do steps.
func (s *sandboxStage) tests(steps ...string) modelserver.Reply {
	reply := calls("run_command", "name", "test")
	reply.Before = func() { s.script(append(steps, "mkdir .")...) }
	return reply
}

// after has the person do steps in the project before a reply comes.
func (s *sandboxStage) after(reply modelserver.Reply, personal ...string) modelserver.Reply {
	before := reply.Before
	reply.Before = func() {
		for _, step := range personal {
			if err := act(s.project, step); err != nil {
				s.Error(err)
			}
		}
		if before != nil {
			before()
		}
	}
	return reply
}

// model serves replies, and returns the flags that choose it.
func (s *sandboxStage) model(replies ...modelserver.Reply) []string {
	replies[0].Window = 100_000
	s.server = modelserver.Start(replies)
	s.Cleanup(s.server.Close)
	flags := []string{"--provider", "openai", "--base-url", s.server.URL + "/v1", "--model", "m", "--json"}
	if !s.fenced() {
		flags = append(flags, "--allow", "command:test")
	}
	return flags
}

func (s *sandboxStage) task(replies []modelserver.Reply, flags ...string) []string {
	return slices.Concat([]string{"run", "Do it.", "--sandbox"}, s.model(replies...), flags)
}

// propose runs a task whose work stays pending.
func (s *sandboxStage) propose(replies ...modelserver.Reply) ending {
	s.Helper()
	ended := s.want(3, s.task(append(replies, answers()))...)
	want := map[bool]string{true: "overlay", false: "copy"}[s.place == inOverlay]
	s.fields(ended, "result.receipt.sandbox.workspace", want, "result.receipt.sandbox.fenced", fmt.Sprint(s.fenced()))
	return ended
}

func (s *sandboxStage) apply(proposed ending) ending {
	s.Helper()
	return s.must("change", "apply", proposed.field("result.changes.0"), "--yes", "--json")
}

// fields takes paths and values in turn.
func (s *sandboxStage) fields(ended ending, pairs ...string) {
	s.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := ended.field(pairs[i]); got != pairs[i+1] {
			s.Errorf("%s is %q, want %q, in: %s", pairs[i], got, pairs[i+1], ended)
		}
	}
}

// told checks what the model heard of its nth call, from 1.
func (s *sandboxStage) told(n int, words ...string) {
	s.Helper()
	for _, word := range words {
		if said := lastSaid(s.server.Requests()[n]); !strings.Contains(said, word) {
			s.Errorf("%q is not in the result of call %d: %s", word, n, said)
		}
	}
}

func (s *sandboxStage) git(args ...string) string {
	s.Helper()
	command := exec.Command(testbed.Program(s, "git"), append([]string{"-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...)
	command.Dir, command.Env = s.project, environment(s.work)
	output, err := command.CombinedOutput()
	if err != nil {
		s.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return string(output)
}

// sandboxes counts those that are kept.
func (s *sandboxStage) sandboxes() int {
	records, _ := filepath.Glob(filepath.Join(s.data, "sandboxes", "*", "sandbox.json"))
	return len(records)
}

func (s *sandboxStage) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(s.project, name))
	return err == nil
}
