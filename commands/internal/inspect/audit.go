package inspect

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"localagent/core"
	"localagent/core/audit"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/core/trail"
	"localagent/tools/authority"
)

func (l *renderer) audit(ctx context.Context) (*node, error) {
	before, _ := strconv.ParseInt(l.query.Get("before"), 10, 64)
	found, err := core.Do[authority.SearchPage](ctx, l.session, "audit.search", arguments{
		"words": l.query.Get("words"), "only": l.query.Get("only"), "by": l.query.Get("by"),
		"here": l.query.Get("where") == "here", "before": before, "limit": pageSize,
	})
	page := el("div.stack", l.heading("Audit log"),
		el("form.filters", key("filters"), attr{"role", "search"}, l.searchBox("A path, rule, operation, run or change"),
			l.filterMenu("only", "Class of record", "", "Every record", audit.Refused, "Refused",
				audit.Asked, "Asked about", audit.Changing, "Changing state", audit.Failed, "Failed"),
			l.filterMenu("by", "Who asked", "", "By anyone", "model", "By a model", "cli", "By the command line",
				"editor", "By an editor", "console", "By the console", "workflow", "By a workflow", "mcp", "By an MCP client",
				"channel", "By a channel", "peer", "By a peer"),
			l.filterMenu("where", "Project", "", "Every project", "here", "This project")))
	switch {
	case err != nil:
		return page.Add(failure(fault.From(err))), nil
	case len(found.Records) == 0 && found.Newest == 0 && len(l.query) == 0:
		return page.Add(emptyState("The audit log is empty",
			"Everything that is asked for, by anyone, appears here with the rule that decided it.", "")), nil
	case len(found.Records) == 0:
		return page.Add(emptyState("No record matches", "The log has "+withCommas(found.Newest)+". Try fewer words or filters.", "")), nil
	}
	list := el("ol.card.records")
	for _, record := range found.Records {
		list.Add(l.record(record))
	}
	pager := el("nav.pager", attr{"aria-label", "Pages"},
		el("span.dim", present.Counted(len(found.Records), "record"), " of ", withCommas(found.Newest)))
	if before > 0 {
		pager.Add(l.linkWithQuery("Newest", "before", "0"))
	}
	if found.Before > 0 {
		pager.Add(l.linkWithQuery("Older", "before", fmt.Sprint(found.Before)))
	}
	return page.Add(list, pager), nil
}

func (l *renderer) record(r audit.Record) *node {
	deciding := r.Deciding()
	var decisions []trail.Decision
	for _, action := range r.Actions {
		decisions = append(decisions, trail.Decision{Kind: action.Kind, Target: action.Target, Effect: action.Effect, Rule: action.Rule})
	}
	facts := el("dl.pairs")
	fact := func(label string, present bool, value any) {
		if present {
			facts.Add(el("dt", label), el("dd", value))
		}
	}
	// Runs and changes of other projects are not linked, since this page cannot show them.
	link := func(section, id string) *node {
		if r.Project != l.session.Project.Root {
			return el("code", id)
		}
		return l.link(section, id, id)
	}
	fact("Asked by", true, r.Origin)
	fact("Sub-agent", r.Agent != "", r.Agent)
	fact("Answer", r.Answer != "", trail.Question{Answer: r.Answer}.Verdict())
	fact("Run", r.Run != "", link("runs", r.Run))
	fact("Change", r.Change != "", link("changes", r.Change))
	fact("Intent", r.Intent != 0, fmt.Sprint("record ", r.Intent))
	fact("Project", r.Project != "", r.Project)
	fact("Hash", true, el("code", r.Hash))
	return el("li", key(r.Seq), el("details", el("summary.record",
		el("span.number", r.Seq), el("span.dim.extra", l.when(r.Time)),
		el("span.dim.extra", r.Origin), el("span", badge(cmp.Or(r.Outcome, string(r.Phase)))),
		el("span.what", el("code.tool", r.Operation), elementIfText("span.clipped", r.Subject()),
			el("span.rule.extra."+statusColour(string(deciding.Effect)), el("b", deciding.Effect), " ", deciding.Rule)),
	), el("div.inside", decisionList(decisions), facts)))
}

// chain verifies the whole log, which is why it is a view of its own.
func (l *renderer) chain(ctx context.Context) (*node, error) {
	report, err := core.Do[authority.Verification](ctx, l.session, "audit.verify", nil)
	if fault.Is(err, fault.Damaged) {
		return el("div.verdict", badge("broken"), el("span", err), el("span.dim", fault.From(err).Hint)), nil
	} else if err != nil {
		return nil, err
	}
	verdict := el("div.verdict", badge("intact"),
		el("span", "The hash chain held for all ", withCommas(report.Records), " records at ", l.when(l.session.Now()), "."))
	if report.Torn > 0 {
		verdict.Add(el("span.dim", present.Counted(report.Torn, "line"), " torn by a crash, which is no tampering."))
	}
	if report.Hash != "" {
		verdict.Add(el("code.dim", attr{"title", report.Hash}, text.Shorten(report.Hash, 12, "…")))
	}
	return verdict, nil
}
