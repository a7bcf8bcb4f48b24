package golden

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/golden/modelserver"
)

const tenLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

func TestASandboxsWorkIsOneChangeThatWaitsAtTheDoor(t *testing.T) {
	files := map[string]string{".gitignore": "out/\n", "a.txt": "one\n", "old/b.txt": tenLines, "c.txt": "gone\n", "go.sum": "x\n", "a_test.go": "package a\n"}
	eachSandbox(t, everywhere, files, func(s *sandboxStage) {
		before := s.tree()
		proposed := s.propose(
			edits("a.txt", "one", "two"), calls("move_file", "from", "old/b.txt", "to", "new/b.txt"), edits("new/b.txt", "10", "ten"),
			calls("delete_file", "path", "c.txt"), edits("go.sum", "x", "y"), edits("a_test.go", "package a", "package b"),
			s.tests("remove old", "write out/built 1", "write node_modules/p/index.js 1", "write made.bat x"),
			calls("read_file", "path", "made.bat"), calls("search_text", "pattern", "two"), calls("list_files"),
		)
		s.is(before)
		s.told(8, "x")
		s.told(9, "a.txt")
		s.told(10, "new/b.txt", "made.bat")
		const review = "result.receipt.sandbox."
		s.fields(proposed, "result.receipt.verdict", "passed", "result.receipt.changed", "false", "result.receipt.changes.0.status", "pending",
			review+"ignored", "[node_modules/ out/]",
			review+"notable", "[map[kind:test path:a_test.go] map[kind:lock_file path:go.sum] map[kind:executable path:made.bat]]")
		if listed := s.must("change", "list"); strings.Count(listed.out, "\n") != 1 {
			s.Errorf("want one change, but %s", listed)
		}
		s.says(s.must("change", "show", proposed.field("result.changes.0")),
			"Verdict, passed", "It changes tests: a_test.go", "It changes lock files: go.sum", "left in the sandbox: node_modules/, out/", "+ten")

		s.fields(s.apply(proposed), "result.review.verdict", "passed", "result.files.5.status", "moved")
		s.has("a.txt", "two\n", "new/b.txt", strings.Replace(tenLines, "10", "ten", 1), "c.txt", missing, "made.bat", "x", "out/built", missing)
		if s.exists("old") || s.exists("node_modules") {
			s.Errorf("the project holds: %v", s.tree())
		}
		s.must("change", "undo", "--yes")
		s.is(before)
		s.says(ending{out: s.read("data/audit/audit.jsonl")}, `"sandbox.open"`, `"rule":"sandbox"`)
	})
}

func TestAllowWriteAppliesASandboxsWorkUnlessTheRunFailed(t *testing.T) {
	eachSandbox(t, everywhere, map[string]string{"a.txt": "one\n", "b.txt": "x"}, func(s *sandboxStage) {
		s.script("fail")
		failed := s.want(1, s.task([]modelserver.Reply{edits("a.txt", "one", "bad"), answers(), answers(), answers()}, "--allow", "write", "--verify", "test")...)
		s.fields(failed, "result.receipt.verdict", "failed", "result.receipt.changes.0.status", "pending")
		s.has("a.txt", "one\n")

		applied := s.must(s.task([]modelserver.Reply{edits("a.txt", "one", "two"), calls("delete_file", "path", "b.txt"), answers()}, "--allow", "write")...)
		s.fields(applied, "result.receipt.verdict", "not_checked", "result.receipt.changes.0.status", "applied")
		s.has("a.txt", "two\n", "b.txt", missing)
		s.fields(s.must(s.task([]modelserver.Reply{answers()})...), "result.changes", "[]")
		if kept := s.sandboxes(); kept != 1 {
			s.Errorf("%d sandboxes are kept, want the one whose work is pending", kept)
		}
		s.must("change", "prune", "--all", "--yes")
		if kept := s.sandboxes(); kept != 0 {
			s.Errorf("%d sandboxes outlast a prune", kept)
		}
	})
}

