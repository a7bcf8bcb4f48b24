package workspace

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"localagent/core/store"
)

func TestTheSweepRemovesOldSandboxesButNoWorkThatIsInNoChange(t *testing.T) {
	data, err := store.At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	add := func(name string, age time.Duration, size int64, files ...string) string {
		name = sandboxFolder + "/" + name
		for _, file := range append(files, recordFile, sizeFile) {
			if err := data.WriteUnsynced(name+file, fmt.Append(nil, size)); err != nil {
				t.Fatal(err)
			}
		}
		if err := os.Chtimes(data.Path(name), time.Time{}, now.Add(-age)); err != nil {
			t.Fatal(err)
		}
		return name
	}
	wantKept := func(want ...string) {
		t.Helper()
		sweepSandboxes(data, now)
		if got := sandboxNames(data, nil); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("kept %v, want %v", got, want)
		}
	}

	add("old-1", maxKeptAge+time.Hour, 1)
	interrupted, inUse := add("interrupted-1", 2*maxKeptAge, 1, busyFile), add("used-1", 2*maxKeptAge, 1)
	unlock, _ := data.TryLock(inUse)
	large := add("large-1", time.Hour, maxKeptBytes-1000)
	add("large-2", 2*time.Hour, 2000)
	wantKept(interrupted, inUse, large)

	unlock()
	kept := []string{interrupted}
	for i := range maxKeptCount {
		kept = append(kept, add(fmt.Sprint("new-", i), time.Minute, 1))
	}
	wantKept(kept...)
}
