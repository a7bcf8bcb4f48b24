package files

import (
	"fmt"
	"strings"
	"testing"

	"localagent/core/testbed"
)

func TestTheOutlineOfACrowdedFolderKeepsToItsIgnoreFile(t *testing.T) {
	files := map[string]string{"crowd/.gitignore": "a*\n"}
	for i := range 750 {
		files[fmt.Sprint("crowd/a", i)], files[fmt.Sprint("crowd/b", i)] = "", ""
	}
	s, _ := testbed.Session(t, Operations(), files)
	result, err := s.Do(t.Context(), "project.outline", struct{}{})
	if err != nil {
		t.Fatal(err)
	}
	if got := result.Text(); !strings.HasPrefix(got, "crowd/b") || !strings.HasSuffix(got, ", ...") || strings.Contains(got, "crowd/a") {
		t.Errorf("Got %s", got)
	}
}
