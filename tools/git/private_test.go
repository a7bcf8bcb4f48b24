package git

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"localagent/core"
	"localagent/core/project"
	"localagent/core/testbed"
	"localagent/policy"
)

// planted is in every value that must not reach a sandbox.
const planted = "PLANTED"

// sandbox is what a model would see: a copy of the work tree, with the private Git folder in place of the real one.
type sandbox struct {
	*fixture
	mounts []Replacement
}

func (f *fixture) privateCopy(name string) []Replacement {
	f.Helper()
	mounts, err := PrivateCopy(f.Context(), f.session, f.session.Data.Path("sandboxes/"+name))
	f.must(err)
	return mounts
}

// enter stands in for the mounts, with a .git file and an alternates file. The emptied files are those that the fence would hide.
func (f *fixture) enter(name string, emptied ...string) sandbox {
	f.Helper()
	f.session.Observe = func(e core.Event) {
		if e.Type == core.EventNotice {
			f.Errorf("%+v", e)
		}
	}
	mounts := f.privateCopy(name)
	inside := *f
	inside.root = f.TempDir()
	f.must(filepath.WalkDir(f.root, func(path string, entry fs.DirEntry, err error) error {
		if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		relative, _ := filepath.Rel(f.root, path)
		if raw, err := os.ReadFile(path); err == nil && entry.Name() != ".git" {
			inside.write(files{relative: string(raw)})
		}
		return err
	}))
	for _, file := range emptied {
		inside.write(files{file: ""})
	}
	private := f.session.Data.Path("sandboxes/" + name + "/git")
	objects := mounts[slices.IndexFunc(mounts, func(r Replacement) bool { return r.At == mountedObjects })].From
	testbed.WriteFiles(f, private, files{"objects/info/alternates": filepath.ToSlash(objects) + "\n"})
	inside.write(files{".git": "gitdir: " + filepath.ToSlash(private) + "\n"})
	return sandbox{&inside, mounts}
}

// everything is the content of every object, and of every file that is mounted.
func (s sandbox) everything() string {
	all := s.git("--no-replace-objects", "cat-file", "--batch-all-objects", "--batch")
	for _, mount := range s.mounts {
		_ = filepath.WalkDir(mount.From, func(path string, _ fs.DirEntry, _ error) error {
			raw, _ := os.ReadFile(path)
			all += string(raw)
			return nil
		})
	}
	return all
}

func (s sandbox) wantNothingPlanted() {
	s.Helper()
	if _, after, found := strings.Cut(s.everything(), planted); found {
		s.Errorf("the sandbox holds %s%.20s", planted, after)
	}
}

func (s sandbox) wantCovered(places ...string) {
	s.Helper()
	for _, place := range places {
		if !slices.ContainsFunc(s.mounts, func(r Replacement) bool { return project.Within(project.Real(place), r.At) }) {
			s.Errorf("%s is not covered by %v", place, s.mounts)
		}
	}
}

// work does what a model does with Git, and wants each step to succeed.
func (s sandbox) work(file string) {
	s.Helper()
	s.git("log", "-p", "--all", "--stat")
	s.git("blame", file)
	s.write(files{file: "changed inside\n"})
	s.git("stash")
	s.git("stash", "pop")
	s.want(s.git("grep", "-l", "changed inside"), file)
	s.git("commit", "-qm", "Inside", file)
	s.want(s.lastCommit(), "M\t"+file)
	s.write(files{file: "spoilt\n"})
	s.git("checkout", "--", file)
	s.want(s.git("diff"), "")
}

func (f *fixture) commit(content files) {
	f.write(content)
	f.commitAll()
}

func (f *fixture) restrict(effect policy.Effect, kind policy.Kind, target string) {
	f.session.Narrowing = append(f.session.Narrowing, policy.Layer{Rules: []policy.Rule{{Kind: kind, Target: target, Effect: effect}}})
}