func TestAVerdictIsForExactlyTheBytesThatArrive(t *testing.T) {
	eachSandbox(t, []place{inOverlay, unconfined}, map[string]string{"a.txt": tenLines, "b.txt": "b\n"}, func(s *sandboxStage) {
		verdict := func(ended ending, want, reason string) {
			s.Helper()
			s.fields(ended, "result.receipt.verdict", want)
			s.says(ended, reason)
		}
		verdict(s.propose(edits("a.txt", "1\n2", "x\n2"), s.tests(), edits("a.txt", "x", "y")), "not_checked", "ran before the last change")
		verdict(s.propose(edits("a.txt", "1\n2", "x\n2"), s.tests("write b.txt other")), "not_checked", "changed files itself")
		verdict(s.propose(edits("a.txt", "1\n2", "x\n2"), s.tests("fail")), "failed", "failed with status")

		both := s.propose(edits("a.txt", "1\n2", "x\n2"), edits("b.txt", "b", "c"), s.tests())
		verdict(both, "passed", "exactly these files")
		part := s.must("change", "apply", both.field("result.changes.0"), "--only", "b.txt", "--yes", "--json")
		s.fields(part, "result.review.verdict", "not_checked")

		later := s.propose(edits("a.txt", "1\n2", "x\n2"), s.tests())
		s.do("write unrelated.txt mine")
		applied := s.apply(later)
		s.fields(applied, "result.review.verdict", "not_checked")
		s.says(applied, "predates your edits to unrelated.txt")
	})
}

func TestThePersonsEditsMeanwhileAreMergedOrKept(t *testing.T) {
	files := map[string]string{"a.txt": tenLines, "b.txt": tenLines, "clash.txt": "one\n", "touched.txt": "same"}
	eachSandbox(t, everywhere, files, func(s *sandboxStage) {
		byCommand := strings.Replace(tenLines, "1\n2", "x\n2", 1)
		merged := s.must(s.task([]modelserver.Reply{
			edits("a.txt", "1\n2", "x\n2"), s.tests("append b.txt 11", "write touched.txt same"), calls("list_files"), s.tests(),
			s.after(answers(), "append a.txt mine", "write b.txt 0\n"+tenLines, "write touched.txt mine"),
		}, "--allow", "write")...)
		s.has("a.txt", byCommand+"mine", "b.txt", "0\n"+tenLines+"11", "touched.txt", "mine")
		s.fields(merged, "result.receipt.verdict", "not_checked")
		s.says(merged, "predates your edits to a.txt, b.txt, touched.txt")

		// No grant applies a part of the work.
		clashing := s.want(3, s.task([]modelserver.Reply{
			edits("clash.txt", "one", "model"), edits("a.txt", "5", "five"), s.after(answers(), "write clash.txt person"),
		}, "--allow", "write")...)
		s.has("clash.txt", "person", "a.txt", byCommand+"mine")

		// The conversation goes on in its sandbox, from the person's version.
		s.must(slices.Concat([]string{"run", "Go on.", "--continue", "--allow", "write"}, s.model(edits("clash.txt", "person", "both"), answers()))...)
		s.told(0, "I changed clash.txt too", "+model")
		s.has("clash.txt", "both", "a.txt", strings.Replace(byCommand, "5", "five", 1)+"mine")
		s.says(s.must("change", "show", clashing.field("result.changes.0")), "is rejected")
	})
}

func TestACommandInACopyIsMergedWithAnEarlierSave(t *testing.T) {
	eachSandbox(t, []place{inCopy, unconfined}, map[string]string{"a.txt": tenLines}, func(s *sandboxStage) {
		save := calls("run_command", "name", "test")
		save.Before = func() {
			s.write(map[string]string{"project/a.txt": "0\n" + tenLines})
			s.script("append a.txt 11")
		}
		s.apply(s.propose(save))
		s.has("a.txt", "0\n"+tenLines+"11")
	})
}

func TestWhatMayNotBeWrittenNeverLeavesASandbox(t *testing.T) {
	files := map[string]string{"a.txt": "one\n", "locked/rules.txt": "strict", "locked/other.txt": "other"}
	eachSandbox(t, everywhere, files, func(s *sandboxStage) {
		s.must("policy", "add", "deny", "write", "locked/**", "--yes")
		proposed := s.propose(
			edits("locked/rules.txt", "strict", "lax"),
			s.tests("write locked/rules.txt lax", "remove locked/other.txt", "write locked/new.txt x", "write sub/.git/hooks/pre-commit x", "write b.txt x"),
			calls("read_file", "path", "locked/rules.txt"),
		)
		s.told(1, "Denied")
		s.told(2, "locked/new.txt, locked/other.txt, locked/rules.txt, sub/.git/hooks/pre-commit, so that was put back")
		s.told(3, "strict")
		s.fields(proposed, "result.receipt.verdict", "not_checked")
		s.fields(s.apply(proposed), "result.files", "[map[added:1 path:b.txt removed:0 status:added]]")
	})
}

