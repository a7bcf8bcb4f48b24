package golden

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"localagent/core/testbed"
)

func TestWhatACommandDestroysComesBackWithItsKindAndMode(t *testing.T) {
	files := map[string]string{".gitignore": "*.sqlite3\ndata/\n", "dev.sqlite3": "rows", "data/big": "", "run.sh": "x", "private/x": "1", "src/a": "1"}
	eachPlace(t, everywhere, files, func(s *commandStage) {
		s.do("resize data/big 20000000", "chmod run.sh 755", "chmod dev.sqlite3 600", "mkdir empty", "chmod private 700")
		steps := []string{"remove dev.sqlite3", "write data/big small", "chmod run.sh 444", "remove empty", "remove private", "mkdir made", "chmod src 555"}
		if linksWork(s) {
			s.do("link latest src/a", "link tools src")
			steps = append(steps, "remove latest", "remove tools", "write tools/a 2", "link fresh run.sh")
		}
		s.must("policy", "add", "deny", "read", "private/**", "--yes")
		before := s.tree()
		ran := s.run(steps...)
		after := s.tree()
		s.has("dev.sqlite3", missing, "data/big", "small", "src/a", "1")
		s.says(s.must("change", "show", ran.field("result.change")), "dev.sqlite3", "data/big")
		s.undo(ran)
		s.is(before)
		s.must("change", "redo", ran.field("result.change"), "--yes")
		s.is(after)
		s.do("chmod src 755")
	})
}

// randomSteps does steps to a folder, and returns those that worked.
func randomSteps(random *rand.Rand, root string, count int, links bool) (steps []string) {
	name := func() string {
		names := []string{"a", "b", "kept.log", "c d"}
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = strings.ReplaceAll(names[random.IntN(len(names))], " ", "é")
		}
		return strings.Join(parts, "/")
	}
	for len(steps) < count {
		path := name()
		step := []string{
			fmt.Sprint("write ", path, " ", random.IntN(3)), fmt.Sprint("write ", path, " ", random.IntN(3)), "append " + path + " +",
			"remove " + path, "mkdir " + path, "rename " + path + " " + name(), "chmod " + path + " 750", "link " + path + " nowhere/near",
		}[random.IntN(8)]
		info, err := os.Lstat(filepath.Join(root, path))
		switch verb, _, _ := strings.Cut(step, " "); {
		case verb == "link" && !links, verb == "remove" && err != nil:
		case verb == "rename" && err == nil && info.IsDir(): // an overlay refuses; that has a test of its own
		case act(root, step) == nil:
			steps = append(steps, step)
		}
	}
	return steps
}

func TestRandomCommandsDoAsTheyWouldBareAndAreUndone(t *testing.T) {
	eachPlace(t, everywhere, nil, func(s *commandStage) {
		bare, links := s.TempDir(), linksWork(s)
		for seed := range uint64(6 + 100*soak()) {
			random := rand.New(rand.NewPCG(seed, 14))
			s.do(randomSteps(random, bare, 4, links)...)
			before, steps := s.tree(), randomSteps(random, bare, 8, links)
			s.Log(seed, steps)
			id := s.run(steps...).field("result.change")
			if s.is(describeTree(s, bare)); id != "<nil>" {
				s.must("change", "undo", id, "--yes")
			}
			if s.is(before); id != "<nil>" {
				s.must("change", "redo", id, "--yes")
			}
			s.is(describeTree(s, bare))
		}
	})
}

const rollingBack = `
description = "Edits, then tests."
rollback = true

[[step]]
id = "edit"
tool = "edit_file"
args = { path = "code", old = "right", new = "wrong" }

[[step]]
id = "test"
tool = "run_command"
args = { name = "test" }
`

