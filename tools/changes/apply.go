package changes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/diff"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/changes/internal/transaction"
)

type applyArgs struct {
	ID   string   `json:"id" help:"the change, or the start of its id"`
	Only []string `json:"only,omitempty" is:"path" help:"apply only this file or folder, and keep the rest pending"`
}

// An application is a pending change on its way into the project.
type application struct {
	session *core.Session
	change  *archive.Change
	// taken is what will be written, and left what will not. leftOver is the
	// status that left is stored with.
	taken, left []archive.File
	leftOver    archive.Status
	// shown holds the diffs of taken, as the person saw them.
	shown []diff.File
	// legible gives the texts that shown compares.
	legible contents
	// amended are the contents that the person made at the prompt, by hash.
	amended         map[string][]byte
	notes, warnings []string
	// failed are the edits of a model's reply that are left out of the change.
	failed []*fault.Error
	// review and cautions are for a sandbox's work.
	review   *effects.Review
	cautions []string
}

func describeApply(_ context.Context, s *core.Session, args applyArgs) (*core.Plan, error) {
	c, err := archiveOf(s).Find(args.ID)
	if err != nil {
		return nil, err
	}
	if foreign(s, c) {
		return leftToAPerson(c), nil
	}
	a := &application{session: s, change: c, taken: c.Files, leftOver: archive.Pending}
	if len(args.Only) > 0 {
		if err := a.narrow(args.Only); err != nil {
			return nil, err
		}
	}
	if a.change.Status != archive.Pending {
		return answering(func() (core.Result, error) { return notPending(a.change) }), nil
	}
	plan := a.plan(append(actionsOf(a.taken), dirActions(a.dirs())...))
	plan.Prepare = func(ctx context.Context, permit core.Permit) (*core.Preview, error) {
		return locked(ctx, s, func() (*core.Preview, error) {
			if a.change.Review != nil {
				clashes, err := a.setClashesAside(permit)
				if err != nil {
					return nil, err
				}
				plan.AlwaysConfirm = plan.AlwaysConfirm || clashes
			}
			d, settled, err := a.check(permit)
			if settled != nil || err != nil {
				return nil, err
			}
			shown, err := a.compare(ctx, d)
			if err == nil {
				_, err = d.plan()
			}
			if err != nil {
				return nil, err
			}
			a.updateReview(ctx, d)
			return a.preview(shown), nil
		})
	}
	return plan, nil
}

// answering is the plan of an operation that only looks at the records.
func answering(answer func() (core.Result, error)) *core.Plan {
	return &core.Plan{Actions: onRecords(policy.StateRead), Execute: func(context.Context, core.Permit) (core.Result, error) { return answer() }}
}

// actionsOf lists the writes and deletions that make the files so, in order.
func actionsOf(files []archive.File) (actions []policy.Action) {
	for _, f := range files {
		if f.From != "" || f.After == nil {
			actions = append(actions, policy.Action{Kind: policy.Delete, Target: string(f.Source()), Opaque: f.IsOpaque()})
		}
		if f.After != nil {
			actions = append(actions, policy.Action{Kind: policy.Write, Target: string(f.Path), Opaque: f.IsOpaque()})
		}
	}
	return actions
}

// withReads adds reading each target. The reads go last, so that a refusal names
// what was really asked for.
func withReads(actions []policy.Action) []policy.Action {
	all := slices.Clone(actions)
	for _, action := range actions {
		if action.Kind = policy.Read; !action.Opaque {
			all = append(all, action)
		}
	}
	return all
}

func dirActions(dirs []archive.Dir) (actions []policy.Action) {
	for _, dir := range dirs {
		actions = append(actions, transaction.DirAction(dir))
	}
	return actions
}

// dirs are the change's folders, which go with its last part.
func (a *application) dirs() []archive.Dir {
	if len(a.left) > 0 {
		return nil
	}
	return a.change.Dirs
}

func (a *application) plan(actions []policy.Action) *core.Plan {
	return &core.Plan{Actions: withReads(actions), Amend: a.amend, Execute: func(ctx context.Context, permit core.Permit) (core.Result, error) {
		return locked(ctx, a.session, func() (core.Result, error) { return a.execute(ctx, permit) })
	}}
}

// compare makes the diffs and the warnings of what is taken.
func (a *application) compare(ctx context.Context, d *draft) (shown []diff.File, err error) {
	shown, a.legible, err = compareLegibly(ctx, d.permit, a.taken, d.content)
	a.warnings = append(warningsOf(a.session, a.taken, d.content), d.warnings...)
	return shown, err
}

