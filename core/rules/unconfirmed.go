package rules

import (
	"errors"
	"slices"
	"strings"
	"time"

	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

// snapshot is the authority that the data folder holds at one moment.
type snapshot struct {
	Version   int            `json:"version"`
	Grants    []policy.Grant `json:"grants"`
	Rules     []policy.Rule  `json:"rules"`
	Exclusive bool           `json:"exclusive"`
	Approvals []string       `json:"approvals"`
}

// takeSnapshot leaves out what cannot be read, and says so in its error.
func takeSnapshot(data *store.Folder) (snapshot, error) {
	grants, grantsErr := Grants(data)
	user, userErr := User(data)
	approvals, approvalsErr := project.Approvals(data, func(error) {})
	s := snapshot{Version: store.Version, Grants: grants, Rules: user.Rules, Exclusive: user.Exclusive}
	for _, approval := range approvals {
		s.Approvals = append(s.Approvals, approval.Root)
	}
	return s, errors.Join(grantsErr, userErr, approvalsErr)
}

// Unconfirmed is the authority that appeared while a command ran with no fence. Such a
// command can write to the data folder, so none of this counts until a person confirms it.
type Unconfirmed struct {
	Grants []policy.Grant `json:"grants,omitempty"`
	// Added are rules that allow or confirm. Removed are rules that denied or confirmed.
	Added   []policy.Rule `json:"added_rules,omitempty"`
	Removed []policy.Rule `json:"removed_rules,omitempty"`
	// Defaults, unless nil, is the new value of that key in the user's policy.
	Defaults *bool `json:"defaults,omitempty"`
	// Approvals are the roots of projects.
	Approvals []string `json:"approvals,omitempty"`
}

// since returns what may allow more now than before.
func (s snapshot) since(before snapshot) Unconfirmed {
	having := func(effect policy.Effect) func(policy.Rule) bool {
		return func(r policy.Rule) bool { return r.Effect == effect }
	}
	u := Unconfirmed{
		Grants:    without(s.Grants, before.Grants, grantKey),
		Added:     slices.DeleteFunc(without(s.Rules, before.Rules, itself), having(policy.Deny)),
		Removed:   slices.DeleteFunc(without(before.Rules, s.Rules, itself), having(policy.Allow)),
		Approvals: without(s.Approvals, before.Approvals, itself),
	}
	if s.Exclusive != before.Exclusive {
		u.Defaults = new(!s.Exclusive)
	}
	return u
}

// confirmed returns the snapshot as it would be had u never happened.
func (s snapshot) confirmed(u Unconfirmed) snapshot {
	s.Grants, s.Approvals = without(s.Grants, u.Grants, grantKey), without(s.Approvals, u.Approvals, itself)
	s.Rules = union(without(s.Rules, u.Added, itself), u.Removed, itself)
	if u.Defaults != nil {
		s.Exclusive = *u.Defaults
	}
	return s
}

func (u Unconfirmed) plus(other Unconfirmed) Unconfirmed {
	u.Grants, u.Approvals = union(u.Grants, other.Grants, grantKey), union(u.Approvals, other.Approvals, itself)
	u.Added, u.Removed = union(u.Added, other.Added, itself), union(u.Removed, other.Removed, itself)
	if u.Defaults == nil {
		u.Defaults = other.Defaults
	}
	return u
}

func (u Unconfirmed) minus(other Unconfirmed) Unconfirmed {
	u.Grants, u.Approvals = without(u.Grants, other.Grants, grantKey), without(u.Approvals, other.Approvals, itself)
	u.Added, u.Removed = without(u.Added, other.Added, itself), without(u.Removed, other.Removed, itself)
	if other.Defaults != nil {
		u.Defaults = nil
	}
	return u
}

// Empty reports whether nothing waits for a confirmation.
func (u Unconfirmed) Empty() bool {
	return len(u.Grants)+len(u.Added)+len(u.Removed)+len(u.Approvals) == 0 && u.Defaults == nil
}

// HasGrant reports whether a stored grant is unconfirmed.
func (u Unconfirmed) HasGrant(grant policy.Grant) bool {
	return slices.ContainsFunc(u.Grants, func(other policy.Grant) bool { return grantKey(other) == grantKey(grant) })
}

// ApprovalOf returns the part that approves the project at root.
func (u Unconfirmed) ApprovalOf(root string) Unconfirmed {
	another := func(other string) bool { return !project.Within(root, other) || !project.Within(other, root) }
	return Unconfirmed{Approvals: slices.DeleteFunc(slices.Clone(u.Approvals), another)}
}

// Withhold takes the unconfirmed grants and rules out of a state. What they restrict, they restrict at once.
func (u Unconfirmed) Withhold(state *policy.State) {
	if u.Empty() {
		return
	}
	if u.Defaults != nil {
		state.Narrowing = append(state.Narrowing, state.User)
		state.User.Exclusive = *u.Defaults
	}
	state.Narrowing = append(state.Narrowing, policy.Layer{Name: state.User.Name, Rules: slices.Concat(u.Added, u.Removed)})
	state.User.Rules, state.Grants = without(state.User.Rules, u.Added, itself), without(state.Grants, u.Grants, grantKey)
}

// Lines describes each item, and how to take it back.
func (u Unconfirmed) Lines() (lines []string) {
	subject := func(kind policy.Kind, target string) string {
		if target == "" {
			target = "*"
		}
		return string(kind) + " " + target
	}
	for _, g := range u.Grants {
		lines = append(lines, "A grant for "+subject(g.Kind, g.Target)+" in "+g.Project+" (to drop it: localagent grant revoke "+g.ID+")")
	}
	for _, r := range u.Added {
		lines = append(lines, "A rule added to "+UserFile+": "+string(r.Effect)+" "+subject(r.Kind, r.Target))
	}
	for _, r := range u.Removed {
		lines = append(lines, "A rule removed from "+UserFile+": "+string(r.Effect)+" "+subject(r.Kind, r.Target))
	}
	if u.Defaults != nil && *u.Defaults {
		lines = append(lines, "The built-in rules turned on in "+UserFile)
	} else if u.Defaults != nil {
		lines = append(lines, "The built-in rules turned off in "+UserFile)
	}
	for _, root := range u.Approvals {
		lines = append(lines, "An approval of "+root+" (to drop it: localagent project revoke, with that path)")
	}
	return lines
}

// Warning tells a person what has no effect yet. It is "" if there is nothing.
func (u Unconfirmed) Warning() string {
	if u.Empty() {
		return ""
	}
	return "These appeared while a command ran with no fence, so they have no effect:\n  " + strings.Join(u.Lines(), "\n  ") +
		"\nIf they were your doing: localagent policy confirm"
}

// grantKey is equal for a grant however its times were stored.
func grantKey(g policy.Grant) policy.Grant {
	g.Created, g.Expires = time.Time{}, g.Expires.UTC()
	return g
}

func itself[T any](item T) T { return item }

// without returns a new list of the items that are not unwanted.
func without[T comparable](items, unwanted []T, key func(T) T) []T {
	drop := make(map[T]bool, len(unwanted))
	for _, item := range unwanted {
		drop[key(item)] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return drop[key(item)] })
}

func union[T comparable](items, more []T, key func(T) T) []T {
	return slices.Concat(items, without(more, items, key))
}
