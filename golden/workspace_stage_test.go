package golden

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core/testbed"
	"localagent/golden/modelserver"
)

// A place is one of the ways in which a command can come to run.
type place struct{ name, workspace, mechanism string }

var (
	inOverlay  = place{"overlay", "overlay", "bubblewrap"}
	inCopy     = place{"copy", "copy", "bubblewrap"}
	inLandlock = place{"landlock", "in_place", "Landlock"}
	unconfined = place{"unconfined", "in_place", "none"}

	forks      = []place{inOverlay, inCopy}
	inPlace    = []place{inLandlock, unconfined}
	everywhere = []place{inOverlay, inCopy, inLandlock, unconfined}
)

// A commandStage is a project whose test command does what a test tells it to.
type commandStage struct {
	*installation
	place
}

func eachPlace(t *testing.T, places []place, files map[string]string, test func(*commandStage)) {
	t.Parallel()
	for _, where := range places {
		t.Run(where.name, func(t *testing.T) {
			t.Parallel()
			test(newCommandStage(t, t.TempDir(), where, files))
		})
	}
}

func needBubblewrap(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has bubblewrap")
	}
	if works, err := condition("has:bwrap"); !works || err != nil {
		testbed.Missing(t, "bubblewrap does not work here")
	}
}

func newCommandStage(t *testing.T, work string, where place, files map[string]string) *commandStage {
	if where != unconfined {
		needBubblewrap(t)
	}
	s := &commandStage{installAt(t, work), where}
	testbed.WriteFiles(t, s.project, files)
	s.define(true)
	switch where {
	case unconfined:
		s.write(map[string]string{"data/settings.toml": "confinement = 'off'\n"})
	case inLandlock:
		program, _ := exec.LookPath("bwrap")
		s.launcher = []string{program, "--dev-bind", "/", "/", "--ro-bind", os.DevNull, program, "--"}
	}
	s.must("project", "approve", ".", "--yes")
	if where == inCopy {
		s.check(os.MkdirAll(s.stored("workspace"), 0o700))
		s.check(os.WriteFile(s.stored("workspace/no-overlay"), nil, 0o600))
	}
	return s
}

func (s *commandStage) define(withGate bool) {
	self, err := os.Executable()
	s.check(err)
	definition := fmt.Sprintf("[test]\nrun = [%q, %q, %q]\n", self, actFlag, filepath.Join(s.work, "steps"))
	if s.check(os.MkdirAll(filepath.Join(s.work, "gate"), 0o755)); withGate {
		definition += "writable = ['../gate']\n"
	}
	s.write(map[string]string{"project/.localagent/commands.toml": definition})
}

// stored is the path of one of the project's records.
func (s *commandStage) stored(name string) string {
	projects, _ := filepath.Glob(filepath.Join(s.data, "projects", "*"))
	return filepath.Join(projects[0], name)
}

// pauseStep holds the command until the person has had their turn.
const pauseStep = "pause ../gate"

func (s *commandStage) script(steps ...string) {
	s.write(map[string]string{"steps": strings.Join(steps, "\n")})
}

func testCommand() []string { return []string{"command", "run", "test", "--yes", "--json"} }

// run has the command do the steps, and checks where it ran.
func (s *commandStage) run(steps ...string) ending {
	s.Helper()
	s.script(steps...)
	return s.ranHere(s.must(testCommand()...))
}

func (s *commandStage) ranHere(ended ending) ending {
	s.Helper()
	if ended.field("result.workspace") != s.workspace || ended.field("result.confinement.mechanism") != s.mechanism {
		s.Fatalf("want it to run in %v, but %s", s.place, ended)
	}
	return ended
}

// during runs localagent, and calls meanwhile once the command has paused.
func (s *commandStage) during(args []string, meanwhile func(*os.Process)) ending {
	s.Helper()
	gate := filepath.Join(s.work, "gate")
	s.check(os.RemoveAll(gate))
	s.check(os.Mkdir(gate, 0o755))
	return s.finish(s.command(args...), func(process *os.Process) {
		defer s.write(map[string]string{"gate/open": ""})
		s.check(await(filepath.Join(gate, "paused")))
		meanwhile(process)
	})
}

// beside has the command do its steps, and then the person theirs before it ends.
func (s *commandStage) beside(steps []string, personal ...string) ending {
	s.Helper()
	s.script(append(steps, pauseStep)...)
	return s.ranHere(s.during(testCommand(), func(*os.Process) { s.do(personal...) }))
}

// do does steps as the person.
func (s *commandStage) do(steps ...string) {
	s.Helper()
	for _, step := range steps {
		s.check(act(s.project, step))
	}
}

// describeTree gives the kind, the mode and the content of all that a folder holds.
func describeTree(t testing.TB, root string) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(path, root+string(filepath.Separator)))
		if err != nil || path == root {
			return err
		} else if name == ".localagent" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		if link, err := os.Readlink(path); err == nil {
			content = []byte(link)
		} else if info.Size() > 1<<20 && !info.IsDir() {
			content = fmt.Append(nil, info.Size(), " bytes")
		} else {
			content, _ = os.ReadFile(path)
		}
		found[name] = fmt.Sprintf("%v %s", info.Mode(), content)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func (s *commandStage) tree() map[string]string { return describeTree(s, s.project) }

func (s *commandStage) is(want map[string]string) {
	s.Helper()
	if difference := cmp.Diff(want, s.tree()); difference != "" {
		s.Fatalf("the project (-want +got):\n%s", difference)
	}
}

const missing = "(missing)"

// has takes paths and contents in turn.
func (s *commandStage) has(pairs ...string) {
	s.Helper()
	for i := 0; i < len(pairs); i += 2 {
		content, err := os.ReadFile(filepath.Join(s.project, pairs[i]))
		if err != nil {
			content = []byte(missing)
		}
		if string(content) != pairs[i+1] {
			s.Errorf("%s holds %q, want %q", pairs[i], content, pairs[i+1])
		}
	}
}

func (s *commandStage) says(ended ending, words ...string) {
	s.Helper()
	for _, word := range words {
		if !strings.Contains(ended.out+ended.errors, word) {
			s.Errorf("%q is not in: %s", word, ended)
		}
	}
}

// undo takes back a command's change as its user would: by its id only where it ran in place.
func (s *commandStage) undo(ended ending) ending {
	s.Helper()
	if s.workspace == "in_place" {
		return s.must("change", "undo", ended.field("result.change"), "--yes")
	}
	return s.must("change", "undo", "--yes")
}

// linksWork is false under Wine, which reports success and makes nothing, and for most users of Windows.
func linksWork(t testing.TB) bool {
	link := filepath.Join(t.TempDir(), "link")
	_ = os.Symlink("x", link)
	_, err := os.Readlink(link)
	return err == nil
}

const callTest = `call run_command {"name":"test"}` + "\nsay It ran."

// agentRun gives the arguments of a run in which a model follows a script.
func (s *commandStage) agentRun(script string) []string {
	replies, err := modelserver.ParseScript(script)
	s.check(err)
	server := modelserver.Start(replies)
	s.Cleanup(server.Close)
	s.must("config", "set", "providers.scripted.kind", "openai")
	s.must("config", "set", "providers.scripted.base_url", server.URL+"/v1")
	return []string{"run", "Run the tests.", "--provider", "scripted", "--model", "m", "--allow", "command:test"}
}
