package transaction

import (
	"localagent/core"
	"localagent/core/project"
	"localagent/tools/changes/internal/archive"
)

// Resumed says how an interrupted transaction ended.
type Resumed struct {
	Finished bool
	// Edited are the files that someone altered since, which were left alone.
	Edited []string
}

// Resume finishes a journal that a crash left, if the files allow that, and
// otherwise rolls it back. It can itself be cut short at any point.
func (j *Journal) Resume(s *core.Session, permit core.Permit) (Resumed, error) {
	r := j.start(s, permit)
	for _, c := range j.Changes {
		r.archive.Sweep(c)
	}
	if r.recorded(j.Changes[0]) {
		return Resumed{Finished: true}, r.finish()
	}
	if j.phase == swapping && !j.Joint {
		if left, edited, possible := r.remaining(); possible && r.complete(left) == nil {
			return Resumed{true, edited}, r.finish()
		}
	}
	edited, err := r.rollBack(len(j.Steps))
	return Resumed{Edited: edited}, err
}

// remaining lists the steps still to take. Finishing is possible when each of
// them is ready, and no step that was taken has been taken back. An edit on top
// of a step that was taken is no obstacle.
func (r *run) remaining() (left []int, edited []string, possible bool) {
	for i, step := range r.Steps {
		if step.Before == nil && step.After == nil {
			continue
		}
		swap := r.swap(i)
		found, err := r.view.Look(string(step.Path))
		if err != nil {
			return nil, nil, false
		}
		switch aside := swap.Has(project.Outgoing); {
		case aside && (step.Before == nil || !r.spareHolds(i, project.Outgoing, step.Before)):
			return nil, nil, false
		case step.After == nil && !aside && step.atBefore(found):
			left = append(left, i)
		case step.After != nil && swap.Has(project.Incoming):
			if ready := step.atBefore(found) || aside && found.Holds(nil); !ready || !r.spareHolds(i, project.Incoming, step.After) {
				return nil, nil, false
			}
			left = append(left, i)
		case step.atAfter(found):
		case step.atBefore(found) || step.Before != nil && !aside:
			return nil, nil, false
		default:
			edited = append(edited, string(step.Path))
		}
	}
	return left, edited, true
}

// The mode counts only where it is all that a step alters.
func (s Step) at(found Found, version *archive.Version) bool {
	return found.Holds(version) && (!s.Before.SameContent(s.After) || found.Version.Same(version))
}

func (s Step) atBefore(found Found) bool { return s.at(found, s.Before) }

func (s Step) atAfter(found Found) bool { return s.at(found, s.After) }

func (r *run) complete(left []int) error {
	for _, i := range left {
		if err := r.advance(i); err != nil {
			return err
		}
	}
	return r.record()
}

// rollBack takes back whichever of the first steps were taken.
func (r *run) rollBack(reached int) (edited []string, err error) {
	if r.phase == idle {
		return nil, r.tidy(nil, r.unlocked())
	}
	for i := reached - 1; i >= 0; i-- {
		foreign, err := r.retreat(i)
		if err != nil {
			return nil, err
		}
		if foreign {
			edited = append([]string{string(r.Steps[i].Path)}, edited...)
		}
	}
	r.removeFolders(r.Made)
	if err := r.syncFolders(); err != nil {
		return nil, err
	}
	// From here on, a missing spare must not be read as a step that was taken.
	if err := r.enter(idle); err != nil {
		return nil, err
	}
	return edited, r.tidy(nil, r.unlocked())
}

// retreat takes back one step, unless the file holds someone else's work.
func (r *run) retreat(i int) (foreign bool, err error) {
	step, swap := r.Steps[i], r.swap(i)
	aside, waiting := swap.Has(project.Outgoing), step.After != nil && swap.Has(project.Incoming)
	if step.Before == nil && step.After == nil {
		return false, nil
	}
	found, err := r.view.Look(string(step.Path))
	if waiting && !aside {
		// This step never began, so even a file that cannot be read is as it should be.
		return err == nil && !step.atBefore(found), nil
	}
	switch {
	case err != nil:
		return false, err
	case waiting && found.Holds(nil):
		return false, swap.Place(project.Outgoing)
	case waiting || !step.atAfter(found):
		return !step.atBefore(found), nil
	case step.Before == nil:
		return false, swap.Withdraw()
	case aside:
		return false, swap.Place(project.Outgoing)
	}
	// Someone removed the spare, as `git clean` would.
	if err := swap.Discard(project.Returning); err != nil {
		return false, err
	}
	if err := r.stageOne(i, project.Returning, step.Before, r.archive.Content); err != nil {
		return false, err
	}
	return false, swap.Place(project.Returning)
}
