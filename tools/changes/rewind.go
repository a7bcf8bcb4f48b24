package changes

import (
	"context"
	"slices"
	"time"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/runstate"
	"localagent/core/workspace"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
)

const restoreSandbox = "sandbox.restore"

// Rewind is the files' part of taking a conversation back.
type Rewind struct {
	Conversation string
	// Runs are undone. Edited says that one of them changed a file.
	Runs   []string
	Edited bool
	// Work is the change that held the work of the conversation's sandbox at the time At. It may be empty.
	Work string
	At   time.Time
	// LastRun is the latest run that stays, to which that work then belongs.
	LastRun string
}

// Plan undoes the runs' changes in one transaction, and then puts the sandbox back. Its result is a
// *changeset.Outcome if the project changed, and otherwise nil. The plan has no actions if nothing is to do there.
func (w Rewind) Plan(s *core.Session, question string, details ...string) (*core.Plan, error) {
	all, err := allChanges(s)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(c *archive.Change) bool { return !slices.Contains(w.Runs, c.Run) })
	r := &reversal{direction: undo(), session: s, subject: "those turns"}
	shown := core.Preview{Question: question, Details: details}
	for _, c := range all {
		if c.Status == archive.Applied && c.Unattributed {
			why := r.onlyByID(c)
			shown.Warnings = append(shown.Warnings, why.Message+" "+why.Hint)
		} else if c.Status == archive.Applied {
			r.changes = append(r.changes, c)
		}
	}
	work, known := w.workThen(s)
	if w.Edited && len(all) == 0 || !known {
		shown.Warnings = append(shown.Warnings, "Some changes of that time are no longer stored, so their files cannot be put back.")
	}
	hasSandbox := work != nil || workspace.NewSandbox(s.Data, s.Project, w.Conversation).KeptChange() != ""
	if hasSandbox {
		shown.Details = append(shown.Details, "The sandbox goes back too, to "+describeWork(work)+".")
	}

	plan := &core.Plan{Preview: shown}
	if r.changes != nil {
		plan.Actions = append(withReads(r.actions()), dirActions(r.dirs())...)
		plan.Prepare = func(ctx context.Context, pm core.Permit) (*core.Preview, error) {
			undone, err := locked(ctx, s, func() (*core.Preview, error) { return r.prepare(ctx, pm) })
			if err != nil {
				return nil, err
			}
			shown.Files, shown.Details = undone.Files, append(shown.Details, undone.Details...)
			return &shown, nil
		}
	}
	plan.Execute = func(ctx context.Context, pm core.Permit) (result core.Result, err error) {
		if r.changes != nil {
			result, err = locked(ctx, s, func() (core.Result, error) { return r.execute(ctx, pm) })
		}
		if err == nil && hasSandbox {
			err = w.restore(context.WithoutCancel(ctx), s, work)
		}
		return result, err
	}
	return plan, nil
}

// workThen lists the files of the parts of Work that were still pending at the time.
func (w Rewind) workThen(s *core.Session) (files []archive.File, known bool) {
	all := parts(s, w.Work)
	for _, c := range all {
		if c.Status == archive.Pending || c.Updated.After(w.At) {
			files = append(files, c.Files...)
		}
	}
	return files, w.Work == "" || all != nil
}

func describeWork(files []archive.File) string {
	if files == nil {
		return "the files of the project"
	}
	var names []string
	for _, f := range files {
		names = append(names, string(f.Path))
	}
	return "its earlier work on " + some(names)
}

// restore opens the conversation's sandbox, gives it some earlier work, and stores that as its pending change.
func (w Rewind) restore(ctx context.Context, s *core.Session, work []archive.File) error {
	box := workspace.NewSandbox(s.Data, s.Project, w.Conversation)
	defer box.Abandon()
	there := *s
	there.Project, there.Sandbox, there.Run = box.Project, box, &runstate.Run{ID: w.LastRun}
	there.Registry = append(slices.Clip(s.Registry), core.Define(core.Spec{Name: restoreSandbox, Internal: true}, describeRestore))
	_, err := there.Do(ctx, restoreSandbox, work)
	if err == nil {
		box.Keep()
	}
	return err
}

func describeRestore(_ context.Context, s *core.Session, work []archive.File) (*core.Plan, error) {
	plan := core.Simple(policy.Sandbox, workspace.OpenTarget, func(ctx context.Context, pm core.Permit) (core.Result, error) {
		if _, err := openSandbox(ctx, s, pm, changeset.Open{}); err != nil {
			return nil, err
		}
		now, err := proposeSandbox(ctx, s, pm)
		if err != nil {
			return nil, err
		}
		if err := replaceWork(s, pm, parts(s, now.ID), work); err != nil {
			return nil, err
		}
		s.Sandbox.Commands = nil
		return proposeSandbox(ctx, s, pm)
	})
	for _, action := range actionsOf(work) {
		plan.Actions = append(plan.Actions, policy.Action{Kind: policy.Read, Target: action.Target})
	}
	// The rewind that it is part of has been confirmed.
	plan.Resumes = true
	return plan, nil
}

// replaceWork touches only the files in which the sandbox's work now differs from what is wanted.
func replaceWork(s *core.Session, pm core.Permit, now []*archive.Change, work []archive.File) error {
	wanted := map[archive.Name]archive.File{}
	for _, f := range work {
		wanted[f.Path] = f
	}
	for _, c := range now {
		for _, f := range c.Files {
			if then, ok := wanted[f.Path]; ok && then.From == f.From && then.Before.Same(f.Before) && then.After.Same(f.After) {
				delete(wanted, f.Path)
				continue
			}
			for _, name := range slices.Compact([]archive.Name{f.Path, f.Source()}) {
				if err := s.Sandbox.Revert(string(name)); err != nil {
					return err
				}
			}
		}
	}
	d := newDraft(s, pm, actionsOf(work))
	for _, f := range work {
		if _, differs := wanted[f.Path]; !differs {
			continue
		}
		if f.IsOpaque() && f.After != nil {
			s.Notice("The sandbox's earlier %s is a link or too large, and was not put back.", f.Path)
		} else if err := d.replay(f, true); err != nil {
			s.Notice("The sandbox's earlier work on %s was not put back: %v.", f.Path, err)
		}
	}
	var removals, writes []workspace.Edit
	for _, f := range d.order {
		switch {
		case f.was.Same(f.now):
		case f.now == nil:
			removals = append(removals, workspace.Edit{Path: f.path, Remove: true})
		default:
			content, err := d.content(f.now.Hash)
			if err != nil {
				return err
			}
			writes = append(writes, workspace.Edit{Path: f.path, Content: content, Mode: f.now.Mode})
		}
	}
	return s.Sandbox.Apply(append(removals, writes...))
}
