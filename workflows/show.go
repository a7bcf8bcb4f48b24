package workflows

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/text"
)

type printed struct {
	summary
	Content string `json:"content"`
}

func (p printed) Text() string {
	return fmt.Sprintf("# %s\n%s", cmp.Or(p.Path, p.Name+", as shipped"), p.Content)
}

func (e service) describeShow(_ context.Context, s *core.Session, args struct {
	Run string `json:"run,omitempty" help:"a run, or a workflow's name; the latest run if left out"`
}) (*core.Plan, error) {
	return readPlan(func() (core.Result, error) {
		if found, _ := find(s, args.Run); found != nil {
			raw, err := found[0].read(s)
			if err != nil {
				return nil, err
			}
			return printed{e.summarise(s, found[0]), text.Plain(raw)}, nil
		}
		if args.Run == "" {
			runs, err := allRuns(s)
			if len(runs) == 0 {
				return nil, cmp.Or[error](err, fault.New(fault.NotFound, "This project has no workflow run yet.").
					WithHint("See the workflows with: localagent workflow list"))
			}
			args.Run = runs[0].ID
		}
		id, err := resolveRun(s, args.Run)
		if err != nil {
			return nil, err
		}
		r, err := peekRecord(s, id)
		if err != nil {
			return nil, err
		}
		return RunDetail{r}, r.loadOutputs(s)
	})
}

// RunList is the result of workflow.runs.
type RunList struct {
	Runs []*record `json:"runs"`
}

func (l RunList) Text() string {
	if len(l.Runs) == 0 {
		return "This project has no workflow runs."
	}
	rows := [][]string{{"RUN", "WORKFLOW", "STATUS", "STARTED", "AT STEP"}}
	for _, r := range l.Runs {
		row := []string{r.ID, r.Name, string(r.Status), present.Minute(r.Started), ""}
		if r.Rollback.owed() {
			row[2] += ", not rolled back"
		}
		at := slices.IndexFunc(r.Steps, func(step stepRecord) bool { return !step.Status.final() && step.Status != skipped })
		if at >= 0 && !r.Status.final() {
			row[4] = r.Steps[at].ID
		}
		rows = append(rows, row)
	}
	return present.Table(rows)
}

func describeRuns(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return readPlan(func() (core.Result, error) {
		runs, err := allRuns(s)
		return RunList{runs}, err
	})
}
