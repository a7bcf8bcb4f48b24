package memory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/memory/internal/book"
)

const active = "active"

// view is a note as it is shown: with its defaults, and without any credential
// that was written into the file by hand.
type view struct {
	book.Note
	Scope string `json:"scope"`
	// Status is active, expired or superseded.
	Status string `json:"status"`
}

func viewOf(s *core.Session, scope string, note book.Note) view {
	v := view{Note: masked(s, note), Scope: scope, Status: active}
	v.Importance, v.Confidence = new(note.Weight()), new(note.Certainty())
	if note.Superseded {
		v.Status = "superseded"
	} else if note.Expires != "" && !note.Expires.Time().After(s.Now()) {
		v.Status = "expired"
	}
	return v
}

func masked(s *core.Session, note book.Note) book.Note {
	note.Text, note.Category, note.Source = s.Mask.Text(note.Text), s.Mask.Text(note.Category), s.Mask.Text(note.Source)
	note.About = slices.Clone(note.About)
	for i, thing := range note.About {
		note.About[i] = s.Mask.Text(thing)
	}
	return note
}

// changed is the result of changing one note.
type changed struct {
	view
	message string
}

func (c changed) Text() string { return c.message }

type added struct {
	changed
	Merged bool `json:"merged"`
}

type scored struct {
	view
	Score float64 `json:"score,omitempty"`
	Via   *Hop    `json:"via,omitempty"`
}

// Hop is how a note was reached from another.
type Hop struct {
	Note string `json:"note"`
	// About is the thing that both are about. It is empty for a link.
	About string `json:"about,omitempty"`
}

func (h Hop) String() string {
	if h.About == "" {
		return "linked with " + h.Note
	}
	return "shares " + h.About + " with " + h.Note
}

// Listing is some notes, out of a total.
type Listing struct {
	Notes []scored `json:"notes"`
	Total int      `json:"total"`
	// Unreviewed counts the suggestions that are waiting.
	Unreviewed int `json:"unreviewed,omitempty"`
	whenEmpty  string
}

func listingOf(s *core.Session, found []hit, limit int, whenEmpty string) (Listing, error) {
	l := Listing{Notes: []scored{}, Total: len(found), whenEmpty: whenEmpty}
	for _, one := range found[:min(limit, len(found))] {
		note, err := one.Note()
		if err != nil {
			return l, err
		}
		if one.via != nil {
			one.via.About = s.Mask.Text(one.via.About)
		}
		l.Notes = append(l.Notes, scored{viewOf(s, one.Book.Scope, note), float64(int(one.score*1000)) / 1000, one.via})
	}
	return l, nil
}

func (l Listing) Text() string {
	rows := [][]string{{"ID", "SCOPE", "NOTE"}}
	for _, note := range l.Notes {
		var marks string
		if note.Status != active {
			marks = "(" + note.Status + ") "
		} else if note.Pinned {
			marks = "(pinned) "
		}
		if note.Category != "" {
			marks += "[" + note.Category + "] "
		}
		if note.Via != nil {
			marks += "(" + note.Via.String() + ") "
		}
		rows = append(rows, []string{note.ID, note.Scope, marks + text.OneLine(note.Text)})
	}
	text := present.Table(rows)
	if l.Total == 0 {
		text = l.whenEmpty + "\n"
	} else if more := l.Total - len(l.Notes); more > 0 {
		text += fmt.Sprintf("%d more; see them with --limit %d\n", more, l.Total)
	}
	if l.Unreviewed > 0 {
		text += present.Counted(l.Unreviewed, "suggestion") + " to look at: localagent memory review\n"
	}
	return text
}

// detail is all of one note.
type detail struct {
	view
	Path string `json:"path"`
	Line int    `json:"line"`
}

func (d detail) Text() string {
	if d.Pinned {
		d.Status += ", pinned"
	}
	var rows [][]string
	for _, row := range [][]string{
		{"Id", d.ID}, {"Scope", d.Scope}, {"Status", d.Status}, {"Category", d.Category}, {"Importance", strconv.Itoa(d.Weight())},
		{"Confidence", fmt.Sprint(d.Certainty())}, {"Expires", string(d.Expires)}, {"Supersedes", d.Supersedes}, {"Source", d.Source},
		{"About", strings.Join(d.About, ", ")}, {"Links", strings.Join(d.Links, ", ")},
		{"Created", string(d.Created)}, {"Stored", fmt.Sprintf("%s:%d", d.Path, d.Line)},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	return d.Note.Text + "\n\n" + present.Table(rows)
}