func TestAPrivateCopyHasTheHistoryAndNothingWithheld(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line that makes Git store one file as a delta of another\n", 50)
	f := newRepository(t, files{"a.txt": "1\n", ".env": long + planted + " first", "old/id_rsa": planted + " deleted", "near.txt": long})
	f.git("mv", "old/id_rsa", "moved.txt")
	f.commit(files{".env": planted + " second", "private/plan.txt": planted + " denied", "asked.txt": planted + " asked"})
	f.git("rm", "-q", "moved.txt")
	f.commit(files{"a.txt": "2\n"})
	f.git("tag", "-am", "The first release", "v1")
	f.git("switch", "-qc", "side", "HEAD~1")
	f.commit(files{"side.pem": planted + " on a branch"})
	f.git("switch", "-q", "main")
	f.git("merge", "-q", "--no-commit", "side")
	f.commit(files{".env": planted + " only in a merge"})
	f.commit(files{"a.txt": planted + " amended"})
	f.git("reset", "-q", "--hard", "HEAD~1")
	f.write(files{"a.txt": planted + " stashed", "loose": planted + " tagged"})
	f.git("tag", "blob", f.git("hash-object", "-w", "loose"))
	f.git("stash", "-u", "-m", planted)
	f.git("notes", "add", "-m", planted+" note")
	f.git("remote", "add", "origin", "https://ada:"+planted+"@example.com/r")
	f.git("gc", "-q")
	f.write(files{".env": planted + " staged", "staged.txt": "staged\n", ".git/hooks/pre-commit": planted})
	f.git("add", ".env", "staged.txt")
	f.restrict(policy.Deny, policy.Read, "private/**")
	f.restrict(policy.Confirm, policy.Read, "asked.txt")
	before, index := f.git("for-each-ref")+f.git("count-objects", "-v"), f.index()

	s := f.enter("one", ".env", "side.pem", "private/plan.txt", "asked.txt")
	s.wantNothingPlanted()
	s.want(s.git("log", "--format=%H %s"), f.git("log", "--format=%H %s"))
	s.want(s.git("describe"), f.git("describe"))
	s.want(s.git("status", "--short"), "A  staged.txt")
	s.want(s.git("show", "HEAD:.env")+"\n", withheldText)
	s.want(s.git("show", "HEAD:near.txt")+"\n", long)
	s.want(s.git("show", ":staged.txt"), "staged")
	s.work("a.txt")
	f.want(f.git("for-each-ref")+f.git("count-objects", "-v"), before)
	f.want(f.index(), index)
	f.want(len(f.person.Asked()), 0)
}

