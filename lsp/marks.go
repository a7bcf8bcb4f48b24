package lsp

import (
	"cmp"
	"context"
	"sort"
	"strings"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/diff"
	"localagent/core/engine"
	"localagent/core/text"
	"localagent/lsp/internal/document"
)

// maxMarks is for one file of one change.
const maxMarks = 100

// pendingChange is what does not vary about a pending change, so it is read once.
type pendingChange struct {
	digest   digest
	warnings []string
	files    []fileOutline
}

type fileOutline struct {
	path   string
	before []string
	// places are in the lines of before.
	places []mark
}

func readPendingChange(ctx context.Context, session *core.Session, id string) (*pendingChange, error) {
	shown, err := core.Do[*changeset.Outcome](ctx, session, "change.show", object{"id": id})
	if err != nil {
		return nil, err
	}
	texts, err := core.Do[changeset.Texts](ctx, session, "change.texts", id)
	if err != nil {
		return nil, err
	}
	o := &pendingChange{digest: digestOf(shown.Shown), warnings: shown.Warnings}
	for _, f := range texts.Files {
		file := fileOutline{path: pathIn(session, cmp.Or(f.OldPath, f.Path)), before: diff.Lines(f.Before)}
		switch f.Status {
		case diff.Deleted:
			file.places = []mark{{message: "deletes this file."}}
		case diff.Moved:
			file.places = []mark{{message: "moves this file to " + text.EscapeLine(f.Path) + "."}}
		}
		if f.Status != diff.Deleted {
			file.places = append(file.places, placesOf(file.before, diff.Lines(f.After))...)
		}
		if len(file.places) == 0 {
			file.places = []mark{{message: "changes this file."}}
		}
		o.files = append(o.files, file)
	}
	return o, nil
}

func placesOf(before, after []string) (places []mark) {
	changes := diff.Changes(before, after)
	for _, c := range changes[:min(len(changes), maxMarks)] {
		var hunk diff.Hunk
		for _, line := range before[c.OldStart:c.OldEnd] {
			hunk.Lines = append(hunk.Lines, "-"+strings.TrimSuffix(line, "\n"))
		}
		for _, line := range after[c.NewStart:c.NewEnd] {
			hunk.Lines = append(hunk.Lines, "+"+strings.TrimSuffix(line, "\n"))
		}
		place := mark{
			first: c.OldStart, last: c.OldEnd - 1, message: "proposes:\n" + strings.Join(engine.Excerpt([]diff.Hunk{hunk}, excerptLines), "\n"),
		}
		if c.OldStart == c.OldEnd { // between two lines
			place.first, place.last = max(c.OldStart-1, 0), max(min(c.OldStart, len(before)-1), 0)
		}
		places = append(places, place)
	}
	return places
}

// marksOf places a change in the documents as they are now.
func marksOf(documents *document.Store, c *change, o *pendingChange) (marks []mark) {
	for _, file := range o.files {
		var since []diff.Change
		if open := documents.At(file.path); open != nil && c.Stale {
			since = diff.Changes(file.before, diff.Lines(open.Plain()))
		}
		for _, m := range file.places {
			m.change, m.digest, m.path, m.first, m.last = c, o.digest, file.path, lineAfter(m.first, since), lineAfter(m.last, since)
			m.message = "Change " + c.ID + " " + m.message
			if c.Stale {
				m.message = "Stale, since a file was edited after it was proposed. " + m.message
			}
			for _, warning := range o.warnings {
				m.message += "\nWarning: " + text.EscapeLine(warning)
			}
			marks = append(marks, m)
		}
	}
	return marks
}

// lineAfter says where a line went.
func lineAfter(line int, changes []diff.Change) int {
	at := sort.Search(len(changes), func(i int) bool { return changes[i].OldStart > line })
	if at == 0 {
		return line
	}
	c := changes[at-1]
	if line < c.OldEnd {
		return max(c.NewStart, min(c.NewStart+line-c.OldStart, c.NewEnd-1))
	}
	return line + c.NewEnd - c.OldEnd
}
