package transaction

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/tools/changes/internal/archive"
)

// Plan puts steps in order and finds the folders that they need. It only reads.
func Plan(p *project.Project, permit core.Permit, steps []Step) (*Journal, error) {
	journal := &Journal{Version: store.Version, Root: archive.Name(p.Root), Tag: store.NewID(4), Steps: slices.Clone(steps), phase: idle}
	// Deletions go first, since they may free a name.
	slices.SortStableFunc(journal.Steps, func(a, b Step) int { return cmp.Compare(a.kind(), b.kind()) })
	byPath := make(map[string]Step, len(steps))
	for _, step := range steps {
		byPath[string(step.Path)] = step
	}
	made := map[archive.Name]bool{}
	for i, step := range journal.Steps {
		name := string(step.Path)
		footing, blocker, err := p.NearestExistingDir(permit, name)
		if err != nil {
			return nil, err
		}
		if byPath[blocker].Before != nil {
			blocker = ""
		}
		spares := footing
		for above := range Above(name) {
			if byPath[above].After != nil {
				blocker, spares = above, path.Dir(above)
			}
			if step.After != nil && (footing == "." || len(above) > len(footing)) {
				made[archive.Name(above)] = true
			}
		}
		if step.After != nil && blocker != "" {
			return nil, fault.New(fault.Conflict, "%s cannot be written, since %s is a file and not a folder.", name, blocker).
				WithHint("Use another path, or move that file away.")
		}
		journal.Steps[i].Spares = archive.Name(spares)
	}
	journal.Made = slices.Sorted(maps.Keys(made))
	return journal, nil
}
