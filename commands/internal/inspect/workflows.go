package inspect

import (
	"context"
	"fmt"

	"localagent/commands/internal/inspect/internal/view"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/trail"
	"localagent/workflows"
)

func (l *renderer) workflows(ctx context.Context) (*node, error) {
	list, err := core.Do[workflows.RunList](ctx, l.session, "workflow.runs", nil)
	if err != nil {
		return nil, err
	}
	page := el("div", l.heading("Workflow runs"))
	if len(list.Runs) == 0 {
		return page.Add(emptyState("No workflow has run yet",
			"A workflow is a saved recipe. Each run appears here, step by step.", "localagent workflow list")), nil
	}
	var rows [][]any
	for _, r := range paged(l, list.Runs) {
		steps := el("span.pips")
		for _, step := range r.Steps {
			status := string(step.Status)
			said := step.ID + ": " + status
			steps.Add(el("span.pip."+stepTone(status), attr{"role", "img"}, attr{"title", said}, attr{"aria-label", said}))
		}
		rows = append(rows, []any{
			badge(string(r.Status)), el("a.row", attr{"href", deepLink("workflows", r.ID, nil)}, r.Name), steps, l.link("runs", r.ID, r.ID),
			l.elapsed(string(r.Status), r.Started, r.Used.Seconds), l.when(r.Started), key(r.ID),
		})
	}
	columns := []string{"Status", "Workflow.wide", "Steps", "Timeline.extra", "Took.extra.right", "Began.extra.right.dim"}
	return page.Add(table(columns, rows), l.pager(len(list.Runs))), nil
}

// stepTone gives a pending step a neutral colour, unlike a pending change, which waits for a person.
func stepTone(status string) string {
	if status == "pending" {
		return "plain"
	}
	return statusColour(status)
}

func (l *renderer) workflow(ctx context.Context) (*node, error) {
	shown, err := l.session.Do(ctx, "workflow.show", arguments{"run": l.id})
	if err != nil {
		return nil, err
	}
	r, isRun := shown.(workflows.RunDetail)
	if !isRun {
		return nil, fault.New(fault.NotFound, "%.40q is a workflow, and not one of its runs.", l.id).
			WithHint("Print it with: localagent workflow show NAME")
	}
	facts := el("p.facts", el("span", "Run ", el("code", r.ID)), l.when(r.Started), l.elapsed(string(r.Status), r.Started, r.Used.Seconds),
		el("span", withCommas(r.Used.Tokens), " tokens"),
		el("a", attr{"href", deepLink("runs", r.ID, nil)}, "Timeline"), auditLink("Audit records", r.ID))
	page := el("div.stack", l.heading("Workflow "+r.Name, badge(string(r.Status))), facts, failure(r.Error))
	if r.Rollback != nil {
		page.Add(elementIfText("p.callout.warn", r.Rollback.Message))
	}
	if len(r.Inputs) > 0 {
		page.Add(el("section.card.padded", el("h2", "Inputs"), pairs(r.Inputs)))
	}
	steps := el("ol.timeline")
	for i, step := range r.Steps {
		status := string(step.Status)
		what := el("span.what", el("strong", step.ID), el("span.dim", step.Kind),
			elementIfText("code", step.Tool), el("span.badge."+stepTone(status), status))
		if step.Tries > 1 {
			what.Add(el("span.dim", step.Tries, " tries"))
		}
		line := []any{el("span.offset", fmt.Sprintf("%d/%d", i+1, len(r.Steps))), what}
		if step.Tries == 0 || status == trail.Running {
			steps.Add(el("li."+stepTone(status), key(i), el("div.line", line...)))
			continue
		}
		inside := el("div.inside", failure(step.Error), elementIfText("pre.output", step.Output))
		for _, change := range step.Changes {
			inside.Add(l.embeddedChange(ctx, change.ID))
		}
		steps.Add(el("li."+stepTone(status), key(i), el("details", view.Flag("open", step.Error != nil || len(step.Changes) > 0),
			el("summary.line", line...).Add(el("span.number", trail.Duration(step.Seconds))), inside)))
	}
	return page.Add(steps), nil
}
