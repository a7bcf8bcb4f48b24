package index

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/agent/retrieval"
	"localagent/core/fault"
	"localagent/core/text"
	"localagent/policy"
)

type findArgs struct {
	Query     string `json:"query" help:"a task, a question, some names or an error's text"`
	Limit     int    `json:"limit,omitempty" help:"the most passages to give; 10 by default"`
	WordsOnly bool   `json:"words_only,omitempty" help:"leave the embedding model out"`
}

type findResult struct {
	Passages []retrieval.Passage `json:"passages"`
	leftOut
}

// leftOut counts the files that were not looked at.
type leftOut struct {
	Withheld int `json:"withheld"`
	TooLarge int `json:"too_large"`
}

func (l leftOut) notes() (notes string) {
	if l.Withheld > 0 {
		notes += fmt.Sprintf("[Left out as credentials, denied or unreadable: %d.]\n", l.Withheld)
	}
	if l.TooLarge > 0 {
		notes += fmt.Sprintf("[Left out as larger than %d MiB: %d.]\n", maxFileSize>>20, l.TooLarge)
	}
	return notes
}

// Text gives each passage's place, and the name of its definition or else its first line.
func (r findResult) Text() string {
	const longestLine = 80
	var list strings.Builder
	for _, p := range r.Passages {
		first, _, _ := strings.Cut(p.Text, "\n")
		about := text.Shorten(strings.TrimSpace(first), longestLine, "...")
		if p.Definition != nil {
			about = p.Definition.Kind + " " + p.Definition.Name
		}
		fmt.Fprintf(&list, "%s:%d-%d: %s\n", text.EscapeLine(p.Path), p.Start, p.End, about)
	}
	return cmp.Or(list.String(), "Nothing matches.\n") + r.notes()
}

func (e Embedder) find(_ context.Context, s *core.Session, args findArgs) (*core.Plan, error) {
	const defaultLimit = 10
	if strings.TrimSpace(args.Query) == "" {
		return nil, fault.New(fault.Usage, "The query is empty.").WithHint(`Say what to look for: localagent file find "retry an upload"`)
	}
	if args.Limit < 0 || args.Limit > maxPassages {
		return nil, fault.New(fault.Usage, "The limit %d is out of range.", args.Limit).WithHint("Give one from 1 to %d.", maxPassages)
	}
	return core.Simple(policy.Read, ".", func(ctx context.Context, p core.Permit) (core.Result, error) {
		found, c, err := e.search(ctx, newReader(s, p), retrieval.Query{Text: args.Query, ByMeaning: !args.WordsOnly})
		if err != nil {
			return nil, err
		}
		count := min(len(found.Passages), cmp.Or(args.Limit, defaultLimit))
		return findResult{found.Passages[:count], leftOut{c.withheld, c.tooLarge}}, nil
	}), nil
}
