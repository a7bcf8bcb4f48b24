package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func replacing(t *testing.T, folder string) (*os.Root, func() (bool, error)) {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = root.Close() })
	target, incoming := filepath.Join(folder, "a.ps1"), filepath.Join(folder, "new")
	if root.MkdirAll(folder, 0o777) != nil || root.WriteFile(target, []byte("old"), 0o666) != nil || root.WriteFile(incoming, []byte("new"), 0o666) != nil {
		t.Fatal("cannot write")
	}
	return root, func() (bool, error) { return replaceFile(root, target, incoming, filepath.Join(folder, "old")) }
}

func TestReplaceFileSetsTheOldFileAsideAtAnyDepth(t *testing.T) {
	for _, folder := range []string{".", strings.Repeat(strings.Repeat("d", 60)+`\`, 5)} {
		root, replace := replacing(t, folder)
		replaced, err := replace()
		now, _ := root.ReadFile(filepath.Join(folder, "a.ps1"))
		old, _ := root.ReadFile(filepath.Join(folder, "old"))
		if !replaced || err != nil || string(now) != "new" || string(old) != "old" {
			t.Errorf("got %t, %v, %q, %q", replaced, err, now, old)
		}
	}
}

func TestAReplacedFileKeepsItsMarkOfTheWeb(t *testing.T) {
	root, replace := replacing(t, ".")
	mark := filepath.Join(root.Name(), "a.ps1:Zone.Identifier")
	err := os.WriteFile(mark, []byte("[ZoneTransfer]\r\nZoneId=3\r\n"), 0o666)
	if entries, _ := os.ReadDir(root.Name()); err != nil || len(entries) != 2 {
		t.Skip("this file system has no named streams")
	}
	replaced, err := replace()
	if kept, _ := os.ReadFile(mark); !replaced || err != nil || !strings.Contains(string(kept), "ZoneId=3") {
		t.Errorf("got %t, %v, %q", replaced, err, kept)
	}
}
