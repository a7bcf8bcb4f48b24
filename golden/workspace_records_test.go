package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"localagent/core/testbed"
	"localagent/golden/fakeeditor"
)

func TestABareUndoTakesTheEditAndNotWhatItsTestsRewrote(t *testing.T) {
	files := map[string]string{".gitignore": "/app\n*.d\n*.log\ncoverage.out\n", "code": "1", "app": "\x7fELF1", "m.d": "1", "test.log": "1", "coverage.out": "1"}
	eachPlace(t, everywhere, files, func(s *commandStage) {
		s.do("chmod app 755")
		s.must("change", "apply", s.must("change", "propose", "code", "--old", "1", "--new", "2", "--json").field("result.id"), "--yes")
		steps := []string{"write m.d 2", "append test.log 2", "write coverage.out 2"}
		if runtime.GOOS != "windows" {
			steps = append(steps, "write app \x7fELF2")
		}
		if ran := s.run(steps...); ran.field("result.change") != "<nil>" {
			s.Error(ran)
		}
		s.must("change", "undo", "--yes")
		s.has("code", "1", "test.log", "12")
		// To delete such a file is no rebuild.
		s.undo(s.run("remove test.log"))
		s.has("test.log", "12")
	})
}

func TestAChangeOfLetterCaseIsUndone(t *testing.T) {
	files := map[string]string{"Readme": "1", "Src/a": "2", "Src/deep/b": "3"}
	eachPlace(t, []place{inCopy, unconfined}, files, func(s *commandStage) {
		s.do("mkdir Empty")
		before := s.tree()
		ran := s.run("rename Readme x", "rename x README", "rename Src x", "rename x src", "rename Empty x", "rename x empty")
		after := s.tree()
		s.undo(ran)
		s.is(before)
		s.must("change", "redo", ran.field("result.change"), "--yes")
		s.is(after)
	})
}

func TestReadOnlyFilesComeBack(t *testing.T) {
	eachPlace(t, everywhere, map[string]string{".gitignore": "dist/\n", "gone": "1", "edited": "1", "dist/app": "1"}, func(s *commandStage) {
		s.do("chmod gone 444", "chmod edited 444", "chmod dist/app 444")
		before := s.tree()
		for range 2 {
			s.undo(s.run("remove gone", "remove edited", "write edited 2", "chmod edited 444", "remove dist", "write made 1", "chmod made 444"))
			s.is(before)
		}
	})
}

func TestTheLaterOfTwoCommandsInPlaceDoesNotClaimToHaveChangedNothing(t *testing.T) {
	eachPlace(t, []place{unconfined}, nil, func(s *commandStage) {
		self, err := os.Executable()
		s.check(err)
		const commands = "project/.localagent/commands.toml"
		lint := fmt.Sprintf("[lint]\nrun = [%q, %q, '../other']\n", self, actFlag)
		s.write(map[string]string{commands: s.read(commands) + lint, "other": "pause ../gate2", "gate2/x": ""})
		s.script("write mine 1", pauseStep)
		run := s.agentRun(callTest)
		// The other command begins first, and ends once this one has written.
		first := s.command("command", "run", "lint", "--yes")
		s.check(first.Start())
		s.check(await(filepath.Join(s.work, "gate2", "paused")))
		ended := s.during(run, func(*os.Process) {
			s.write(map[string]string{"gate2/open": ""})
			s.check(first.Wait())
		})
		s.says(ended, "mine (added)")
		if listed := s.must("change", "list").out; strings.Count(listed, "mine") != 1 {
			s.Error(listed)
		}
	})
}

func TestAHardResetInPlaceIsUndoneWithWhatWasStaged(t *testing.T) {
	testbed.Program(t, "git")
	eachPlace(t, []place{unconfined}, map[string]string{"a": "1", "b": "staged"}, func(s *commandStage) {
		s.write(map[string]string{"project/.localagent/commands.toml": "[test]\nrun = ['git', 'reset', '-q', '--hard', 'HEAD~1']\n"})
		s.git("init", "-q")
		s.git("add", "a")
		s.git("commit", "-qm", "first")
		s.do("write a 2")
		s.git("commit", "-qam", "second")
		s.git("add", "b")
		s.do("write a unsaved")
		status := s.git("status", "--short")
		reset := s.run()
		s.must("change", "undo", offered(s, reset, "undo"), "--yes")
		s.says(s.want(3, "change", "undo", reset.field("result.change")), "may include your own work")
		s.undo(reset)
		if now := s.git("status", "--short"); now != status || s.git("log", "--format=%s") != "second\nfirst\n" {
			s.Errorf("the status is %q, want %q", now, status)
		}
	})
}

