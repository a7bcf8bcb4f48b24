package automation

import (
	"context"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/policy"
)

type listed struct {
	ID          string   `json:"id"`
	Description string   `json:"description"`
	Personal    bool     `json:"personal"`
	Available   bool     `json:"available"`
	Argv        []string `json:"argv,omitempty"`
	// Reason says why the action is not available.
	Reason string `json:"reason,omitempty"`

	shown string
}

// Listing is the result of automation.list.
type Listing struct {
	Actions []listed `json:"actions"`
	// Path is where the user's own entries go.
	Path string `json:"path"`
}

func (l Listing) Text() string {
	rows := [][]string{{"ID", "AVAILABLE", "DOES"}}
	for _, action := range l.Actions {
		if action.Available {
			rows = append(rows, []string{action.ID, "yes", action.shown})
		} else {
			rows = append(rows, []string{action.ID, "no", action.Reason})
		}
	}
	return present.Table(rows) + "\nYour own entries go in " + l.Path
}

func list(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "automation", func(context.Context, core.Permit) (core.Result, error) {
		d, result := deskOf(s), Listing{Path: s.Data.Path(personalFile)}
		personal, mistake := d.personal()
		for _, e := range append(d.shipped(), personal...) {
			row := listed{ID: e.id, Description: e.description, Personal: e.personal}
			if found, err := e.find(); err != nil {
				row.Reason = fault.From(err).Message
			} else {
				row.Available, row.Argv, row.shown = true, found.argv, found.shown()
			}
			result.Actions = append(result.Actions, row)
		}
		return result, mistake
	}), nil
}
