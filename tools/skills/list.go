package skills

import (
	"context"
	"slices"

	"localagent/core"
	"localagent/core/agent/briefing"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/policy"
)

// available reports whether the session has any skills to look at.
func available(s *core.Session) bool {
	if len(folders(s)) == 0 {
		return false
	}
	state := s.Authority()
	_, withheld := state.Withholds(loadOperation)
	return !withheld && !state.WhollyDenies(policy.Skill)
}

// offered are the folders that a model may be told of: no rule denies the skill,
// and its SKILL.md can be read unasked.
func offered(s *core.Session) []folder {
	all, state := folders(s), s.Authority()
	return slices.DeleteFunc(all[:min(len(all), maxSkills)], func(f folder) bool {
		return f.hidden || slices.ContainsFunc(f.actions(s, f.main(s)), func(a policy.Action) bool {
			effect := state.Decide(a).Effect
			return effect == policy.Deny || effect == policy.Confirm && a.Kind == policy.Read
		})
	})
}

// usableNames lists the skills that parse. It has no permit, so it reveals nothing else from their files.
func usableNames(s *core.Session) (names []string) {
	for _, f := range offered(s) {
		if _, err := f.skill(s, s.Project.Definition); err == nil {
			names = append(names, f.name)
		}
	}
	return names
}

// index names the skills for a model's prompt, and tells the person of broken ones.
func index(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.StateRead, "skills", func(_ context.Context, p core.Permit) (core.Result, error) {
		var usable briefing.Index
		for _, f := range offered(s) {
			if parsed, err := f.skill(s, under(s, p)); err == nil {
				usable = append(usable, briefing.IndexEntry{Name: f.name, Description: parsed.Description})
			} else if s.Agent == "" {
				s.Notice("The skill %s was left out. %v", f.name, err)
			}
		}
		if len(folders(s)) > maxSkills && s.Agent == "" {
			s.Notice("%v", tooMany())
		}
		return usable, nil
	}), nil
}

type entry struct {
	Name string `json:"name"`
	// Source is personal or project.
	Source string `json:"source"`
	Path   string `json:"path"`
	skill
	Error *fault.Error `json:"error,omitempty"`
}

// Listing is the result of skill.list.
type Listing struct {
	Skills []entry `json:"skills"`
}

func (l Listing) Text() string {
	if len(l.Skills) == 0 {
		return "There are no skills. Make one with: localagent skill new NAME"
	}
	const width = 100
	var rows [][]string
	for _, e := range l.Skills {
		said := text.Shorten(e.Description, width, "...")
		if e.Error != nil {
			said = "Not used. " + e.Error.Message
		}
		rows = append(rows, []string{e.Name, e.Source, said})
	}
	return present.Table(rows)
}

func list(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.StateRead, "skills", func(_ context.Context, p core.Permit) (core.Result, error) {
		result, state := Listing{[]entry{}}, s.Authority()
		for i, f := range folders(s) {
			listed := entry{Name: f.name, Source: f.source(), Path: f.path(s)}
			if i >= maxSkills {
				listed.Error = tooMany()
			} else {
				listed.Error = f.whyUnusable(s, state)
			}
			if listed.Error == nil {
				var err error
				listed.skill, err = f.skill(s, under(s, p))
				if err != nil {
					listed.Error = fault.From(err)
				}
			}
			result.Skills = append(result.Skills, listed)
		}
		return result, nil
	}), nil
}

// whyUnusable says why a skill is not used, whatever is in it.
func (f folder) whyUnusable(s *core.Session, state *policy.State) *fault.Error {
	if f.hidden {
		return fault.New(fault.Conflict, "A skill above has the same name.").WithHint("Rename one of them.")
	}
	for _, action := range f.actions(s, f.main(s)) {
		if decision := state.Decide(action); decision.Effect == policy.Deny {
			return fault.New(fault.Denied, "%s (rule %s)", decision.Reason, decision.Rule).WithHint("See the rules with: localagent policy show")
		}
	}
	return nil
}
