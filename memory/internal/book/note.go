package book

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
)

// The limits of a note, in characters.
const (
	maxText     = 2000
	longestID   = 16
	longestName = 200
)

// File is a memory file, and what import and export exchange.
type File struct {
	Version int    `toml:"version" help:"the version of the format: 1"`
	Notes   []Note `toml:"note" help:"one note"`
}

// Note is one thing to remember. Only its text has to be written.
type Note struct {
	ID         string   `toml:"id,omitempty" json:"id" help:"its name: up to 16 letters, digits, - and _; made from the text if left out"`
	Text       string   `toml:"text" json:"text" help:"what to remember, in up to 2,000 characters"`
	Category   string   `toml:"category,omitempty" json:"category" help:"a word of your choice, such as preference, decision or fact"`
	About      Names    `toml:"about,omitempty" json:"about,omitempty" help:"the things that it is about, such as a service or a person"`
	Links      Names    `toml:"links,omitempty" json:"links,omitempty" help:"the ids of the notes that it links to"`
	Importance *int     `toml:"importance,omitempty" json:"importance" help:"from 1 to 5; 3 by default"`
	Confidence *float64 `toml:"confidence,omitempty" json:"confidence" help:"how sure it is, from 0 to 1; 1 by default"`
	Pinned     bool     `toml:"pinned,omitempty" json:"pinned" help:"give it to the model with every task"`
	Expires    Moment   `toml:"expires,omitempty" json:"expires,omitempty" help:"the date or time from which it is no longer used"`
	Supersedes string   `toml:"supersedes,omitempty" json:"supersedes,omitempty" help:"the id of an older note in this file that it replaces"`
	Superseded bool     `toml:"superseded,omitempty" json:"-" help:"a newer note has replaced it, so it is no longer used"`
	Source     string   `toml:"source,omitempty" json:"source" help:"where it came from"`
	Created    Moment   `toml:"created,omitempty" json:"created,omitempty" help:"when it was added"`
}

// Tidy puts the values in their one spelling, or says which key is wrong.
func (n *Note) Tidy() (key string, wrong *fault.Error) {
	lines := strings.Split(strings.ToValidUTF8(n.Text, "\ufffd"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, "\r")
	}
	n.Text = strings.TrimSpace(strings.Join(lines, "\n"))
	n.ID, n.Supersedes, n.Category = Name(n.ID), Name(n.Supersedes), Name(n.Category)
	n.Source = strings.TrimSpace(strings.ToValidUTF8(n.Source, "\ufffd"))
	const idHint = "Use up to 16 letters, digits, - and _."
	switch length := utf8.RuneCountInString(n.Text); {
	case length == 0:
		return "text", fault.New(fault.Invalid, "The note has no text.").WithHint("Say what to remember.")
	case length > maxText:
		return "text", fault.New(fault.TooLarge, "The note has %d characters, and the limit is 2,000.", length).
			WithHint("Split it into several notes.")
	case !validID(n.ID):
		return "id", fault.New(fault.Invalid, "%.40q cannot be an id.", n.ID).WithHint(idHint)
	case !validID(n.Supersedes):
		return "supersedes", fault.New(fault.Invalid, "%.40q cannot be an id.", n.Supersedes).WithHint(idHint)
	case utf8.RuneCountInString(n.Category) > longestName:
		return "category", fault.New(fault.TooLarge, "The category is longer than %d characters.", longestName).
			WithHint("Use a word or two.")
	case utf8.RuneCountInString(n.Source) > longestName:
		return "source", fault.New(fault.TooLarge, "The source is longer than %d characters.", longestName).WithHint("Shorten it.")
	case n.Weight() < 1 || n.Weight() > 5:
		return "importance", fault.New(fault.Invalid, "An importance of %d is out of range.", n.Weight()).WithHint("Use 1 to 5.")
	case n.Certainty() >= 0 && n.Certainty() <= 1:
		return n.tidyNames()
	}
	return "confidence", fault.New(fault.Invalid, "A confidence of %g is out of range.", n.Certainty()).
		WithHint("Use 0 to 1, such as 0.8.")
}

