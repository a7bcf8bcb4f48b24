package core

import (
	"slices"

	"localagent/core/mask"
	"localagent/policy"
)

// learnSecrets has the whole project searched for secrets before an operation that
// could show one to a model, or leave one in a record. A person's own look at a
// file, and a run's first look at the names of files, start without that wait.
func (s *Session) learnSecrets(plan *Plan) {
	forPerson := s.Origin.Person() && s.Run == nil
	exposes := func(a policy.Action) bool {
		switch a.Kind {
		case policy.Command, policy.Exec, policy.MCP, policy.Web, policy.Peer:
			return true
		case policy.Sandbox:
			return !plan.NamesOnly
		case policy.Read, policy.Write, policy.Delete, policy.GitRead:
			return !forPerson && !plan.NamesOnly
		}
		return false
	}
	if slices.ContainsFunc(plan.Actions, exposes) {
		s.Mask.Refresh(mask.Everywhere)
	}
}
