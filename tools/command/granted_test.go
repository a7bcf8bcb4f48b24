package command

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"localagent/core/testbed"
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
		if got := definitionOf(t, s); got != want {
			t.Errorf("%s: the definition is %s, and was %s", project, got, want)
		}
	}
}