func TestACredentialFileUnderAnotherNameIsNeverDestroyedUnasked(t *testing.T) {
	if !linksWork(t) {
		t.Skip("links do not work here")
	}
	eachPlace(t, everywhere, map[string]string{"config/local": "TOKEN=q8Zr41mXcv7LpT02wYb9"}, func(s *commandStage) {
		s.do("link .env config/local")
		before := s.tree()
		s.run("remove config/local")
		s.is(before)
	})
}

func TestUpkeepLeavesTheProjectsFilesAndCachesAlone(t *testing.T) {
	const note = "Money is counted in cents."
	files := map[string]string{"broken.json": `{"a": "` + note, "empty.toml": "", "state.json": "{", "x.lock/a": ""}
	eachPlace(t, []place{inCopy, unconfined}, files, func(s *commandStage) {
		old := s.stored("snapshot/index")
		testbed.WriteFiles(s, filepath.Dir(old), map[string]string{"index": "of the last release"})
		s.run()
		if _, err := os.Stat(old); err == nil {
			s.Error("the last release's copy is still there")
		}
		testbed.WriteFiles(s, filepath.Join(s.data, "caches", "p", "go"), files)
		s.must("memory", "forget", s.must("memory", "add", note, "--json").field("result.id"), "--yes")
		for _, found := range s.findings() {
			if found.Name == "storage" {
				s.Error(found)
			}
		}
		for _, folder := range []string{s.stored("workspace/copy-1/tree"), filepath.Join(s.data, "caches", "p", "go")} {
			if content, _ := os.ReadFile(filepath.Join(folder, "broken.json")); string(content) != files["broken.json"] {
				s.Errorf("%s holds %s", folder, content)
			}
		}
	})
}

func TestTheEditorAndAnotherAgentRunCommandsAndUndoThem(t *testing.T) {
	big := strings.Repeat("x", 17<<20)
	files := map[string]string{".gitignore": "dist/\n*.db\n", "dist/app": "1", "dev.db": big, "code": "1"}
	eachPlace(t, []place{inOverlay, unconfined}, files, func(s *commandStage) {
		w := &lspWorkspace{TB: s.T, work: s.work, root: s.project}
		s.must("grant", "add", "command", "test", "--yes")
		editor, _ := w.editor(fakeeditor.Options{})
		editor.Person(func(question fakeeditor.Question) string { return question.Actions[0].Title })
		s.script("write dist/app 2")
		editor.Execute("runCommand", lspObject{"name": "test"})
		s.script("remove dev.db", "write code 2")
		id := editor.Execute("runCommand", lspObject{"name": "test"})["change"]
		var listed struct{ Changes []struct{ ID string } }
		if editor.Request("localagent/changes", lspObject{}, &listed); len(listed.Changes) != 1 || listed.Changes[0].ID != id {
			s.Errorf("the editor lists %v, want only %v", listed, id)
		}
		editor.Execute("undo", lspObject{"id": id})
		if s.has("code", "1"); s.read("project/dev.db") != big {
			s.Error("the database is not back")
		}

		guest := startServing(s.T, w, "--allow", "write", "--allow", "delete")
		guest.send(`"id":1,"method":"tools/call","params":{"name":"run_command","arguments":{"name":"test"}}`)
		guest.await("passed")
		id = s.must("change", "list", "--json").field("result.changes.0.id")
		guest.send(`"id":2,"method":"tools/call","params":{"name":"change_undo","arguments":{"id":"` + id.(string) + `"}}`)
		if s.workspace == "in_place" {
			guest.await(`"isError":true`)
			s.has("code", "2")
		} else {
			guest.await("Undone")
			s.has("code", "1")
		}
	})
}
