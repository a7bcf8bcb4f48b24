package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/memory/internal/book"
)

type listArgs struct {
	Scope        string `json:"scope,omitempty" help:"only session, project or personal memory"`
	Category     string `json:"category,omitempty" help:"only the notes of this category"`
	Pinned       bool   `json:"pinned,omitempty" help:"only pinned notes"`
	All          bool   `json:"all,omitempty" help:"expired and superseded notes too"`
	Limit        *int   `json:"limit,omitempty" help:"the most notes to show; 100 by default"`
	Conversation string `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

func limitOf(given *int, usual int) (int, error) {
	limit := *cmp.Or(given, &usual)
	if limit < 1 {
		return 0, fault.New(fault.Usage, "The limit cannot be %d.", limit).WithHint("Use 1 or more.")
	}
	return limit, nil
}

func list(_ context.Context, s *core.Session, args listArgs) (*core.Plan, error) {
	files, err := scopeFilesFor(s, args.Scope, args.Conversation)
	limit, wrong := limitOf(args.Limit, 100)
	err = cmp.Or(err, wrong)
	if err != nil {
		return nil, err
	}
	return readPlan(s, files, func(ctx context.Context, books []*book.Book) (core.Result, error) {
		var found []hit
		now, category := s.Now(), book.Name(args.Category)
		for _, b := range books {
			for _, entry := range slices.Backward(b.Entries) {
				if (args.All || entry.Active(now)) && (!args.Pinned || entry.Pinned()) && (category == "" || entry.HasCategory(category)) {
					found = append(found, hit{Entry: entry})
				}
			}
		}
		slices.SortStableFunc(found, func(a, b hit) int { return cmp.Compare(b.Created(), a.Created()) })
		result, err := listingOf(s, found, limit, `No notes. Add one with: localagent memory add "TEXT"`)
		if waiting, err := suggestionNotes(s).open(ctx, s); err == nil {
			result.Unreviewed = len(waiting.Entries)
		}
		return result, err
	}), nil
}

type searchArgs struct {
	Query        string `json:"query" help:"the words to look for"`
	Scope        string `json:"scope,omitempty" help:"only session, project or personal memory"`
	Category     string `json:"category,omitempty" help:"only the notes of this category"`
	Limit        *int   `json:"limit,omitempty" help:"the most notes to show; 8 by default"`
	WordsOnly    bool   `json:"words_only,omitempty" help:"leave the embedding model out"`
	Conversation string `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

func (e embedder) search(_ context.Context, s *core.Session, args searchArgs) (*core.Plan, error) {
	if strings.TrimSpace(args.Query) == "" {
		return nil, fault.New(fault.Usage, "The search is empty.").WithHint("Give some words, or use: localagent memory list")
	}
	files, err := scopeFilesFor(s, args.Scope, args.Conversation)
	limit, wrong := limitOf(args.Limit, maxRecalled)
	err = cmp.Or(err, wrong)
	if err != nil {
		return nil, err
	}
	if args.WordsOnly {
		e = nil
	}
	return readPlan(s, files, func(ctx context.Context, books []*book.Book) (core.Result, error) {
		now, category := s.Now(), book.Name(args.Category)
		found, err := e.rank(ctx, s, books, args.Query, func(entry book.Entry) bool {
			return entry.Active(now) && (category == "" || entry.HasCategory(category))
		})
		if err != nil {
			return nil, err
		}
		return listingOf(s, found, limit, "No note matches.")
	}), nil
}

type noteArgs struct {
	ID           string `json:"id" help:"the note's id, or the start of it"`
	Scope        string `json:"scope,omitempty" help:"look only in session, project or personal memory"`
	Conversation string `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

func show(_ context.Context, s *core.Session, args noteArgs) (*core.Plan, error) {
	files, err := scopeFilesFor(s, args.Scope, args.Conversation)
	if err != nil {
		return nil, err
	}
	return readPlan(s, files, func(_ context.Context, books []*book.Book) (core.Result, error) {
		entry, err := findNote(args.ID, books...)
		if err != nil {
			return nil, err
		}
		note, err := entry.Note()
		return detail{viewOf(s, entry.Book.Scope, note), entry.Book.Path(), entry.Line()}, err
	}), nil
}
