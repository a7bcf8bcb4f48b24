package git

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/testbed"
	"localagent/policy"
)

func TestStatusIsParsed(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"both.txt": "1\n", "gone.txt": "2\n", "old name.txt": "3\n", ".gitignore": "*.log\n"})
	f.git("mv", "old name.txt", "néw name.txt")
	f.write(files{"both.txt": "staged\n"})
	f.git("add", "both.txt")
	f.write(files{"both.txt": "later\n", "-dash/x.txt": "", "a.log": "", ".env": "A=1\n"})
	f.must(os.Remove(f.path("gone.txt")))
	f.want(f.status(), statusResult{Branch: "main", Head: f.git("rev-parse", "HEAD"), Files: []statusFile{
		{Path: "-dash/x.txt", Unstaged: "untracked"},
		{Path: ".env", Unstaged: "untracked", LeftOut: "it is a credential file"},
		{Path: "both.txt", Staged: "modified", Unstaged: "modified"},
		{Path: "gone.txt", Unstaged: "deleted"},
		{Path: "néw name.txt", OldPath: "old name.txt", Staged: "moved"},
	}})
}

func TestAFolderOutsideGitIsToldSo(t *testing.T) {
	t.Parallel()
	s, _ := testbed.Session(t, Operations(), nil)
	for _, name := range []string{"git.status", "git_diff", "git_checkpoint"} {
		if _, err := s.Do(t.Context(), name, map[string]any{}); !fault.Is(err, fault.NotFound) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestADiffComparesTheWorkTreeWithTheLastCommit(t *testing.T) {
	t.Parallel()
	const long = "one\ntwo\nthree\nfour\nfive\nsix\n"
	f := newRepository(t, files{"wide.ps1": "\xff\xfea\x00\r\x00\n\x00", "gone.txt": "x\n", "old.txt": long, "same.txt": "1\n", "crlf.txt": "a\n"})
	f.write(files{"same.txt": "staged\n"})
	f.git("add", "same.txt")
	f.write(files{"wide.ps1": "\xff\xfeb\x00\r\x00\n\x00", "same.txt": "1\n", "new[1].txt": "n\n", "moved.txt": long + "seven\n", "image": "\x00\x00\x01\x02", "crlf.txt": "a\r\n"})
	f.must(os.Remove(f.path("gone.txt")))
	f.must(os.Remove(f.path("old.txt")))
	got := f.diff("").Files
	f.want(got[len(got)-1].Hunks[0].Lines, []string{"-a", "+b"})
	for i := range got {
		got[i].Hunks = nil
	}
	f.want(got, []diff.File{
		{Path: "crlf.txt", Status: diff.Modified, Note: "only line endings or the encoding differ"},
		{Path: "gone.txt", Status: diff.Deleted, Removed: 1},
		{Path: "image", Status: diff.Added, Binary: true},
		{Path: "moved.txt", OldPath: "old.txt", Status: diff.Moved, Added: 1},
		{Path: "new[1].txt", Status: diff.Added, Added: 1},
		{Path: "wide.ps1", Status: diff.Modified, Added: 1, Removed: 1},
	})
	f.want(len(f.diff("new[1].txt").Files), 1)
	f.want(len(f.diff("gone.txt").Files), 1)
	if _, err := f.session.Do(t.Context(), "git_diff", diffArgs{Path: "nowhere"}); !fault.Is(err, fault.NotFound) {
		t.Errorf("got %v", err)
	}
}

func TestALongDiffIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	f := newRepository(t, nil)
	f.write(files{"a.txt": strings.Repeat("line\n", maxDiffLines-1), "b.txt": "1\n2\n", "c.txt": strings.Repeat("x", maxDiffedSize+1)})
	got := f.diff("")
	f.want([]any{got.Truncated, got.Files[1].Note, got.Files[2].Note}, []any{true, pastTheLimits, tooLargeToDiff})
	if text := got.ForModel(); len(text) > modelBudget+200 || !strings.HasSuffix(text, "a.txt, b.txt, c.txt]") {
		t.Errorf("the model gets %d bytes, ending in %s", len(text), text[len(text)-80:])
	}
}

func TestAModelSeesNoKeyInADiff(t *testing.T) {
	t.Parallel()
	f, key := newRepository(t, nil), "ghp_"+strings.Repeat("aB3d", 9)
	f.write(files{"app.py": "client = connect('" + key + "')\n"})
	f.session = f.session.As(core.FromModel)
	if text := f.diff("").ForModel(); strings.Contains(text, key) || !strings.Contains(text, "+client = connect('[secret:") {
		t.Error(text)
	}
}

func TestWhatMayNotBeReadIsNeitherDiffedNorCommitted(t *testing.T) {
	const secret = "hush=1\nhush=2\nhush=3\nhush=4\n"
	for name, c := range map[string]struct {
		arrange func(*fixture)
		leftOut []string
	}{
		"untracked": {func(f *fixture) { f.write(files{"web/.ENV.local": secret}) }, []string{"web/.ENV.local"}},
		"tracked":   {func(f *fixture) { f.write(files{".env": "hush"}) }, []string{".env"}},
		"deleted":   {func(f *fixture) { f.git("rm", "-q", ".env") }, []string{".env"}},
		"staged":    {func(f *fixture) { f.write(files{"id_rsa": "hush"}); f.git("add", "id_rsa") }, []string{"id_rsa"}},
		"hard link": {func(f *fixture) { f.must(os.Link(f.path(".env"), f.path("notes.txt"))) }, []string{"notes.txt"}},
		"git mv":    {func(f *fixture) { f.git("mv", ".env", "notes.txt") }, []string{".env", "notes.txt"}},
		"moved and edited": {func(f *fixture) {
			f.must(os.Remove(f.path(".env")))
			f.write(files{"notes.txt": secret + "more\n"})
		}, []string{".env", "notes.txt"}},
		"moved into the project": {func(f *fixture) {
			f.git("mv", ".env", "web/notes.txt")
			f.workIn(f.path("web"))
		}, []string{"notes.txt"}},
		"denied by a rule": {func(f *fixture) {
			f.write(files{"private/plan.txt": "hush"})
			f.session.Narrowing = []policy.Layer{{Rules: []policy.Rule{{Kind: policy.Read, Target: "private/**", Effect: policy.Deny}}}}
		}, []string{"private/plan.txt"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newRepository(t, files{".env": secret, "web/a.txt": "1\n"})
			c.arrange(f)
			f.write(files{"web/a.txt": "2\n"})
			for _, path := range append([]string{""}, c.leftOut...) {
				if result, _ := f.session.Do(t.Context(), "git_diff", diffArgs{Path: path}); strings.Contains(fmt.Sprint(result), "hush") {
					t.Errorf("the diff of %q shows %v", path, result)
				}
			}
			f.want(leftOut(f.diff("").LeftOut), c.leftOut)
			f.want(leftOut(f.checkpoint().LeftOut), c.leftOut)
			f.want(len(f.person.Asked()[0].Preview.Warnings), len(c.leftOut))
			f.want(f.lastCommit(), "M\tweb/a.txt")
		})
	}
}