func TestWithoutTheFenceThereIsNoShellAndCommandsAreAskedAbout(t *testing.T) {
	files := map[string]string{"a.txt": "one\n", ".env": "API_TOKEN=tangerine-4410-quill\n", "private/plan.txt": "x"}
	eachSandbox(t, inPlace, files, func(s *sandboxStage) {
		s.must("policy", "add", "deny", "read", "private/**", "--yes")
		args := s.task([]modelserver.Reply{edits("a.txt", "one", "two"), shell("echo hello"), s.tests(), answers()})
		ended := s.want(3, args[:len(args)-2]...)
		s.told(2, "There is no tool")
		s.told(3, "needs a confirmation")
		s.says(ended, "has no shell")
		if first := string(s.server.Requests()[0]); strings.Contains(first, `"shell"`) {
			s.Errorf("shell is offered: %s", first)
		}
		s.has("a.txt", "one\n")
		for name := range s.files(filepath.Join(s.data, "sandboxes")) {
			if strings.HasSuffix(name, ".env") || strings.HasSuffix(name, "plan.txt") {
				s.Errorf("the copy holds %s", name)
			}
		}
	})
}

func TestACopyElsewhereNeverVerifiesTheWrongCode(t *testing.T) {
	eachSandbox(t, inPlace, map[string]string{".gitignore": ".venv/\n", "src/a.py": "one\n", ".venv/pyvenv.cfg": ""}, func(s *sandboxStage) {
		root, err := filepath.EvalSymlinks(s.project)
		s.check(err)
		if linksWork(s) {
			s.check(os.Symlink(filepath.Join(root, "src"), filepath.Join(s.project, "linked")))
			s.fields(s.propose(s.tests("write linked/b.py x")), "result.receipt.changes.0.files.0.path", "src/b.py")
			s.has("src/b.py", missing)
		}
		s.write(map[string]string{"project/.venv/Lib/site-packages/a.pth": filepath.Join(root, "src") + "\r\n"})
		proposed := s.propose(edits("src/a.py", "one", "two"), s.tests())
		s.fields(proposed, "result.receipt.verdict", "not_checked")
		s.says(proposed, "a.pth leads there")
		s.told(2, "may have run the code as it was")
	})
}

func TestAKilledRunLeavesTheProjectAndItsWorkIsFound(t *testing.T) {
	eachSandbox(t, everywhere, map[string]string{"a.txt": "one\n", "b.txt": "b\n"}, func(s *sandboxStage) {
		before, waiting := s.tree(), make(chan struct{})
		hang := modelserver.Reply{Hang: true, Before: func() { close(waiting) }}
		command := s.command(s.task([]modelserver.Reply{edits("a.txt", "one", "two"), s.tests("write c.txt c"), hang})...)
		// The kill has to reach localagent, and not what launches it.
		if s.launcher != nil {
			command.Args = slices.Insert(command.Args, 1, "--die-with-parent")
		}
		s.finish(command, func(process *os.Process) {
			<-waiting
			s.check(process.Kill())
		})
		s.is(before)
		s.says(s.must("change", "list"), "was interrupted", "pending", "a.txt (+1 -1), c.txt (added)")

		s.must(slices.Concat([]string{"run", "Go on.", "--continue", "--allow", "write"}, s.model(edits("a.txt", "two", "three"), answers()))...)
		s.has("a.txt", "three\n", "c.txt", "c")
		if kept := s.sandboxes(); kept != 0 {
			s.Errorf("%d sandboxes are left", kept)
		}
	})
}

func TestTenSandboxesAtOnceKeepApart(t *testing.T) {
	eachSandbox(t, []place{inOverlay, unconfined}, map[string]string{"shared.txt": "start\n"}, func(s *sandboxStage) {
		before := s.tree()
		var all, edited sync.WaitGroup
		ended := make([]ending, 10)
		servers := make([]*modelserver.Server, len(ended))
		edited.Add(len(ended))
		for i := range ended {
			read := calls("read_file", "path", "shared.txt")
			done := sync.OnceFunc(edited.Done)
			read.Before = func() { done(); edited.Wait() }
			command := s.command(s.task([]modelserver.Reply{edits("shared.txt", "start", fmt.Sprint("task ", i)), read, answers()})...)
			servers[i] = s.server
			all.Go(func() {
				defer done()
				ended[i] = s.finish(command, nil)
			})
		}
		all.Wait()
		s.is(before)
		for i := range ended {
			s.fields(ended[i], "error.code", "needs_confirmation")
			s.server = servers[i]
			s.told(2, fmt.Sprint("task ", i))
			s.says(s.must("change", "show", ended[i].field("result.changes.0")), fmt.Sprint("+task ", i))
		}
	})
}

