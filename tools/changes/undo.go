package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
)

type undoArgs struct {
	ID  string `json:"id,omitempty" help:"the change; the most recent one if left out"`
	Run string `json:"run,omitempty" help:"take every change of this run"`
}

// A direction is undo or redo.
type direction struct {
	verb, past, participle, opposite string
	from, to                         archive.Status
}

func undo() direction {
	return direction{"undo", "Undid", "undone", "redo", archive.Applied, archive.Undone}
}

func redo() direction {
	return direction{"redo", "Redid", "redone", "undo", archive.Undone, archive.Applied}
}

// A reversal is changes on their way to being undone or redone, in that order.
type reversal struct {
	direction
	session *core.Session
	changes []*archive.Change
	// subject is "change ID" or "run ID", and argument how a command line says so.
	subject, argument string
	shown             []archive.File
	// left are the ignored files that have changed since, and are left alone.
	left map[*archive.Change][]archive.Name
}

func (way direction) describe(_ context.Context, s *core.Session, args undoArgs) (*core.Plan, error) {
	r := &reversal{direction: way, session: s}
	settled, err := r.choose(args)
	if err != nil {
		return nil, err
	}
	for _, c := range slices.Concat(r.changes, settled) {
		if foreign(s, c) {
			return leftToAPerson(c), nil
		}
	}
	if len(r.changes) == 0 {
		return answering(func() (core.Result, error) { return r.already(settled), nil }), nil
	}
	return &core.Plan{
		Actions: append(withReads(r.actions()), dirActions(r.dirs())...),
		Prepare: func(ctx context.Context, permit core.Permit) (*core.Preview, error) {
			return locked(ctx, s, func() (*core.Preview, error) { return r.prepare(ctx, permit) })
		},
		Execute: func(ctx context.Context, permit core.Permit) (core.Result, error) {
			return locked(ctx, s, func() (core.Result, error) { return r.execute(ctx, permit) })
		},
	}, nil
}

func (r *reversal) files(c *archive.Change) []archive.File {
	files := slices.Clone(c.Files)
	if r.to == archive.Undone {
		for i := range files {
			files[i] = files[i].Reversed()
		}
	}
	return files
}

// actions has one action for each path: the last, which decides what is left there.
func (r *reversal) actions() (actions []policy.Action) {
	at := map[string]int{}
	for _, c := range r.changes {
		for _, action := range actionsOf(r.files(c)) {
			if i, seen := at[action.Target]; seen {
				action.Opaque = action.Opaque || actions[i].Opaque
				actions[i] = action
			} else {
				at[action.Target], actions = len(actions), append(actions, action)
			}
		}
	}
	return actions
}

// dirs is what the reversal does to folders, in order of path.
func (r *reversal) dirs() []archive.Dir {
	byPath := map[archive.Name]archive.Dir{}
	for _, c := range r.changes {
		for _, dir := range c.Dirs {
			if r.to == archive.Undone {
				dir = dir.Reversed()
			}
			if first, seen := byPath[dir.Path]; seen {
				dir.Before = first.Before
			}
			byPath[dir.Path] = dir
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b archive.Dir) int { return cmp.Compare(a.Path, b.Path) })
}

// draft replays the changes on the files as they are now.
func (r *reversal) draft(permit core.Permit) (*draft, error) {
	d := newDraft(r.session, permit, r.actions()).withDirs(r.dirs())
	r.left = map[*archive.Change][]archive.Name{}
	for _, c := range r.changes {
		stored, err := archiveOf(r.session).Reload(c)
		if err != nil {
			return nil, err
		}
		if stored.Order != c.Order {
			return nil, fault.New(fault.Stale, "Not %s: another localagent has just made change %s %s.", r.participle, c.ID, stored.Status).
				WithHint("Nothing was written. See where things stand with: localagent change list")
		}
		if err := r.replay(d, c); err != nil {
			return nil, r.refusal(c, err)
		}
	}
	return d, nil
}

