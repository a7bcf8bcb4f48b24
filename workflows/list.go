package workflows

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/policy"
)

// summary is a workflow without its steps.
type summary struct {
	place
	Description string  `json:"description"`
	Inputs      []Input `json:"inputs"`
	// Approval is none, approved or void.
	Approval string `json:"approval"`
	// Hidden is set when the bare name means another workflow.
	Hidden bool         `json:"hidden,omitempty"`
	Error  *fault.Error `json:"error,omitempty"`
}

func (e engine) summarise(s *core.Session, p place) summary {
	listed := summary{place: p, Inputs: []Input{}, Approval: "none"}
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

type listing struct {
	Workflows []summary `json:"workflows"`
}

func (l listing) Text() string {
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
	return core.Table(rows)
}

func looking(look func() (core.Result, error)) (*core.Plan, error) {
	return core.Simple(policy.StateRead, "workflows", func(context.Context, core.Permit) (core.Result, error) { return look() }), nil
}

func (e engine) describeList(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return looking(func() (core.Result, error) {
		places, err := library(s)
		if err != nil {
			return nil, err
		}
		var result listing
		for i, p := range places {
			result.Workflows = append(result.Workflows, e.summarise(s, p))
			result.Workflows[i].Hidden = i > 0 && places[i-1].Name == p.Name
		}
		return result, nil
	})
}

type checkArgs struct {
	Name    string  `json:"name,omitempty" help:"the workflow; all of them if left out"`
	Content *string `json:"content,omitempty" help:"check this text, and call it by the name"`
}

type checked struct {
	Checked  []string       `json:"checked"`
	Mistakes []*fault.Error `json:"mistakes"`
}

func (c checked) Text() string {
	if len(c.Mistakes) > 0 {
		return ""
	}
	return "No mistakes in: " + strings.Join(c.Checked, ", ")
}

func (e engine) describeCheck(_ context.Context, s *core.Session, args checkArgs) (*core.Plan, error) {
	return looking(func() (core.Result, error) {
		places, err := library(s)
		if args.Content != nil {
			places = []place{{Name: args.Name, Path: cmp.Or(args.Name, "text")}}
		} else if args.Name != "" {
			places, err = find(s, args.Name)
			places = places[:min(len(places), 1)]
		}
		if err != nil {
			return nil, err
		}
		result := checked{Mistakes: []*fault.Error{}}
		var all []error
		for _, p := range places {
			var w *workflow
			var mistakes []error
			if args.Content != nil {
				w, mistakes = parse(s, p, []byte(*args.Content), "")
			} else {
				w, mistakes = p.parse(s)
			}
			// That is no mistake in the file, which may be meant for other projects.
			if mistakes == nil && args.Name != "" {
				if err := e.findCommands(s, w); err != nil {
					s.Notice("It cannot run here as things are. %v", err)
				}
			}
			all, result.Checked = append(all, mistakes...), append(result.Checked, p.Name)
		}
		for _, mistake := range all {
			result.Mistakes = append(result.Mistakes, fault.From(mistake))
		}
		result.Checked = slices.Compact(result.Checked)
		return result, store.Joined(all)
	})
}

// findCommands says which command a step needs and the project lacks.
func (e engine) findCommands(s *core.Session, w *workflow) error {
	if approved, _ := s.Project.Approved(); !approved {
		return nil
	}
	found := map[string]bool{"": true}
	for _, step := range w.Steps {
		if name := step.command(); !found[name] && !step.IfDefined {
			if _, err := e.grants(s, "command:"+name); err != nil {
				return fault.New(fault.Config, "Step %s: %w", step.ID, err).WithHint("%s", fault.From(err).Hint)
			}
			found[name] = true
		}
	}
	return nil
}

// lacksCommand reports whether an if_defined step is to be skipped.
func (e engine) lacksCommand(s *core.Session, step recipeStep, value func(string) string) bool {
	if !step.IfDefined {
		return false
	}
	name, _ := step.Args["name"].(string)
	_, err := e.grants(s, "command:"+fill(name, value))
	return fault.Is(err, fault.NotFound)
}
