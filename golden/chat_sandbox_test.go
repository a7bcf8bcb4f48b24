package golden

import (
	"slices"
	"strings"
	"testing"
)

func TestRewindGivesASandboxItsEarlierWorkAndUndoesWhatWasApplied(t *testing.T) {
	eachSandbox(t, []place{inOverlay, unconfined}, map[string]string{"a.txt": "one\n", "b.txt": "b\n"}, func(s *sandboxStage) {
		flags := s.model(
			edits("a.txt", "one", "two"), answers(),
			edits("a.txt", "two", "three"), calls("write_file", "path", "c.txt", "content", "c\n"), answers(),
			calls("read_file", "path", "a.txt"), answers(),
			calls("delete_file", "path", "b.txt"), answers(),
		)
		chat := s.feed("First.\nSecond.\n/plan More.\n/rewind 2\n/diff\nThird.\n/apply\n/rewind 2\n/diff\n/rewind 1\n/diff\n",
			slices.Concat([]string{"chat", "--sandbox", "--allow", "write", "--allow", "delete"}, flags)...)
		s.told(6, "three")
		s.fields(chat, "result.turns.6.result.status", "applied", "result.turns.7.result.files.1.path", "b.txt",
			"result.turns.10.result.message", "This conversation has no change to show.")
		for _, turn := range []string{"4", "8"} {
			s.fields(chat, "result.turns."+turn+".result.status", "pending")
			if diff := chat.field("result.turns." + turn + ".result.diff"); !strings.Contains(diff, "-one\n+two") || strings.Count(diff, "diff --git") != 1 {
				s.Errorf("/diff shows: %s", diff)
			}
		}
		if third := string(s.server.Requests()[7]); strings.Contains(third, "Second.") || !strings.Contains(third, "First.") {
			s.Errorf("after the rewind the model was sent %s", third)
		}
		s.has("a.txt", "one\n", "b.txt", "b\n")
	})
}

func TestATypedCommandInAFencedSandboxJoinsItsWork(t *testing.T) {
	eachSandbox(t, []place{inOverlay}, map[string]string{"a.txt": "one\n"}, func(s *sandboxStage) {
		review := answers()
		review.Text = `{"findings":[{"path":"a.txt","line":2,"severity":"low","problem":"Odd.","code":"mine"}]}`
		chat := s.feed("!echo mine >> a.txt\n/review\nLook.\n!cat a.txt\n/diff\n", append([]string{"chat", "--sandbox"}, s.model(review, answers())...)...)
		s.fields(chat, "result.turns.1.result.findings.0.code", "mine", "result.turns.3.result.output", "one\nmine\n",
			"result.turns.4.result.status", "pending")
		s.told(1, "echo mine", "Odd.")
		s.has("a.txt", "one\n")
	})
}
