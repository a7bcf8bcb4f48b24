package files

import (
	"fmt"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/testbed"
)

func TestALargeTreeListsAsWholeLevels(t *testing.T) {
	t.Parallel()
	files := map[string]string{"README.md": "", "docs/a.md": ""}
	for i := range maxTreeEntries + 2 {
		files[fmt.Sprintf("src/%c/%d.go", 'a'+i%2, i)] = ""
	}
	for i := range maxEntries + 1 {
		files[fmt.Sprintf("src/c/%d.go", i)] = ""
	}
	s, _ := testbed.Session(t, Operations(), files)
	listing := func(folder string) *Listing {
		l, err := core.Do[*Listing](t.Context(), s, "list_files", listArgs{Path: folder})
		if err != nil {
			t.Fatal(err)
		}
		return l
	}
	if root := listing(""); strings.Join(root.Files, " ") != "README.md docs/a.md src/a/ src/b/ src/c/" || !root.Truncated {
		t.Errorf("the root lists as %+v", root)
	}
	if small := listing("src/a"); len(small.Files) != maxTreeEntries/2+1 || small.Truncated {
		t.Errorf("a folder that fits lists as %+v", small)
	}
	if flat := listing("src/c"); len(flat.Files) != maxEntries || !strings.Contains(flat.Text(), "Cut at 500") {
		t.Errorf("one large folder lists as %d files", len(flat.Files))
	}
}
