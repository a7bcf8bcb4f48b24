package git

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"localagent/core/testbed"
)

// trap is a program that only notes that it ran.
type trap struct{ program, marker string }

func newTrap(t *testing.T) trap {
	folder := filepath.ToSlash(t.TempDir())
	made := trap{folder + "/trap", folder + "/ran"}
	made.install(t, made.program)
	return made
}

func (p trap) install(t *testing.T, path string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, []byte("#!/bin/sh\necho ran >'"+p.marker+"'\n"), 0o755); err != nil {
		t.Fatal(err)
	}
}

func (p trap) fired() bool {
	_, err := os.Stat(p.marker)
	return err == nil
}

func TestNoProgramOfTheRepositoryRuns(t *testing.T) {
	type arm = func(*fixture, trap)
	hook := func(name string) arm { return func(f *fixture, p trap) { p.install(f.T, f.path(".git/hooks/"+name)) } }
	setting := func(key, attributes string) arm {
		return func(f *fixture, p trap) {
			f.git("config", key, p.program)
			f.write(files{".git/info/attributes": attributes})
		}
	}
	inSubmodule := func(key string) arm {
		return func(f *fixture, p trap) {
			f.git("submodule", "add", "-q", newRepository(f.T, files{"s.txt": "1\n", ".gitattributes": "*.txt filter=x\n"}).root, "sub")
			f.git("commit", "-qm", "Add a submodule")
			f.git("-C", "sub", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Move on", "--allow-empty")
			f.git("config", "status.submoduleSummary", "true")
			f.git("config", "diff.submodule", "diff")
			f.git("config", "submodule.sub.ignore", "none")
			f.git("-C", "sub", "config", key, p.program)
			f.write(files{"sub/s.txt": "2\n"})
		}
	}
	commit, status, patch := []string{"commit", "-qam", "x"}, []string{"status"}, []string{"diff"}
	for name, c := range map[string]struct {
		arm arm
		// plain is a Git command that does run the program.
		plain []string
	}{
		"pre-commit":            {hook("pre-commit"), commit},
		"commit-msg":            {hook("commit-msg"), commit},
		"post-commit":           {hook("post-commit"), commit},
		"reference-transaction": {hook("reference-transaction"), commit},
		"post-index-change":     {hook("post-index-change"), commit},
		"hooksPath": {func(f *fixture, p trap) {
			p.install(f.T, f.path(".git/elsewhere/post-index-change"))
			f.git("config", "core.hooksPath", ".git/elsewhere")
		}, commit},
		"fsmonitor":       {setting("core.fsmonitor", ""), status},
		"clean":           {setting("filter.x.clean", "a.txt filter=x"), patch},
		"process":         {setting("filter.x.process", "a.txt filter=x"), patch},
		"smudge":          {setting("filter.x.smudge", "a.txt filter=x"), []string{"checkout", "a.txt"}},
		"odd filter name": {setting("filter.A=b.c.clean", "a.txt filter=A=b.c"), patch},
		"textconv":        {setting("diff.x.textconv", "a.txt diff=x"), patch},
		"diff driver":     {setting("diff.x.command", "a.txt diff=x"), patch},
		"external diff":   {setting("diff.external", ""), patch},
		"signing": {func(f *fixture, p trap) {
			f.git("config", "gpg.program", p.program)
			f.git("config", "commit.gpgSign", "true")
		}, commit},
		"included file": {func(f *fixture, p trap) {
			f.git("config", "--file", ".git/more", "filter.x.clean", p.program)
			f.git("config", "includeIf.onbranch:main.path", "more")
			f.write(files{".git/info/attributes": "a.txt filter=x"})
		}, patch},
		"submodule fsmonitor": {inSubmodule("core.fsmonitor"), status},
		"submodule filter":    {inSubmodule("filter.x.clean"), status},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, p := newRepository(t, files{"a.txt": "1\n", "old.txt": "moves\n"}), newTrap(t)
			c.arm(f, p)
			f.must(os.Rename(f.path("old.txt"), f.path("new.txt")))
			f.write(files{"a.txt": "2\n"})
			f.status()
			f.diff("")
			f.do("git_diff", diffArgs{Base: "main"})
			f.do("git_log", logArgs{Path: "a.txt"})
			f.do("git_blame", blameArgs{Path: "a.txt"})
			f.privateCopy("one")
			f.checkpoint()
			if p.fired() {
				t.Fatal("the program ran")
			}
			f.write(files{"a.txt": "3\n"})
			if _, _ = f.try(c.plain...); !p.fired() {
				t.Fatal("plain Git does not run the program either, so this proves nothing")
			}
		})
	}
}

