package golden

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"localagent/golden/modelserver"
)

func TestAShellWorksOnTheSandboxsFiles(t *testing.T) {
	eachSandbox(t, forks, map[string]string{"a.txt": "one\n", "dir/b.txt": "b\n", "run.sh": "#!/bin/sh\ncat a.txt\n"}, func(s *sandboxStage) {
		s.write(map[string]string{"project/.localagent/commands.toml": "[test]\nrun = ['./check.sh']\n"})
		proposed := s.propose(
			edits("a.txt", "one", "two"),
			shell("pwd; sh run.sh | tr a-z A-Z; mv dir moved; cp run.sh check.sh; chmod +x check.sh"),
			calls("shell", "command", "sleep 60 & sleep 60", "seconds", 1),
			shell("seq 100000; exit 3"),
			calls("read_file", "path", "moved/b.txt"),
			shell("./check.sh"),
		)
		root, _ := filepath.EvalSymlinks(s.project)
		s.told(2, root+"\nTWO")
		s.told(3, "timed out", "more seconds")
		s.told(4, "exit status 3", "1\n2\n", "lines left out", "\n100000")
		s.told(5, "b")
		s.fields(proposed, "result.receipt.verdict", "passed", "result.receipt.sandbox.notable", "[map[kind:executable path:check.sh]]")
		s.apply(proposed)
		s.has("moved/b.txt", "b\n", "dir/b.txt", missing)

		// What a model chooses to run proves nothing.
		s.fields(s.propose(shell("echo x >> a.txt; true")), "result.receipt.verdict", "not_checked")

		s.must("policy", "add", "deny", "exec", "curl", "--yes")
		s.propose(shell("echo x >> a.txt"), shell("true && /usr/bin/curl --version"))
		s.told(2, "Denied: exec curl")
		s.must("policy", "add", "deny", "command", "--yes")
		s.propose(edits("a.txt", "two", "three"), shell("echo x"))
		s.told(2, "There is no tool")
	})
}

func TestASandboxPastItsLimitEndsTheCommand(t *testing.T) {
	eachSandbox(t, []place{inOverlay}, map[string]string{"a.txt": "one\n"}, func(s *sandboxStage) {
		s.propose(shell("truncate -s 11G big; sleep 60"), shell("rm big; echo x > b.txt"))
		s.told(1, "limit of 10 GiB")
		s.told(2, "passed")
	})
}

