package transaction

import (
	"context"
	"strconv"

	"golang.org/x/sync/errgroup"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
)

// run is a journal being carried out.
type run struct {
	*Journal
	session *core.Session
	permit  core.Permit
	archive *archive.Archive
	view    *View
}

func (j *Journal) start(s *core.Session, permit core.Permit) *run {
	actions := make([]policy.Action, len(j.Steps))
	for i, step := range j.Steps {
		actions[i] = step.action()
	}
	view := NewView(s.Project, permit, actions)
	view.Expect(j.Dirs)
	return &run{j, s, permit, archive.Open(s.Data, s.Project), view}
}

func (r *run) swap(i int) project.Swap {
	step := r.Steps[i]
	return r.session.Project.Swap(r.permit, step.kind(), string(step.Path), string(step.Spares), r.Tag+"-"+strconv.Itoa(i))
}

// Commit carries out a planned journal and saves its Changes. Every version that
// it names must be backed up; content returns one. ctx is heeded only until the
// first file is swapped.
func (j *Journal) Commit(ctx context.Context, s *core.Session, permit core.Permit, content func(hash string) ([]byte, error)) error {
	r := j.start(s, permit)
	first := !s.Data.Exists(folder)
	err := s.Data.SaveJSON(r.name(), j)
	if err == nil && first {
		err = store.SyncFolder(s.Data.Path(""))
	}
	if err == nil {
		r.unlockDirs()
		err = r.stage(ctx, content)
	}
	if err == nil {
		err = r.enter(swapping)
	}
	reached := 0
	for ; err == nil && reached < len(j.Steps); reached++ {
		err = r.advance(reached)
	}
	if err == nil {
		err = r.editAndRecord(ctx)
	}
	if err != nil {
		return r.abandon(err, reached)
	}
	if err := r.finish(); err != nil {
		s.Notice("The files are written, and the next command will tidy up. %v", err)
	}
	return nil
}

func (r *run) abandon(cause error, reached int) error {
	why := fault.From(cause)
	if _, err := r.rollBack(reached); err != nil {
		return fault.New(why.Code, "%w Putting the files back failed too: %v", cause, err).
			WithHint("Remove the cause. The next localagent command then finishes this %s or rolls it back.", r.Verb)
	}
	return fault.New(why.Code, "%w Nothing was changed.", cause).WithHint("%s", why.Hint)
}

func (r *run) name() string { return journalName(r.session.Project.ID, r.phase) }

func (r *run) enter(phase string) error {
	if r.phase == phase {
		return nil
	}
	next := journalName(r.session.Project.ID, phase)
	err := r.session.Data.Rename(r.name(), next)
	if r.session.Data.Exists(next) {
		r.phase = phase
	}
	return err
}

// stage writes every new content beside its target, and reads it back.
func (r *run) stage(ctx context.Context, content func(string) ([]byte, error)) error {
	group, staging := errgroup.WithContext(ctx)
	group.SetLimit(archive.Writers)
	for i, step := range r.Steps {
		if step.After != nil && staging.Err() == nil {
			group.Go(func() error { return r.stageOne(i, project.Incoming, step.After, content) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := r.syncFolders(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

func (r *run) stageOne(i int, spare project.Spare, version *archive.Version, content func(string) ([]byte, error)) error {
	err := r.write(i, spare, version, content)
	if err == nil && !r.spareHolds(i, spare, version) {
		err = fault.New(fault.Damaged, "What was written for %s does not read back the same.", r.Steps[i].Path).WithHint("Check the disk.")
	}
	return err
}

func (r *run) write(i int, spare project.Spare, version *archive.Version, content func(string) ([]byte, error)) error {
	if source, found := r.Sources[r.Steps[i].Path]; found && spare == project.Incoming {
		return r.swap(i).StageEntry(spare, source)
	}
	if version.IsOpaque() {
		entry, err := r.archive.Entry(version)
		if err != nil {
			return err
		}
		return r.swap(i).StageEntry(spare, entry)
	}
	raw, err := content(version.Hash)
	if err != nil {
		return err
	}
	return r.swap(i).Stage(spare, raw, version.Traits)
}

func (r *run) spareHolds(i int, spare project.Spare, version *archive.Version) bool {
	if version.IsOpaque() {
		info, link, err := r.swap(i).Describe(spare)
		return err == nil && opaqueVersion(string(r.Steps[i].Path), info, link).SameContent(version)
	}
	content, err := r.swap(i).Read(spare, archive.MaxFile)
	return err == nil && archive.Hash(content) == version.Hash
}

// advance takes one step, or the rest of one that a crash cut short.
func (r *run) advance(i int) error {
	step, swap := r.Steps[i], r.swap(i)
	if step.Before == nil && step.After == nil {
		return nil
	}
	stale := fault.New(fault.Stale, "%s changed while the %s was being written.", step.Path, r.Verb).WithHint("Look at the file, then try again.")
	placed := false
	found, err := r.view.Look(string(step.Path))
	switch {
	case err != nil:
	case step.Before == nil:
		// The view passes over a file whose name differs only in letter case.
		if info, _, err := r.session.Project.Lstat(r.permit, string(step.Path)); !found.Holds(nil) || err == nil && !info.IsDir() {
			return stale
		}
	case found.Holds(step.Before):
		err = swap.Discard(project.Outgoing)
		// An opaque version is known by its time, which copying streams to it could change.
		if err == nil && step.After != nil && !step.After.IsOpaque() {
			placed, err = swap.Replace()
		}
		if err == nil && !placed {
			err = swap.SetAside()
		}
	case !found.Holds(nil) || !swap.Has(project.Outgoing):
		return stale
	}
	if err == nil && step.After != nil && !placed {
		err = swap.Place(project.Incoming)
	}
	// Whatever was written since the look is now in the spare, and goes back with it.
	if err == nil && step.Before != nil && !r.spareHolds(i, project.Outgoing, step.Before) {
		return stale
	}
	return err
}

// record is the commit. Once it has happened, nothing is rolled back.
func (r *run) record() error {
	err := r.syncFolders()
	if err == nil {
		err = r.archive.Save(r.Changes[0])
	}
	if err != nil && r.recorded(r.Changes[0]) {
		return nil
	}
	return err
}

func (r *run) recorded(c *archive.Change) bool {
	stored, err := r.archive.Reload(c)
	return err == nil && stored.Order >= c.Order
}

func (r *run) finish() error {
	for _, c := range r.Changes[1:] {
		if err := r.archive.Save(c); err != nil {
			return err
		}
	}
	return r.tidy(r.Vacated, r.Dirs)
}
