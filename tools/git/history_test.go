package git

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/mask"
)

func (f *fixture) subjects(args logArgs) (subjects []string) {
	f.Helper()
	for _, commit := range f.do("git_log", args).(logResult).Commits {
		subjects = append(subjects, commit.Subject)
	}
	return subjects
}

func (f *fixture) fails(code fault.Code, name string, args any) {
	f.Helper()
	if _, err := f.session.Do(f.Context(), name, args); !fault.Is(err, code) {
		f.Errorf("%s %+v: got %v, want %s", name, args, err, code)
	}
}

func TestTheLogFollowsAFileAndFiltersCommits(t *testing.T) {
	t.Parallel()
	f := newRepository(t, nil)
	f.want(f.subjects(logArgs{}), []string(nil))
	f.commit(files{"web/a.txt": "1\n", ".env": "hush"})
	f.git("tag", "v1")
	f.git("mv", "web/a.txt", "web/é b.txt")
	f.git("commit", "-qm", "Move it\n\nFor a.b reasons.")
	f.git("commit", "-qm", "Nothing aXb", "--allow-empty")
	f.git("config", "log.showSignature", "true")
	f.git("config", "color.ui", "always")

	f.want(f.subjects(logArgs{}), []string{"Nothing aXb", "Move it", "Start"})
	f.want(f.subjects(logArgs{Path: "web/é b.txt"}), []string{"Move it", "Start"})
	f.want(f.subjects(logArgs{Search: "A.B"}), []string{"Move it"})
	f.want(f.subjects(logArgs{Base: "v1"}), []string{"Nothing aXb", "Move it"})
	for _, base := range []string{"nowhere", "--output=x", "^v1", "v1..main", "HEAD:.env"} {
		f.fails(fault.NotFound, "git_log", logArgs{Base: base})
		f.fails(fault.NotFound, "git_diff", diffArgs{Base: base})
	}
	f.fails(fault.NotFound, "git_log", logArgs{Path: "nowhere"})
	f.fails(fault.Denied, "git_log", logArgs{Path: ".env"})
	f.fails(fault.Usage, "git_log", logArgs{Limit: new(0)})

	f.workIn(f.path("web"))
	got := f.do("git_log", logArgs{Limit: new(1)}).(logResult)
	f.want(got.Truncated, true)
	f.want([]string{got.Commits[0].Author, got.Commits[0].Body}, []string{"Ada", "For a.b reasons."})
	f.want(got.Commits[0].Files, []string{"a.txt", "é b.txt"})
}

func TestBlameGivesEachLineItsCommit(t *testing.T) {
	t.Parallel()
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(strings.Repeat("hush", 16)+"\n", 3) + "-----END PRIVATE KEY-----\n"
	f := newRepository(t, files{"a.txt": key + "old\n", ".env": "hush=1\n", "logo.bin": "\x00\x01\x00\x00\xff"})
	first := f.git("rev-parse", "HEAD")
	f.write(files{"a.txt": key + "old\nsecond\n"})
	f.git("commit", "-qam", "Add a line\n\nSince one was too few.")
	f.write(files{"a.txt": key + "old\nsecond\nunsaved\n", "new.txt": "1\n"})
	f.git("config", "blame.ignoreRevsFile", ".env")
	f.session.Origin, f.session.Mask = core.FromModel, mask.New()

	got := f.do("git_blame", blameArgs{"a.txt", 6, 99}).(blameResult)
	f.want(got.Lines, []blamedLine{{6, first, "old"}, {7, f.git("rev-parse", "HEAD"), "second"}, {8, "", "unsaved"}})
	f.want(strings.Contains(got.ForModel(), "Add a line\n  Since one was too few.\n7| second\nNot committed:\n8| unsaved"), true)
	f.want(strings.Contains(fmt.Sprint(f.do("git_blame", blameArgs{"a.txt", 2, 3})), "hush"), false)
	f.fails(fault.Denied, "git_blame", blameArgs{Path: ".env"})
	f.fails(fault.NotFound, "git_blame", blameArgs{Path: "new.txt"})
	f.fails(fault.Invalid, "git_blame", blameArgs{Path: "logo.bin"})
	f.fails(fault.Invalid, "git_blame", blameArgs{"a.txt", 9, 0})
	f.fails(fault.Usage, "git_blame", blameArgs{"a.txt", 3, 2})
}

