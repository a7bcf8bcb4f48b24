// Package runstate is what one run gathers as it goes: grants, taint, effects and fetched text.
package runstate

import (
	"slices"
	"sync"

	"localagent/core/effects"
	"localagent/core/store"
	"localagent/policy"
)

// Run is one task from start to receipt. A nil Run takes notes and forgets them,
// so that an operation need not care whether it is part of one.
type Run struct {
	ID string

	mu     sync.Mutex
	grants []policy.Grant
	// pinned count as stored grants, for this run alone.
	pinned  []policy.Grant
	tainted bool
	sources []Source
	effects effects.Effects
}

// New starts a run with grants that last as long as it does.
func New(grants ...policy.Grant) *Run { return &Run{ID: "r" + store.NewID(4), grants: grants} }

func (r *Run) locked(change func()) {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		change()
	}
}

// Grant adds grants that last as long as the run does.
func (r *Run) Grant(grants ...policy.Grant) {
	r.locked(func() { r.grants = append(r.grants, grants...) })
}

// Grants returns the run's own grants, and those that count as stored for this run alone.
func (r *Run) Grants() (own, pinned []policy.Grant) {
	r.locked(func() { own, pinned = slices.Clone(r.grants), r.pinned })
	return own, pinned
}

// Record adds to the run's effects. The session calls it for each event that reports one.
func (r *Run) Record(note effects.Note) { r.locked(func() { r.effects.Add(note) }) }

// Effects returns what has happened so far.
func (r *Run) Effects() effects.Effects {
	all := effects.Join()
	r.locked(func() { all = effects.Join(r.effects) })
	return all
}

// Next starts the run of a conversation's next turn, with the same authority.
func (r *Run) Next() *Run {
	next := New()
	next.sources = r.Sources()
	r.locked(func() { next.grants, next.pinned, next.tainted = slices.Clone(r.grants), r.pinned, r.tainted })
	return next
}

// Under starts or resumes a workflow's run, with r's authority and the grants
// that are pinned to the workflow.
func (r *Run) Under(id string, pinned []policy.Grant, tainted bool) *Run {
	next := r.Next()
	next.ID, next.pinned, next.tainted = id, pinned, next.tainted || tainted
	return next
}

// Taint marks the run as having read web or MCP content.
func (r *Run) Taint() { r.locked(func() { r.tainted = true }) }

// Tainted reports whether the run has read web or MCP content.
func (r *Run) Tainted() (tainted bool) {
	r.locked(func() { tainted = r.tainted })
	return tainted
}
