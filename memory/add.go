package memory

import (
	"context"
	"fmt"

	"localagent/core"
	"localagent/memory/internal/book"
)

type addArgs struct {
	Text         string   `json:"text" help:"what to remember, in up to 2,000 characters"`
	Scope        string   `json:"scope,omitempty" help:"session, project or personal; project by default"`
	Category     *string  `json:"category,omitempty" help:"a word of your choice, such as preference or decision"`
	About        []string `json:"about,omitempty" help:"a thing that it is about, such as a service or a person; repeatable"`
	Link         []string `json:"link,omitempty" help:"the id of a note to link it with; repeatable"`
	Importance   *int     `json:"importance,omitempty" help:"from 1 to 5; 3 by default"`
	Confidence   *number  `json:"confidence,omitempty" help:"how sure it is, from 0 to 1; 1 by default"`
	Expires      *string  `json:"expires,omitempty" help:"a date such as 2030-01-31, or a time from now such as 12h, 30d or 6w"`
	Source       *string  `json:"source,omitempty" help:"where it came from"`
	Supersedes   string   `json:"supersedes,omitempty" help:"the id of an older note that it replaces"`
	Pin          bool     `json:"pin,omitempty" help:"give it to the model with every task"`
	Conversation string   `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

func add(ctx context.Context, s *core.Session, args addArgs) (*core.Plan, error) {
	note := book.Note{Pinned: args.Pin, About: args.About}
	given := editArgs{
		Text: &args.Text, Category: args.Category, Importance: args.Importance,
		Confidence: args.Confidence, Expires: args.Expires, Source: args.Source,
	}
	if err := given.applyTo(s, &note); err != nil {
		return nil, err
	}
	where, err := scopeFileFor(s, args.Scope, args.Conversation)
	if err == nil && args.Supersedes != "" {
		where, note.Supersedes, err = locate(ctx, s, args.Supersedes, args.Scope, args.Conversation)
	}
	if err == nil {
		note.Links, err = linksFor(ctx, s, where, args.Link, args.Conversation)
	}
	if err != nil {
		return nil, err
	}
	return writePlan(s, where, func(_ context.Context, d *book.Draft) (core.Result, error) {
		if note.Supersedes != "" {
			if err := inheritLinks(d, &note); err != nil {
				return nil, err
			}
		}
		stored, merged, err := newInserter(s, d, "person").take(note)
		if err == nil && note.Supersedes != "" && note.Supersedes != stored.ID {
			err = retire(d, note.Supersedes)
		}
		message := "Remembered as %s, in %s memory."
		if merged {
			message = "Already remembered as %s, in %s memory; the two were merged."
		}
		return added{changed{viewOf(s, d.Scope, stored), fmt.Sprintf(message, stored.ID, d.Scope)}, merged}, err
	}).Asking(fmt.Sprintf("Add this to %s memory?", where.scope), note.Text), nil
}

// retire marks the older note too, so that it stays out even if the newer one goes.
func retire(d *book.Draft, id string) error {
	entry, err := findNote(id, d.Book)
	if err != nil {
		return err
	}
	note, err := entry.Note()
	if err != nil {
		return err
	}
	note.Superseded = true
	return d.Rewrite(entry, note)
}