func TestADiffFromABaseCoversTheBranchAndNothingWithheld(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{
		"a.txt": "1\n", "back.txt": "same\n", "gone.txt": "gone\n", "old.txt": "moves\n",
		".env": "hush=1\n", "id_rsa": "hush key\n", "notes.txt": "hush notes\n",
	})
	fork := f.git("rev-parse", "HEAD")
	f.commit(files{"theirs.txt": "only on main\n"})
	f.git("switch", "-qc", "topic", fork)
	f.git("mv", "old.txt", "new.txt")
	f.git("mv", "id_rsa", "plain.txt")
	f.git("mv", "notes.txt", "key.pem")
	f.git("rm", "-q", "gone.txt")
	f.commit(files{"a.txt": "2\n", "back.txt": "other\n", ".env": "hush=2\n", "brief.txt": "brief\n"})
	f.must(os.Remove(f.path("brief.txt")))
	f.write(files{"a.txt": "3\n", "back.txt": "same\n", "fresh.txt": "untracked\n"})

	got := f.do("git_diff", diffArgs{Base: "main"}).(diffResult)
	var listed []string
	for _, file := range got.Files {
		listed = append(listed, fmt.Sprint(file.Status, " ", file.Path))
	}
	f.want(listed, []string{"modified a.txt", "added fresh.txt", "deleted gone.txt", "moved new.txt"})
	f.want(got.Files[0].Hunks[0].Lines, []string{"-1", "+3"})
	f.want(got.Base, fork)
	f.want(leftOut(got.LeftOut), []string{".env", "id_rsa", "key.pem", "notes.txt", "plain.txt"})
	for _, path := range []string{"", "plain.txt", "notes.txt"} {
		f.want(strings.Contains(fmt.Sprint(f.do("git_diff", diffArgs{path, "main"})), "hush"), false)
	}
}

func TestACheckpointOfPathsLeavesTheRestAlone(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"a.txt": "1\n", "b.txt": "1\n", "src/c.txt": "1\n", "src.txt": "1\n", ".env": "hush=1\n"})
	f.must(os.Remove(f.path("src/c.txt")))
	f.must(os.Rename(f.path(".env"), f.path("src/env.txt")))
	f.write(files{"a.txt": "2\n", "b.txt": "2\n", "src/d.txt": "new\n", "src.txt": "2\n"})
	f.git("add", "b.txt")
	f.fails(fault.NotFound, "git_checkpoint", checkpointArgs{Paths: []string{"a.txt", "slip.txt"}})
	f.fails(fault.Usage, "git_checkpoint", checkpointArgs{Paths: []string{"../outside"}})
	got := f.do("git_checkpoint", checkpointArgs{Paths: []string{"a.txt", "src/"}}).(checkpointResult)
	f.want(f.lastCommit(), "M\ta.txt\nD\tsrc/c.txt\nA\tsrc/d.txt")
	f.want(leftOut(got.LeftOut), []string{"src/env.txt"})
	f.want(f.git("diff", "--cached", "--name-only"), "b.txt")
}

func TestAStagedCheckpointTakesTheIndexAsItIs(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"a.txt": "1\n", "b.txt": "1\n", "untrack.txt": "kept\n", ".env": "hush=1\n"})
	f.write(files{"b.txt": "2\n"})
	f.fails(fault.NoMatch, "git_checkpoint", checkpointArgs{Staged: true})
	f.write(files{"a.txt": "staged\n", "brief.txt": "brief\n"})
	f.git("add", "a.txt", "brief.txt")
	f.git("rm", "-q", "--cached", "untrack.txt")
	f.git("mv", ".env", "env.txt")
	f.must(os.Remove(f.path("brief.txt")))
	f.write(files{"a.txt": "later\n", "env.txt": "cleaned, but not staged\n"})
	index := f.index()

	changes, err := ReadChanges(t.Context(), f.session, Selection{Staged: true})
	f.must(err)
	f.want(changes.Texts, files{"a.txt": "staged\n", "brief.txt": "brief\n", "untrack.txt": ""})
	got := f.do("git_checkpoint", checkpointArgs{Staged: true}).(checkpointResult)
	f.want(f.lastCommit(), "M\ta.txt\nA\tbrief.txt\nD\tuntrack.txt")
	f.want(f.git("show", "HEAD:a.txt"), "staged")
	f.want(leftOut(got.LeftOut), []string{".env", "env.txt"})
	f.want(f.index(), index)
}

func TestAnEditInsideASubmoduleShows(t *testing.T) {
	t.Parallel()
	f := newRepository(t, files{"a.txt": "1\n"})
	f.git("submodule", "add", "-q", newRepository(t, files{"s.txt": "1\n"}).root, "lib/sub")
	f.commitAll()
	f.want(f.status().Clean, true)
	f.write(files{"a.txt": "2\n", "lib/sub/s.txt": "2\n"})
	f.want(f.status().Files[1], statusFile{Path: "lib/sub/s.txt", Unstaged: "modified", LeftOut: "it is in the submodule lib/sub"})
	f.want(leftOut(f.diff("lib").LeftOut), []string{"lib/sub/s.txt"})
	f.want(leftOut(f.diff("a.txt").LeftOut), []string(nil))
	f.want(leftOut(f.checkpoint().LeftOut), []string{"lib/sub/s.txt"})
	f.want(f.lastCommit(), "M\ta.txt")
}
