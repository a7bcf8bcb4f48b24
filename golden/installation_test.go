package golden

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"localagent/core/testbed"
)

// An installation is a data folder and a project, side by side in one folder.
type installation struct {
	*testing.T
	work, data, project string
	// launcher, if set, is the program and arguments that start localagent.
	launcher []string
}

func installAt(t *testing.T, work string) *installation {
	in := &installation{T: t}
	in.check(os.MkdirAll(filepath.Join(work, "project"), 0o755))
	in.check(os.MkdirAll(filepath.Join(work, "home"), 0o755))
	work, err := filepath.EvalSymlinks(work)
	in.check(err)
	in.work, in.data, in.project = work, filepath.Join(work, "data"), filepath.Join(work, "project")
	t.Cleanup(func() { openSandboxFolders(in.data) })
	return in
}

// openSandboxFolders lets someone who is not root read and remove what the kernel and toolchains have closed there.
func openSandboxFolders(data string) {
	_ = filepath.WalkDir(filepath.Join(data, "sandboxes"), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
}

// soak is LOCALAGENT_TEST_SOAK, which makes the tests of abuse long. It is 0 by default.
func soak() int {
	times, _ := strconv.Atoi(os.Getenv("LOCALAGENT_TEST_SOAK"))
	return times
}

func (in *installation) check(err error) {
	in.Helper()
	if err != nil {
		in.Fatal(err)
	}
}

func (in *installation) write(files map[string]string) {
	in.Helper()
	testbed.WriteFiles(in, in.work, files)
}

func (in *installation) read(name string) string {
	in.Helper()
	content, err := os.ReadFile(filepath.Join(in.work, name))
	in.check(err)
	return string(content)
}

func (in *installation) command(args ...string) *exec.Cmd {
	argv := slices.Concat(in.launcher, []string{binary}, args)
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir = in.project
	command.Env = append(environment(in.work), "LOCALAGENT_KEYRING_PASSPHRASE=not a secret")
	return command
}

// An ending is how a process ended. Its status is negative if it could not start.
type ending struct {
	args        []string
	status      int
	out, errors string
}

func (e ending) String() string {
	return fmt.Sprintf("%.200q ended with status %d:\n%.3000s%.3000s", e.args, e.status, e.out, e.errors)
}

// field reads a dotted path of the JSON document that was printed.
func (e ending) field(path string) string {
	var value any
	_ = json.Unmarshal([]byte(e.out), &value)
	for key := range strings.SplitSeq(path, ".") {
		switch container := value.(type) {
		case map[string]any:
			value = container[key]
		case []any:
			if i, _ := strconv.Atoi(key); i < len(container) {
				value = container[i]
			}
		}
	}
	return fmt.Sprint(value)
}

// finish runs a command, which may do anything but crash. started hears of the process.
func (in *installation) finish(command *exec.Cmd, started func(*os.Process)) ending {
	in.Helper()
	var out, errors bytes.Buffer
	command.Stdout, command.Stderr = &out, &errors
	if err := command.Start(); err != nil {
		return ending{command.Args[1:], -1, "", err.Error()}
	}
	if started != nil {
		started(command.Process)
	}
	_ = command.Wait()
	ended := ending{command.Args[1:], command.ProcessState.ExitCode(), out.String(), errors.String()}
	if strings.Contains(ended.errors, "goroutine ") || strings.Contains(ended.errors, "fatal error") {
		in.Errorf("it crashed: %s", ended)
	}
	return ended
}

func (in *installation) try(args ...string) ending {
	in.Helper()
	return in.finish(in.command(args...), nil)
}

func (in *installation) want(status int, args ...string) ending {
	in.Helper()
	ended := in.try(args...)
	if ended.status != status {
		in.Fatalf("want status %d, but %s", status, ended)
	}
	return ended
}

func (in *installation) must(args ...string) ending {
	in.Helper()
	return in.want(0, args...)
}

func (in *installation) feed(input string, args ...string) ending {
	in.Helper()
	command := in.command(args...)
	command.Stdin = strings.NewReader(input)
	ended := in.finish(command, nil)
	if ended.status != 0 {
		in.Fatal(ended)
	}
	return ended
}

// files returns the contents of every file below a folder, by names with forward slashes.
func (in *installation) files(folder string) map[string]string {
	in.Helper()
	found := map[string]string{}
	in.check(fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(folder, name))
		found[name] = string(content)
		return err
	}))
	return found
}

func (in *installation) segments() int {
	found, _ := filepath.Glob(filepath.Join(in.data, "audit", "*.zst"))
	return len(found)
}

// forbid denies the paths of bulky.patch. Proposing that then puts over a MiB in
// the audit log and nothing anywhere else, so the log rotates at its real size.
func (in *installation) forbid() {
	var patch strings.Builder
	for i := range 1200 {
		long := strings.Repeat("x", 220)
		fmt.Fprintf(&patch, "--- /dev/null\n+++ b/locked/%s/%s%d\n@@ -0,0 +1 @@\n+x\n", long, long, i)
	}
	in.write(map[string]string{"bulky.patch": patch.String()})
	in.must("policy", "add", "deny", "write", "locked/**", "--id", "keep-out", "--yes")
}

func bulkyProposal() []string { return []string{"change", "propose", "--patch", "../bulky.patch"} }