// replay does not let an ignored file that has changed since, as logs and builds
// do all the time, stand in the way of the sources. Output goes back whole or not at all.
func (r *reversal) replay(d *draft, c *archive.Change) error {
	hasSources := slices.ContainsFunc(r.changes, func(c *archive.Change) bool {
		return slices.ContainsFunc(c.Files, func(f archive.File) bool { return !f.Ignored })
	})
	files := r.files(c)
	rebuilt := hasSources && slices.ContainsFunc(files, func(f archive.File) bool {
		if !f.Output {
			return false
		}
		found, err := d.look(string(f.Path), nil)
		return err != nil || !found.now.SameContent(f.Before)
	})
	if rebuilt {
		d.notes = append(d.notes, "Build output was left alone, since it has changed since.")
	}
	for _, f := range files {
		if f.Output && rebuilt {
			r.left[c] = append(r.left[c], f.Path)
			continue
		}
		err := d.replay(f, true)
		if _, clashed := errors.AsType[*clash](err); clashed && f.Ignored && hasSources {
			r.left[c], d.notes = append(r.left[c], f.Path), append(d.notes, fmt.Sprintf("Left alone: %v since.", err))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// split returns a change without the files that were left alone, and those as a change
// of their own that keeps its status. Either is nil if it would be empty.
func (r *reversal) split(c *archive.Change) (done, rest *archive.Change) {
	left := map[archive.Name]bool{}
	for _, path := range r.left[c] {
		left[path] = true
	}
	done, rest = new(*c), new(*c)
	done.Files = slices.DeleteFunc(slices.Clone(c.Files), func(f archive.File) bool { return left[f.Path] })
	rest.Files = slices.DeleteFunc(slices.Clone(c.Files), func(f archive.File) bool { return !left[f.Path] || f.Output })
	switch {
	case len(done.Files)+len(done.Dirs) == 0:
		return nil, nil
	case len(rest.Files) == 0:
		return done, nil
	}
	rest.ID, rest.Run, rest.Dirs = archiveOf(r.session).NewID(), "", nil
	done.Rest = rest.ID
	return done, rest
}

func (r *reversal) refusal(c *archive.Change, err error) error {
	const mostConflicts, mostLines = 3, 60
	found, ok := errors.AsType[*clash](err)
	if !ok {
		return err
	}
	message := fmt.Sprintf("Not %s: %v after change %s was %s, and that work would be lost.", r.participle, err, c.ID, r.from)
	if isGuest(r.session) {
		found = &clash{} // the lines may hold too little of a key to mask it by
	}
	for _, conflict := range found.lines[:min(len(found.lines), mostConflicts)] {
		lines := strings.Split(strings.TrimSuffix(conflict.Show("now", "as "+string(r.from), "after "+r.verb), "\n"), "\n")
		if len(lines) > mostLines {
			lines = append(lines[:mostLines], fmt.Sprintf("(%d more lines)", len(lines)-mostLines))
		}
		message += "\n" + strings.Join(lines, "\n")
	}
	if more := len(found.lines) - mostConflicts; more > 0 {
		message += fmt.Sprintf("\n(%d more conflicts)", more)
	}
	return fault.New(fault.Conflict, "%s", message).
		WithHint("Nothing was written. Settle it by hand, or %s later changes first. See the change with: localagent change show %s", r.verb, c.ID)
}

func (r *reversal) prepare(ctx context.Context, permit core.Permit) (*core.Preview, error) {
	d, err := r.draft(permit)
	if err != nil {
		return nil, err
	}
	if _, err := d.plan(); err != nil {
		return nil, err
	}
	r.shown = d.altered()
	shown, legible, err := compareLegibly(ctx, permit, r.shown, d.content)
	shown = discreet(r.session, shown, r.shown, legible)
	var warnings []string
	for _, c := range r.changes {
		if c.Unattributed && r.to == archive.Undone {
			warnings = append(warnings, "This is all that changed while the "+c.Command+" command ran, which may include your own work.")
		}
		for _, dir := range dirNotes(c) {
			d.notes = append(d.notes, fmt.Sprintf("It also takes the folder %s, which was %s.", dir.Path, dir.Status))
		}
	}
	question := strings.ToUpper(r.verb[:1]) + r.verb[1:] + " " + r.subject + "?"
	return &core.Preview{Question: question, Details: slices.Compact(d.notes), Warnings: warnings, Files: shown, Change: r.changes[0].ID}, err
}

func (r *reversal) execute(ctx context.Context, permit core.Permit) (core.Result, error) {
	d, err := r.draft(permit)
	if err != nil {
		return nil, err
	}
	same := func(a, b archive.File) bool {
		return a.Path == b.Path && a.Before.SameContent(b.Before) && a.After.SameContent(b.After)
	}
	if !slices.EqualFunc(d.altered(), r.shown, same) {
		return nil, fault.New(fault.Stale, "Not %s: the files changed after the diff was shown.", r.participle).WithHint("Nothing was written. Run it again.")
	}
	journal, err := d.plan()
	if err != nil {
		return nil, err
	}
	journal.Verb = r.verb
	var rests []*archive.Change
	for _, c := range r.changes {
		next, rest := r.split(c)
		if next == nil {
			continue
		}
		if rest != nil {
			rests, d.notes = append(rests, rest), append(d.notes, fmt.Sprintf("What was left alone is now change %s.", rest.ID))
		}
		if next.Status = r.to; r.to == archive.Undone {
			journal.Vacated = append(journal.Vacated, c.Folders...)
		} else {
			next.Folders = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Folders, journal.Made))))
		}
		journal.Changes = append(journal.Changes, next)
	}
	reversed := journal.Changes
	journal.Changes = append(journal.Changes, rests...)
	if err := d.commit(ctx, journal); err != nil {
		return nil, err
	}
	outcome := r.outcome(reversed, fmt.Sprintf("%s %s. To take that back: localagent change %s %s", r.past, r.subject, r.opposite, r.argument))
	outcome.Files, outcome.Notes = fileNotes(r.shown), slices.Compact(d.notes)
	return outcome, nil
}

func (r *reversal) already(changes []*archive.Change) *changeset.Outcome {
	outcome := r.outcome(changes, fmt.Sprintf("Nothing was done, since %s is already %s.", r.subject, r.to))
	outcome.Already = true
	return outcome
}

func (r *reversal) outcome(changes []*archive.Change, message string) *changeset.Outcome {
	outcome := &changeset.Outcome{Summary: summaryOf(changes[0]), Message: message}
	for _, c := range changes {
		outcome.Changes = append(outcome.Changes, c.ID)
	}
	return outcome
}
