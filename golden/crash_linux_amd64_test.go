package golden

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"localagent/core/testbed"
)

// oneOfEach is the size of a change with two edits, a creation, a deletion and a move.
const oneOfEach = 5

// killBefore kills a command before its nth write, and reports whether it got so far.
// Waits for the disk are not counted: a kill finds the same files on either side of one.
func (s *crashScene) killBefore(n int, command *exec.Cmd) bool {
	return trace(s.T, command, func(_ int, waits bool) fate {
		if !waits {
			if n--; n == 0 {
				return kill
			}
		}
		return proceed
	}) < 0
}

// killAtEvery kills the action before every stride-th write. meddle is what the
// person does before their next command; it returns the files that they wrote.
func (s *crashScene) killAtEvery(stride int, meddle func(point int) map[string]string) {
	endings := map[string]int{}
	for point := 1; s.killBefore(point, s.action()); point += stride {
		endings[s.settle(fmt.Sprint("killed before write ", point), meddle(point))]++
		s.reset()
	}
	if s.Log(endings); endings["Finished"] == 0 || endings["Rolled back"] == 0 {
		s.Error("the kills did not reach both sides of the commit")
	}
}

func leaveAlone(int) map[string]string { return nil }

func (s *crashScene) edit(names ...string) map[string]string {
	edits := map[string]string{}
	for _, name := range names {
		edits[name] = "typed by hand\n"
	}
	testbed.WriteFiles(s, s.project, edits)
	return edits
}

func TestCrashAtEveryWrite(t *testing.T) {
	crashScenes(t, oneOfEach, func(s *crashScene) { s.killAtEvery(1, leaveAlone) })
}

// Every write of 200 files takes minutes, so that needs LOCALAGENT_TEST_EVERY_WRITE.
func TestCrashAtWritesOf200Files(t *testing.T) {
	stride := 97
	if os.Getenv("LOCALAGENT_TEST_EVERY_WRITE") != "" {
		stride = 1
	}
	crashScenes(t, 200, func(s *crashScene) { s.killAtEvery(stride, leaveAlone) })
}

func TestCrashThenAnEditIsNeverOverwritten(t *testing.T) {
	crashScenes(t, oneOfEach, func(s *crashScene) {
		for _, names := range [][]string{{"d0/f0"}, {"d0/f3", "new/d0/f2"}} {
			s.reset()
			s.killAtEvery(1, func(int) map[string]string { return s.edit(names...) })
		}
	})
}

// removeSpares does what `git clean` would.
func (s *crashScene) removeSpares(int) map[string]string {
	for name := range s.tree() {
		if strings.Contains(name, ".localagent-") {
			s.check(os.Remove(filepath.Join(s.project, name)))
		}
	}
	return nil
}

func TestCrashThenLosingTheTemporaryFilesLosesNothing(t *testing.T) {
	crashScenes(t, oneOfEach, func(s *crashScene) { s.killAtEvery(1, s.removeSpares) })
}

// halfway reports whether the first edited file is swapped, and the second not yet.
func (s *crashScene) halfway() bool {
	first, _ := os.ReadFile(filepath.Join(s.project, "d0", "f0"))
	second, _ := os.ReadFile(filepath.Join(s.project, "d0", "f1"))
	return string(first) == s.end["d0/f0"] && string(second) == s.start["d0/f1"]
}

func (s *crashScene) killHalfway() {
	s.reset()
	trace(s.T, s.action(), func(int, bool) fate {
		if s.halfway() {
			return kill
		}
		return proceed
	})
}

func TestCrashOfTheRecoveryAtEveryWrite(t *testing.T) {
	crashScenes(t, oneOfEach, func(s *crashScene) {
		for name, c := range map[string]struct {
			meddle func(int) map[string]string
			ending string
		}{
			"untouched": {leaveAlone, "Finished"},
			"edited":    {func(int) map[string]string { return s.edit("d0/f1") }, "Rolled back"},
			"cleaned":   {s.removeSpares, "Rolled back"},
		} {
			for point, killed := 1, true; killed; point++ {
				s.killHalfway()
				edits := c.meddle(0)
				killed = s.killBefore(point, s.bystander())
				when := fmt.Sprintf("%s, recovery killed before write %d", name, point)
				if ending := s.settle(when, edits); ending != c.ending && (ending != "no journal" || point == 1) {
					s.Fatalf("%s: %s, want %s", when, ending, c.ending)
				}
			}
		}
	})
}

