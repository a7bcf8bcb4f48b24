package memory

import (
	"context"
	"fmt"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/memory/internal/book"
)

type forgotten struct {
	Scope string   `json:"scope"`
	IDs   []string `json:"forgotten"`
	// Erased counts the conversations and workflow runs that held the text.
	Erased int `json:"erased"`
}

func (f forgotten) Text() string {
	what := present.Counted(len(f.IDs), "note")
	if len(f.IDs) == 1 {
		what = f.IDs[0]
	}
	if f.Erased == 0 {
		return fmt.Sprintf("Forgot %s, from %s memory.", what, f.Scope)
	}
	return fmt.Sprintf("Forgot %s, from %s memory and from %s.", what, f.Scope, present.Counted(f.Erased, "other record"))
}

// forgetNotes erases the traces first, so that after a failure the note is still
// there to be forgotten again.
func forgetNotes(ctx context.Context, s *core.Session, d *book.Draft, chosen func(book.Entry) bool) (core.Result, error) {
	result := forgotten{Scope: d.Scope, IDs: []string{}}
	var notes []book.Note
	for _, entry := range d.Entries {
		if !chosen(entry) {
			continue
		}
		note, err := entry.Note()
		if err == nil {
			err = d.Remove(entry)
		}
		if err != nil {
			return nil, err
		}
		notes, result.IDs = append(notes, note), append(result.IDs, note.ID)
	}
	err := dropLinksTo(d, result.IDs, chosen)
	if err == nil && len(notes) > 0 {
		result.Erased, err = eraseTraces(ctx, s, d.Scope, notes)
	}
	return result, err
}

func forget(ctx context.Context, s *core.Session, args noteArgs) (*core.Plan, error) {
	where, id, err := locate(ctx, s, args.ID, args.Scope, args.Conversation)
	if err != nil {
		return nil, err
	}
	return writePlan(s, where, func(ctx context.Context, d *book.Draft) (core.Result, error) {
		named, err := findNote(id, d.Book)
		if err != nil {
			return nil, err
		}
		return forgetNotes(ctx, s, d, func(entry book.Entry) bool { return entry.Fingerprint() == named.Fingerprint() })
	}).Asking(fmt.Sprintf("Forget the note %s, from %s memory?", id, where.scope)), nil
}

type clearArgs struct {
	Scope        string `json:"scope,omitempty" help:"session, project or personal"`
	Expired      bool   `json:"expired,omitempty" help:"only the notes that have expired or been superseded"`
	Conversation string `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

func clearScope(ctx context.Context, s *core.Session, args clearArgs) (*core.Plan, error) {
	if book.Name(args.Scope) == "" {
		return nil, fault.New(fault.Usage, "Say which scope to clear: session, project or personal.").
			WithHint("For example: localagent memory clear --scope project")
	}
	where, err := scopeFileFor(s, args.Scope, args.Conversation)
	if err != nil {
		return nil, err
	}
	b, err := where.open(ctx, s)
	if err != nil {
		return nil, err
	}
	// A note that is added while the question is open was not part of it.
	shown, now := map[string]bool{}, s.Now()
	for _, entry := range b.Entries {
		if !args.Expired || !entry.Active(now) {
			shown[entry.ID()] = true
		}
	}
	plan := writePlan(s, where, func(ctx context.Context, d *book.Draft) (core.Result, error) {
		return forgetNotes(ctx, s, d, func(entry book.Entry) bool { return shown[entry.ID()] && (!args.Expired || !entry.Active(now)) })
	})
	plan.Actions[0].Bulk = true
	return plan.Asking(fmt.Sprintf("Forget %s of %s memory?", present.Counted(len(shown), "note"), where.scope),
		"Their text also goes from stored conversations. This cannot be undone."), nil
}