func TestRandomWorkInASandboxArrivesAsItWouldBare(t *testing.T) {
	eachSandbox(t, []place{inOverlay, inCopy, unconfined}, nil, func(s *sandboxStage) {
		links := linksWork(s)
		onlyFiles := func(root string) map[string]string {
			tree := describeTree(s, root)
			maps.DeleteFunc(tree, func(_, what string) bool { return what[0] == 'd' })
			return tree
		}
		bare := s.TempDir()
		for seed := range uint64(4 + 100*soak()) {
			random := rand.New(rand.NewPCG(seed, 16))
			s.do(randomSteps(random, bare, 4, links)...)
			before, first, second := onlyFiles(s.project), randomSteps(random, bare, 5, links), randomSteps(random, bare, 5, links)
			s.Log(seed, first, second)
			marker := calls("write_file", "path", fmt.Sprint("seed", seed), "content", "x\n")
			s.check(os.WriteFile(filepath.Join(bare, fmt.Sprint("seed", seed)), []byte("x\n"), 0o666))
			s.apply(s.propose(s.tests(first...), marker, s.tests(second...)))
			if difference := cmp.Diff(onlyFiles(bare), onlyFiles(s.project)); difference != "" {
				s.Fatalf("the project (-bare +got):\n%s", difference)
			}
			s.must("change", "undo", "--yes")
			if difference := cmp.Diff(before, onlyFiles(s.project)); difference != "" {
				s.Fatalf("after the undo (-want +got):\n%s", difference)
			}
			// Empty folders are no part of a change, so both sides start afresh.
			entries, _ := os.ReadDir(s.project)
			for _, entry := range entries {
				if entry.Name() != ".localagent" {
					s.do("remove " + entry.Name())
				}
			}
			bare = s.TempDir()
		}
	})
}

func TestAChatKeepsOneSandboxUntilApply(t *testing.T) {
	eachSandbox(t, []place{inOverlay, unconfined}, map[string]string{"a.txt": "one\n", "b.txt": "b\n"}, func(s *sandboxStage) {
		flags := s.model(
			edits("a.txt", "one", "two"), answers(),
			s.after(edits("a.txt", "two", "three"), "write b.txt mine"), answers(),
			calls("read_file", "path", "b.txt"), edits("a.txt", "three", "four"), answers(),
			calls("read_file", "path", "a.txt"), answers(),
		)
		chat := s.feed("First.\nSecond.\n/diff\n/apply\nThird.\n/undo\n/diff\n", slices.Concat([]string{"chat", "--sandbox", "--allow", "write"}, flags)...)
		s.fields(chat, "result.turns.1.result.receipt.changed", "false", "result.turns.3.result.status", "applied",
			"result.turns.5.result.status", "undone", "result.turns.6.result.status", "pending")
		if diff := chat.field("result.turns.2.result.diff"); !strings.Contains(diff, "-one\n+three") {
			s.Errorf("/diff shows: %s", diff)
		}
		s.told(5, "mine")
		s.has("a.txt", "one\n", "b.txt", "mine")
	})
}

func TestAWorkflowsStepInASandboxNeedsNoRollback(t *testing.T) {
	const workflow = "[[step]]\nagent = 'Do it.'\nsandbox = true\nverify = 'test'\n"
	eachSandbox(t, []place{inOverlay, unconfined}, map[string]string{"a.txt": "one\n", ".localagent/workflows/w.toml": workflow}, func(s *sandboxStage) {
		run := func(status int, flags ...string) ending {
			s.Helper()
			model := s.model(edits("a.txt", "one", "two"), answers(), answers(), answers())
			s.check(useServer(s.data, "openai", s.server.URL))
			return s.want(status, slices.Concat([]string{"workflow", "run", "w"}, model[6:], flags)...)
		}
		s.says(run(3, "--allow", "write"), "--allow sandbox")
		s.script("fail")
		run(1, "--allow", "write", "--allow", "sandbox")
		s.has("a.txt", "one\n")
		s.script("mkdir .")
		s.fields(run(0, "--allow", "write", "--allow", "sandbox"), "result.steps.0.sandbox.verdict", "passed", "result.steps.0.changes.0.status", "applied")
		s.has("a.txt", "two\n")
	})
}
