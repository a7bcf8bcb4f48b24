package memory

import (
	"context"
	"fmt"

	"localagent/core"
	"localagent/core/fault"
	"localagent/memory/internal/book"
)

type editArgs struct {
	ID           string  `json:"id" help:"the note's id, or the start of it"`
	Text         *string `json:"text,omitempty" help:"its new text"`
	Category     *string `json:"category,omitempty" help:"a word of your choice, such as preference or decision"`
	Importance   *int    `json:"importance,omitempty" help:"from 1 to 5"`
	Confidence   *number `json:"confidence,omitempty" help:"how sure it is, from 0 to 1"`
	Expires      *string `json:"expires,omitempty" help:"a date such as 2030-01-31, a time from now such as 30d, or never"`
	Source       *string `json:"source,omitempty" help:"where it came from"`
	Scope        string  `json:"scope,omitempty" help:"look only in session, project or personal memory"`
	Conversation string  `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

func edit(ctx context.Context, s *core.Session, args editArgs) (*core.Plan, error) {
	if args == (editArgs{ID: args.ID, Scope: args.Scope, Conversation: args.Conversation}) {
		return nil, fault.New(fault.Usage, "Nothing to change was given.").
			WithHint(`Give a new text, or a flag: localagent memory edit %s --importance 5`, args.ID)
	}
	return editPlan(ctx, s, noteArgs{args.ID, args.Scope, args.Conversation}, "Changed %s.", func(d *book.Draft, note *book.Note) error {
		before := note.Fingerprint()
		if err := args.applyTo(s, note); err != nil || note.Fingerprint() == before {
			return err
		}
		if duplicate, found := newInserter(s, d, "").duplicateOf(note); found {
			return fault.New(fault.Conflict, "The note %s already says that.", duplicate.ID()).
				WithHint("Drop this one with: localagent memory forget %s", note.ID)
		}
		return nil
	})
}

func describePin(pinned bool) func(context.Context, *core.Session, noteArgs) (*core.Plan, error) {
	return func(ctx context.Context, s *core.Session, args noteArgs) (*core.Plan, error) {
		message := "Unpinned %s."
		if pinned {
			message = "Pinned %s: it goes to the model with every task."
		}
		return editPlan(ctx, s, args, message, func(d *book.Draft, note *book.Note) error {
			if status := viewOf(s, d.Scope, *note).Status; pinned && status != active {
				return fault.New(fault.Conflict, "The note %s is %s, so it never reaches the model.", note.ID, status).
					WithHint("Add it again, with --pin.")
			}
			note.Pinned = pinned
			return nil
		})
	}
}

func editPlan(ctx context.Context, s *core.Session, args noteArgs, message string,
	change func(*book.Draft, *book.Note) error) (*core.Plan, error) {
	where, id, err := locate(ctx, s, args.ID, args.Scope, args.Conversation)
	if err != nil {
		return nil, err
	}
	plan := notePlan(s, where, id, fmt.Sprintf(message, id), change)
	return plan.Asking(fmt.Sprintf("Change the note %s, in %s memory?", id, where.scope)), nil
}

// notePlan changes one note, whose scope and whole id are known.
func notePlan(s *core.Session, where scopeFile, id, message string, change func(*book.Draft, *book.Note) error) *core.Plan {
	return writePlan(s, where, func(_ context.Context, d *book.Draft) (core.Result, error) {
		entry, err := findNote(id, d.Book)
		if err != nil {
			return nil, err
		}
		note, err := entry.Note()
		if err == nil {
			err = change(d, &note)
		}
		if err != nil {
			return nil, err
		}
		return changed{view: viewOf(s, d.Scope, note), message: message}, d.Rewrite(entry, note)
	})
}
