package policy

import "time"

// Grant is a confirmation given in advance. It never overrides a deny.
type Grant struct {
	ID     string `toml:"id" json:"id"`
	Kind   Kind   `toml:"kind" json:"kind"`
	Target string `toml:"target,omitempty" json:"target"`
	// Project is the root of the one project that the grant is for.
	Project string `toml:"project" json:"project"`
	// Definition must equal the action's, so a command's grant lapses when
	// the command is redefined.
	Definition string `toml:"definition,omitempty" json:"definition,omitempty"`
	// Workflow, when set, limits the grant to that workflow's runs, and to the time in which the
	// workflow's hashes equal Pin. The grant confirms nothing until the workflow runner has checked that
	// and cleared this field.
	Workflow string    `toml:"workflow,omitempty" json:"workflow,omitempty"`
	Pin      string    `toml:"pin,omitempty" json:"pin,omitempty"`
	Created  time.Time `toml:"created,omitempty" json:"created,omitzero"`
	Expires  time.Time `toml:"expires,omitempty" json:"expires,omitzero"`
}

// GrantFor confirms exactly one action in one project.
func GrantFor(a Action, place Place) Grant {
	return Grant{Kind: a.Kind, Target: literal(a.Target), Project: place.Root, Definition: a.Definition}
}

// Expired reports whether the grant's time has passed.
func (g Grant) Expired(now time.Time) bool { return !g.Expires.IsZero() && !now.Before(g.Expires) }

func (g Grant) confirms(a Action, place Place, now time.Time) bool {
	return g.Kind == a.Kind && g.Workflow == "" && a.Kind.Grantable() && g.Project == place.Root &&
		g.Definition == a.Definition && !g.Expired(now) && matches(g.Target, a, place, false)
}
