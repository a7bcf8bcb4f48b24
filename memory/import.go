package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/memory/internal/book"
)

type importArgs struct {
	Content      string `json:"content" help:"the text of a TOML file of [[note]] tables"`
	Name         string `json:"name,omitempty" help:"what messages call the file"`
	Scope        string `json:"scope,omitempty" help:"session, project or personal; project by default"`
	DryRun       bool   `json:"dry_run,omitempty" help:"show what would be added, and add nothing"`
	Conversation string `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

type imported struct {
	Scope   string `json:"scope"`
	Added   int    `json:"added"`
	Merged  int    `json:"merged"`
	Applied bool   `json:"applied"`
	// Preview has a line for each of the first notes.
	Preview []string `json:"preview,omitempty"`
}

func (i imported) Text() string {
	added, merged := present.Counted(i.Added, "note"), present.Counted(i.Merged, "duplicate")
	if i.Applied {
		return fmt.Sprintf("Added %s to %s memory, and merged %s.", added, i.Scope, merged)
	}
	return fmt.Sprintf("%s\nThis would add %s to %s memory, and merge %s.", strings.Join(i.Preview, "\n"), added, i.Scope, merged)
}

func importNotes(ctx context.Context, s *core.Session, args importArgs) (*core.Plan, error) {
	name := cmp.Or(args.Name, "The import")
	where, err := scopeFileFor(s, args.Scope, args.Conversation)
	if err != nil {
		return nil, err
	}
	if len(args.Content) > book.MaxFile {
		return nil, store.TooLarge(name, book.MaxFile)
	}
	check := func(note *book.Note) (string, *fault.Error) { return credentialIn(s, note) }
	placed, err := book.Parse(ctx, name, text.Plain([]byte(args.Content)), check)
	if fault.Is(err, fault.Config) {
		wrong := fault.From(err)
		return nil, fault.New(fault.Invalid, "%s Nothing was imported.", wrong.Message).WithHint("%s", wrong.Hint)
	} else if err != nil {
		return nil, err
	}
	if len(placed) == 0 {
		return nil, fault.New(fault.Invalid, "%s has no notes.", name).WithHint(`Each is a line [[note]], and then a line text = "...".`)
	}
	b, err := where.open(ctx, s)
	if err != nil {
		return nil, err
	}
	preview, err := takeAll(newInserter(s, book.TrialDraft(b), "import"), placed)
	if err != nil {
		return nil, err
	}
	if args.DryRun {
		return readPlan(s, []scopeFile{where}, func(context.Context, []*book.Book) (core.Result, error) { return preview, nil }), nil
	}
	plan := writePlan(s, where, func(_ context.Context, d *book.Draft) (core.Result, error) {
		result, err := takeAll(newInserter(s, d, "import"), placed)
		result.Applied, result.Preview = true, nil
		return result, err
	})
	plan.Actions[0].Bulk = true
	added, merged := present.Counted(preview.Added, "note"), present.Counted(preview.Merged, "duplicate")
	plan.Asking(fmt.Sprintf("Add %s to %s memory, and merge %s?", added, where.scope, merged), preview.Preview...)
	return plan, nil
}

// takeAll merges the notes with one another, and then with the book. Ids are
// kept where they are free, and "supersedes" and "links" follow them where they are not.
func takeAll(in *inserter, placed []book.Placed) (imported, error) {
	const previewedNotes = 20
	in.index()
	result := imported{Scope: in.draft.Scope}
	type identity struct {
		print      uint64
		superseded bool
	}
	retired, replaced := map[uint64]string{}, map[string]bool{}
	for _, entry := range in.draft.Entries {
		if entry.Superseded() {
			retired[entry.Fingerprint()] = entry.ID()
		}
	}
	for _, note := range placed {
		replaced[note.Supersedes] = note.Supersedes != "" && note.Supersedes != note.ID || replaced[note.Supersedes]
	}
	var notes []book.Note
	first, renamed := map[identity]int{}, map[string]string{}
	for _, note := range placed {
		given := note.ID
		note.Superseded = note.Superseded || replaced[given]
		self := identity{note.Fingerprint(), note.Superseded}
		duplicate, isKnown := in.known[self.print]
		if at, repeated := first[self]; repeated {
			notes[at], note.ID = merge(notes[at], note.Note), notes[at].ID
			result.Merged++
		} else if id, isRetired := retired[self.print]; isRetired && (note.Superseded || !isKnown) {
			// An old export does not bring back what has been superseded since.
			note.ID = id
			result.Merged++
		} else {
			note.ID = in.freeID(given)
			if isKnown {
				note.ID = duplicate.ID()
			}
			in.ids[note.ID] = true
			first[self], notes = len(notes), append(notes, note.Note)
		}
		renamed[given] = note.ID
	}
	for i, note := range notes {
		if note.Supersedes != "" {
			note.Supersedes = cmp.Or(renamed[note.Supersedes], note.Supersedes)
		}
		note.Links = slices.Clone(note.Links)
		for j, id := range note.Links {
			note.Links[j] = cmp.Or(renamed[id], id)
		}
		delete(in.ids, note.ID)
		_, merged, err := in.take(note)
		if err != nil {
			return result, err
		}
		mark := "+ "
		if merged {
			mark, result.Merged = "= ", result.Merged+1
		} else {
			result.Added++
		}
		if note.Pinned {
			mark += "(pinned) "
		}
		// A pinned note goes with every task, so it is never left unseen.
		if i < previewedNotes || note.Pinned && len(result.Preview) < 5*previewedNotes {
			result.Preview = append(result.Preview, mark+text.OneLine(note.Text))
		}
	}
	if more := len(notes) - len(result.Preview); more > 0 {
		result.Preview = append(result.Preview, fmt.Sprintf("and %d more", more))
	}
	return result, nil
}
