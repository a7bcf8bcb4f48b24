package memory

import (
	"cmp"
	"slices"

	"localagent/core"
	"localagent/memory/internal/book"
)

// intake puts notes into a draft, merging each that is already there.
type intake struct {
	session *core.Session
	draft   *book.Draft
	// source is for the notes that name none.
	source string
	// ids are those that were given out, and once indexed those of the book too.
	ids map[string]bool
	// known is nil until indexed. For a few notes, a look at every entry costs less.
	known map[uint64]book.Entry
}

func newIntake(s *core.Session, d *book.Draft, source string) *intake {
	return &intake{session: s, draft: d, source: source, ids: map[string]bool{}}
}

func (in *intake) index() {
	in.known = make(map[uint64]book.Entry, len(in.draft.Entries))
	for _, entry := range in.draft.Entries {
		if in.ids[entry.ID()] = true; !entry.Superseded() {
			in.known[entry.Print()] = entry
		}
	}
}

// twinOf finds the last note that says the same, and is not superseded.
func (in *intake) twinOf(note *book.Note) (twin book.Entry, found bool) {
	fingerprint := note.Print()
	if in.known != nil {
		twin, found = in.known[fingerprint]
		return twin, found
	}
	for _, entry := range slices.Backward(in.draft.Entries) {
		if entry.Print() == fingerprint && !entry.Superseded() {
			return entry, true
		}
	}
	return twin, false
}

// take returns the note as it will be stored. The notes of one intake must
// differ from one another.
func (in *intake) take(note book.Note) (stored book.Note, merged bool, err error) {
	if entry, found := in.twinOf(&note); found {
		older, err := entry.Note()
		if err != nil {
			return note, false, err
		}
		if entry.Expired(in.session.Now()) {
			older.Expires = ""
		}
		stored = merge(older, note)
		return stored, true, in.draft.Rewrite(entry, stored)
	}
	note.ID = in.freeID(note.ID)
	note.Source, note.Created = cmp.Or(note.Source, in.source), cmp.Or(note.Created, book.At(in.session.Now()))
	in.ids[note.ID] = true
	in.draft.Add(note)
	return note, false, nil
}

func (in *intake) freeID(wanted string) string {
	for wanted == "" || in.ids[wanted] || in.known == nil && slices.ContainsFunc(in.draft.Entries, func(e book.Entry) bool { return e.ID() == wanted }) {
		wanted = book.NewID()
	}
	return wanted
}

// merge keeps the older note's id, wording and time, with whatever the newer one states.
func merge(older, newer book.Note) book.Note {
	older.Category, older.Expires = cmp.Or(newer.Category, older.Category), cmp.Or(newer.Expires, older.Expires)
	older.Importance, older.Confidence = cmp.Or(newer.Importance, older.Importance), cmp.Or(newer.Confidence, older.Confidence)
	older.Pinned, older.Source = older.Pinned || newer.Pinned, cmp.Or(older.Source, newer.Source)
	if newer.Supersedes != older.ID {
		older.Supersedes = cmp.Or(newer.Supersedes, older.Supersedes)
	}
	return older
}