func (a *application) preview(shown []diff.File) *core.Preview {
	a.shown = shown
	shown = discreet(a.session, shown, a.taken, a.legible)
	id := a.change.ID
	kept := a.outcome(a.change, fmt.Sprintf("Proposed change %s. Nothing is written yet. Apply it with: localagent change apply %s", id, id))
	kept.Diff, kept.Shown = diff.Unified(shown), shown
	preview := &core.Preview{
		Question: "Apply this change?", Files: shown, Warnings: a.withFailures(), Change: id, Kept: kept, Proposed: a.proposed,
		Hint: fmt.Sprintf("The change is kept. Apply it with: localagent change apply %s (and --yes, if there is no terminal)", id),
	}
	if a.review != nil {
		details, warnings := describeForPerson(a.review)
		preview.Question, preview.Review = "Apply the sandbox's work?", a.review
		preview.Details, preview.Warnings = details, slices.Concat(a.warnings, warnings, a.cautions)
	}
	return preview
}

func (a *application) outcome(c *archive.Change, message string) *changeset.Outcome {
	return &changeset.Outcome{
		Summary: summaryOf(c), Message: message, Notes: a.notes, Warnings: a.warnings, Review: a.review, Failed: a.failed,
	}
}

// withFailures is the warnings for a prompt, which say when the change is only part of what the model meant.
func (a *application) withFailures() []string {
	warnings := slices.Clone(a.warnings)
	for _, failure := range a.failed {
		first, _, _ := strings.Cut(failure.Message, "\n")
		// A last sentence that leads to the lines below goes with them.
		if at := strings.LastIndex(first, ". "); at >= 0 && strings.HasSuffix(first, ":") {
			first = first[:at+1]
		}
		warnings = append(warnings, "Left out, for the model to send again: "+first)
	}
	return warnings
}

func notPending(c *archive.Change) (core.Result, error) {
	switch c.Status {
	case archive.Applied:
		message := fmt.Sprintf("Change %s is already applied, so nothing was done.", c.ID)
		if c.Rest != "" {
			message += fmt.Sprintf(" What was left out of it is change %s.", c.Rest)
		}
		return &changeset.Outcome{Summary: summaryOf(c), Message: message, Already: true}, nil
	case archive.Undone:
		return nil, fault.New(fault.Invalid, "Not applied: change %s was undone.", c.ID).WithHint("Make it again with: localagent change redo %s", c.ID)
	}
	return nil, fault.New(fault.Invalid, "Not applied: change %s was %s.", c.ID, c.Status).WithHint("Propose it again.")
}

// check looks at the record and the files as they are now. settled is the result
// if another process has applied the change meanwhile.
func (a *application) check(permit core.Permit) (d *draft, settled core.Result, err error) {
	stored, err := archiveOf(a.session).Reload(a.change)
	if err != nil {
		return nil, nil, err
	}
	if stored.Status != archive.Pending {
		a.session.Note(noteOf(stored))
		if settled, err = notPending(stored); err == nil && stored.Rest != "" {
			return nil, nil, fault.New(fault.Stale, "Not applied: part of change %s was applied meanwhile.", stored.ID).
				WithHint("See the rest with: localagent change show %s", stored.Rest)
		}
		return nil, settled, err
	}
	d = newDraft(a.session, permit, actionsOf(a.taken)).withDirs(a.dirs())
	for hash, content := range a.amended {
		d.hold(hash, content)
	}
	for _, f := range a.taken {
		if err := d.replay(f, stored.Review != nil); err != nil {
			return nil, nil, notApplied(stored, err)
		}
	}
	return d, nil, nil
}

func notApplied(c *archive.Change, err error) error {
	if !fault.Is(err, fault.Conflict) {
		return err
	}
	return fault.New(fault.Stale, "Not applied: %w after this change was proposed.", err).
		WithHint("Nothing was written. See it with: localagent change show %s", c.ID)
}

func (a *application) execute(ctx context.Context, permit core.Permit) (core.Result, error) {
	d, settled, err := a.check(permit)
	if settled != nil || err != nil {
		return settled, err
	}
	journal, err := d.plan()
	if err != nil {
		return nil, err
	}
	a.updateReview(ctx, d)
	applied := *a.change
	applied.Review = a.review
	applied.Status, applied.Files, applied.Folders = archive.Applied, a.taken, journal.Made
	applied.Dirs = a.dirs()
	applied.Run = cmp.Or(a.session.RunID(), applied.Run)
	journal.Verb, journal.Changes = "apply", []*archive.Change{&applied}
	message := fmt.Sprintf("Applied change %s. Undo it with: localagent change undo %s", applied.ID, applied.ID)
	if len(a.left) > 0 {
		rest := *a.change
		rest.ID, rest.Status, rest.Files = archiveOf(a.session).NewID(), a.leftOver, a.left
		if a.review != nil {
			rest.Review = a.review
		}
		applied.Rest, journal.Changes = rest.ID, append(journal.Changes, &rest)
		message += fmt.Sprintf("\nThe rest is change %s, which is %s.", rest.ID, rest.Status)
	}
	if err := d.commit(ctx, journal); err != nil {
		return nil, err
	}
	a.noteWritten()
	if a.review != nil {
		message += "\nVerdict, " + a.review.Summary() + "."
	}
	a.notes = append(a.notes, d.notes...)
	return a.outcome(&applied, message), nil
}
