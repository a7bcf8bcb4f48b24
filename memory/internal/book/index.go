package book

import (
	"context"

	"localagent/core/fault"
	"localagent/core/rank"
)

// index parses only the stretches of the text that no known segment describes,
// and in those only the notes that an earlier state of the book lacks.
func (b *Book) index(ctx context.Context, known map[key]segment, earlier *Book) error {
	parts := splitSegments(b.text)
	if len(known) == 1 && known[keyOf(b.text)] != nil {
		parts = []string{b.text}
	}
	err := b.indexParts(ctx, parts, known, earlier)
	if err != nil && len(parts) > 1 {
		// A cut may have fallen inside a string, and only the whole has the right line numbers.
		err = b.indexParts(ctx, []string{b.text}, known, earlier)
	}
	if err == nil {
		b.list()
	}
	return err
}

func (b *Book) indexParts(ctx context.Context, parts []string, known map[key]segment, earlier *Book) error {
	keys, used := make([]key, len(parts)), map[key]bool{}
	for i, part := range parts {
		keys[i] = keyOf(part)
		if part != "" {
			used[keys[i]] = true
		}
	}
	var splitter rank.Splitter
	var spare map[string]*indexed
	b.segments, b.stale = nil, false
	for i, part := range parts {
		if part == "" {
			continue
		}
		if known[keys[i]] == nil {
			if spare == nil && earlier != nil {
				spare = earlier.notesOutside(used)
			}
			notes, err := parse(ctx, b.Path(), part, nil, spare)
			if err != nil {
				return err
			}
			if len(notes) > indexCapacity {
				return fault.New(fault.TooLarge, "%s has over a million notes.", b.Path()).WithHint("Remove some.")
			}
			known[keys[i]], b.stale = newSegment(keys[i], b.Scope, notes, &splitter), true
		}
		b.segments = append(b.segments, known[keys[i]])
	}
	b.stale = b.stale || len(used) != len(known)
	return nil
}

// notesOutside returns the notes of the segments that are not kept, keyed by their TOML text.
func (b *Book) notesOutside(kept map[key]bool) map[string]*indexed {
	notes, rest := map[string]*indexed{}, b.text
	for _, s := range b.segments {
		if !kept[key(s)] {
			for _, note := range s.split() {
				start, end := Entry{record: note.record}.span()
				notes[rest[start:end]] = note
			}
		}
		rest = rest[s.textLength():]
	}
	return notes
}

func (b *Book) list() {
	total, offset := 0, 0
	for _, s := range b.segments {
		total += s.notes()
	}
	b.Entries = make([]Entry, 0, total)
	replaced := map[string]bool{}
	for _, s := range b.segments {
		for i := range s.notes() {
			record := s.record(i)
			b.Entries = append(b.Entries, Entry{Book: b, record: record, offset: int32(offset), superseded: record[atSuperseded] == 1})
			if record[atSupersedes] != 0 {
				replaced[string(record[atSupersedes:])] = true
			}
		}
		offset += s.textLength()
	}
	for i := 0; len(replaced) > 0 && i < total; i++ {
		entry := &b.Entries[i]
		entry.superseded = entry.superseded || replaced[string(entry.record[atID:atSupersedes])]
	}
}
