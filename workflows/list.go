package workflows

import (
	"context"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/store"
	"localagent/policy"
)

// summary is a workflow without its steps.
type summary struct {
	location
	Description string  `json:"description"`
	Inputs      []Input `json:"inputs"`
	// Approval is none, approved or void.
	Approval string `json:"approval"`
	// Hidden is set when the bare name means another workflow.
	Hidden bool         `json:"hidden,omitempty"`
	Error  *fault.Error `json:"error,omitempty"`
}

func (e service) summarise(s *core.Session, p location) summary {
	listed := summary{location: p, Inputs: []Input{}, Approval: "none"}
	w, mistakes := p.parse(s)
	if mistakes != nil {
		listed.Error = fault.From(store.Joined(mistakes))
		return listed
	}
	listed.Description, listed.Inputs = w.Description, w.inputs()
	if grants, changed := e.approval(s, w); changed != "" {
		listed.Approval = "void"
	} else if grants != nil {
		listed.Approval = "approved"
	}
	return listed
}

// Listing is the result of workflow.list.
type Listing struct {
	Workflows []summary `json:"workflows"`
}

func (l Listing) Text() string {
	var rows [][]string
	for _, w := range l.Workflows {
		name, source, about := w.Name, w.Source, w.Description
		if w.Hidden {
			name = w.qualified()
		}
		source += map[string]string{"approved": ", approved", "void": ", approval void"}[w.Approval]
		for _, input := range w.Inputs {
			about += " [" + input.Name + "]"
		}
		if w.Error != nil {
			about = "Has mistakes; see: localagent workflow check " + name
		}
		rows = append(rows, []string{name, source, about})
	}
	return present.Table(rows)
}

func readPlan(look func() (core.Result, error)) (*core.Plan, error) {
	return core.Simple(policy.StateRead, "workflows", func(context.Context, core.Permit) (core.Result, error) { return look() }), nil
}

func (e service) describeList(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return readPlan(func() (core.Result, error) {
		places, err := library(s)
		if err != nil {
			return nil, err
		}
		var result Listing
		for i, p := range places {
			result.Workflows = append(result.Workflows, e.summarise(s, p))
			result.Workflows[i].Hidden = i > 0 && places[i-1].Name == p.Name
		}
		return result, nil
	})
}
