package git

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/runstate"
	"localagent/policy"
)

func TestACheckpointIsAnOrdinaryCommitOfWhatWasListed(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"a.txt": "1\n", "was-file": "1\n", "was-folder/x": "2\n", ".gitignore": "*.log\n"})
	parent := f.git("rev-parse", "HEAD")
	f.must(os.Remove(f.path("was-file")))
	f.must(os.RemoveAll(f.path("was-folder")))
	f.write(files{"a.txt": "2\n", "-rf": "", "café au lait.txt": "", "was-file/x": "3\n", "was-folder": "4\n", "a.log": ""})
	f.session.Run = runstate.New()
	key := "ghp_" + strings.Repeat("aB3d", 9)
	result := f.do("git_checkpoint", checkpointArgs{Message: "--amend \x1b[2J " + key + "\r\n\r\n# Why"}).(checkpointResult)

	asked := f.person.Asked()[0]
	f.want(asked.Asked[0].Action, policy.Action{Kind: policy.GitCheckpoint, Target: "main"})
	f.want(asked.Preview.Details[:7], []string{
		"added    -rf", "modified a.txt", "added    café au lait.txt", "deleted  was-file", "added    was-file/x", "added    was-folder", "deleted  was-folder/x",
	})
	f.want(f.lastCommit(), "A\t-rf\nM\ta.txt\nA\tcafé au lait.txt\nD\twas-file\nA\twas-file/x\nA\twas-folder\nD\twas-folder/x")
	f.want(f.git("log", "-1", "--format=%H %P %an%n%B"), result.Commit+" "+parent+" Ada\n--amend [2J "+f.session.Mask.Text(key)+"\n\n# Why")
	f.want(f.git("rev-parse", "HEAD@{1}"), parent)
	f.want(f.git("diff-index", "HEAD"), "")
	f.want(f.git("status", "--short"), "")
	f.want(f.session.Run.Effects().Checkpoints, []string{result.Commit})
	f.git("fsck", "--strict")
	if left, _ := filepath.Glob(f.session.Data.Path(f.session.Project.Stored("index-*"))); left != nil {
		t.Errorf("left behind: %s", left)
	}
	f.refused(fault.NoMatch, "nothing to commit")
}

func TestASubFolderCommitsOnlyItselfAndOtherWorkStaysStaged(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"w[e]b/a.txt": "1\n", "w[e]b/back.txt": "1\n", "web/b.txt": "1\n"})
	f.write(files{"web/b.txt": "staged\n", "w[e]b/back.txt": "staged\n", "w[e]b/.env": "A=1\n"})
	f.git("add", "-A")
	f.write(files{"w[e]b/a.txt": "2\n", "w[e]b/back.txt": "1\n", "top.txt": ""})
	f.workIn(f.path("w[e]b"))
	f.want(f.checkpoint().Files[0].Path, "a.txt")
	f.want(f.lastCommit(), "M\tw[e]b/a.txt")
	f.want(f.git("status", "--short"), "A  w[e]b/.env\nMM w[e]b/back.txt\nM  web/b.txt\n?? top.txt")
}

func TestACheckpointWorksInEveryKindOfWorkTree(t *testing.T) {
	start := files{"in/a.txt": "1\n", "out/b.txt": "other\n"}
	for name, arrange := range map[string]func(*testing.T) *fixture{
		"unborn branch": func(t *testing.T) *fixture { return newRepository(t, nil) },
		"linked work tree": func(t *testing.T) *fixture {
			f, linked := newRepository(t, start), filepath.Join(t.TempDir(), "linked")
			f.git("worktree", "add", "-q", "-b", "topic/é", linked)
			f.root = linked
			f.workIn(linked)
			return f
		},
		"sparse partial clone": func(t *testing.T) *fixture {
			f, clone := newRepository(t, start), filepath.Join(t.TempDir(), "clone")
			f.git("config", "uploadPack.allowFilter", "true")
			f.git("clone", "-q", "--no-local", "--filter=blob:none", "--sparse", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", ".", clone)
			f.root = clone
			f.git("sparse-checkout", "set", "--sparse-index", "in")
			f.workIn(f.path("in"))
			return f
		},
		"split index": func(t *testing.T) *fixture {
			f := newRepository(t, start)
			f.git("config", "core.splitIndex", "true")
			f.git("update-index", "--split-index")
			return f
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := arrange(t)
			f.write(files{"in/new.txt": "2\n"})
			f.want(f.checkpoint().Branch, f.git("branch", "--show-current"))
			f.want(f.git("diff-tree", "-r", "--root", "--no-commit-id", "--name-status", "HEAD"), "A\tin/new.txt")
			f.want(f.git("status", "--short"), "")
		})
	}
}

