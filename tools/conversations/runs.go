package conversations

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/trail"
	"localagent/policy"
)

type runsArgs struct {
	Limit *int `json:"limit,omitempty" help:"the most runs to show; 20 by default"`
	Skip  int  `json:"skip,omitempty" help:"leave out this many of the latest"`
}

// runSummary is a story without its items.
type runSummary struct {
	Run          string    `json:"run"`
	Title        string    `json:"title"`
	Conversation string    `json:"conversation,omitempty"`
	Model        string    `json:"model,omitempty"`
	Started      time.Time `json:"started"`
	Seconds      float64   `json:"seconds"`
	Status       string    `json:"status"`
	Turns        int       `json:"turns"`
	Tokens       int       `json:"tokens"`
	// Verdict is for the inspect page. Scripts have it in the receipt of history.explain.
	Verdict effects.Verdict `json:"-"`
}

// RunList is the result of history.runs.
type RunList struct {
	Runs  []runSummary `json:"runs"`
	Total int          `json:"total"`
}

func (l RunList) Text() string {
	if l.Total == 0 {
		return `This project has no run yet. Start one with: localagent run "TASK"`
	}
	var rows [][]string
	for _, r := range l.Runs {
		rows = append(rows, []string{
			r.Run, present.Minute(r.Started), trail.Phrase(r.Status), trail.Duration(r.Seconds), fmt.Sprintf("%.80s", r.Title),
		})
	}
	if len(l.Runs) < l.Total {
		return present.Table(rows) + fmt.Sprintf("See all with: localagent history runs --limit %d", l.Total)
	}
	return present.Table(rows)
}

func listRuns(_ context.Context, s *core.Session, args runsArgs) (*core.Plan, error) {
	limit := *cmp.Or(args.Limit, new(20))
	if limit < 1 || args.Skip < 0 {
		return nil, fault.New(fault.Usage, "Cannot show %d runs after skipping %d.", limit, args.Skip).
			WithHint("Ask for 1 or more, and skip 0 or more.")
	}
	return core.Simple(policy.StateRead, historyTarget, func(ctx context.Context, _ core.Permit) (core.Result, error) {
		runs, err := trail.Runs(s, "")
		if err != nil {
			return nil, err
		}
		list := RunList{[]runSummary{}, len(runs)}
		runs = runs[min(args.Skip, len(runs)):]
		for _, run := range runs[:min(limit, len(runs))] {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if story, err := run.Read(s); err == nil {
				list.Runs = append(list.Runs, runSummary{
					run.ID, story.Title(), story.Conversation, story.Model, story.Started,
					story.Seconds, story.Status, story.Turns, story.PromptTokens + story.ReplyTokens, story.Verdict(),
				})
			} else if !fault.Is(err, fault.NotFound) {
				s.Notice("The run %s was passed over. %v", run.ID, err)
			}
		}
		return list, nil
	}), nil
}
