package authority

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"localagent/core"
	"localagent/policy"
)

// definedActions lists the actions of a kind that the user has defined, as they are now.
func definedActions(s *core.Session, kind policy.Kind) ([]policy.Action, error) {
	for i := range s.Registry {
		if operation := &s.Registry[i]; operation.Kind == kind && operation.Defined != nil {
			return operation.Defined(s)
		}
	}
	return nil, nil
}

// asDefined fills in what the user has said about an action.
func asDefined(s *core.Session, action policy.Action) policy.Action {
	actions, _ := definedActions(s, action.Kind)
	for _, known := range actions {
		if strings.EqualFold(known.Target, action.Target) {
			return known
		}
	}
	return action
}

// withDefined adds a grant for each user-defined action that a grant matches. Such an action is
// confirmed only by a grant that carries its definition.
func withDefined(s *core.Session, grant policy.Grant) ([]policy.Grant, error) {
	actions, err := definedActions(s, grant.Kind)
	grants, pattern := []policy.Grant{grant}, strings.ToLower(grant.Target)
	for _, action := range actions {
		bound := policy.GrantFor(action, s.Project.Place())
		if pattern == action.Target {
			return []policy.Grant{bound}, nil
		}
		if pattern == "" || doublestar.MatchUnvalidated(pattern, action.Target) {
			grants = append(grants, bound)
		}
	}
	return grants, err
}
