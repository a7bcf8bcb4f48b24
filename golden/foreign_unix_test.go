//go:build unix

package golden

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"localagent/golden/modelserver"
)

func TestAnotherUsersFileIsLeftAlone(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make files for two users")
	}
	const user, other = 54321, 54322
	// The test's own folders, and so the binary, are closed to other users.
	work, err := os.MkdirTemp("", "localagent-foreign-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(work) })
	in := installAt(t, work)
	program, err := os.ReadFile(binary)
	in.check(err)
	in.check(os.WriteFile(filepath.Join(work, "localagent"), program, 0o755))
	in.write(map[string]string{"project/a.txt": "one\n"})
	script, err := modelserver.ParseScript(`call edit_file {"path":"a.txt","old":"one","new":"two"}` + "\nsay I could not.")
	in.check(err)
	server := modelserver.Start(script)
	defer server.Close()
	in.check(useServer(in.data, "openai", server.URL))
	in.check(filepath.WalkDir(work, func(name string, _ fs.DirEntry, _ error) error { return os.Chown(name, user, user) }))
	file := filepath.Join(in.project, "a.txt")
	in.check(os.Chmod(file, 0o644))

	run := func(line string) ending {
		command := exec.Command(filepath.Join(work, "localagent"), strings.Fields(line)...)
		command.Dir, command.Env = in.project, environment(in.work)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
		return in.finish(command, nil)
	}
	refused := func(line string) {
		t.Helper()
		in.check(os.Chown(file, other, other))
		before, ended := in.read("project/a.txt"), run(line)
		info, err := os.Stat(file)
		in.check(err)
		if !strings.Contains(ended.out+ended.errors, "belongs to another user") || in.read("project/a.txt") != before ||
			info.Sys().(*syscall.Stat_t).Uid != other {
			t.Fatal(ended)
		}
		in.check(os.Chown(file, user, user))
	}
	onlyWhenOwned := func(line string) ending {
		t.Helper()
		refused(line)
		ended := run(line)
		if ended.status != 0 {
			t.Fatal(ended)
		}
		return ended
	}
	run("project approve . --yes")
	refused("run task --allow write")
	id := onlyWhenOwned("change propose a.txt --old one --new two --json").field("result.id")
	onlyWhenOwned("change apply --yes " + id)
	onlyWhenOwned("change undo --yes")
	onlyWhenOwned("change redo --yes")
}