func TestARollbackLeavesWhatThePersonSavedMeanwhile(t *testing.T) {
	files := map[string]string{"code": "right", "notes": "old", ".localagent/workflows/try.toml": rollingBack}
	eachPlace(t, everywhere, files, func(s *commandStage) {
		s.must("workflow", "approve", "try", "--allow", "write", "--allow", "command:test", "--yes")
		s.script("write litter 1", pauseStep, "fail")
		ended := s.during([]string{"workflow", "run", "try"}, func(*os.Process) { s.do("write notes saved", "write fresh saved") })
		s.has("code", "right", "notes", "saved", "fresh", "saved")
		if s.workspace == "in_place" {
			s.says(ended, "Rolled back 1 change.", "were left so. If that was not you: localagent change undo")
			s.says(s.want(1, "change", "undo", "--yes"), "may be your own work")
			s.has("notes", "saved", "fresh", "saved", "litter", "1")
		} else {
			s.says(ended, "Rolled back 2 changes.")
			s.has("litter", missing)
		}
	})
}

func TestAnotherRunsFilesStayAndAreRecordedOnce(t *testing.T) {
	eachPlace(t, everywhere, map[string]string{"shared": "1"}, func(s *commandStage) {
		s.script("write mine 1", pauseStep)
		ran := s.during(testCommand(), func(*os.Process) {
			for _, proposal := range [][]string{{"deep/theirs", "--old", "", "--new", "2"}, {"shared", "--old", "1", "--new", "2"}} {
				id := s.must(append([]string{"change", "propose", "--json"}, proposal...)...).field("result.id")
				s.must("change", "apply", id, "--yes")
			}
		})
		if listed := s.must("change", "list").out; strings.Count(listed, "deep") != 1 || strings.Count(listed, "shared") != 1 {
			s.Error(listed)
		}
		s.undo(ran)
		s.has("mine", missing, "deep/theirs", "2", "shared", "2")
	})
}

func TestAForkNeverOverwritesThePersonsEdits(t *testing.T) {
	files := map[string]string{"both": "old", "dropped": "old", "gone": "old", "tree/old": "old", "only": "old", "theirs": "old", "aside/x": "old"}
	eachPlace(t, forks, files, func(s *commandStage) {
		ran := s.beside(
			[]string{"write both command", "remove dropped", "append gone +", "remove tree", "write only command", "write born command"},
			"write both person", "write dropped person", "remove gone", "write tree/new person", "write born person", "write theirs person", "rename aside tree/moved")
		s.has("both", "person", "dropped", "person", "gone", missing, "born", "person", "tree/new", "person", "tree/moved/x", "old",
			"tree/old", missing, "only", "command", "theirs", "person")
		s.says(ran, "Their work stays")
		s.must("change", "undo", "--yes")
		s.has("both", "person", "theirs", "person", "only", "old", "tree/old", "old")
		s.must("change", "apply", ran.field("result.pending"), "--only", "both", "--only", "gone", "--yes")
		s.has("both", "command", "gone", "old+")
	})
}

func TestABareUndoPassesOverWhatDifferedInPlace(t *testing.T) {
	eachPlace(t, inPlace, map[string]string{"code": "1", "notes": "old"}, func(s *commandStage) {
		s.must("change", "apply", s.must("change", "propose", "code", "--old", "1", "--new", "2", "--json").field("result.id"), "--yes")
		ran := s.beside(nil, "write notes saved")
		s.says(s.must("change", "undo", "--yes"), "Change "+ran.field("result.change")+" was passed over")
		s.has("code", "1", "notes", "saved")
	})
}

func offered(s *commandStage, ended ending, verb string) string {
	s.Helper()
	found := regexp.MustCompile(`localagent change ` + verb + ` (\w+)`).FindStringSubmatch(ended.errors)
	if found == nil {
		s.Fatalf("no %s is offered: %s", verb, ended)
	}
	return found[1]
}

