package book

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strings"
	"time"
)

// Entry is what the index knows of a note: enough to rank it without parsing it.
type Entry struct {
	Book *Book

	record *[recordSize]byte
	// offset is where its stretch starts in the text.
	offset     int32
	superseded bool
}

func (e Entry) span() (start, end int) {
	at := func(field int) int { return int(e.offset) + int(binary.LittleEndian.Uint32(e.record[field:])) }
	return at(atStart), at(atEnd)
}

func (e Entry) number(field int) uint64 { return binary.LittleEndian.Uint64(e.record[field:]) }

// ID is the note's own, or the one made from its text.
func (e Entry) ID() string { return string(bytes.TrimRight(e.record[atID:atSupersedes], "\x00")) }

// Fingerprint is that of its note.
func (e Entry) Fingerprint() uint64 { return e.number(atFingerprint) }

// HasCategory reports whether the note is in a category.
func (e Entry) HasCategory(category string) bool { return e.number(atCategory) == termHash(category) }

// Created is in seconds since 1970.
func (e Entry) Created() int64 { return int64(e.number(atCreated)) }

// Length is its number of terms.
func (e Entry) Length() int { return int(binary.LittleEndian.Uint16(e.record[atLength:])) }

// Importance is from 1 to 5.
func (e Entry) Importance() int { return int(e.record[atImportance]) }

// Confidence is from 0 to 1.
func (e Entry) Confidence() float64 { return float64(e.record[atConfidence]) / 100 }

// Pinned reports whether it goes with every task.
func (e Entry) Pinned() bool { return e.record[atPinned] == 1 }

// Superseded reports whether a newer note has replaced it.
func (e Entry) Superseded() bool { return e.superseded }

// Expired reports whether its time is over.
func (e Entry) Expired(now time.Time) bool { return int64(e.number(atExpires)) <= now.Unix() }

// Active reports whether it may be retrieved.
func (e Entry) Active(now time.Time) bool { return !e.superseded && !e.Expired(now) }

// Note reads the whole of an entry's note from the text.
func (e Entry) Note() (Note, error) {
	start, end := e.span()
	file, _, err := parseTable(e.Book.Path(), e.Book.text[start:end], true, nil)
	if err != nil {
		return Note{}, err
	}
	note := file.Notes[0]
	note.ID, note.Superseded = cmp.Or(note.ID, e.ID()), e.superseded
	return note, nil
}

// Line is where the entry's note starts in the file.
func (e Entry) Line() int {
	start, _ := e.span()
	return 1 + strings.Count(e.Book.text[:start], "\n")
}