func TestEveryKindOfRepositoryIsCopied(t *testing.T) {
	clone := func(options ...string) func(*fixture) []string {
		return func(f *fixture) []string {
			source, target := f.root, filepath.Join(f.TempDir(), "clone")
			f.git("config", "uploadpack.allowFilter", "true")
			f.git(slices.Concat([]string{"clone", "-q"}, options, []string{source, target})...)
			f.root = project.Real(target)
			f.workIn(target)
			if options[0] == "--shared" {
				return []string{source + "/.git/objects"}
			}
			return nil
		}
	}
	initialised := func(option string) func(*fixture) []string {
		return func(f *fixture) []string {
			f.must(os.RemoveAll(f.path(".git")))
			if said, err := f.try("init", "-q", option); err != nil {
				f.Skip("this Git is too old: ", said)
			}
			f.git("add", "-A")
			f.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Anew")
			return nil
		}
	}
	after := func(args ...string) func(*fixture) []string {
		return func(f *fixture) []string { f.git(args...); return nil }
	}
	// Each returns the places that must be covered beside .git.
	for name, arrange := range map[string]func(*fixture) []string{
		"shallow": clone("--no-local", "--depth=1"), "blobless": clone("--no-local", "--filter=blob:none"),
		"treeless": clone("--no-local", "--filter=tree:0"), "alternates": clone("--shared"),
		"SHA-256": initialised("--object-format=sha256"), "reftable": initialised("--ref-format=reftable"),
		"detached": after("switch", "-q", "--detach"), "split index": after("update-index", "--split-index"),
		"sparse": after("sparse-checkout", "set", "--cone", "--sparse-index", "web"),
		"linked work tree": func(f *fixture) []string {
			main, linked := f.root, filepath.Join(f.TempDir(), "linked")
			f.git("worktree", "add", "-q", linked)
			f.root = project.Real(linked)
			f.workIn(linked)
			return []string{main + "/.git"}
		},
		"subfolder": func(f *fixture) []string {
			f.commit(files{"other/b.txt": planted + " outside", ".gitignore": "*.log\n"})
			f.workIn(f.path("web"))
			return nil
		},
		"submodule and nested": func(f *fixture) []string {
			f.git("submodule", "add", "-q", newRepository(f.T, files{"s.txt": "1\n"}).root, "sub")
			f.commitAll()
			elsewhere := f.TempDir()
			f.git("init", "-q", "--separate-git-dir", elsewhere, "nested")
			return []string{f.path("sub/.git"), f.path("nested/.git"), elsewhere}
		},
		"credential by a link": func(f *fixture) []string {
			f.write(files{"web/settings.txt": planted + " linked"})
			if err := os.Symlink("web/settings.txt", f.path(".env.local")); err != nil {
				f.Skip(err)
			}
			f.commitAll()
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newRepository(t, files{"web/a.txt": "1\n", "web/.env": planted + " old", "other/b.txt": "b\n"})
			f.commit(files{"web/a.txt": "2\n", "web/.env": planted + " new"})
			places := arrange(f)
			s := f.enter("one", "web/.env")
			s.wantCovered(append(places, f.path(".git"))...)
			s.wantNothingPlanted()
			s.want(s.git("rev-parse", "HEAD"), f.git("rev-parse", "HEAD"))
			s.want(s.git("status", "--short"), "")
			s.work("web/a.txt")
		})
	}
}

func TestARepositoryWithNoCommitIsCopied(t *testing.T) {
	t.Parallel()
	f := newRepository(t, nil)
	f.enter("empty").git("status")
	f.write(files{"a.txt": "1\n", ".env": planted})
	f.git("add", "-A")
	s := f.enter("staged", ".env")
	s.wantNothingPlanted()
	s.git("commit", "-qm", "First")
	s.want(s.git("show", "main:a.txt"), "1")
}

func TestALaterSandboxSharesOnlyWhatItMayHave(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"a.txt": "1\n"})
	packs := func(s sandbox) []string {
		found, _ := filepath.Glob(s.mounts[1].From + "/pack/*.pack")
		return found
	}
	first := f.enter("first")
	f.commit(files{"notes.txt": planted + " notes"})
	second := f.enter("second")
	f.want(second.git("show", "HEAD:notes.txt"), planted+" notes")
	f.want([]int{len(packs(first)), len(packs(second))}, []int{1, 2})
	first.wantNothingPlanted()

	f.git("reset", "-q", "--hard", "HEAD~1")
	f.enter("dropped").wantNothingPlanted()

	f.commit(files{"notes.txt": planted + " notes"})
	f.enter("again")
	f.git("mv", "notes.txt", ".env")
	f.enter("staged as a credential").wantNothingPlanted()
	f.commitAll()
	f.enter("committed as a credential").wantNothingPlanted()

	f.commit(files{"plan.txt": planted + " plan"})
	f.enter("kept").git("commit", "-qm", "Inside", "--allow-empty")
	f.want(f.enter("kept").git("log", "-1", "--format=%s"), "Inside")
	f.restrict(policy.Deny, policy.Read, "plan.txt")
	stricter := f.enter("kept")
	stricter.wantNothingPlanted()

	f.must(os.Truncate(packs(stricter)[0], 0))
	f.enter("after damage").work("a.txt")

	f.want(second.git("show", "HEAD:notes.txt"), planted+" notes")
	f.must(f.session.Data.RemoveFolder("sandboxes"))
	f.enter("last")
	f.want(len(snapshotCache{f.session.Data, f.session.Project.Stored("git-objects")}.numbers()), keptSnapshots)
}

