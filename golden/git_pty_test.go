//go:build !windows

package golden

import (
	"os/exec"
	"strings"
	"testing"

	"localagent/core/testbed"
)

func TestADraftedCommitMessageIsTakenOrReplaced(t *testing.T) {
	git := testbed.Program(t, "git")
	d := newDesk(t, map[string]string{"a.txt": "1\n", "b.txt": "2\n"})
	d.env = []string{"GIT_AUTHOR_NAME=Ada", "GIT_COMMITTER_NAME=Ada", "EMAIL=ada@example.com"}
	d.check(exec.Command(git, "init", "-q", d.path("")).Run())
	d.run("project", "approve", ".", "--yes")
	d.model(`say Add the first\n\nIt was missing.` + "\nsay Add the second")
	for _, c := range [][2]string{{"a.txt", ""}, {"b.txt", "My own words"}} {
		s := d.start("git", "checkpoint", c[0])
		s.answerAlone("Enter takes the draft", c[1])
		s.expect("Commit 1 file")
		s.waitFor("> Yes")
		s.press(keyEnter)
		s.exits(0)
	}
	if got := d.run("git", "log", "--json"); !strings.Contains(got, `"My own words","body":""`) ||
		!strings.Contains(got, `"Add the first","body":"It was missing."`) {
		t.Error(got)
	}
}