func TestAHookInTheConfigurationDoesNotRun(t *testing.T) {
	t.Parallel()
	f, p := newRepository(t, files{"a.txt": "1\n"}), newTrap(t)
	f.git("config", "hook.x.command", p.program)
	f.git("config", "--add", "hook.x.event", "reference-transaction")
	f.git("config", "--add", "hook.x.event", "post-index-change")
	f.write(files{"a.txt": "2\n"})
	f.checkpoint()
	if p.fired() {
		t.Fatal("the hook ran")
	}
	f.git("commit", "-qm", "x", "--allow-empty")
	if !p.fired() {
		t.Skip("this Git is too old to take hooks from its configuration")
	}
}

func TestThePagerDoesNotRun(t *testing.T) {
	t.Parallel()
	f, p := newRepository(t, files{"a.txt": "1\n"}), newTrap(t)
	for _, key := range []string{"core.pager", "pager.status", "pager.config", "pager.log"} {
		f.git("config", key, p.program)
	}
	f.write(files{"a.txt": "2\n"})
	f.status()
	f.checkpoint()
	if p.fired() {
		t.Fatal("the pager ran")
	}
	// Git pages only on a terminal.
	pagesOnATerminal(t, f.root)
	if !p.fired() {
		t.Fatal("plain Git does not run the pager either, so this proves nothing")
	}
}

func TestAPartialCloneFetchesNothing(t *testing.T) {
	t.Parallel()
	f, p := newRepository(t, files{"a.txt": "1\n"}), newTrap(t)
	object := f.git("rev-parse", "HEAD:a.txt")
	loose := f.path(".git/objects/" + object[:2] + "/" + object[2:])
	f.must(os.Chmod(loose, 0o600))
	f.must(os.Remove(loose))
	for key, value := range map[string]string{
		"core.repositoryFormatVersion": "1", "extensions.partialClone": "origin",
		"remote.origin.url": t.TempDir(), "remote.origin.promisor": "true", "remote.origin.uploadPack": p.program,
	} {
		f.git("config", key, value)
	}
	f.write(files{"a.txt": "2\n"})
	f.status()
	_, _ = f.session.Do(t.Context(), "git_diff", diffArgs{})
	f.checkpoint()
	if p.fired() {
		t.Fatal("Git tried to fetch")
	}
	if _, _ = f.try("cat-file", "-p", object); !p.fired() {
		t.Fatal("plain Git does not fetch either, so this proves nothing")
	}
}

func TestInheritedVariablesRedirectNothing(t *testing.T) {
	f, other, p := newRepository(t, files{"a.txt": "1\n"}), newRepository(t, files{"b.txt": "1\n"}), newTrap(t)
	f.write(files{"a.txt": "2\n"})
	f.git("config", "core.worktree", other.root)
	for name, value := range map[string]string{
		"GIT_DIR": other.path(".git"), "GIT_WORK_TREE": other.root, "GIT_INDEX_FILE": other.path(".git/index"),
		"GIT_OBJECT_DIRECTORY": other.path(".git/objects"), "GIT_CONFIG": other.path(".git/config"), "GIT_TRACE": p.marker,
		"GIT_CONFIG_PARAMETERS": "'core.fsmonitor=" + p.program + "'", "GIT_EXTERNAL_DIFF": p.program,
	} {
		t.Setenv(name, value)
	}
	before := other.index()
	f.want(f.status().Files, []statusFile{{Path: "a.txt", Unstaged: "modified"}})
	f.want(f.checkpoint().Files[0].Path, "a.txt")
	if p.fired() || !bytes.Equal(before, other.index()) {
		t.Error("a variable had an effect")
	}
}

func TestReadingNeverWritesTheIndex(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"a.txt": "1\n"})
	f.must(os.Chtimes(f.path("a.txt"), time.Time{}, time.Now().Add(-time.Hour)))
	before := f.index()
	f.want(f.status().Clean, true)
	f.diff("")
	if !bytes.Equal(before, f.index()) {
		t.Fatal("the index was written")
	}
	f.git("status")
	if bytes.Equal(before, f.index()) {
		t.Fatal("plain Git does not write it either, so this proves nothing")
	}
}

func TestAnLFSFileIsNeverCommittedInPlaceOfItsPointer(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "git-lfs")
	f := newRepository(t, nil)
	f.git("lfs", "install", "--local")
	f.git("lfs", "track", "*.bin")
	f.write(files{"edited.bin": "one", "touched.bin": "same", "a.txt": "1\n"})
	f.commitAll()
	f.must(os.Chtimes(f.path("touched.bin"), time.Time{}, time.Now().Add(-time.Hour)))
	f.write(files{"edited.bin": "two", "new.bin": "three", "a.txt": "2\n"})

	f.want(len(f.status().Files), 3)
	f.want(leftOut(f.diff("").LeftOut), []string{"edited.bin", "new.bin"})
	f.want(leftOut(f.checkpoint().LeftOut), []string{"edited.bin", "new.bin"})
	f.want(f.lastCommit(), "M\ta.txt")
	f.want(f.git("status", "--short"), " M edited.bin\n?? new.bin")

	f.write(files{".gitattributes": ""})
	f.checkpoint()
	f.want(f.lastCommit(), "M\t.gitattributes")
}
