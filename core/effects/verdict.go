package effects

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Verdict says whether the project's checks hold for the files as they finally are.
type Verdict string

// The verdicts. Scripts read them, so a spelling never changes.
const (
	Passed     Verdict = "passed"
	Failed     Verdict = "failed"
	NotChecked Verdict = "not_checked"
)

// Judge gives the verdict of the commands that ran on the files as they are now.
// Any project command that last failed fails it. Only check, or else test, can pass it.
func Judge(commands []CommandNote, check string) (_ Verdict, reason string) {
	check = cmp.Or(check, "test")
	reason = "the " + check + " command did not run"
	// A result stands until a later one covers it: the same command in the same folder, with the same filter or none.
	type scope struct{ name, folder, filter string }
	judged, passed := map[scope]bool{}, ""
	for _, command := range slices.Backward(commands) {
		name, isLatest, covered := command.Check, len(judged) == 0, true
		if name == "" {
			continue
		}
		folders := command.Folders
		if len(folders) == 0 {
			folders = []string{""}
		}
		for _, folder := range folders {
			covered = covered && (judged[scope{name, folder, ""}] || judged[scope{name, folder, command.Filter}])
			judged[scope{name, folder, command.Filter}] = true
		}
		subject := "the " + name + " command" + command.Where()
		// Some tests can fail the verdict, and only all of them can pass it.
		switch {
		case covered:
		case command.Doubt != "":
			if name == check && isLatest && command.Filter == "" {
				reason = subject + " " + command.Doubt
			}
		case command.ExitCode != 0:
			return Failed, subject + " " + command.Ending()
		case command.Filter != "":
			if isLatest {
				reason = fmt.Sprintf("the tests of %q passed, and the others did not run on these files", command.Filter)
			}
		case name == check && !command.Partial:
			passed = cmp.Or(passed, subject)
		case name == check && isLatest:
			reason = subject + " passed, and that is not all of it"
		}
	}
	if passed != "" {
		return Passed, passed + " passed on exactly these files"
	}
	return NotChecked, reason
}

// Outdate marks the commands as having run on files that have since changed.
func Outdate(commands []CommandNote) {
	for i := range commands {
		commands[i].Doubt = cmp.Or(commands[i].Doubt, "ran before the last change")
	}
}

// Review is what a person should know of a sandbox's work, beside its diff.
type Review struct {
	// Workspace is overlay or copy. Fenced is set when commands ran inside the whole fence.
	Workspace string `json:"workspace"`
	Fenced    bool   `json:"fenced"`
	// Commands are those of every turn in the sandbox since its last change was settled.
	Commands []Ran     `json:"commands"`
	Verdict  Verdict   `json:"verdict"`
	Reason   string    `json:"reason"`
	Notable  []Notable `json:"notable,omitempty"`
	// Ignored are the ignored files and folders that were written, and stay in the sandbox.
	Ignored []string `json:"ignored,omitempty"`
}

// Ran is a command's line in a review.
type Ran struct {
	Command string `json:"command"`
	Ending  string `json:"ending"`
}

// Notable is a changed file that deserves a closer look than most.
type Notable struct {
	Path string `json:"path"`
	// Kind is test, test_settings, ci, lock_file, executable or link.
	Kind string `json:"kind"`
}

func (r Review) addTo(e *Effects) { e.Sandbox = &r }

// Void takes the verdict away, since it was reached on other bytes. why continues "The tests passed, but".
func (r *Review) Void(why string) {
	if r.Verdict != NotChecked {
		r.Verdict, r.Reason = NotChecked, strings.TrimSuffix(r.Reason, " on exactly these files")+", but "+why
	}
}

// Summary is the verdict in a line.
func (r Review) Summary() string {
	return strings.ReplaceAll(string(r.Verdict), "_", " ") + ": " + r.Reason
}
