package memory

import (
	"cmp"
	"context"
	"math"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/settings"
	"localagent/memory/internal/book"
)

const (
	// maxHopSources is how many of the best matches have their links followed.
	maxHopSources = 3
	// hopShare is the part of a match's score that a note linked to it gets.
	hopShare = 0.5
	// maxHopCrowd is how many other notes may be about a thing that is followed. More say little of one another.
	maxHopCrowd = 8
)

// neighbour is a note that is one hop from another.
type neighbour struct {
	book.Entry
	// thing is what both are about, and crowd how many neighbours are about it. A link has no thing and a crowd of 1.
	thing string
	crowd int
}

// linkTarget finds the note that a link leads to: in the linking note's own book, or else in a
// wider scope. So a personal note means the same in every project. books go from narrow to wide.
func linkTarget(books []*book.Book, from *book.Book, id string) (book.Entry, bool) {
	for _, b := range books[slices.Index(books, from):] {
		if entry, found := b.WithID(id); found {
			return entry, true
		}
	}
	return book.Entry{}, false
}

// neighboursOf lists the eligible notes that are linked with a note, in either direction, and then those
// that share a thing with it, the rarest thing first.
func neighboursOf(books []*book.Book, entry book.Entry, eligible func(book.Entry) bool) ([]neighbour, error) {
	note, err := entry.Note()
	if err != nil {
		return nil, err
	}
	var all []neighbour
	for _, id := range note.Links {
		if target, found := linkTarget(books, entry.Book, id); found {
			all = append(all, neighbour{target, "", 1})
		}
	}
	for _, b := range books {
		if sources := b.LinkingTo(note.ID); len(sources) > 0 {
			target, _ := linkTarget(books, b, note.ID)
			for i := 0; i < len(sources) && target == entry; i++ {
				all = append(all, neighbour{sources[i], "", 1})
			}
		}
	}
	for _, thing := range note.About {
		sharing := notesAbout(books, thing, func(other book.Entry) bool { return other != entry && eligible(other) })
		for _, other := range sharing {
			all = append(all, neighbour{other, thing, len(sharing)})
		}
	}
	slices.SortStableFunc(all, func(a, b neighbour) int { return cmp.Compare(a.crowd, b.crowd) })
	listed := map[book.Entry]bool{entry: true}
	return slices.DeleteFunc(all, func(n neighbour) bool {
		repeated := listed[n.Entry]
		listed[n.Entry] = true
		return repeated || !eligible(n.Entry)
	}), nil
}

func notesAbout(books []*book.Book, thing string, eligible func(book.Entry) bool) (entries []book.Entry) {
	for _, b := range books {
		for _, entry := range slices.Backward(b.About(thing)) {
			if eligible(entry) {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// followLinks adds the neighbours of the best matches to a ranking, unless the settings say not to.
func followLinks(s *core.Session, books []*book.Book, found []hit, eligible func(book.Entry) bool) ([]hit, error) {
	reached := map[book.Entry]hit{}
	var order []book.Entry
	for _, source := range found[:min(len(found), maxHopSources)] {
		neighbours, err := neighboursOf(books, source.Entry, eligible)
		if err != nil {
			return nil, err
		}
		for _, n := range neighbours {
			score := source.score * hopShare / math.Sqrt(float64(n.crowd))
			if n.crowd <= maxHopCrowd && score > reached[n.Entry].score {
				reached[n.Entry], order = hit{n.Entry, score, &Hop{source.ID(), n.thing}}, append(order, n.Entry)
			}
		}
	}
	if len(reached) == 0 {
		return found, nil
	}
	configured, err := settings.Load(s.Data)
	if err != nil || !*cmp.Or(configured.FollowLinks, new(true)) {
		return found, err
	}
	for i, direct := range found {
		if hop, isReached := reached[direct.Entry]; isReached {
			delete(reached, direct.Entry)
			found[i].score = max(direct.score, hop.score)
		}
	}
	for _, entry := range order {
		if hop, isNew := reached[entry]; isNew {
			delete(reached, entry)
			found = append(found, hop)
		}
	}
	sortBestFirst(found)
	return found, nil
}

type relatedArgs struct {
	Name         string `json:"name" help:"a note's id or the start of it, or a thing that notes are about"`
	All          bool   `json:"all,omitempty" help:"expired and superseded notes too"`
	Limit        *int   `json:"limit,omitempty" help:"the most notes to show; 100 by default"`
	Scope        string `json:"scope,omitempty" help:"only session, project or personal memory"`
	Conversation string `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

func related(_ context.Context, s *core.Session, args relatedArgs) (*core.Plan, error) {
	files, err := scopeFilesFor(s, args.Scope, args.Conversation)
	limit, wrong := limitOf(args.Limit, 100)
	if err := cmp.Or(err, wrong); err != nil {
		return nil, err
	}
	return readPlan(s, files, func(_ context.Context, books []*book.Book) (core.Result, error) {
		now := s.Now()
		found, err := relatedTo(books, args.Name, func(entry book.Entry) bool { return args.All || entry.Active(now) })
		if err != nil {
			return nil, err
		}
		return listingOf(s, found, limit, "No note is linked with it. Link two with: localagent memory link ID OTHER")
	}), nil
}

// relatedTo lists the notes about a thing, and the neighbours of the note that has that name as its id.
func relatedTo(books []*book.Book, name string, eligible func(book.Entry) bool) (found []hit, err error) {
	listed := map[book.Entry]bool{}
	for _, entry := range notesAbout(books, name, eligible) {
		found, listed[entry] = append(found, hit{Entry: entry}), true
	}
	entry, err := findNote(name, books...)
	switch {
	case found != nil && (err != nil || entry.ID() != book.Name(name)):
		return found, nil
	case fault.Is(err, fault.NotFound):
		return nil, fault.New(fault.NotFound, "No note has the id %.40q, or is about a thing of that name.", name).
			WithHint("See the notes with: localagent memory list")
	case err != nil:
		return nil, err
	}
	neighbours, err := neighboursOf(books, entry, eligible)
	for _, n := range neighbours {
		if !listed[n.Entry] {
			found = append(found, hit{Entry: n.Entry, via: &Hop{entry.ID(), n.thing}})
		}
	}
	return found, err
}
