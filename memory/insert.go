package memory

import (
	"cmp"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/memory/internal/book"
)

// inserter puts notes into a draft, merging each that is already there.
type inserter struct {
	session *core.Session
	draft   *book.Draft
	// source is for the notes that name none.
	source string
	// ids are the ones in use: those given out here and, after index, the book's own.
	ids map[string]bool
	// known is nil until indexed. For a few notes, a look at every entry costs less.
	known map[uint64]book.Entry
}

func newInserter(s *core.Session, d *book.Draft, source string) *inserter {
	return &inserter{session: s, draft: d, source: source, ids: map[string]bool{}}
}

func (in *inserter) index() {
	in.known = make(map[uint64]book.Entry, len(in.draft.Entries))
	for _, entry := range in.draft.Entries {
		in.ids[entry.ID()] = true
		if !entry.Superseded() {
			in.known[entry.Fingerprint()] = entry
		}
	}
}

// duplicateOf finds the last note that says the same, and is not superseded.
func (in *inserter) duplicateOf(note *book.Note) (duplicate book.Entry, found bool) {
	fingerprint := note.Fingerprint()
	if in.known != nil {
		duplicate, found = in.known[fingerprint]
		return duplicate, found
	}
	for _, entry := range slices.Backward(in.draft.Entries) {
		if entry.Fingerprint() == fingerprint && !entry.Superseded() {
			return entry, true
		}
	}
	return duplicate, false
}

// take returns the note as it will be stored. The notes of one inserter must
// differ from one another.
func (in *inserter) take(note book.Note) (stored book.Note, merged bool, err error) {
	if entry, found := in.duplicateOf(&note); found {
		older, err := entry.Note()
		if err != nil {
			return note, false, err
		}
		if entry.Expired(in.session.Now()) {
			older.Expires = ""
		}
		stored = merge(older, note)
		// Two notes that are each within the limits on things and links may together be past them.
		if _, wrong := stored.Tidy(); wrong != nil {
			return note, false, fault.Within(wrong, "This would be merged with the note %s.", older.ID)
		}
		return stored, true, in.draft.Rewrite(entry, stored)
	}
	note.ID = in.freeID(note.ID)
	note.Source, note.Created = cmp.Or(note.Source, in.source), cmp.Or(note.Created, book.At(in.session.Now()))
	in.ids[note.ID] = true
	in.draft.Add(note)
	return note, false, nil
}

func (in *inserter) freeID(wanted string) string {
	hasWanted := func(e book.Entry) bool { return e.ID() == wanted }
	for wanted == "" || in.ids[wanted] || in.known == nil && slices.ContainsFunc(in.draft.Entries, hasWanted) {
		wanted = book.NewID()
	}
	return wanted
}

// merge keeps the older note's id, wording and time, with whatever the newer one states.
func merge(older, newer book.Note) book.Note {
	older.Category, older.Expires = cmp.Or(newer.Category, older.Category), cmp.Or(newer.Expires, older.Expires)
	older.Importance, older.Confidence = cmp.Or(newer.Importance, older.Importance), cmp.Or(newer.Confidence, older.Confidence)
	older.Pinned, older.Source = older.Pinned || newer.Pinned, cmp.Or(older.Source, newer.Source)
	older.About, older.Links = older.About.With(newer.About...), older.Links.With(newer.Links...).Without(older.ID)
	if newer.Supersedes != older.ID {
		older.Supersedes = cmp.Or(newer.Supersedes, older.Supersedes)
	}
	return older
}