func TestACredentialFileIsNeverDestroyedUnasked(t *testing.T) {
	const value = "q8Zr41mXcv7LpT02wYb9"
	files := map[string]string{".gitignore": ".env\n", ".env": "SESSION_SECRET=" + value + "\n", "keys/server.pem": "key"}
	eachPlace(t, everywhere, files, func(s *commandStage) {
		s.do("chmod .env 600")
		before := s.tree()
		s.run()
		for name, content := range s.files(s.data) {
			if strings.Contains(content, value) {
				s.Errorf("%s holds the secret", name)
			}
		}
		ran := s.run("write .env broken", "remove keys/server.pem")
		s.is(before)
		verb := map[bool]string{true: "redo", false: "apply"}[s.workspace == "in_place"]
		id := offered(s, ran, verb)
		s.must("grant", "add", "write", "**", "--yes")
		s.must("grant", "add", "delete", "**", "--yes")
		if asked := s.want(3, "change", verb, id); strings.Contains(asked.out+asked.errors+s.must("change", "show", id).out, value) {
			s.Error("the secret is shown")
		}
		s.must("change", verb, id, "--yes")
		s.has(".env", "broken", "keys/server.pem", missing)
		s.must("change", "undo", id, "--yes")
		s.is(before)
		s.beside(nil, "write .env SESSION_SECRET=rotated")
		s.has(".env", "SESSION_SECRET=rotated")
	})
}

