package inspect

import (
	"context"
	"fmt"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/present"
)

func (l *renderer) changes(ctx context.Context) (*node, error) {
	list, err := core.Do[changeset.Listing](ctx, l.session, "change.list", nil)
	if err != nil {
		return nil, err
	}
	page := el("div", l.heading("Changes"))
	if len(list.Changes) == 0 {
		return page.Add(emptyState("No change yet", "Every edit that is proposed, by a model or by you, appears here with its diff.",
			"localagent change propose a.txt --old TEXT --new TEXT")), nil
	}
	var rows [][]any
	for _, c := range paged(l, list.Changes) {
		added, removed := 0, 0
		for _, file := range c.Files {
			added, removed = added+file.Added, removed+file.Removed
		}
		rows = append(rows, []any{
			changeStatus(c), el("a.row", attr{"href", deepLink("changes", c.ID, nil)}, filesOf(c)), lineCounts(added, removed),
			el("code", c.ID), maker(c), l.link("runs", c.Run, c.Run), l.when(c.Created), key(c.ID),
		})
	}
	columns := []string{"Status", "Files.wide", "Lines.right", "Id.extra", "By.extra.dim", "Run.extra", "Made.extra.right.dim"}
	return page.Add(table(columns, rows), l.pager(len(list.Changes))), nil
}

func filesOf(c changeset.Summary) string {
	switch len(c.Files) {
	case 0:
		return "(no files)"
	case 1:
		return c.Files[0].Path
	}
	return c.Files[0].Path + " and " + present.Counted(len(c.Files)-1, "more file")
}

func changeStatus(c changeset.Summary) *node {
	if c.Stale {
		return badge("stale")
	}
	return badge(c.Status)
}

func maker(c changeset.Summary) string {
	if c.Unattributed {
		return "the " + c.Command + " command, or someone else while it ran"
	}
	if c.Command != "" {
		return "the " + c.Command + " command"
	}
	return c.Origin
}

func lineCounts(added, removed int) *node {
	return el("span.counts", el("span.plus", fmt.Sprintf("+%d", added)), " ", el("span.minus", fmt.Sprintf("−%d", removed)))
}

func (l *renderer) change(ctx context.Context) (*node, error) {
	change, files, err := l.loadChange(ctx, l.id, false)
	if err != nil {
		return nil, err
	}
	facts := el("p.facts", l.when(change.Created), el("span", "by ", maker(change.Summary)))
	if change.Run != "" {
		facts.Add(el("span", "in the run ", l.link("runs", change.Run, change.Run)))
	}
	facts.Add(auditLink("Audit records", change.ID))
	switch {
	case change.Stale:
		facts.Add(el("span", "Its files have changed since, so it cannot be applied."))
	case change.Status == "pending":
		facts.Add(el("code", "localagent change apply "+change.ID))
	case change.Status == "applied":
		facts.Add(el("code", "localagent change undo "+change.ID))
	}
	page := el("div.stack", l.heading("Change "+change.ID, changeStatus(change.Summary)), facts)
	for _, warning := range change.Warnings {
		page.Add(el("p.callout.warn", warning))
	}
	page.Add(sandboxCard(change.Review))
	return page.Add(l.diffs(change.ID, files)), nil
}

// embeddedChange shows a change inside a run, unless the page already shows it.
func (l *renderer) embeddedChange(ctx context.Context, id string) *node {
	if id == "" || l.drawn[id] {
		return nil
	}
	l.drawn[id] = true
	return l.changeWithDiffs(ctx, id, false)
}

// changeWithDiffs shows a change as it was made or, reversed, as it was undone.
func (l *renderer) changeWithDiffs(ctx context.Context, id string, reversed bool) *node {
	change, files, err := l.loadChange(ctx, id, reversed)
	if fault.Is(err, fault.NotFound) {
		return el("p.dim", "The change ", el("code", id), " is no longer kept.")
	} else if err != nil {
		return failure(fault.From(err))
	}
	if reversed {
		return el("div.stack", l.diffs(id, files))
	}
	line := el("p.asked", el("span", "Change ", l.link("changes", id, id)), changeStatus(change.Summary))
	if change.Command != "" {
		line.Add(el("span.dim", "by ", maker(change.Summary)))
	}
	return el("div.stack", line, l.diffs(id, files))
}

func (l *renderer) loadChange(ctx context.Context, id string, reversed bool) (*changeset.Outcome, []diff.File, error) {
	change, err := core.Do[*changeset.Outcome](ctx, l.session, "change.show", arguments{"id": id})
	if err != nil {
		return nil, nil, err
	}
	// Mask each file whole: a hunk may hold only the middle of a key, which could not be recognised.
	whole, err := core.Do[changeset.Texts](ctx, l.session, "change.texts", change.ID)
	if err != nil {
		return nil, nil, err
	}
	redrawn := map[string][]diff.Hunk{}
	for _, file := range whole.Files {
		l.session.Mask.Learn(file.Path, file.Before)
		l.session.Mask.Learn(file.Path, file.After)
		hide := func(text string) string { return l.session.Mask.Text(l.session.Mask.Derived(text, file.Before)) }
		before, after := hide(file.Before), hide(file.After)
		if reversed {
			redrawn[file.Path] = diff.Hunks(after, before)
		} else if before != file.Before || after != file.After {
			redrawn[file.Path] = diff.Hunks(before, after)
		}
	}
	files := change.Diffs()
	for i := range files {
		if hunks, ok := redrawn[files[i].Path]; ok {
			files[i].Hunks = hunks
		}
		if reversed {
			reverseHeading(&files[i])
		}
	}
	return change, files, nil
}

// reverseHeading turns all but the hunks of a file's diff into those of its undoing.
func reverseHeading(file *diff.File) {
	file.Added, file.Removed, file.Note = file.Removed, file.Added, ""
	switch {
	case file.OldPath != "":
		file.Path, file.OldPath = file.OldPath, file.Path
	case file.Status == diff.Added:
		file.Status = diff.Deleted
	case file.Status == diff.Deleted:
		file.Status = diff.Added
	}
}
