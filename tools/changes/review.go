package changes

import (
	"context"
	"fmt"
	"slices"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/notable"
	"localagent/core/present"
	"localagent/core/workspace"
	"localagent/tools/changes/internal/archive"
)

// describeReview is change.apply at the end of the run that made the change, whose model can still hear a reason.
func describeReview(ctx context.Context, s *core.Session, args changeset.Review) (*core.Plan, error) {
	plan, err := describeApply(ctx, s, applyArgs{ID: args.ID})
	if err != nil {
		return nil, err
	}
	plan.AlwaysConfirm = args.Unfinished
	plan.Declined = func(ctx context.Context, answer core.Answer) error {
		c, err := archiveOf(s).Find(args.ID)
		if err == nil && answer.Reason == "" {
			_, err = reject(context.WithoutCancel(ctx), s, c)
		}
		return err
	}
	return plan, nil
}

// setClashesAside leaves out of a sandbox's change the files that the person has
// changed in ways that do not merge. It reports whether there are any.
func (a *application) setClashesAside(pm core.Permit) (bool, error) {
	d := newDraft(a.session, pm, actionsOf(a.taken)).withDirs(a.dirs())
	var clean, clashing []archive.File
	var names []string
	for _, f := range a.taken {
		if err := d.replay(f, true); fault.Is(err, fault.Conflict) {
			clashing, names = append(clashing, f), append(names, string(f.Path))
		} else {
			clean = append(clean, f)
		}
	}
	if clashing == nil {
		return false, nil
	}
	if clean == nil {
		return true, fault.New(fault.Stale, "Not applied: you changed %s too, and the edits do not merge.", some(names)).
			WithHint("Have the model make its edits again: localagent run --continue \"go on\"")
	}
	a.taken, a.left = clean, append(a.left, clashing...)
	a.cautions = append(a.cautions, "You changed "+some(names)+" too, and the edits do not merge. That part is left out, and stays pending.")
	return true, nil
}

// updateReview has a sandbox's verdict speak of what a draft would write.
func (a *application) updateReview(ctx context.Context, d *draft) {
	if a.change.Review != nil {
		a.review = reviewNow(ctx, a.session, a.change, d, a.taken)
		a.session.Note(*a.review)
	}
}

// reviewNow is a sandbox's review for the files as they would be after the change.
func reviewNow(ctx context.Context, s *core.Session, c *archive.Change, d *draft, taken []archive.File) *effects.Review {
	review := *c.Review
	if review.Verdict == effects.NotChecked {
		return &review
	}
	var merged []string
	for _, f := range taken {
		if now := d.files[string(f.Path)]; now != nil && !now.now.SameContent(f.After) {
			merged = append(merged, string(f.Path))
		}
	}
	differs, names, err := workspace.EditedSince(ctx, s.Project, c.Checked)
	names = slices.Compact(slices.Sorted(slices.Values(append(names, merged...))))
	switch {
	case !sameFiles(&archive.Change{Files: c.Files}, &archive.Change{Files: taken}):
		review.Void("on other files than those that are taken")
	case names != nil:
		review.Void("that predates your edits to " + some(names))
	case differs || err != nil:
		review.Void("that predates your edits to the project")
	}
	return &review
}

// These keep the diff on the screen. The JSON has all.
const (
	commandsShown = 12
	pathsShown    = 20
)

// describeForPerson puts a review in the lines of a preview.
func describeForPerson(review *effects.Review) (details, warnings []string) {
	commands := review.Commands
	if more := len(commands) - commandsShown; more > 0 {
		commands, details = commands[more:], append(details, "Ran "+present.Counted(more, "earlier command")+", and then:")
	}
	for _, command := range commands {
		details = append(details, fmt.Sprintf("Ran %s: %s", command.Command, command.Ending))
	}
	if review.Ignored != nil {
		details = append(details, "Ignored, so left in the sandbox: "+first(pathsShown, review.Ignored))
	}
	if verdict := "Verdict, " + review.Summary() + "."; review.Verdict == effects.Passed {
		details = append(details, verdict)
	} else {
		warnings = append(warnings, verdict)
	}
	for _, kind := range notable.Kinds() {
		var names []string
		for _, file := range review.Notable {
			if file.Kind == kind.Name {
				names = append(names, file.Path)
			}
		}
		if names != nil {
			warnings = append(warnings, kind.Heading+": "+first(pathsShown, names))
		}
	}
	return details, warnings
}
