package workflows

import (
	"localagent/core"
	"localagent/core/fault"
)

// findCommands says which command a step needs and the project lacks.
func (e service) findCommands(s *core.Session, w *workflow) error {
	if approved, _ := s.Approved(); !approved {
		return nil
	}
	found := map[string]bool{"": true}
	for _, step := range w.Steps {
		if name := step.command(); !found[name] && !step.IfDefined {
			if _, err := e.engine.Grants(s, "command:"+name); err != nil {
				return fault.New(fault.Config, "Step %s: %w", step.ID, err).WithHint("%s", fault.From(err).Hint)
			}
			found[name] = true
		}
	}
	return nil
}

// lacksCommand reports whether an if_defined step is to be skipped.
func (e service) lacksCommand(s *core.Session, step recipeStep, value func(string) string) bool {
	if !step.IfDefined {
		return false
	}
	name, _ := step.Args["name"].(string)
	_, err := e.engine.Grants(s, "command:"+fill(name, value))
	return fault.Is(err, fault.NotFound)
}
