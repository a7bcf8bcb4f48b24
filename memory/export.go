package memory

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"localagent/core"
	"localagent/core/store"
	"localagent/memory/internal/book"
)

type exportArgs struct {
	Scope        string `json:"scope,omitempty" help:"session, project or personal; project by default"`
	ASCII        bool   `json:"ascii,omitempty" help:"escape all other characters, so that PowerShell's > cannot garble them"`
	Conversation string `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

type exported struct {
	Scope   string `json:"scope"`
	Count   int    `json:"count"`
	Content string `json:"content"`
}

func (e exported) Text() string { return e.Content }

func exportNotes(_ context.Context, s *core.Session, args exportArgs) (*core.Plan, error) {
	where, err := scopeFileFor(s, args.Scope, args.Conversation)
	if err != nil {
		return nil, err
	}
	plan := readPlan(s, []scopeFile{where}, func(_ context.Context, books []*book.Book) (core.Result, error) {
		var out strings.Builder
		fmt.Fprintf(&out, "version = %d\n", store.Version)
		for _, entry := range books[0].Entries {
			note, err := entry.Note()
			if err != nil {
				return nil, err
			}
			note = masked(s, note)
			for _, r := range "\n" + note.TOML() {
				switch {
				case r <= unicode.MaxASCII || !args.ASCII:
					out.WriteRune(r)
				case r <= 0xFFFF:
					fmt.Fprintf(&out, `\u%04x`, r)
				default:
					fmt.Fprintf(&out, `\U%08x`, r)
				}
			}
		}
		return exported{where.scope, len(books[0].Entries), out.String()}, nil
	})
	plan.Actions[0].Bulk = true
	return plan.Asking(fmt.Sprintf("Export all of %s memory?", where.scope), "Forgetting a note cannot reach an exported copy."), nil
}
