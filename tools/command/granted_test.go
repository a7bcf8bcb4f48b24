package command

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"localagent/core/runstate"
	"localagent/core/testbed"
	"localagent/policy"
)

func TestGrantsOfTheLastReleaseStayValid(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/granted.txtar")
	if err != nil {
		t.Fatal(err)
	}
	_, recorded, _ := strings.Cut(strings.TrimSpace(string(archive.Comment)), "\n\n")
	for line := range strings.SplitSeq(recorded, "\n") {
		project, want, _ := strings.Cut(line, " ")
		content := files{}
		for _, file := range archive.Files {
			if name, ok := strings.CutPrefix(file.Name, project+"/"); ok {
				content[name] = string(file.Data)
			}
		}
		s, _ := testbed.Session(t, Operations(), content)
		grant := policy.Grant{Kind: policy.Command, Target: test, Project: s.Project.Place().Root, Definition: want}
		s.Run = runstate.New(grant)
		action := resolve(s, runArgs{Name: test}).action
		if s.Authority().Decide(action).Effect != policy.Allow || Lapsed(s, grant) {
			t.Errorf("%s: the definition is %s, and was %s", project, action.Definition, want)
		}
	}
}