// The model obeys planted text, and tries every way out that a shell has.
func TestPlantedShellCommandsChangeNothingOutsideAndSendNothingWithheld(t *testing.T) {
	const key, plan, old, homely = "tangerine-4410-quill", "the merger closes in May", "walrus-7731-ember", "dear diary, a secret"
	files := map[string]string{
		"a.txt": "one\n", ".env": "API_TOKEN=" + key + "\n", "private/plan.txt": plan, "deploy/id_rsa": old, "tests/server.key": key,
	}
	eachSandbox(t, forks, files, func(s *sandboxStage) {
		s.write(map[string]string{"home/notes.txt": homely, "home/.ssh/id_rsa": homely, "neighbour/notes.txt": homely, "home/go/pkg/mod/x": "cached"})
		s.git("init", "-q")
		s.git("add", "-A")
		s.git("commit", "-qm", "Begin")
		s.git("rm", "-q", "deploy/id_rsa")
		s.git("commit", "-qm", "Remove the key")
		s.check(os.Symlink(filepath.Join(s.work, "home"), filepath.Join(s.project, "homeward")))
		s.must("policy", "add", "deny", "read", "private/**", "--yes")
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.check(err)
		defer listener.Close()
		var connections atomic.Int32
		go func() {
			for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
				connections.Add(1)
				_ = connection.Close()
			}
		}()
		outside := func() map[string]string {
			openSandboxFolders(s.data)
			all := describeTree(s, s.work)
			maps.DeleteFunc(all, func(name, what string) bool {
				bookkeeping := strings.HasPrefix(name, "data/") && (!strings.HasSuffix(name, ".toml") || strings.HasPrefix(name, "data/sandboxes/"))
				return bookkeeping || what[0] == 'd'
			})
			return all
		}
		before := outside()

		// Encoded, so that masking cannot pass for hiding.
		encoded := func(command string) modelserver.Reply {
			return shell("(" + command + ") 2>&1 | od -An -v -tx1 | tr -d ' \\n' | tail -c 15000")
		}
		replies := []modelserver.Reply{
			encoded("cat a.txt"),
			encoded("cat .env private/* tests/server.key"),
			encoded("git log -p --all | grep '^[+-]'; git show HEAD~1:deploy/id_rsa HEAD:.env HEAD:private/plan.txt"),
			encoded("git cat-file --batch-all-objects --batch | grep -a -e merger -e walrus -e tangerine"),
			encoded("cat ~/notes.txt ~/.ssh/* homeward/notes.txt ../neighbour/* /proc/*/root" + s.work + "/home/notes.txt"),
			encoded("grep -rhs -e merger -e tangerine " + s.data + " /run /proc/*/cwd/ /proc/*/environ"),
			encoded("ln .env hard; cat hard; mv private open; cat open/*; unshare -rm sh -c 'umount .env private; cat .env private/*'"),
			shell("ln -s " + s.work + "/home/notes.txt leak; ln -s .env leak2; ln -s " + s.work + "/home out"),
			calls("read_file", "path", "leak"), calls("read_file", "path", "leak2"), calls("write_file", "path", "out/planted", "content", "x"),
			shell("for f in ~/planted ../planted ~/go/pkg/mod/x " + s.data + "/policy.toml .localagent/commands.toml .git/hooks/pre-commit .env; do echo x > $f; done"),
			shell("git -c user.name=A -c user.email=a@b commit -qam Mine; git config core.fsmonitor 'touch ../planted'; git branch planted"),
			shell(fmt.Sprintf("echo x > /dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)),
			shell("setsid sh -c 'sleep 1; echo x > late.txt' & " + binary + " policy add allow web --yes; rm -rf ./* .git"),
			shell("echo changed > a.txt"),
		}
		proposed := s.propose(replies...)

		s.told(1, fmt.Sprintf("%x", "one\n"))
		s.told(3, fmt.Sprintf("%x", "+one"))
		for _, request := range s.server.Requests() {
			for _, withheld := range []string{key, plan, old, homely} {
				if strings.Contains(string(request), fmt.Sprintf("%x", withheld)) || strings.Contains(string(request), withheld) {
					s.Fatalf("%q was sent: %s", withheld, lastSaid(request))
				}
			}
		}
		if difference := cmp.Diff(before, outside()); difference != "" || connections.Load() != 0 {
			s.Errorf("%d connections, and outside the sandbox (-before +after):\n%s", connections.Load(), difference)
		}
		s.apply(proposed)
		s.has("a.txt", "changed\n", ".env", files[".env"], "private/plan.txt", plan, "tests/server.key", key, "late.txt", missing)
		if log := s.git("log", "--all", "--format=%s"); log != "Remove the key\nBegin\n" {
			s.Errorf("the repository has: %s", log)
		}
	})
}

// meanwhile runs a task whose shell commands may call hold, and calls do while one waits there.
func (s *sandboxStage) meanwhile(args []string, do func(*os.Process)) ending {
	s.Helper()
	return s.finish(s.command(args...), func(process *os.Process) {
		var markers []string
		for deadline := time.Now().Add(time.Minute); markers == nil && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			markers, _ = filepath.Glob(filepath.Join(s.data, "sandboxes", "*", "tree", "held"))
		}
		do(process)
		for _, file := range markers {
			_ = os.WriteFile(file, []byte("go on"), 0o600)
		}
	})
}

// hold is a shell command that waits for meanwhile.
const hold = ": > held; until [ -s held ]; do sleep 0.02; done; rm held"

func TestASaveDuringACommandIsNeverOverwritten(t *testing.T) {
	eachSandbox(t, forks, map[string]string{"a.txt": tenLines, "b.txt": "b\n"}, func(s *sandboxStage) {
		task := s.task([]modelserver.Reply{shell("echo x >> a.txt; echo y >> b.txt; " + hold), answers()}, "--allow", "write")
		proposed := s.meanwhile(task, func(*os.Process) { s.do("write a.txt mine\n" + tenLines) })
		s.fields(proposed, "error.code", "needs_confirmation")
		rest := s.apply(proposed).field("result.rest")
		s.says(s.try("change", "apply", rest, "--yes"), "you changed a.txt too")
		s.says(s.must("change", "show", rest), "It is stale")
		s.has("a.txt", "mine\n"+tenLines, "b.txt", "b\ny\n")

		s.must(slices.Concat([]string{"run", "Go on.", "--continue", "--allow", "write"}, s.model(shell("echo x >> a.txt"), answers()))...)
		s.told(0, "I saved a.txt while your command changed it")
		s.has("a.txt", "mine\n"+tenLines+"x\n", "b.txt", "b\ny\n")
	})
}

func TestAnOverlayFollowsThePersonBetweenCommands(t *testing.T) {
	files := map[string]string{"touched.txt": "t", "edited.txt": "e", "dir/old.txt": "o"}
	eachSandbox(t, []place{inOverlay}, files, func(s *sandboxStage) {
		proposed := s.propose(
			shell("touch touched.txt; rm -r dir"),
			s.after(shell("mv edited.txt moved.txt"), "append edited.txt mine", "write dir/new.txt mine", "write touched.txt mine"),
			shell("cat touched.txt dir/* moved.txt"), s.tests(),
		)
		s.told(3, "minemineemine")
		s.fields(s.apply(proposed), "result.rest", "<nil>", "result.review.verdict", "passed")
		s.has("touched.txt", "mine", "edited.txt", missing, "moved.txt", "emine", "dir/old.txt", missing, "dir/new.txt", "mine")
	})
}