func TestAFileInPlainSightIsNotWithheld(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{".env": "KEY=\n", ".env.example": "KEY=\n", "id_rsa": planted, "copy.txt": planted})
	f.write(files{"copy.txt": "cleaned\n"})
	s := f.enter("one", ".env", "id_rsa")
	s.wantNothingPlanted()
	s.want(s.git("show", "HEAD:.env.example"), "KEY=")
}

func TestALongHistoryIsCutAndStillGrows(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"a.txt": "1\n", ".env": planted})
	f.git("tag", "beyond")
	importer := exec.Command("git", "-C", f.root, "fast-import", "--quiet")
	const commit = "commit refs/heads/main\ncommitter A <a@example.com> 2000000000 +0000\ndata 0\n"
	importer.Stdin = strings.NewReader(commit + "from main^0\n" + strings.Repeat(commit, maxCopiedCommits))
	f.must(importer.Run())
	s := f.enter("one", ".env")
	s.wantNothingPlanted()
	s.want(s.git("rev-list", "--count", "--all"), fmt.Sprint(maxCopiedCommits))
	f.commit(files{"a.txt": "2\n"})
	f.want(f.enter("two").git("rev-list", "--count", "--all"), fmt.Sprint(maxCopiedCommits+1))
}

func TestTenSandboxesAtOnceShareOneSnapshot(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"a.txt": "1\n", ".env": planted})
	var group sync.WaitGroup
	shared := make([]string, 10)
	for i := range shared {
		group.Go(func() {
			if mounts, err := PrivateCopy(t.Context(), f.session, fmt.Sprint("sandboxes/", i)); err == nil && len(mounts) > 1 {
				shared[i] = mounts[1].From
			}
		})
	}
	group.Wait()
	s := f.enter("9", ".env")
	f.want(slices.Compact(shared), []string{s.mounts[1].From})
	s.work("a.txt")
}

func TestWithoutACopyTheRealFolderIsHidden(t *testing.T) {
	for name, arrange := range map[string]func(*fixture){
		"denied":  func(f *fixture) { f.restrict(policy.Deny, policy.GitRead, "") },
		"damaged": func(f *fixture) { f.write(files{".git/index": "nonsense"}) },
		"no Git":  func(f *fixture) { f.Setenv("PATH", f.TempDir()) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepository(t, files{"a.txt": "1\n"})
			arrange(f)
			mounts := f.privateCopy("one")
			f.want(mounts[0], Replacement{At: f.path(".git")})
			f.want(slices.ContainsFunc(mounts, func(r Replacement) bool { return r.From != "" }), false)
		})
	}
}

// BenchmarkPrivateCopy measures on the repository that LOCALAGENT_BENCH_REPOSITORY names, or else on this one.
func BenchmarkPrivateCopy(b *testing.B) {
	testbed.Program(b, "git")
	s, _ := testbed.Session(b, Operations(), nil)
	p, err := project.Find(s.Data, os.Getenv("LOCALAGENT_BENCH_REPOSITORY"))
	if err == nil {
		s.Project = p
		err = p.Approval().Record(testbed.Permit(b, policy.Action{Kind: policy.ProjectApprove, Target: p.Root}), s.Now())
	}
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct{ name, removed string }{{"first", "projects/" + p.ID + "/git-objects"}, {"next", "sandbox"}, {"same", "nothing"}} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				_ = s.Data.RemoveFolder(c.removed)
				if mounts, err := PrivateCopy(b.Context(), s, "sandbox"); err != nil || len(mounts) < 2 || mounts[0].From == "" {
					b.Fatal(mounts, err)
				}
			}
		})
	}
}
