package golden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAReceiptSaysNotCheckedWhenTheDataFoldersDiskFills(t *testing.T) {
	t.Parallel()
	needBubblewrap(t)
	work := onOwnDisk(t)
	if work == "" {
		return
	}
	for _, where := range []place{inOverlay, unconfined} {
		data := filepath.Join(work, where.name, "data")
		if err := os.MkdirAll(data, 0o700); err != nil {
			t.Fatal(err)
		}
		mountDisk(t, data, 0)
		s := newCommandStage(t, filepath.Dir(data), where, map[string]string{"a": "old"})
		s.script("write a new", pauseStep)
		disk := &installation{T: t, work: data}
		ended := s.during(s.agentRun(callTest), func(*os.Process) { disk.fill(0) })
		if s.says(ended, "not checked"); strings.Contains(ended.errors+ended.out, "Changed  nothing") {
			t.Error(ended)
		}
		s.check(os.Remove(filepath.Join(data, "ballast")))
		id := s.must("change", "list", "--json").field("result.changes.0.id")
		if where == inOverlay {
			s.has("a", "old")
			s.must("change", "apply", id, "--yes")
		}
		s.has("a", "new")
		s.must("change", "undo", id, "--yes")
		s.has("a", "old")
	}
}
