package golden

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAReceiptSaysNotCheckedWhenTheDataFoldersDiskFills(t *testing.T) {
	t.Parallel()
	needBubblewrap(t)
	work := onOwnDisk(t)
	if work == "" {
		return
	}
	for _, where := range []place{inOverlay, unconfined} {
		data := filepath.Join(work, where.name, "data")
		if err := os.MkdirAll(data, 0o700); err != nil {
			t.Fatal(err)
		}
		mountDisk(t, data, 0)
		s := newCommandStage(t, filepath.Dir(data), where, map[string]string{"a": "old"})
		s.script("write a new", pauseStep)
		disk := &installation{T: t, work: data}
		ended := s.during(s.agentRun(callTest), func(*os.Process) { disk.fill(0) })
		if s.says(ended, "not checked"); strings.Contains(ended.errors+ended.out, "Changed  nothing") {
			t.Error(ended)
		}
		s.check(os.Remove(filepath.Join(data, "ballast")))
		id := s.must("change", "list", "--json").field("result.changes.0.id")
		if where == inOverlay {
			s.has("a", "old")
			s.must("change", "apply", id, "--yes")
		}
		s.has("a", "new")
		s.must("change", "undo", id, "--yes")
		s.has("a", "old")
	}
}

// withoutPrivileges has localagent run as someone whom modes bind, also when root runs the tests.
func (s *commandStage) withoutPrivileges() {
	needBubblewrap(s.T)
	if os.Geteuid() == 0 {
		program, _ := exec.LookPath("bwrap")
		s.launcher = append([]string{program, "--unshare-user", "--uid", "1000", "--gid", "1000", "--dev-bind", "/", "/", "--"}, s.launcher...)
	}
}

func TestWritesInAReadOnlyFolderArriveAndAreUndone(t *testing.T) {
	files := map[string]string{".gitignore": "build/\n", "closed/old": "1", "closed/edited": "1", "build/closed/old": "1"}
	eachPlace(t, everywhere, files, func(s *commandStage) {
		s.withoutPrivileges()
		s.do("chmod closed 555", "chmod build/closed 555")
		defer s.do("chmod closed 755", "chmod build/closed 755")
		before := s.tree()
		s.script("write closed/new 1")
		s.says(s.want(1, testCommand()...), "permission denied")

		ran := s.run("write closed/edited 2", "chmod closed 755", "write closed/new 1", "remove closed/old", "chmod closed 555")
		s.has("closed/edited", "2", "closed/new", "1", "closed/old", missing)
		if listed := s.must("change", "list").out; strings.Contains(listed, "more") {
			s.Errorf("the folder is listed as changed: %s", listed)
		}
		s.undo(ran)
		s.is(before)

		built := s.run("write build/closed/old 2", "chmod build/closed 755", "write build/closed/new 1", "chmod build/closed 555")
		s.must("change", "undo", built.field("result.rebuilt"), "--yes")
		before["build/closed/new"] = "-rw-r--r-- 1"
		s.is(before)
	})
}

func TestAFileThatNobodyMayReadArrivesFromAnotherDisk(t *testing.T) {
	t.Parallel()
	work := t.TempDir()
	data, err := os.MkdirTemp("/dev/shm", "localagent-")
	if err != nil {
		t.Skip("there is no second file system:", err)
	}
	defer os.RemoveAll(data)
	if err := os.Symlink(data, filepath.Join(work, "data")); err != nil {
		t.Fatal(err)
	}
	s := newCommandStage(t, work, inCopy, nil)
	s.withoutPrivileges()
	s.run("write closed 1", "chmod closed 0")
	if info, err := os.Stat(filepath.Join(s.project, "closed")); err != nil || info.Mode() != 0 || info.Size() != 1 {
		t.Error(info, err)
	}
}

func TestANewFileTakesTheGroupOfASharedFolder(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root is sure to have a second group")
	}
	const group = 54321
	eachPlace(t, forks, map[string]string{".gitignore": "dist/\n", "shared/old": "1"}, func(s *commandStage) {
		for _, folder := range []string{s.project, filepath.Join(s.project, "shared")} {
			s.check(os.Chown(folder, -1, group))
			s.check(os.Chmod(folder, os.ModeSetgid|0o775))
		}
		s.script("write new 1", "write shared/new 1", "write dist/new 1")
		s.must(testCommand()...)
		for _, name := range []string{"new", "shared/new", "dist/new"} {
			info, err := os.Stat(filepath.Join(s.project, name))
			if s.check(err); info.Sys().(*syscall.Stat_t).Gid != group {
				s.Errorf("%s has another group", name)
			}
		}
	})
}
