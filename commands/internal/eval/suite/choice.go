package suite

import (
	"path"
	"slices"
	"strings"

	"localagent/core/fault"
)

// Choice says which tasks to take. Its zero value takes all the built-in ones.
type Choice struct {
	// Folder, Exercises and Project each stand in place of the built-in tasks. Count is how many to make from a project.
	Project   string   `json:"project,omitempty"`
	Count     int      `json:"count,omitempty"`
	Folder    string   `json:"tasks,omitempty"`
	Exercises string   `json:"exercises,omitempty"`
	Names     []string `json:"task,omitempty"`
	Kinds     []string `json:"kind,omitempty"`
	Split     string   `json:"split,omitempty"`
}

// Tasks loads the chosen tasks. A name or a kind that matches none is an error.
// seed makes those of a project.
func (c Choice) Tasks(seed func(count int) ([]*Task, error)) ([]*Task, error) {
	if splits := []string{Tuning, HeldOut, "all"}; c.Split != "" && !slices.Contains(splits, c.Split) {
		return nil, fault.New(fault.Usage, "There is no split %q.", c.Split).WithHint("%s", fault.Suggest(c.Split, splits))
	}
	all, err := c.all(seed)
	if err != nil {
		return nil, err
	}
	var kinds []string
	for _, task := range all {
		kinds = append(kinds, task.Kind)
	}
	for _, kind := range c.Kinds {
		if !slices.Contains(kinds, kind) {
			return nil, fault.New(fault.Usage, "No task is of the kind %q.", kind).WithHint("%s", fault.Suggest(kind, slices.Compact(kinds)))
		}
	}
	for _, glob := range c.Names {
		if !slices.ContainsFunc(all, func(t *Task) bool { return Matches(glob, t.Name) }) {
			return nil, fault.New(fault.Usage, "No task's name matches %q.", glob).
				WithHint(`See them with: localagent eval list. A pattern takes *, as in "edit-*".`)
		}
	}
	chosen := slices.DeleteFunc(all, func(t *Task) bool {
		return c.Split != "" && c.Split != "all" && t.Split != c.Split || c.Kinds != nil && !slices.Contains(c.Kinds, t.Kind) ||
			c.Names != nil && !slices.ContainsFunc(c.Names, func(glob string) bool { return Matches(glob, t.Name) })
	})
	if len(chosen) == 0 {
		return nil, fault.New(fault.Usage, "No task fits all of --task, --kind and --split.").WithHint("See them with: localagent eval list")
	}
	return chosen, nil
}

func (c Choice) all(seed func(count int) ([]*Task, error)) ([]*Task, error) {
	switch {
	case c.Project != "" && c.Folder+c.Exercises != "":
		return nil, fault.New(fault.Usage, "--project does not go with --tasks or --exercises.").WithHint("Make a run for each.")
	case c.Project != "":
		return seed(c.Count)
	case c.Folder != "" && c.Exercises != "":
		return nil, fault.New(fault.Usage, "--tasks and --exercises do not go together.").WithHint("Make a run for each.")
	case c.Folder != "":
		return Folder(c.Folder)
	case c.Exercises != "":
		return Exercises(c.Exercises)
	}
	return BuiltIn()
}

// Matches reports whether a name fits a pattern, or starts with it and a dash,
// so that edit-2 is enough for edit-2-port.
func Matches(glob, name string) bool {
	glob = strings.ToLower(glob)
	fits, _ := path.Match(glob, name)
	return fits || glob == name || strings.HasPrefix(name, glob+"-")
}
