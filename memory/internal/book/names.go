package book

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"localagent/core/fault"
	"localagent/core/text"
)

// The most that one note can name.
const (
	maxThings = 16
	maxLinks  = 64
)

// Names are the things that a note is about, or the ids that it links to.
type Names []string

// UnmarshalTOML takes one name as well as a list.
func (n *Names) UnmarshalTOML(value any) error {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		name, isText := item.(string)
		if !isText {
			return fmt.Errorf("%.40v is not a name in quotes", fmt.Sprint(item))
		}
		*n = append(*n, name)
	}
	return nil
}

// Has reports whether a name is there, whatever its case, spacing or Unicode form.
func (n Names) Has(name string) bool {
	name = normalised(name)
	return slices.ContainsFunc(n, func(own string) bool { return normalised(own) == name })
}

// With adds the names that are new, and leaves out empty ones.
func (n Names) With(names ...string) (all Names) {
	seen := map[string]bool{"": true}
	for _, name := range slices.Concat(n, names) {
		if key := normalised(name); !seen[key] {
			seen[key], all = true, append(all, name)
		}
	}
	return all
}

// Without takes names out.
func (n Names) Without(names ...string) Names {
	return slices.DeleteFunc(slices.Clone(n), Names(names).Has).With()
}

func (n Names) respelt(spell func(string) string) Names {
	names := make(Names, len(n))
	for i, name := range n {
		names[i] = spell(name)
	}
	return names.With()
}

// tidyNames is the part of Tidy for About and Links.
func (n *Note) tidyNames() (key string, wrong *fault.Error) {
	if len(n.About)+len(n.Links) == 0 {
		n.About, n.Links = nil, nil
		return "", nil
	}
	n.About = n.About.respelt(func(thing string) string { return text.OneLine(strings.ToValidUTF8(thing, "\ufffd")) })
	n.Links = n.Links.respelt(Name).Without(n.ID)
	if at := slices.IndexFunc(n.Links, func(id string) bool { return !validID(id) }); at >= 0 {
		return "links", fault.New(fault.Invalid, "%.40q cannot be an id.", n.Links[at]).WithHint("A link is the id of another note.")
	}
	switch {
	case len(n.Links) > maxLinks:
		return "links", fault.New(fault.TooLarge, "The note has %d links, and the limit is %d.", len(n.Links), maxLinks).
			WithHint("Name a thing that the notes are all about instead.")
	case len(n.About) > maxThings:
		return "about", fault.New(fault.TooLarge, "The note is about %d things, and the limit is %d.", len(n.About), maxThings).
			WithHint("Split it into several notes.")
	case slices.ContainsFunc(n.About, func(thing string) bool { return utf8.RuneCountInString(thing) > longestName }):
		return "about", fault.New(fault.TooLarge, "The name of a thing is longer than %d characters.", longestName).
			WithHint("Use a word or two.")
	}
	return "", nil
}

// The index holds things and links as terms that no word can equal.
func thingTerm(thing string) string { return "\x00about " + normalised(thing) }
func linkTerm(id string) string     { return "\x00link " + id }

// About lists the notes that are about a thing.
func (b *Book) About(thing string) []Entry { return b.having(thingTerm(thing)) }

// LinkingTo lists the notes whose links have an id.
func (b *Book) LinkingTo(id string) []Entry { return b.having(linkTerm(id)) }

func (b *Book) having(term string) (entries []Entry) {
	b.Postings(term, func(position, _ int) { entries = append(entries, b.Entries[position]) })
	return entries
}

// WithID finds a note by its whole id.
func (b *Book) WithID(id string) (Entry, bool) {
	var padded [longestID]byte
	copy(padded[:], id)
	for _, entry := range b.Entries {
		if [longestID]byte(entry.record[atID:atSupersedes]) == padded {
			return entry, true
		}
	}
	return Entry{}, false
}
