package workflows

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/text"
)

// past is the status as it follows "it".
func (s status) past() string {
	switch s {
	case succeeded, failed:
		return string(s)
	case running, waiting, pending:
		return "is " + string(s)
	}
	return "was " + string(s)
}

// Text is the last step's answer, if it has one to read, and then the summary.
func (r *record) Text() string {
	for _, step := range slices.Backward(r.Steps) {
		if step.Status == skipped {
			continue
		}
		// A command's output has been streamed, and an edit's is in the summary.
		if r.Status == succeeded && step.Output != "" && (step.Kind == "agent" || step.Kind == "tool" && len(step.Commands)+len(step.Changes) == 0) {
			return strings.TrimRight(step.Output, "\n") + "\n\n" + r.summary()
		}
		break
	}
	return r.summary()
}

func (r *record) summary() string {
	var rows [][]string
	applied := false
	for _, step := range r.Steps {
		row := []string{"", step.ID, string(step.Status), step.remarks()}
		applied = applied || slices.ContainsFunc(step.Changes, func(c core.ChangeNote) bool { return c.Status == "applied" })
		rows = append(rows, row)
	}
	page := fmt.Sprintf("Run %s of %s %s.\n%s", r.ID, text.EscapeLine(r.Name), r.Status.past(), core.Table(rows))
	switch {
	case r.Rollback != nil && r.Rollback.Message != "":
		page += r.Rollback.Message + "\n"
	case r.Rollback.owed():
		page += "Its rollback is not done. Finish it with: localagent workflow cancel " + r.ID + "\n"
	case !r.Status.final() && r.Status != running && r.Rollback != nil:
		page += "Nothing was rolled back. To end it and roll it back: localagent workflow cancel " + r.ID + "\n"
	case applied && r.Status != running:
		page += "Undo its changes with: localagent change undo --run " + r.ID + "\n"
	}
	return page
}

func (s stepRecord) remarks() string {
	const mostNamed = 4
	var remarks, files []string
	if s.Tries > 0 {
		remarks = append(remarks, fmt.Sprintf("%.1fs", s.Seconds))
	}
	if s.Tries > 1 {
		remarks = append(remarks, fmt.Sprintf("%d tries", s.Tries))
	}
	for _, change := range s.Changes {
		for i := 0; i < len(change.Files) && len(files) <= mostNamed && change.Status != "rejected"; i++ {
			if file := fmt.Sprintf("%s (%s)", change.Files[i].Path, change.Status); !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	if len(files) > mostNamed {
		files[mostNamed] = "and more"
	}
	for _, hash := range s.Checkpoints {
		remarks = append(remarks, fmt.Sprintf("checkpoint %.12s", hash))
	}
	if remarks = append(remarks, files...); s.Error != nil {
		first, _, _ := strings.Cut(s.Error.Message, "\n")
		remarks = append(remarks, fmt.Sprintf("%.120s", first))
	}
	return strings.Join(remarks, ", ")
}

// detailed is a run with every step's output.
type detailed struct{ *record }

func (d detailed) Text() string {
	var page strings.Builder
	for _, step := range d.Steps {
		if step.Output != "" {
			fmt.Fprintf(&page, "%s:\n", text.EscapeLine(step.ID))
			for line := range strings.Lines(strings.TrimRight(step.Output, "\n") + "\n") {
				page.WriteString("  " + line)
			}
		}
	}
	if page.WriteString(d.summary()); d.Error != nil {
		page.WriteString(d.Error.Message + "\n" + d.Error.Hint)
	}
	return page.String()
}

type printed struct {
	summary
	Content string `json:"content"`
}

func (p printed) Text() string {
	return fmt.Sprintf("# %s\n%s", cmp.Or(p.Path, p.Name+", as shipped"), p.Content)
}

func (e engine) describeShow(_ context.Context, s *core.Session, args struct {
	Run string `json:"run,omitempty" help:"a run, or a workflow's name; the latest run if left out"`
}) (*core.Plan, error) {
	return looking(func() (core.Result, error) {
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
				return nil, cmp.Or[error](err, fault.New(fault.NotFound, "This project has no workflow run yet.").WithHint("See the workflows with: localagent workflow list"))
			}
			args.Run = runs[0].ID
		}
		id, err := resolveRun(s, args.Run)
		if err != nil {
			return nil, err
		}
		r, err := look(s, id)
		if err != nil {
			return nil, err
		}
		return detailed{r}, r.loadOutputs(s)
	})
}

type runList struct {
	Runs []*record `json:"runs"`
}

func (l runList) Text() string {
	if len(l.Runs) == 0 {
		return "This project has no workflow runs."
	}
	rows := [][]string{{"RUN", "WORKFLOW", "STATUS", "STARTED", "AT STEP"}}
	for _, r := range l.Runs {
		row := []string{r.ID, r.Name, string(r.Status), core.Minute(r.Started), ""}
		if r.Rollback.owed() {
			row[2] += ", not rolled back"
		}
		at := slices.IndexFunc(r.Steps, func(step stepRecord) bool { return !step.Status.final() && step.Status != skipped })
		if at >= 0 && !r.Status.final() {
			row[4] = r.Steps[at].ID
		}
		rows = append(rows, row)
	}
	return core.Table(rows)
}

func describeRuns(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return looking(func() (core.Result, error) {
		runs, err := allRuns(s)
		return runList{runs}, err
	})
}
