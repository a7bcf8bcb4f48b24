package workflows

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/profile"
	"localagent/core/store"
)

// workflow is a recipe that has been read and checked.
type workflow struct {
	place
	recipe
	// text is the file as UTF-8 with LF endings.
	text string
	// profiles holds the workflow's own and those of its steps, by name.
	profiles map[string]*profile.Profile
}

// Check returns every mistake in a workflow's text, each starting PATH:LINE.
// The session supplies the operations and the profiles; nothing is run.
func Check(s *core.Session, path string, raw []byte) []error {
	_, mistakes := parse(s, place{Path: path}, raw, "")
	return mistakes
}

// checker tidies a workflow into its one spelling, and notes what is wrong.
type checker struct {
	*store.Inspection
	*workflow
	session *core.Session
	// known are the placeholders that the step being checked may use.
	known []string
}

// parse reads a workflow. One that names no profile gets usual, or else the one in use.
func parse(s *core.Session, at place, raw []byte, usual string) (*workflow, []error) {
	w := &workflow{place: at, profiles: map[string]*profile.Profile{}}
	in := store.Inspect(cmp.Or(at.Path, at.qualified()), raw, maxFile, &w.recipe)
	if in.Source == nil {
		return nil, in.Mistakes
	}
	c := &checker{Inspection: in, workflow: w, session: s.As(core.FromWorkflow)}
	w.text = in.Text
	if w.Profile = cmp.Or(store.TidyName(w.Profile), usual); w.Profile == "" {
		var err error
		if w.Profile, err = profile.InUse(s.Data); err != nil {
			return nil, []error{err}
		}
	}
	c.checkProfile("profile", w.Profile)
	c.checkInputs()
	w.Limits.Inspect(in)
	switch {
	case len(w.Steps) == 0:
		c.mistake("step", "There are no steps.", "Start each with the line [[step]].")
	case len(w.Steps) > maxSteps:
		c.mistake("step."+strconv.Itoa(maxSteps), "There are more than "+strconv.Itoa(maxSteps)+" steps.", "Split the workflow.")
	default:
		c.checkSteps()
	}
	return w, in.Sorted()
}

func (c *checker) mistake(key, message, hint string) {
	c.Report(key, fault.New(fault.Config, "%s", message).WithHint("%s", hint))
}

func (c *checker) checkProfile(key, name string) {
	if c.profiles[name] != nil {
		return
	}
	p, err := profile.Load(c.session, name)
	if c.profiles[name] = p; err != nil {
		c.Report(key, fault.From(err))
	}
}

// checkName keeps to names that a placeholder and a command line can hold.
func (c *checker) checkName(key, name string) {
	if name == "" || len(name) > 64 || strings.ContainsAny(name, ".{}=\"' \t\r\n") {
		c.mistake(key, strconv.Quote(name)+" cannot be used as a name.", "Use up to 64 letters, digits, - and _.")
	}
}

func (c *checker) checkInputs() {
	given := c.Inputs
	c.Inputs = map[string]Input{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		input, key := given[name], "inputs."+name
		input.Name, input.Type = strings.ToLower(name), inputType(input)
		c.checkName(key, input.Name)
		if _, twice := c.Inputs[input.Name]; twice {
			c.mistake(key, "There are two inputs called "+input.Name+".", "Letter case does not tell them apart.")
		}
		if types := []string{"string", "integer", "boolean"}; !slices.Contains(types, input.Type) {
			c.mistake(key+".type", "Unknown type "+strconv.Quote(input.Type)+".", fault.Suggest(input.Type, types))
		} else if input.Default != nil {
			if _, wrong := input.Parse(input.Default); wrong != nil {
				c.Report(key+".default", wrong)
				input.Default = nil
			}
		}
		c.Inputs[input.Name], c.known = input, append(c.known, "inputs."+input.Name)
	}
}

func inputType(input Input) string {
	switch written := strings.ToLower(strings.TrimSpace(input.Type)); written {
	case "int":
		return "integer"
	case "bool":
		return "boolean"
	case "":
	default:
		return written
	}
	switch input.Default.(type) {
	case int64:
		return "integer"
	case bool:
		return "boolean"
	}
	return "string"
}

func (c *checker) checkSteps() {
	var ids []string
	for i := range c.Steps {
		step, key := &c.Steps[i], "step."+strconv.Itoa(i)
		step.ID = cmp.Or(strings.ToLower(strings.TrimSpace(step.ID)), "step"+strconv.Itoa(i+1))
		if c.checkName(key+".id", step.ID); slices.Contains(ids, step.ID) {
			c.mistake(key+".id", "There are two steps called "+step.ID+".", "Give each its own id.")
		}
		if c.checkStep(key, step); i == 0 && step.When == previousFailed {
			c.mistake(key+".when", "No step comes before this one, so it would never run.", "Remove its when.")
		}
		ids, c.known = append(ids, step.ID), append(c.known, "steps."+step.ID+".output", "steps."+step.ID+".status")
	}
	for i, id := range c.Success {
		if c.Success[i] = strings.ToLower(strings.TrimSpace(id)); !slices.Contains(ids, c.Success[i]) {
			c.mistake("success", "There is no step "+strconv.Quote(id)+".", fault.Suggest(id, ids))
		}
	}
}

func (c *checker) checkPlaceholders(key string, value any) {
	for _, reference := range slices.Compact(slices.Sorted(slices.Values(references(value)))) {
		if !c.Full() && !slices.Contains(c.known, reference) {
			c.mistake(key, "{{"+reference+"}} names no input and no earlier step.", suggest(reference, c.known, "Define it first, or write {{{{ for plain braces."))
		}
	}
}
