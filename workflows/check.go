package workflows

import (
	"cmp"
	"context"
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
	location
	recipe
	// text is the file as UTF-8 with LF endings.
	text string
	// profiles holds the workflow's own and those of its steps, by name.
	profiles map[string]*profile.Profile
}

// Check returns every mistake in a workflow's text, each starting PATH:LINE.
// The session supplies the operations and the profiles; nothing is run.
func Check(s *core.Session, path string, raw []byte) []error {
	_, mistakes := parse(s, location{Path: path}, raw, "")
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
func parse(s *core.Session, at location, raw []byte, usual string) (*workflow, []error) {
	w := &workflow{location: at, profiles: map[string]*profile.Profile{}}
	in := store.Inspect(cmp.Or(at.Path, at.qualified()), raw, maxFile, &w.recipe)
	if in.Source == nil {
		return nil, in.Mistakes
	}
	c := &checker{Inspection: in, workflow: w, session: s.As(core.FromWorkflow)}
	w.text = in.Text
	w.Profile = cmp.Or(store.TidyName(w.Profile), usual)
	if w.Profile == "" {
		var err error
		w.Profile, err = profile.InUse(s.Data)
		if err != nil {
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
	c.profiles[name] = p
	if err != nil {
		c.Report(key, fault.From(err))
	}
}

// checkName keeps to names that a placeholder and a command line can hold.
func (c *checker) checkName(key, name string) {
	if name == "" || len(name) > 64 || strings.ContainsAny(name, ".{}=\"' \t\r\n") {
		c.mistake(key, strconv.Quote(name)+" cannot be used as a name.", "Use up to 64 letters, digits, - and _.")
	}
}

func (c *checker) checkSteps() {
	var ids []string
	for i := range c.Steps {
		step, key := &c.Steps[i], "step."+strconv.Itoa(i)
		step.ID = cmp.Or(strings.ToLower(strings.TrimSpace(step.ID)), "step"+strconv.Itoa(i+1))
		c.checkName(key+".id", step.ID)
		if slices.Contains(ids, step.ID) {
			c.mistake(key+".id", "There are two steps called "+step.ID+".", "Give each its own id.")
		}
		c.checkStep(key, step)
		if i == 0 && step.When == previousFailed {
			c.mistake(key+".when", "No step comes before this one, so it would never run.", "Remove its when.")
		}
		ids, c.known = append(ids, step.ID), append(c.known, "steps."+step.ID+".output", "steps."+step.ID+".status")
	}
	for i, id := range c.Success {
		c.Success[i] = strings.ToLower(strings.TrimSpace(id))
		if !slices.Contains(ids, c.Success[i]) {
			c.mistake("success", "There is no step "+strconv.Quote(id)+".", fault.Suggest(id, ids))
		}
	}
}

func (c *checker) checkPlaceholders(key string, value any) {
	for _, reference := range slices.Compact(slices.Sorted(slices.Values(references(value)))) {
		if !c.Full() && !slices.Contains(c.known, reference) {
			c.mistake(key, "{{"+reference+"}} names no input and no earlier step.",
				suggest(reference, c.known, "Define it first, or write {{{{ for plain braces."))
		}
	}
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

func (e service) describeCheck(_ context.Context, s *core.Session, args checkArgs) (*core.Plan, error) {
	return readPlan(func() (core.Result, error) {
		places, err := library(s)
		if args.Content != nil {
			places = []location{{Name: args.Name, Path: cmp.Or(args.Name, "text")}}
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
