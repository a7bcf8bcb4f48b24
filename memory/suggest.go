package memory

import (
	"context"
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/memory/internal/book"
	"localagent/policy"
)

const (
	suggestionStem = "memory/suggestions"
	maxSuggestions = 100
)

// suggestionNotes is never searched: only a person's yes makes a note of what it holds.
func suggestionNotes(s *core.Session) scopeFile {
	return scopeFile{"suggested", s.Project.Stored(suggestionStem)}
}

type suggestArgs struct {
	Text string `json:"text"`
}

type suggested struct {
	ID string `json:"id"`
}

func (suggested) Text() string { return "Suggested. It is not remembered until the user accepts it." }

func suggest(_ context.Context, s *core.Session, args suggestArgs) (*core.Plan, error) {
	note := book.Note{Source: strings.TrimSpace(fmt.Sprintf("%s %s", s.Origin, s.RunID()))}
	if err := (editArgs{Text: &args.Text}).applyTo(s, &note); err != nil {
		return nil, err
	}
	return core.Simple(policy.MemorySuggest, projectScope, func(ctx context.Context, _ core.Permit) (core.Result, error) {
		waiting := suggestionNotes(s)
		err := book.Update(ctx, s.Data, waiting.stem, waiting.scope, func(d *book.Draft) (err error) {
			if len(d.Entries) >= maxSuggestions {
				return fault.New(fault.TooLarge, "%d suggestions are already waiting.", len(d.Entries)).
					WithHint("The user has to run: localagent memory review")
			}
			note, _, err = newInserter(s, d, "").take(note)
			return err
		})
		if err != nil {
			return nil, err
		}
		s.Notice("A note was suggested. Accept or reject it with: localagent memory review")
		return suggested{note.ID}, nil
	}).Asking("Keep this suggestion for review?", note.Text), nil
}

// dropSuggestions removes those that say the same as one of the notes.
func dropSuggestions(ctx context.Context, s *core.Session, stem string, notes []book.Note) error {
	if !book.Exists(s.Data, stem) {
		return nil
	}
	prints := map[uint64]bool{}
	for _, note := range notes {
		prints[note.Fingerprint()] = true
	}
	return book.Update(ctx, s.Data, stem, suggestionNotes(s).scope, func(d *book.Draft) (err error) {
		for _, entry := range d.Entries {
			if err == nil && prints[entry.Fingerprint()] {
				err = d.Remove(entry)
			}
		}
		return err
	})
}
