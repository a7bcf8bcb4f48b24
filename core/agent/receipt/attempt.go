package receipt

import (
	"fmt"

	"localagent/core/present"
)

// Attempt is one candidate of a repair.
type Attempt struct {
	// Path and Line are where its place starts, and Definition the function that holds it, if one does.
	Path       string         `json:"path"`
	Line       int            `json:"line"`
	Definition string         `json:"definition,omitempty"`
	Outcome    AttemptOutcome `json:"outcome"`
}

// AttemptOutcome is what became of a candidate. Scripts read it, so a spelling never changes.
type AttemptOutcome string

// The first four are dropped without running anything.
const (
	Unchanged AttemptOutcome = "unchanged"
	Duplicate AttemptOutcome = "duplicate"
	Unusable  AttemptOutcome = "unusable"
	Refused   AttemptOutcome = "refused"

	Failed   AttemptOutcome = "failed"
	Broke    AttemptOutcome = "broke_tests"
	Evaded   AttemptOutcome = "evaded_tests"
	Advanced AttemptOutcome = "advanced"
	Won      AttemptOutcome = "passed"
)

// Phrase says how the command went. It is empty if that did not run.
func (o AttemptOutcome) Phrase() string {
	return map[AttemptOutcome]string{
		Failed: "it still fails", Broke: "other tests fail", Evaded: "it changed or skipped tests", Advanced: "fewer tests fail", Won: "it passes",
	}[o]
}

// Ran reports whether the command was run on the candidate.
func (o AttemptOutcome) Ran() bool { return o.Phrase() != "" }

func attemptRows(attempts []Attempt) [][]string {
	if len(attempts) == 0 {
		return nil
	}
	ran := 0
	for _, attempt := range attempts {
		if attempt.Outcome.Ran() {
			ran++
		}
	}
	return [][]string{{"Tried", fmt.Sprintf("%s, and tested %d", present.Counted(len(attempts), "change"), ran)}}
}
