package runstate

import (
	"slices"

	"localagent/core/effects"
)

// sourceBudget bounds the fetched text that a run holds on to, in bytes.
const sourceBudget = 16 << 20

// Source is what came back from the web. Its text is untrusted.
type Source struct {
	effects.WebNote
	Text string `json:"text"`
}

// Keep holds on to a fetched text, which later parts are cut from and quotations are checked against.
func (r *Run) Keep(source Source) {
	r.locked(func() { r.sources = newestSources(append(slices.Clip(r.sources), source)) })
}

// Sources returns what this run and those before it in its conversation have
// fetched, oldest first.
func (r *Run) Sources() (sources []Source) {
	r.locked(func() { sources = slices.Clone(r.sources) })
	return sources
}

// Inherit taints a run that takes up a tainted conversation, and gives it that
// conversation's sources.
func (r *Run) Inherit(sources []Source) {
	r.locked(func() { r.tainted, r.sources = true, newestSources(slices.Concat(sources, r.sources)) })
}

func newestSources(sources []Source) (kept []Source) {
	seen, size := map[Source]bool{}, 0
	for _, source := range slices.Backward(sources) {
		if seen[source] {
			continue
		}
		size += len(source.Text)
		if size > sourceBudget && kept != nil {
			break
		}
		seen[source], kept = true, append(kept, source)
	}
	slices.Reverse(kept)
	return kept
}