func TestCrashRecoveryWaitsForTheStopAndThePolicy(t *testing.T) {
	s := newCrashScene(t, "apply", oneOfEach)
	for name, content := range map[string]string{"stop.toml": "engaged = true\n", "policy.toml": "[[rule]]\nkind = 'write'\neffect = 'deny'\n"} {
		s.killHalfway()
		testbed.WriteFiles(t, filepath.Join(s.work, "data"), map[string]string{name: content})
		if _, said := s.run("stop", "status"); !strings.Contains(said, "An interrupted change is waiting") || !s.halfway() {
			t.Fatalf("with %s it said %q", name, said)
		}
		if err := s.command("change", "prune", "--all", "--yes").Run(); err == nil {
			t.Fatal("the backups of an interrupted change were pruned")
		}
		s.check(os.Remove(filepath.Join(s.work, "data", name)))
		s.settle(name, nil)
	}
}

// From the failing write on, the disk is either well again or stays full.
func TestAFailureOfAnyWriteLeavesAllOrNothing(t *testing.T) {
	crashScenes(t, oneOfEach, func(s *crashScene) {
		for _, lasting := range []bool{false, true} {
			for point, reached := 1, true; reached; point++ {
				s.reset()
				reached = false
				said, err := os.Create(filepath.Join(s.work, "said"))
				s.check(err)
				command := s.action()
				command.Stderr = said
				status := trace(s.T, command, func(at int, _ bool) fate {
					if at == point || lasting && at > point {
						reached = true
						return fail
					}
					return proceed
				})
				s.check(said.Close())
				if notice, _ := os.ReadFile(said.Name()); strings.Contains(string(notice), "cannot be removed, and was left") {
					// The person removes the empty folders that they were told of.
					_, _ = os.Remove(filepath.Join(s.project, "new", "d0")), os.Remove(filepath.Join(s.project, "new"))
				}
				when := fmt.Sprintf("write %d failed (lasting: %v), with status %d", point, lasting, status)
				if status != 0 && !lasting && !maps.Equal(s.tree(), s.start) {
					s.Fatalf("%s, and it was not rolled back: %v", when, s.tree())
				}
				if s.settle(when, nil); status == 0 && !maps.Equal(s.tree(), s.end) {
					s.Fatalf("%s, and it was not done: %v", when, s.tree())
				}
			}
		}
	})
}

func TestAnEditDuringAnyWriteIsNeverLost(t *testing.T) {
	crashScenes(t, oneOfEach, func(s *crashScene) {
		for point := 1; ; point++ {
			s.reset()
			var edits map[string]string
			trace(s.T, s.action(), func(at int, _ bool) fate {
				if at == point {
					edits = s.edit("d0/f1")
				}
				return proceed
			})
			if edits == nil {
				return
			}
			s.settle(fmt.Sprint("edited before write ", point), edits)
		}
	})
}

func TestALiveTransactionIsNeitherRecoveredNorCutShort(t *testing.T) {
	crashScenes(t, oneOfEach, func(s *crashScene) {
		command, seen := s.action(), false
		trace(s.T, command, func(int, bool) fate {
			if !seen && s.halfway() {
				seen = true
				if _, said := s.run("change", "list"); said != "" || !s.halfway() {
					s.Errorf("another process meddled, and said %q", said)
				}
				s.check(command.Process.Signal(os.Interrupt))
			}
			return proceed
		})
		if !seen || !maps.Equal(s.tree(), s.end) || len(s.journals()) > 0 {
			s.Errorf("after Ctrl+C halfway the project holds %v", s.tree())
		}
	})
}
