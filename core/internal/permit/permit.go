// Package permit is the proof that the pipeline has cleared an action. Only
// the pipeline may issue one; the import-graph test holds everyone else to that.
package permit

import (
	"sync/atomic"

	"localagent/core/fault"
	"localagent/policy"
)

// Permit covers the actions that were decided and confirmed for one operation,
// and any read that the policy allows outright. The zero Permit covers nothing.
type Permit struct {
	issued *issued
	// everyPath is set by OverProject.
	everyPath bool
}

type issued struct {
	cleared map[policy.Action]bool
	// readRules are the rules under which a read was confirmed: confirming a
	// folder's search confirms the files in it that the same rule guards.
	readRules map[string]bool
	// described are the targets of opaque actions, whose size and times may be seen.
	described map[string]bool
	state     *policy.State
	revoked   atomic.Bool
}

// Issue makes a permit that is valid until revoke is called.
func Issue(state *policy.State, actions []policy.Action) (p Permit, revoke func()) {
	p = Permit{issued: &issued{
		cleared: make(map[policy.Action]bool, len(actions)), readRules: map[string]bool{}, described: map[string]bool{}, state: state,
	}}
	for _, action := range actions {
		if action.Opaque {
			p.issued.described[action.Target] = true
			if action.Kind == policy.Read {
				continue
			}
		}
		p.issued.cleared[policy.Action{Kind: action.Kind, Target: action.Target}] = true
		if action.Kind == policy.Read && state != nil {
			p.issued.readRules[state.Decide(action).Rule] = true
		}
	}
	return p, func() { p.issued.revoked.Store(true) }
}

// OverProject widens the permit for a command to every path in the project, all
// of which that command may read and write. It widens no other permit.
func OverProject(p Permit, command policy.Action) Permit {
	p.everyPath = (command.Kind == policy.Command || command.Kind == policy.Exec) && p.Covers(command.Kind, command.Target)
	return p
}

// Covers reports whether the holder may perform the action.
func (p Permit) Covers(kind policy.Kind, target string) bool {
	if p.issued == nil || p.issued.revoked.Load() {
		return false
	}
	action := policy.Action{Kind: kind, Target: target}
	if p.issued.cleared[action] || p.everyPath && kind.OnPath() && !policy.Outside(target) {
		return true
	}
	// A listing, a search or a diff meets paths that nobody could name beforehand.
	if kind != policy.Read || p.issued.state == nil {
		return false
	}
	decision := p.issued.state.Decide(action)
	return decision.Effect == policy.Allow || decision.Effect == policy.Confirm && p.issued.readRules[decision.Rule]
}

// Describes reports whether the holder may see a path's kind, size and times.
func (p Permit) Describes(target string) bool {
	return p.Covers(policy.Read, target) || p.issued != nil && !p.issued.revoked.Load() && p.issued.described[target]
}

// Require is Covers as an error, for the code that writes, spawns or connects.
func (p Permit) Require(kind policy.Kind, target string) error {
	if p.Covers(kind, target) {
		return nil
	}
	action := policy.Action{Kind: kind, Target: target}
	return fault.New(fault.Denied, "Denied: this operation has no permit to %s.", action).
		WithHint("See why with: localagent policy explain %s", action)
}