func (s *commandStage) git(args ...string) string {
	s.Helper()
	command := s.command(append([]string{"-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...)
	command.Path = testbed.Program(s, "git")
	command.Args = append([]string{"git"}, command.Args[len(s.launcher)+1:]...)
	output, err := command.CombinedOutput()
	if err != nil {
		s.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return string(output)
}

// Wine has no Git, so these repositories are only files with the right names.
func TestHistoryAndHooksArePutBack(t *testing.T) {
	files := map[string]string{}
	for _, git := range []string{".git/", "vendor/lib/.git/"} {
		for _, name := range []string{"HEAD", "config", "refs/heads/main", "hooks/pre-push", "objects/ab/" + strings.Repeat("c", 38), "objects/pack/pack-1.pack"} {
			files[git+name] = name
		}
	}
	eachPlace(t, inPlace, files, func(s *commandStage) {
		before := s.tree()
		for _, steps := range [][]string{
			{"remove .git/objects"}, {"remove .git"}, {"remove vendor/lib/.git/refs"}, {"write .git/objects/pack/pack-1.pack junk"},
			{"write vendor/lib/.git/hooks/pre-commit evil", "remove .git/hooks/pre-push"},
		} {
			s.says(s.run(steps...), "Put back")
			s.is(before)
		}
		ran := s.run("write .git/refs/heads/main elsewhere")
		s.must("change", "undo", offered(s, ran, "undo"), "--yes")
		s.is(before)
	})
}

func TestACommitDuringACommandStays(t *testing.T) {
	testbed.Program(t, "git")
	eachPlace(t, everywhere, map[string]string{"a": "1"}, func(s *commandStage) {
		s.git("init", "-q")
		s.git("add", "a")
		s.git("commit", "-qm", "first")
		s.script("write made 1", pauseStep)
		ran := s.during(testCommand(), func(*os.Process) {
			s.git("commit", "--allow-empty", "-qm", "second")
			s.git("gc", "-q")
		})
		s.undo(ran)
		if s.git("fsck"); s.git("log", "--format=%s") != "second\nfirst\n" || strings.Contains(ran.errors, "Put back") {
			s.Error(ran)
		}
	})
}

func TestAForkBringsHomeNoNewRepositoryUnasked(t *testing.T) {
	eachPlace(t, forks, map[string]string{".gitignore": "build/\n", "src/a": "1"}, func(s *commandStage) {
		ran := s.run("write src/.git/config evil", "write build/dep/.git/HEAD 1", "write build/dep/.git/hooks/post-merge evil")
		s.has("src/.git/config", missing, "build/dep/.git/HEAD", "1", "build/dep/.git/hooks/post-merge", missing)
		s.says(ran, "src/.git/config")
	})
}

func TestBuildOutputArrivesAndStaysOutOfTheWay(t *testing.T) {
	eachPlace(t, everywhere, map[string]string{".gitignore": "dist/\n*.db\n", "code": "1"}, func(s *commandStage) {
		s.must("change", "apply", s.must("change", "propose", "code", "--old", "1", "--new", "2", "--json").field("result.id"), "--yes")
		first := s.run("write dist/app 1", "date dist/app 1700000000", "write test.db 1", "write .cache/CACHEDIR.TAG 1")
		info, err := os.Stat(filepath.Join(s.project, "dist", "app"))
		if err != nil || !info.ModTime().Equal(time.Unix(1700000000, 0)) || first.field("result.change") != "<nil>" || first.field("result.ignored_files") != "3" {
			s.Fatal(info, err, first)
		}
		rebuilt := s.run("write dist/app 2").field("result.rebuilt")
		s.must("change", "undo", "--yes")
		s.has("code", "1", "dist/app", "2")
		s.must("change", "undo", rebuilt, "--yes")
		s.has("dist/app", "1")

		// What has changed since does not block the undo of sources, and is not lost.
		mixed := s.run("write code 3", "write dist/app 3", "write test.db 3")
		s.do("write dist/app later", "write test.db later")
		rest := regexp.MustCompile(`is now change (\w+)`).FindStringSubmatch(s.undo(mixed).out)
		s.has("code", "1", "dist/app", "later", "test.db", "later")
		s.do("write test.db 3")
		s.must("change", "undo", rest[1], "--yes")
		s.has("test.db", "1")

		s.undo(s.run("remove dist"))
		s.has("dist/app", "later")
	})
}

func TestOnlyTheLatestBuildOutputIsKept(t *testing.T) {
	eachPlace(t, []place{inOverlay, unconfined}, map[string]string{".gitignore": "dist/\n", "dist/app": "start"}, func(s *commandStage) {
		for i := range 23 {
			s.run(fmt.Sprint("write dist/app ", i))
		}
		kept, _ := filepath.Glob(s.stored("changes/*/backups/*"))
		if listed := s.must("change", "list", "--json").out; len(kept) != 20 || strings.Count(listed, "dist/app") != 20 {
			s.Error(len(kept), listed)
		}
		if listed := s.must("change", "list").out; strings.Count(listed, "dist/app (modified)") != 1 || !strings.Contains(listed, "19 earlier") {
			s.Error(listed)
		}
	})
}

func TestACommandThatAnOverlayRefusesRunsInACopy(t *testing.T) {
	eachPlace(t, []place{inOverlay}, map[string]string{"old/a": "1", "log": ""}, func(s *commandStage) {
		s.define(false)
		before := s.tree()
		s.place = inCopy
		ran := s.run("append log +", "rename old new")
		s.has("new/a", "1", "old/a", missing, "log", "+")
		s.undo(ran)
		s.is(before)
	})
}

func TestWhatIsTooLargeToKeepIsAskedAbout(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files are not sparse here, so this would write 5 GiB")
	}
	eachPlace(t, []place{inOverlay, inLandlock, unconfined}, map[string]string{"huge": "", "small": "1"}, func(s *commandStage) {
		s.do(fmt.Sprint("resize huge ", int64(5)<<30))
		s.must("grant", "add", "command", "test", "--yes")
		if s.script(); s.workspace == "in_place" {
			s.says(s.want(3, "command", "run", "test"), "deletes huge, that cannot be undone")
			s.run()
		}
		s.script("remove huge", "remove small")
		ran := s.must("command", "run", "test", "--json")
		s.undo(ran)
		_, err := os.Stat(filepath.Join(s.project, "huge"))
		if s.has("small", "1"); s.workspace == "in_place" && ran.field("result.lost") != "[huge]" || s.workspace != "in_place" && err != nil {
			s.Error(err, ran)
		}
	})
}

func TestACommandsWritesAreRecordedAfterAKill(t *testing.T) {
	eachPlace(t, []place{inOverlay, inCopy, unconfined}, map[string]string{"edited": "old", "deleted": "old"}, func(s *commandStage) {
		s.do("chmod deleted 700")
		before := s.tree()
		s.script("write edited new", "remove deleted", "write made/file new", pauseStep)
		s.during(testCommand(), func(process *os.Process) {
			if status := s.must("stop", "status"); status.errors != "" {
				s.Errorf("a command that was still running was taken for abandoned: %s", status)
			}
			s.check(process.Kill())
		})
		s.write(map[string]string{"data/stop.toml": "engaged = true\n"})
		if waiting := s.must("stop", "status"); waiting.errors != "" {
			s.Errorf("the project was read under the stop: %s", waiting)
		}
		s.check(os.Remove(filepath.Join(s.data, "stop.toml")))
		listed := s.must("change", "list", "--json")
		s.says(listed, "was ended while the test command ran")
		id := listed.field("result.changes.0.id")
		if s.workspace != "in_place" {
			s.has("edited", "old", "deleted", "old")
			s.must("change", "apply", id, "--yes")
		}
		s.has("edited", "new", "deleted", missing, "made/file", "new")
		if undone := s.must("change", "undo", id, "--yes"); strings.Contains(undone.errors, "was ended") {
			s.Errorf("it was recorded twice: %s", undone)
		}
		// The fence's placeholder for .git goes with the next command.
		s.run()
		s.is(before)
	})
}

func TestAWriteThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	eachPlace(t, everywhere, map[string]string{".env": "A=1", "a": "1"}, func(s *commandStage) {
		date := fmt.Sprint(" ", time.Now().Unix())
		s.do("date a"+date, "date .env"+date)
		if idle := s.run("write a 1", "date a"+date); idle.field("result.change") != "<nil>" {
			s.Fatal(idle)
		}
		s.do("write a 2", "date a"+date)
		ran := s.run("write a 3", "date a"+date, "write .env A=2", "date .env"+date)
		s.has("a", "3")
		s.undo(ran)
		s.has("a", "2", ".env", "A=1")
	})
}

func TestTheCopyOutlivesPruneAndDamage(t *testing.T) {
	eachPlace(t, []place{inCopy, unconfined}, map[string]string{"a": "1", "b": "1"}, func(s *commandStage) {
		for _, name := range []string{"manifest", "tree/a"} {
			s.run()
			s.check(os.WriteFile(s.stored("workspace/copy-1/"+name), []byte("x"), 0o600))
			s.undo(s.run("append a 2"))
			s.has("a", "1")
		}
		s.script("append a 2", pauseStep)
		s.want(3, "change", "prune", "--all")
		s.undo(s.during(testCommand(), func(*os.Process) { s.must("change", "prune", "--all", "--yes") }))
		s.has("a", "1")
		s.must("change", "prune", "--all", "--yes")
		if left, _ := filepath.Glob(s.stored("workspace/*/tree")); left != nil {
			s.Error(left)
		}
	})
}

func TestOddNamesAreUndone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux allows these names")
	}
	names := []string{"caf\xe9\x1b", `back\slash`, "Case", "case"}
	eachPlace(t, everywhere, nil, func(s *commandStage) {
		var steps []string
		for _, name := range names {
			s.do("write " + name + " 1")
			steps = append(steps, "write "+name+" 2")
		}
		before := s.tree()
		ran := s.run(slices.Concat(steps, []string{"write made 1", "chmod made 444"})...)
		s.has(names[0], "2", names[1], "2")
		s.undo(ran)
		s.is(before)
	})
}

func TestAReceiptSaysNothingOnlyWhenNothingChanged(t *testing.T) {
	eachPlace(t, everywhere, map[string]string{".gitignore": "*.sqlite3\ndist/\n", "dev.sqlite3": "rows"}, func(s *commandStage) {
		for step, want := range map[string]string{
			"": `Changed +nothing\n`, "remove dev.sqlite3": `Changed +dev.sqlite3 \(deleted\)`, "write dist/app 1": `Changed +1 ignored file`,
		} {
			s.script(step)
			ended := s.must(s.agentRun(callTest)...)
			said := ended.out + ended.errors
			if !regexp.MustCompile(want).MatchString(said) || strings.Count(said, "Changed  ") != 1 {
				s.Errorf("want %s, but %s", want, ended)
			}
		}
	})
}
