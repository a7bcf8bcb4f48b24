package workflows

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/present"
	"localagent/core/profile"
	"localagent/policy"
)

// dryRun is what a run would meet, as things stand now.
type dryRun struct {
	location
	Profile  string       `json:"profile"`
	Rollback bool         `json:"rolls_back"`
	Steps    []dryRunStep `json:"steps"`
}

type dryRunStep struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Tool string `json:"tool,omitempty"`
	When string `json:"when"`
	// Decisions of an agent step are on what its model could ask for.
	Decisions []core.Decided `json:"decisions"`
	Note      string         `json:"note,omitempty"`
}

func (e service) dryRun(ctx context.Context, person *core.Session, w *workflow, inputs map[string]string) dryRun {
	s := e.confine(person, w, "", false)
	value := func(reference string) string {
		if name, isInput := strings.CutPrefix(reference, "inputs."); isInput {
			return inputs[name]
		}
		return "{{" + reference + "}}"
	}
	result := dryRun{location: w.location, Profile: w.Profile, Rollback: w.Rollback}
	for _, step := range w.Steps {
		seen := dryRunStep{ID: step.ID, Kind: step.kind(), Tool: step.Tool, When: step.When, Decisions: []core.Decided{}}
		foresee := func(name string, args any) {
			decided, err := s.Foresee(ctx, name, args)
			seen.Decisions = append(seen.Decisions, decided...)
			if err != nil {
				seen.Note = masked(s, err).Message
			}
		}
		if step.Checkpoint {
			foresee("git_checkpoint", nil)
		}
		switch {
		case e.lacksCommand(s, step, value):
			seen.Decisions, seen.Note = []core.Decided{}, "Skipped: the project has no such command."
		case step.Tool != "":
			operation, _ := s.Registry.Find(step.Tool) // the check has found it
			foresee(step.Tool, fillArgs(operation, step.Args, value))
			if slices.ContainsFunc(references(step.Args), func(reference string) bool { return strings.HasPrefix(reference, "steps.") }) {
				seen.Note = "Its arguments depend on an earlier step, so the decision may differ."
			} else if err := e.findCommands(s, &workflow{recipe: recipe{Steps: []recipeStep{step}}}); err != nil {
				seen.Note = err.Error()
			}
		case step.Agent != "":
			name := cmp.Or(step.Profile, w.Profile)
			model := w.profiles[name].Narrow(s).As(core.FromModel)
			if step.ReadOnly || step.Plan {
				model.Narrowing = append(slices.Clip(model.Narrowing), profile.ReadOnly())
			}
			seen.Decisions = append(seen.Decisions, e.modelCould(ctx, model)...)
			seen.Note = "A model chooses the calls, under the profile " + name + "; each is decided when it is made."
		default:
			foresee(questionOperation, question{step.ID, ""})
		}
		for i := range seen.Decisions {
			seen.Decisions[i].Target = s.Mask.Text(seen.Decisions[i].Target)
		}
		result.Steps = append(result.Steps, seen)
	}
	return result
}

// modelCould decides editing anywhere and in each granted place, and each command.
// No server is asked anything.
func (e service) modelCould(ctx context.Context, s *core.Session) (decided []core.Decided) {
	state := s.Authority()
	targets := []string{"**"}
	for _, grant := range slices.Concat(state.RunGrants, state.Grants) {
		if grant.Kind == policy.Write && grant.Project == state.Root && grant.Workflow == "" &&
			grant.Target != "" && !slices.Contains(targets, grant.Target) {
			targets = append(targets, grant.Target)
		}
	}
	for _, target := range targets {
		action := policy.Action{Kind: policy.Write, Target: target}
		// A pattern is no file name, so Windows' objection to * in one does not apply.
		judge := *state
		judge.Windows = state.Windows && !strings.ContainsAny(target, "*?")
		decision := judge.Decide(action)
		_, noWriting := state.Withholds("write_file")
		if denial, noEditing := state.Withholds("edit_file"); noEditing && noWriting {
			decision = denial
		}
		decided = append(decided, core.Decided{Action: action, Decision: decision})
	}
	commands, _ := e.engine.Grants(s, string(policy.Command))
	for _, command := range commands {
		foreseen, _ := s.Foresee(ctx, commandTool, map[string]any{"name": command.Target})
		decided = append(decided, foreseen...)
	}
	return decided
}

func (r dryRun) Text() string {
	rows := [][]string{{"STEP", "WHEN", "DOES", "DECISION"}}
	for _, step := range r.Steps {
		var lines []string
		for _, d := range step.Decisions {
			if step.Kind == "confirm" && d.Kind == policy.StateRead && d.Effect == policy.Confirm {
				lines = append(lines, "confirm: a person must answer")
			} else {
				lines = append(lines, fmt.Sprintf("%s: %s (%s)", d.Effect, d.Action, d.Rule))
			}
		}
		if step.Note != "" {
			lines = append(lines, step.Note)
		}
		lead := []string{step.ID, step.When, cmp.Or(step.Tool, step.Kind)}
		for _, line := range lines {
			rows, lead = append(rows, append(lead, line)), []string{"", "", ""}
		}
	}
	return present.Table(rows) + "Nothing was run."
}
