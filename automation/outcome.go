package automation

import (
	"fmt"

	"localagent/core"
	"localagent/core/fault"
)

// The statuses. Scripts read them.
const (
	verified   = "verified"
	unverified = "unverified"
	failed     = "failed"
)

// outcome is what became of an action.
type outcome struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	// Evidence is what was seen afterwards.
	Evidence string   `json:"evidence"`
	Argv     []string `json:"argv,omitempty"`
	// PID is the process that the evidence is about, if there is one.
	PID int `json:"pid,omitempty"`
}

func (o outcome) Text() string {
	switch o.Status {
	case failed:
		return "" // the error beside it says the same
	case unverified:
		return fmt.Sprintf("%s: started but unverified. %s", o.ID, o.Evidence)
	}
	return fmt.Sprintf("%s: verified. %s", o.ID, o.Evidence)
}

func (c permittedAction) ended(status, evidence string) (core.Result, error) {
	return outcome{ID: c.action.Target, Status: status, Evidence: evidence}, nil
}

func (c permittedAction) failure(argv []string, err error) (core.Result, error) {
	cause := fault.From(err)
	return outcome{ID: c.action.Target, Status: failed, Evidence: cause.Message, Argv: argv},
		fault.Within(err, "%s failed.", c.action.Target)
}
