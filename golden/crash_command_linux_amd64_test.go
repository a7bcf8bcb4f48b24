package golden

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"localagent/core/testbed"
)

func (s *commandStage) changesThatAre(status string) (ids []string) {
	var listed struct {
		Result struct{ Changes []struct{ ID, Status string } }
	}
	s.check(json.Unmarshal([]byte(s.must("change", "list", "--json").out), &listed))
	for _, change := range listed.Result.Changes {
		if change.Status == status {
			ids = append(ids, change.ID)
		}
	}
	return ids
}

// breakAtEvery lets the command end, and then has every stride-th write of localagent's meet a fate.
func (s *commandStage) breakAtEvery(stride int, doom fate, reset, settle func()) {
	gate := filepath.Join(s.work, "gate")
	s.write(map[string]string{"gate/open": ""})
	for point, reached := 1, true; reached; point += stride {
		reset()
		s.check(os.RemoveAll(s.stored("changes")))
		s.check(os.RemoveAll(filepath.Join(gate, "paused")))
		left := point
		trace(s.T, s.command(testCommand()...), func(_ int, waits bool) fate {
			if _, err := os.Stat(filepath.Join(gate, "paused")); err == nil && !waits {
				if left--; left == 0 {
					return doom
				}
			}
			return proceed
		})
		if reached = left <= 0; !reached && point < 30 {
			s.Fatalf("only %d writes were seen", point)
		}
		s.Log("write ", point)
		settle()
	}
}

// What a command wrote in a fork is in the project whole or not at all. Either
// way none of it is lost, and it can be undone.
func TestCrashAtEveryWriteOfBringingAForkHome(t *testing.T) {
	files := map[string]string{".gitignore": "*.db\n", "edited": "old", "old/deleted": "old", "dev.db": "rows"}
	for _, c := range []struct {
		where  place
		doom   fate
		stride int
	}{{inOverlay, kill, 1}, {inOverlay, fail, 3}, {inCopy, kill, 3}} {
		t.Run(fmt.Sprint(c.where.name, c.doom), func(t *testing.T) {
			t.Parallel()
			s := newCommandStage(t, t.TempDir(), c.where, files)
			s.do("link latest edited", "mkdir .git")
			steps := []string{"write edited new", "remove old", "write made/file new", "remove dev.db", "remove latest"}
			start := s.tree()
			s.run(steps...)
			end := s.tree()
			s.must("change", "undo", "--yes")
			s.script(append(steps, pauseStep)...)
			outcomes := map[string]int{}
			s.breakAtEvery(c.stride, c.doom, func() {}, func() {
				pending := s.changesThatAre("pending")
				if outcomes[fmt.Sprint(len(pending), " pending")]++; pending != nil {
					s.is(start)
					s.must("change", "apply", pending[0], "--yes")
				}
				if c.doom == fail {
					// A folder that cannot be removed is only named in a notice.
					_ = os.Remove(filepath.Join(s.project, "old"))
				}
				s.is(end)
				s.must("change", "undo", "--yes")
				s.is(start)
			})
			if len(outcomes) != 2 {
				t.Errorf("want both sides of the commit, but got %v", outcomes)
			}
		})
	}
}

func TestCrashWhileRecordingACommandInPlace(t *testing.T) {
	t.Parallel()
	files := map[string]string{".env": "A=1", ".git/HEAD": "head", "edited": "old"}
	s := newCommandStage(t, t.TempDir(), unconfined, files)
	start := s.tree()
	s.script("write edited new", "remove .env", "remove .git/HEAD", pauseStep)
	s.breakAtEvery(2, kill, func() { testbed.WriteFiles(t, s.project, files) }, func() {
		for _, id := range s.changesThatAre("applied") {
			s.must("change", "undo", id, "--yes")
		}
		s.is(start)
	})
}
