package conversations

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/changes"
)

type rewindArgs struct {
	Turn         int    `json:"turn" help:"the first turn to take back, from 1"`
	Conversation string `json:"conversation,omitempty" help:"the conversation, or the start of its id; the latest by default"`
}

// Rewound is the result of history.rewind.
type Rewound struct {
	Conversation string `json:"conversation"`
	// Turns is how many are left, and Task what the first of the others had asked.
	Turns int    `json:"turns"`
	Task  string `json:"task"`
	// Changes are the ids of those that were undone, and Files what that did to the project.
	Changes []string           `json:"changes"`
	Files   []effects.FileNote `json:"files"`
	Notes   []string           `json:"notes,omitempty"`
}

func (r Rewound) Text() string {
	files := "No file of the project changed."
	if len(r.Files) > 0 {
		files = "Put back " + present.Counted(len(r.Files), "file") + "."
	}
	return strings.Join(append([]string{fmt.Sprintf("Rewound to before turn %d. %s", r.Turns+1, files)}, r.Notes...), "\n")
}

// TurnLabel names a turn in one line. Turns count from 1.
func TurnLabel(c *history.Conversation, turn int) string {
	first, _, _ := strings.Cut(c.Turns[turn-1].Task, "\n")
	label := strconv.Itoa(turn) + ". " + text.Shorten(first, 60, "...")
	if c.Turns[turn-1].Changed {
		label += "  (changed files)"
	}
	return label
}

func rewind(_ context.Context, s *core.Session, args rewindArgs) (*core.Plan, error) {
	id, err := history.Resolve(s, args.Conversation)
	if err != nil {
		return nil, err
	}
	c, err := history.Load(s, id)
	if err != nil {
		return nil, err
	}
	if c.Agent != "" {
		return nil, fault.New(fault.Usage, "%s is a sub-agent's conversation.", id).WithHint("Rewind the one that it worked for.")
	}
	mark, err := c.MarkOf(args.Turn)
	if err != nil {
		return nil, err
	}
	dropped := c.Turns[mark.Turns:]
	before, since := c.SplitRuns(mark)
	files := changes.Rewind{Conversation: id, Runs: since, Work: mark.Work, At: mark.At}
	files.Edited = slices.ContainsFunc(dropped, func(t history.Turn) bool { return t.Changed })
	if len(before) > 0 {
		files.LastRun = before[len(before)-1]
	}
	plan, err := files.Plan(s, fmt.Sprintf("Rewind to before turn %d?", args.Turn),
		fmt.Sprintf("The conversation loses %s for good, from: %s", present.Counted(len(dropped), "turn"), TurnLabel(c, args.Turn)))
	if err != nil {
		return nil, err
	}
	plan.Actions = append(plan.Actions, policy.Action{Kind: policy.StateWrite, Target: historyTarget, Bulk: true})
	plan.Recheck = func(context.Context, core.Permit) error {
		if now, err := history.LoadHeader(s, id); err != nil || !now.Updated.Equal(c.Updated) {
			return fault.New(fault.Stale, "Not rewound: the conversation changed meanwhile.").WithHint("Ask for it again.")
		}
		return nil
	}
	// The files go first. If the rest then fails, the same rewind can be asked for again.
	rewindFiles, notes := plan.Execute, slices.Concat(plan.Preview.Details[1:], plan.Preview.Warnings)
	plan.Execute = func(ctx context.Context, pm core.Permit) (core.Result, error) {
		release, err := c.Claim(s)
		if err != nil {
			return nil, err
		}
		defer release()
		undone, err := rewindFiles(ctx, pm)
		if err != nil {
			return nil, err
		}
		result := Rewound{id, mark.Turns, dropped[0].Task, []string{}, []effects.FileNote{}, notes}
		if undone, ok := undone.(*changeset.Outcome); ok {
			result.Changes, result.Files = undone.Changes, append(result.Files, undone.Files...)
			result.Notes = slices.Concat(result.Notes, undone.Notes)
		}
		return result, c.Rewind(s, mark)
	}
	return plan, nil
}
