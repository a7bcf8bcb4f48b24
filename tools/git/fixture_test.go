package git

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/testbed"
	"localagent/policy"
)

// TestMain keeps Git away from the configuration of whoever runs the tests.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || name == "EMAIL" || name == "PAGER" {
			os.Unsetenv(name)
		}
	}
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	// Git 2.31 does not know that variable yet.
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	os.Setenv("HOME", home)
	os.Setenv("XDG_CONFIG_HOME", home)
	m.Run()
}

type files = map[string]string

type fixture struct {
	*testing.T
	session *core.Session
	person  *testbed.Person
	// root is the top of the work tree.
	root string
}

// newRepository commits the files, if there are any.
func newRepository(t *testing.T, committed files) *fixture {
	t.Helper()
	testbed.Program(t, "git")
	session, person := testbed.Session(t, Operations(), committed)
	f := &fixture{t, session, person, session.Project.Root}
	f.git("init", "-q", "-b", "main")
	f.git("config", "user.name", "Ada")
	f.git("config", "user.email", "ada@example.com")
	if len(committed) > 0 {
		f.commitAll()
	}
	return f
}

func (f *fixture) commitAll() {
	f.git("add", "-A")
	f.git("commit", "-qm", "Start")
}

// workIn makes another folder the project.
func (f *fixture) workIn(folder string) {
	p, err := project.At(f.session.Data, folder)
	f.must(err)
	f.Cleanup(p.Close)
	f.must(p.Approval().Record(testbed.Permit(f, policy.Action{Kind: policy.ProjectApprove, Target: p.Root}), f.session.Now()))
	f.session.Project = p
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, filepath.FromSlash(name)) }

func (f *fixture) write(content files) { testbed.WriteFiles(f, f.root, content) }

func (f *fixture) try(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-C", f.root, "-c", "core.quotePath=false", "-c", "protocol.file.allow=always"}, args...)...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return complaints.String(), err
	}
	return strings.TrimRight(string(out), "\n"), nil
}

// git is plain Git, with nothing turned off.
func (f *fixture) git(args ...string) string {
	f.Helper()
	out, err := f.try(args...)
	if err != nil {
		f.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return out
}

func (f *fixture) want(got, want any) {
	f.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		f.Errorf("(-want +got)\n%s", difference)
	}
}

func (f *fixture) do(name string, args any) core.Result {
	f.Helper()
	result, err := f.session.Do(f.Context(), name, args)
	f.must(err)
	return result
}

func (f *fixture) status() statusResult {
	f.Helper()
	return f.do("git.status", struct{}{}).(statusResult)
}

func (f *fixture) diff(path string) diffResult {
	f.Helper()
	return f.do("git_diff", diffArgs{Path: path}).(diffResult)
}

func (f *fixture) checkpoint() checkpointResult {
	f.Helper()
	return f.do("git_checkpoint", checkpointArgs{}).(checkpointResult)
}

// lastCommit lists what the newest commit did.
func (f *fixture) lastCommit() string {
	return f.git("show", "--format=", "--name-status", "--no-renames")
}

func (f *fixture) index() []byte {
	raw, _ := os.ReadFile(filepath.Join(gitFolder(f.root), "index"))
	return raw
}

// refused wants a checkpoint to fail, with a next step, and to leave the index alone.
func (f *fixture) refused(code fault.Code, saying string) {
	f.Helper()
	before := f.index()
	_, err := f.session.Do(f.Context(), "git_checkpoint", checkpointArgs{})
	if !fault.Is(err, code) || !strings.Contains(err.Error()+fault.From(err).Hint, saying) {
		f.Fatalf("got %v, want %s with %q", err, code, saying)
	}
	if !bytes.Equal(before, f.index()) {
		f.Error("the index changed")
	}
}

func leftOut(omitted []omission) (paths []string) {
	for _, o := range omitted {
		paths = append(paths, o.Path)
	}
	return paths
}
