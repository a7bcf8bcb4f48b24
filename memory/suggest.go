package memory

import (
	"context"
	"fmt"
	"slices"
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
	note := book.Note{Source: suggestionSource(s)}
	if err := (editArgs{Text: &args.Text}).applyTo(s, &note); err != nil {
		return nil, err
	}
	return suggestPlan(s, note, "note"), nil
}

type suggestLinkArgs struct {
	ID    string   `json:"id" help:"a note's id"`
	Other string   `json:"other,omitempty" help:"the id of the other note"`
	About []string `json:"about,omitempty" help:"things that the note is about"`
}

// suggestLink stores a suggestion whose Links are the ids of the note and of the other one.
// It holds no text of theirs, so forgetting them leaves nothing behind.
func suggestLink(ctx context.Context, s *core.Session, args suggestLinkArgs) (*core.Plan, error) {
	ends, err := linkArgs{ID: args.ID, Other: args.Other, About: args.About}.ends(ctx, s)
	if err != nil {
		return nil, err
	}
	note := book.Note{Text: "Link " + describeLink(ends) + ".", Source: suggestionSource(s)}
	if ends[len(ends)-1].about != nil {
		slices.Reverse(ends)
	}
	var reads []policy.Action
	for _, end := range ends {
		note.Links, note.About = note.Links.With(end.id), note.About.With(end.about...)
		reads = append(reads, policy.Action{Kind: policy.MemoryRead, Target: end.where.scope})
	}
	if err := (editArgs{}).applyTo(s, &note); err != nil {
		return nil, err
	}
	plan := suggestPlan(s, note, "link")
	plan.Actions = append(plan.Actions, reads...)
	return plan, nil
}

// suggestedLink reads a suggestion from suggestLink. One from suggest has no links.
func suggestedLink(note book.Note, conversation string) (args linkArgs, isLink bool) {
	if len(note.Links) == 0 {
		return args, false
	}
	args = linkArgs{ID: note.Links[0], About: note.About, Conversation: conversation}
	if len(note.Links) > 1 {
		args.Other = note.Links[1]
	}
	return args, true
}

func suggestionSource(s *core.Session) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s", s.Origin, s.RunID()))
}

func suggestPlan(s *core.Session, note book.Note, what string) *core.Plan {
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
		s.Notice("A %s was suggested. Accept or reject it with: localagent memory review", what)
		return suggested{note.ID}, nil
	}).Asking("Keep this suggestion for review?", note.Text)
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
