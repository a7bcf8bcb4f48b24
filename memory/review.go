package memory

import (
	"context"
	"fmt"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/memory/internal/book"
	"localagent/policy"
)

const everything = "all"

// reviewArgs with no verdict list the suggestions.
type reviewArgs struct {
	Accept       []string `json:"accept,omitempty" help:"the id of a suggestion to make a note of, or all; repeatable"`
	Reject       []string `json:"reject,omitempty" help:"the id of a suggestion to drop, or all; repeatable"`
	Scope        string   `json:"scope,omitempty" help:"where accepted notes go: session, project or personal; project by default"`
	Conversation string   `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

// Review is the result of memory.review.
type Review struct {
	// Accepted are the ids of the new or newly linked notes, and Rejected those of the dropped suggestions.
	Accepted []string    `json:"accepted"`
	Rejected []string    `json:"rejected"`
	Waiting  []book.Note `json:"suggestions"`
}

func (r Review) Text() string {
	var verdicts string
	if len(r.Accepted)+len(r.Rejected) > 0 {
		verdicts = fmt.Sprintf("Accepted %d and rejected %d.\n", len(r.Accepted), len(r.Rejected))
	}
	if len(r.Waiting) == 0 {
		return verdicts + "No suggestion is waiting."
	}
	rows := [][]string{{"ID", "FROM", "SUGGESTION"}}
	for _, note := range r.Waiting {
		rows = append(rows, []string{note.ID, note.Source, text.OneLine(note.Text)})
	}
	return verdicts + present.Table(rows) + "Decide with: localagent memory review --accept ID --reject ID"
}

func review(ctx context.Context, s *core.Session, args reviewArgs) (*core.Plan, error) {
	where, err := scopeFileFor(s, args.Scope, args.Conversation)
	if err != nil {
		return nil, err
	}
	waiting, err := suggestionNotes(s).open(ctx, s)
	if err != nil {
		return nil, err
	}
	verdicts, err := verdictsOn(waiting, args)
	if err != nil {
		return nil, err
	}
	result := Review{[]string{}, []string{}, []book.Note{}}
	var accepted, decided []book.Note
	var links []*core.Plan
	for _, entry := range waiting.Entries {
		note, err := entry.Note()
		if err != nil {
			return nil, err
		}
		accept, judged := verdicts[note.ID]
		link, isLink := suggestedLink(note, args.Conversation)
		switch _, wrong := credentialIn(s, &note); {
		case !judged:
			note.Text += quoteLinked(ctx, s, note.Links, args.Conversation)
			result.Waiting = append(result.Waiting, viewOf(s, "", note).Note)
			continue
		case !accept:
			result.Rejected = append(result.Rejected, note.ID)
		case wrong != nil:
			return nil, wrong
		case isLink:
			ends, err := link.ends(ctx, s)
			if err != nil {
				return nil, fault.Within(err, "The suggestion %s cannot be accepted.", note.ID).
					WithHint("Drop it with: localagent memory review --reject %s", note.ID)
			}
			links, result.Accepted = append(links, linkPlans(s, ends)...), append(result.Accepted, link.ID)
		default:
			accepted = append(accepted, note)
		}
		decided = append(decided, note)
	}
	if len(decided) == 0 {
		return core.Simple(policy.MemoryRead, projectScope, func(context.Context, core.Permit) (core.Result, error) {
			return result, nil
		}), nil
	}
	plan := writePlan(s, where, func(_ context.Context, d *book.Draft) (core.Result, error) {
		in := newInserter(s, d, "")
		for _, note := range accepted {
			stored, _, err := in.take(note)
			result.Accepted = append(result.Accepted, stored.ID)
			if err != nil {
				return nil, err
			}
		}
		return nil, nil
	})
	// The notes are stored before their suggestions go, so a crash between the two loses nothing.
	return inSequence(append(links, plan), func(ctx context.Context) (core.Result, error) {
		return result, dropSuggestions(ctx, s, suggestionNotes(s).stem, decided)
	}), nil
}

// quoteLinked gives the present text of the notes in a suggested link, which the person needs to judge it.
func quoteLinked(ctx context.Context, s *core.Session, ids []string, conversation string) (quoted string) {
	for _, id := range ids {
		var note book.Note
		_, entry, err := locateEntry(ctx, s, id, "", conversation)
		if err == nil {
			note, err = entry.Note()
		}
		if err != nil {
			quoted += " " + fault.From(err).Message
		} else {
			quoted += fmt.Sprintf(" %s: “%s”", id, note.Text)
		}
	}
	return quoted
}

// verdictsOn says, by id, whether a suggestion is accepted. "all" is those not named.
func verdictsOn(waiting *book.Book, args reviewArgs) (map[string]bool, error) {
	verdicts := map[string]bool{}
	for i, id := range slices.Concat(args.Accept, args.Reject) {
		id = book.Name(id)
		if id != everything {
			entry, err := findNote(id, waiting)
			if fault.Is(err, fault.NotFound) {
				return nil, fault.New(fault.NotFound, "There is no suggestion %.40q.", id).
					WithHint("See them with: localagent memory review")
			} else if err != nil {
				return nil, err
			}
			id = entry.ID()
		}
		accept := i < len(args.Accept)
		if earlier, judged := verdicts[id]; judged && earlier != accept {
			return nil, fault.New(fault.Usage, "You cannot both accept and reject %s.", id).WithHint("Choose one.")
		}
		verdicts[id] = accept
	}
	if rest, given := verdicts[everything]; given {
		for _, entry := range waiting.Entries {
			if _, judged := verdicts[entry.ID()]; !judged {
				verdicts[entry.ID()] = rest
			}
		}
	}
	return verdicts, nil
}
