package fence

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheCachesOfRecentProjectsAreKeptWithinTheBound(t *testing.T) {
	s := cacheStore(tree(t, nil))
	fill := func(root string, size int, age time.Duration) string {
		folder, release, err := s.open(root)
		if err != nil {
			t.Fatal(err)
		}
		defer release()
		_ = os.WriteFile(filepath.Join(folder, "data"), make([]byte, size), 0o400)
		_ = os.Chtimes(filepath.Join(folder, rootFile), time.Time{}, time.Now().Add(-age))
		return folder
	}
	want := map[string]bool{
		fill(t.TempDir(), 6000, time.Minute):               true,
		fill(t.TempDir(), 6000, time.Hour):                 false,
		fill(t.TempDir(), 10, 2*time.Hour):                 true,
		fill(t.TempDir(), 10, cacheLifetime+time.Hour):     false,
		fill(filepath.Join(t.TempDir(), "deleted"), 10, 0): false,
	}
	if freed := s.trim(10000); freed < 6020 {
		t.Errorf("%d bytes were freed", freed)
	}
	for folder, kept := range want {
		if exists(folder) != kept {
			root, _ := os.ReadFile(filepath.Join(folder, rootFile))
			t.Errorf("%s (%s): kept is %t", folder, root, !kept)
		}
	}
}
