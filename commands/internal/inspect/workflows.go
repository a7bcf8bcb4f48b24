package inspect

import (
	"context"
	"fmt"
	"time"

	"localagent/commands/internal/inspect/internal/view"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/trail"
)

type workflowRun struct {
	Run, Name, Source, Profile, Status string
	Started                            time.Time
	Inputs                             map[string]string
	Steps                              []workflowStep
	Used                               struct {
		Seconds float64
		Tokens  int
	}
	Rollback *struct{ Message string }
	Error    *fault.Error
}

type workflowStep struct {
	ID, Kind, Tool, Status, Output string
	Tries                          int
	Seconds                        float64
	Error                          *fault.Error
	Changes                        []effects.ChangeNote
}

func (l *renderer) workflows(ctx context.Context) (*node, error) {
	list, err := read[struct{ Runs []workflowRun }](ctx, l, "workflow.runs", nil)
	if err != nil {
		return nil, err
	}
	page := el("div", l.heading("Workflow runs"))
	if len(list.Runs) == 0 {
		return page.Add(emptyState("No workflow has run yet", "A workflow is a saved recipe. Each run appears here, step by step.", "localagent workflow list")), nil
	}
	var rows [][]any
	for _, r := range paged(l, list.Runs) {
		steps := el("span.pips")
		for _, step := range r.Steps {
			said := step.ID + ": " + step.Status
			steps.Add(el("span.pip."+stepTone(step), attr{"role", "img"}, attr{"title", said}, attr{"aria-label", said}))
		}
		rows = append(rows, []any{
			badge(r.Status), el("a.row", attr{"href", deepLink("workflows", r.Run, nil)}, r.Name), steps, l.link("runs", r.Run, r.Run),
			l.elapsed(r.Status, r.Started, r.Used.Seconds), l.when(r.Started), key(r.Run),
		})
	}
	columns := []string{"Status", "Workflow.wide", "Steps", "Timeline.extra", "Took.extra.right", "Began.extra.right.dim"}
	return page.Add(table(columns, rows), l.pager(len(list.Runs))), nil
}

// stepTone gives a pending step a neutral colour, unlike a pending change, which waits for a person.
func stepTone(step workflowStep) string {
	if step.Status == "pending" {
		return "plain"
	}
	return tone(step.Status)
}

func (l *renderer) workflow(ctx context.Context) (*node, error) {
	r, err := read[workflowRun](ctx, l, "workflow.show", arguments{"run": l.id})
	if err != nil {
		return nil, err
	} else if r.Run == "" {
		return nil, fault.New(fault.NotFound, "%.40q is a workflow, and not one of its runs.", l.id).WithHint("Print it with: localagent workflow show NAME")
	}
	facts := el("p.facts", el("span", "Run ", el("code", r.Run)), l.when(r.Started), l.elapsed(r.Status, r.Started, r.Used.Seconds),
		el("span", withCommas(r.Used.Tokens), " tokens"), el("a", attr{"href", deepLink("runs", r.Run, nil)}, "Timeline"), auditLink("Audit records", r.Run))
	page := el("div.stack", l.heading("Workflow "+r.Name, badge(r.Status)), facts, failure(r.Error))
	if r.Rollback != nil {
		page.Add(elementIfText("p.callout.warn", r.Rollback.Message))
	}
	if len(r.Inputs) > 0 {
		page.Add(el("section.card.padded", el("h2", "Inputs"), pairs(r.Inputs)))
	}
	steps := el("ol.timeline")
	for i, step := range r.Steps {
		what := el("span.what", el("strong", step.ID), el("span.dim", step.Kind), elementIfText("code", step.Tool), el("span.badge."+stepTone(step), step.Status))
		if step.Tries > 1 {
			what.Add(el("span.dim", step.Tries, " tries"))
		}
		line := []any{el("span.offset", fmt.Sprintf("%d/%d", i+1, len(r.Steps))), what}
		if step.Tries == 0 || step.Status == trail.Running {
			steps.Add(el("li."+stepTone(step), key(i), el("div.line", line...)))
			continue
		}
		inside := el("div.inside", failure(step.Error), elementIfText("pre.output", step.Output))
		for _, change := range step.Changes {
			inside.Add(l.embeddedChange(ctx, change.ID))
		}
		steps.Add(el("li."+stepTone(step), key(i), el("details", view.Flag("open", step.Error != nil || len(step.Changes) > 0),
			el("summary.line", line...).Add(el("span.number", trail.Duration(step.Seconds))), inside)))
	}
	return page.Add(steps), nil
}