func TestContentIsStoredAsPlainGitStoresIt(t *testing.T) {
	for _, setting := range []string{"core.autocrlf=true", "core.autocrlf=input", "core.autocrlf=false", "core.fileMode=false"} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			var trees []string
			for _, commit := range []func(*fixture){(*fixture).commitAll, func(f *fixture) { f.checkpoint() }} {
				f := newRepository(t, files{"lf.txt": "a\n", "crlf.txt": "a\r\n", "run.sh": "a\n", "kept.txt": "k\n", ".gitattributes": "*.bat text eol=crlf\n"})
				key, value, _ := strings.Cut(setting, "=")
				f.git("config", key, value)
				f.git("update-index", "--chmod=+x", "run.sh")
				f.git("rm", "-q", "--cached", "kept.txt")
				f.write(files{"lf.txt": "a\r\nb\r\n", "crlf.txt": "a\r\nb\r\n", "new.txt": "n\r\n", "x.bat": "x\r\n", "run.sh": "bb\n", ".gitignore": "kept.txt\n"})
				if runtime.GOOS != "windows" {
					f.must(os.Symlink("../outside", f.path("link")))
					f.must(os.Chmod(f.path("new.txt"), 0o755))
				}
				commit(f)
				f.want(f.git("status", "--short"), "")
				trees = append(trees, f.git("ls-tree", "-r", "HEAD"))
			}
			(&fixture{T: t}).want(trees[1], trees[0])
		})
	}
}

func TestARefusedCheckpointLeavesTheIndexAsItWas(t *testing.T) {
	clash := func(command ...string) func(*fixture) {
		return func(f *fixture) {
			f.git("switch", "-qc", "other")
			f.write(files{"a.txt": "theirs\n"})
			f.commitAll()
			f.git("switch", "-q", "main")
			f.write(files{"a.txt": "ours\n"})
			f.commitAll()
			_, _ = f.try(command...)
		}
	}
	meanwhile := func(change func(*fixture)) func(*fixture) {
		return func(f *fixture) {
			f.person.Reply = func(core.Request) core.Answer { change(f); return core.Answer{Choice: core.Once} }
		}
	}
	for name, c := range map[string]struct {
		arrange func(*fixture)
		code    fault.Code
		saying  string
	}{
		"merge":         {clash("merge", "other"), fault.Conflict, "git merge --continue"},
		"rebase":        {clash("rebase", "other"), fault.Conflict, "git rebase --continue"},
		"cherry-pick":   {clash("cherry-pick", "other"), fault.Conflict, "git cherry-pick --abort"},
		"conflict":      {clash("merge", "--squash", "other"), fault.Conflict, "git add"},
		"detached":      {func(f *fixture) { f.git("switch", "-q", "--detach") }, fault.Conflict, "git switch -c"},
		"no identity":   {func(f *fixture) { f.git("config", "--unset", "user.email") }, fault.Config, "user.email"},
		"locked index":  {func(f *fixture) { f.write(files{".git/index.lock": ""}) }, fault.Conflict, "index.lock"},
		"locked branch": {func(f *fixture) { f.write(files{".git/refs/heads/main.lock": ""}) }, fault.Failed, "main.lock"},
		"declined": {func(f *fixture) {
			f.person.Reply = func(core.Request) core.Answer { return core.Answer{Choice: core.No} }
		}, fault.Declined, ""},
		"denied branch": {func(f *fixture) {
			f.session.Narrowing = []policy.Layer{{Rules: []policy.Rule{{Kind: policy.GitCheckpoint, Target: "main", Effect: policy.Deny}}}}
		}, fault.Denied, "main"},
		"file edited meanwhile": {meanwhile(func(f *fixture) { f.write(files{"new.txt": "2\n"}) }), fault.Stale, ""},
		"file added meanwhile":  {meanwhile(func(f *fixture) { f.write(files{"more.txt": ""}) }), fault.Stale, ""},
		"commit made meanwhile": {meanwhile(func(f *fixture) {
			f.git("update-ref", "HEAD", f.git("commit-tree", "-m", "Theirs", "-p", "HEAD", "HEAD^{tree}"))
		}), fault.Stale, ""},
		"branch switched meanwhile": {meanwhile(func(f *fixture) {
			f.git("branch", "other")
			f.git("symbolic-ref", "HEAD", "refs/heads/other")
		}), fault.Stale, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newRepository(t, files{"a.txt": "1\n"})
			c.arrange(f)
			f.write(files{"new.txt": "1\n"})
			f.refused(c.code, c.saying)
			f.want(f.git("log", "--all", "--grep=Checkpoint"), "")
		})
	}
}

func TestANestedRepositoryIsLeftOut(t *testing.T) {
	t.Parallel()
	f := newRepository(t, nil)
	f.write(files{"a.txt": "", "vendor/x/b.txt": ""})
	f.git("-C", "vendor/x", "init", "-q")
	f.want(f.checkpoint().LeftOut, []omission{{"vendor/x/", "it is a repository of its own"}})
}