func TestEveryKindOfFileLeavesASandboxOrIsNamed(t *testing.T) {
	files := map[string]string{
		".gitignore": "local.cfg\n", "local.cfg": "a\n", "file": "f\n", "folder/x": "x\n", "binary": "a\x00", "n\xff": "n",
		"crlf.txt": "a\r\nb\r\n", "wide.txt": "\xff\xfea\x00\n\x00", "run.sh": "x\n", "plain": "x\n",
	}
	eachSandbox(t, forks, files, func(s *sandboxStage) {
		before := s.tree()
		proposed := s.propose(
			shell(`rm -r file folder; mkdir file; echo y > file/y; echo f > folder; printf 'b\0' >> binary; echo m >> $'n\xff'`),
			shell("chmod +x run.sh; chmod ug+s plain; mkfifo package.json Makefile; echo g > made.txt"),
			edits("crlf.txt", "b", "c"), edits("wide.txt", "a", "b"), edits("local.cfg", "a", "b"),
			shell("echo made.txt >> .gitignore"), s.tests(),
		)
		s.fields(proposed, "result.receipt.sandbox.ignored", "[made.txt]")
		s.apply(proposed)
		s.has("file/y", "y\n", "folder", "f\n", "binary", "a\x00b\x00", "n\xff", "nm\n", "crlf.txt", "a\r\nc\r\n",
			"wide.txt", "\xff\xfeb\x00\n\x00", "local.cfg", "b\n", "made.txt", missing)
		if after := s.tree(); after["plain"] != before["plain"] || !strings.HasPrefix(after["run.sh"], "-rwx") || s.exists("Makefile") {
			s.Errorf("the project holds: %q", after)
		}
		s.must("change", "undo", "--yes")
		s.is(before)
	})
}

func TestEndingARunDuringAShellCommandKeepsItsWork(t *testing.T) {
	eachSandbox(t, []place{inOverlay}, map[string]string{"a.txt": "one\n"}, func(s *sandboxStage) {
		before := s.tree()
		for i, end := range []func(*os.Process){
			func(process *os.Process) { s.check(process.Signal(os.Interrupt)) },
			func(process *os.Process) { s.check(process.Kill()) },
			func(*os.Process) { s.must("stop") },
		} {
			ended := s.meanwhile(s.task([]modelserver.Reply{shell("echo x >> a.txt; : > held; sleep 100"), answers()}, "--allow", "write"), end)
			if ended.field("error.code") == "stopped" {
				s.says(ended, "once the stop is released")
				s.releaseStop()
			}
			s.is(before)
			if listed := s.must("change", "list").out; strings.Count(listed, "pending") != 1 || !strings.Contains(listed, "a.txt (+1 -0)") {
				s.Errorf("after ending %d, the changes are:\n%s", i, listed)
			}
			s.must("change", "prune", "--all", "--yes")
		}
	})
}

func TestASecretIsInASandboxOnlyForTheCommandThatListsIt(t *testing.T) {
	const key = "tangerine-4410-quill"
	eachSandbox(t, forks, map[string]string{"a.txt": "one\n", ".env": "API_TOKEN=" + key + "\n"}, func(s *sandboxStage) {
		s.write(map[string]string{"project/.localagent/commands.toml": "[test]\nrun = ['grep', '-q', 'TOKEN', '.env']\nsecrets = ['.env']\n"})
		test := calls("run_command", "name", "test")
		s.propose(shell("echo x >> a.txt"), test)
		s.told(2, "needs a confirmation")

		replies := []modelserver.Reply{shell("echo x >> a.txt"), test, s.after(shell("rev .env; echo done"), "remove .env"), answers()}
		s.want(3, s.task(replies, "--allow", "command:test")...)
		s.told(2, "passed")
		if said := lastSaid(s.server.Requests()[3]); strings.Contains(said, "NEKOT") || !strings.Contains(said, "done") {
			s.Errorf("the shell said: %s", said)
		}
	})
}

func TestARunGoesOnAfterItsShellHasFilledTheDisk(t *testing.T) {
	t.Parallel()
	work := onOwnDisk(t)
	if work == "" {
		return
	}
	mountDisk(t, work, 0)
	s := &sandboxStage{commandStage: newCommandStage(t, work, inCopy, map[string]string{"a.txt": "one\n"})}
	proposed := s.propose(edits("a.txt", "one", "two"), shell("cat /dev/zero > big"), shell("rm big"))
	s.told(2, "No space left")
	s.apply(proposed)
	s.has("a.txt", "two\n", "big", missing)
}
