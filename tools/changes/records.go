package changes

import (
	"context"
	"fmt"
	"slices"
	"time"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/diff"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/process/fence"
	"localagent/core/workspace"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
)

type idArgs struct {
	ID string `json:"id" help:"the change, or the start of its id"`
}

type pruneArgs struct {
	Days *int `json:"days,omitempty" help:"keep the changes of this many days (default 30)"`
	All  bool `json:"all,omitempty" help:"remove every change; none can be undone afterwards"`
}

// viewing is the plan of an operation that reads records and says whether they
// are stale, which it can tell only of files that the policy lets it read.
func viewing(view func(core.Permit) (core.Result, error)) *core.Plan {
	return &core.Plan{Actions: onRecords(policy.StateRead), Execute: func(_ context.Context, permit core.Permit) (core.Result, error) { return view(permit) }}
}

// staleness says why a pending change can no longer be applied, if it cannot.
func staleness(s *core.Session, permit core.Permit, c *archive.Change) string {
	if c.Status != archive.Pending {
		return ""
	}
	d := newDraft(s, permit, actionsOf(c.Files)).withDirs(c.Dirs)
	for _, f := range c.Files {
		if err := d.replay(f, c.Review != nil); fault.Is(err, fault.Conflict) {
			return err.Error()
		}
	}
	return ""
}

func describeList(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return viewing(func(permit core.Permit) (core.Result, error) {
		all, err := allChanges(s)
		if err != nil {
			return nil, err
		}
		listing := changeset.Listing{Changes: make([]changeset.Summary, len(all))}
		for i, c := range all {
			listing.Changes[i] = summaryOf(c)
			listing.Changes[i].Stale = staleness(s, permit, c) != ""
		}
		return listing, nil
	}), nil
}

func describeShow(ctx context.Context, s *core.Session, args idArgs) (*core.Plan, error) {
	c, err := archiveOf(s).Find(args.ID)
	if err != nil {
		return nil, err
	}
	// A guest that has connected anew may still learn what became of its changes.
	if isGuest(s) && c.Origin != string(core.FromMCP) {
		return leftToAPerson(c), nil
	}
	plan := viewing(func(permit core.Permit) (core.Result, error) {
		shown, legible, err := compareLegibly(ctx, permit, c.Files, archiveOf(s).Content)
		if err != nil {
			return nil, err
		}
		shown = discreet(s, shown, c.Files, legible)
		outcome := &changeset.Outcome{Summary: summaryOf(c), Diff: diff.Unified(shown), Shown: shown}
		outcome.Message = fmt.Sprintf("Change %s is %s. It was made on %s by %s.", c.ID, c.Status, present.Minute(c.Created), outcome.Maker())
		if why := staleness(s, permit, c); why != "" {
			outcome.Stale = true
			outcome.Message += fmt.Sprintf("\nIt is stale: %s after it was proposed.", why)
		}
		if c.Status == archive.Pending {
			outcome.Warnings = warningsOf(s, c.Files, archiveOf(s).Content)
		}
		if c.Review != nil {
			outcome.Review = c.Review
			if c.Status == archive.Pending {
				outcome.Review = reviewNow(ctx, s, c, &draft{}, c.Files)
			}
			details, warnings := describeForPerson(outcome.Review)
			outcome.Notes, outcome.Warnings = details, append(outcome.Warnings, warnings...)
		}
		return outcome, nil
	})
	if !s.Origin.Person() {
		// A diff is the files' text, so nobody else sees it without the right to read them.
		for _, action := range actionsOf(c.Files) {
			plan.Actions = append(plan.Actions, policy.Action{Kind: policy.Read, Target: action.Target})
		}
	}
	return plan, nil
}

func describeReject(_ context.Context, s *core.Session, args idArgs) (*core.Plan, error) {
	c, err := archiveOf(s).Find(args.ID)
	if err != nil {
		return nil, err
	}
	return &core.Plan{
		Actions: []policy.Action{{Kind: policy.StateWrite, Target: "changes/" + c.ID}},
		Execute: func(ctx context.Context, _ core.Permit) (core.Result, error) { return reject(ctx, s, c) },
	}, nil
}

func reject(ctx context.Context, s *core.Session, c *archive.Change) (core.Result, error) {
	return locked(ctx, s, func() (core.Result, error) {
		c, err := archiveOf(s).Reload(c)
		if err != nil {
			return nil, err
		}
		// It may have been settled elsewhere while a run's question about it was open.
		if slices.ContainsFunc(s.Run.Effects().Changes, func(noted effects.ChangeNote) bool { return noted.ID == c.ID }) {
			s.Note(noteOf(c))
		}
		switch c.Status {
		case archive.Rejected:
			return &changeset.Outcome{Summary: summaryOf(c), Message: fmt.Sprintf("Change %s is already rejected.", c.ID), Already: true}, nil
		case archive.Applied:
			return nil, fault.New(fault.Invalid, "Not rejected: change %s is applied.", c.ID).WithHint("Take it back with: localagent change undo %s", c.ID)
		case archive.Undone:
			return nil, fault.New(fault.Invalid, "Not rejected: change %s is undone.", c.ID).WithHint("It stays so unless you redo it.")
		}
		c.Status = archive.Rejected
		if err := save(s, c); err != nil {
			return nil, err
		}
		return &changeset.Outcome{Summary: summaryOf(c), Message: fmt.Sprintf("Rejected change %s. Nothing was written.", c.ID)}, nil
	})
}

func describePrune(_ context.Context, s *core.Session, args pruneArgs) (*core.Plan, error) {
	const mostDays = 100 * 365
	cutoff := s.Now().Add(-archive.Retention)
	switch {
	case args.All && args.Days != nil, args.Days != nil && (*args.Days < 0 || *args.Days > mostDays):
		return nil, fault.New(fault.Usage, "Prune takes either a number of days, from 0 to %d, or all.", mostDays).
			WithHint("For example: localagent change prune --days 7")
	case args.All:
		cutoff = s.Now().Add(mostDays * 24 * time.Hour)
	case args.Days != nil:
		cutoff = s.Now().AddDate(0, 0, -*args.Days)
	}
	actions := onRecords(policy.StateWrite)
	actions[0].Bulk = args.All || args.Days != nil && *args.Days == 0
	preview := core.Preview{Question: "Remove every change of this project?", Details: []string{"None of them can be applied, undone or redone afterwards."}}
	if !actions[0].Bulk {
		preview = core.Preview{}
	}
	return &core.Plan{Actions: actions, Preview: preview, Execute: func(ctx context.Context, _ core.Permit) (core.Result, error) {
		return locked(ctx, s, func() (core.Result, error) {
			removed, err := archiveOf(s).Prune(cutoff, func(err error) { s.Notice("A change and the backups of its week were kept. %v", err) })
			if args.All {
				removed.Bytes += workspace.Forget(s.Data, s.Project) + fence.ClearCaches(s.Data)
			}
			return pruned{removed}, err
		})
	}}, nil
}