// Name is the one spelling of an id or a category.
func Name(typed string) string {
	return strings.ToLower(strings.TrimSpace(strings.ToValidUTF8(typed, "\ufffd")))
}

func validID(id string) bool {
	return len(id) <= longestID && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// NewID makes an id at random.
func NewID() string { return "n" + store.NewID(5) }

// Weight is the importance, or its default.
func (n *Note) Weight() int { return *cmp.Or(n.Importance, new(3)) }

// Certainty is the confidence, or its default.
func (n *Note) Certainty() float64 { return *cmp.Or(n.Confidence, new(1.0)) }

// Fingerprint is the same for notes that duplicate one another.
func (n *Note) Fingerprint() uint64 { return digest(normalised(n.Text)) }

func digest(text string) uint64 {
	sum := sha256.Sum256([]byte(text))
	return binary.BigEndian.Uint64(sum[:])
}

// TOML is the note as a table of a memory file.
func (n *Note) TOML() string {
	keys, _ := store.EncodeTOML(n) // every field can be encoded
	return "[[note]]\n" + keys
}

// Moment is a date, or a time in RFC 3339. The empty one is never.
type Moment string

// At is the moment of a time, to the second. A zone can push a time past the years
// that TOML can write, and then it is the nearest that TOML can.
func At(t time.Time) Moment {
	t = t.UTC()
	switch {
	case t.Year() > 9999:
		return "9999-12-31T23:59:59Z"
	case t.Year() < 0:
		return "0000-01-01T00:00:00Z"
	}
	return Moment(t.Format(time.RFC3339))
}

// ParseMoment reads a date or a time, with the year first so that it has one meaning.
func ParseMoment(typed string) (Moment, bool) {
	typed = strings.ReplaceAll(strings.ToUpper(strings.TrimSpace(typed)), "/", "-")
	if day, err := time.Parse("2006-1-2", typed); err == nil {
		return Moment(day.Format(time.DateOnly)), true
	}
	for _, layout := range []string{"2006-1-2T15:04:05Z07:00", "2006-1-2T15:04:05", "2006-1-2T15:04Z07:00", "2006-1-2T15:04"} {
		if t, err := time.ParseInLocation(layout, strings.Replace(typed, " ", "T", 1), time.Local); err == nil {
			return At(t), true
		}
	}
	return "", typed == ""
}

// UnmarshalTOML takes TOML's own dates and times, and the same in quotes.
func (m *Moment) UnmarshalTOML(value any) error {
	typed := fmt.Sprint(value)
	if t, isTime := value.(time.Time); isTime {
		typed = t.Format(time.RFC3339)
		if t.Location().String() == "date-local" {
			typed = t.Format(time.DateOnly)
		}
	}
	parsed, ok := ParseMoment(typed)
	*m = parsed
	if !ok {
		return fmt.Errorf("%.40q is not a date with the year first, such as 2030-01-31", typed)
	}
	return nil
}

// MarshalTOML writes the moment without quotes.
func (m Moment) MarshalTOML() ([]byte, error) { return []byte(m), nil }

// Time is when the moment is. A date starts at local midnight.
func (m Moment) Time() time.Time {
	if len(m) == len(time.DateOnly) {
		day, _ := time.ParseInLocation(time.DateOnly, string(m), time.Local)
		return day
	}
	t, _ := time.Parse(time.RFC3339, string(m))
	return t
}

// normalised is the same for texts that differ only in case, spacing, Unicode
// form or a final full stop.
func normalised(phrase string) string {
	phrase = text.OneLine(strings.ToLower(norm.NFKC.String(phrase)))
	return strings.TrimSuffix(strings.TrimSuffix(phrase, "."), "。")
}
