package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/trail"
	"localagent/policy"
	"localagent/tools/authority"
)

func (l *renderer) policy(ctx context.Context) (*node, error) {
	page := el("div.stack", l.heading("Policy"))
	list, err := core.Do[authority.RuleList](ctx, l.session, "policy.show", nil)
	if err != nil {
		return page.Add(el("p", "Everything is denied until this is fixed."), failure(fault.From(err))), nil
	}
	page.Add(el("p.facts", "The strictest matching rule wins, and no match means deny. A profile or a workflow can only narrow this."))
	if status, err := core.Do[authority.ProjectState](ctx, l.session, "project.status", nil); err == nil && !status.Approved {
		page.Add(el("p.callout.warn", "This folder is not approved, so nothing in it is read, changed or run: ",
			el("code", "localagent project approve .")))
	}
	for _, name := range list.Exclusive {
		page.Add(el("p.callout.warn", name, " says defaults = false, so it denies what its own rules do not match."))
	}
	// The user's own rules come first, since they matter most.
	own := slices.DeleteFunc(slices.Clone(list.Rules), func(r authority.SourcedRule) bool { return r.Source == "built-in" })
	builtIn := slices.DeleteFunc(list.Rules, func(r authority.SourcedRule) bool { return r.Source != "built-in" })
	page.Add(l.explainForm(ctx), el("h2", "Your rules and the project's"))
	if len(own) == 0 {
		page.Add(el("p.dim", "None. Add one with: ", el("code", "localagent policy add --effect deny --kind write --target PATTERN")))
	}
	return page.Add(ruleTable(own), el("h2", "Grants"), l.grants(ctx), el("h2", "Built-in rules"), ruleTable(builtIn),
		el("p.dim", "Never allowed without a confirmation or a grant, whatever the rules say: ", strings.Join(list.Floor, ", "), ".")), nil
}

func ruleTable(rules []authority.SourcedRule) *node {
	if len(rules) == 0 {
		return nil
	}
	var rows [][]any
	for _, rule := range rules {
		from := el("span", rule.Reason)
		if rule.Source != "built-in" {
			from.Add(el("span.source", rule.Source))
		}
		rows = append(rows, []any{
			badge(string(rule.Effect)), el("code", rule.Kind), el("code", cmp.Or(rule.Target, "*")), el("code", rule.ID), from,
		})
	}
	return table([]string{"Effect", "Kind", "Target", "Rule", "Reason.wide.wraps.dim.extra"}, rows)
}

// explainForm answers what would be decided, as policy explain does.
func (l *renderer) explainForm(ctx context.Context) *node {
	var kinds []string
	for _, kind := range policy.KindNames() {
		kinds = append(kinds, kind, kind)
	}
	box := el("section.card.padded.stack", key("trial"), el("h2", "What if a model asked to…"),
		el("form.filters", l.filterMenu("kind", "Kind of action", kinds...), l.searchBox("A path, command or host")))
	if len(l.query) == 0 {
		return box
	}
	d, err := core.Do[authority.Explanation](ctx, l.session, "policy.explain",
		arguments{"kind": cmp.Or(l.query.Get("kind"), string(policy.Read)), "target": l.query.Get("words")})
	if err != nil {
		return box.Add(failure(fault.From(err)))
	}
	return box.Add(decisionList([]trail.Decision{{Kind: d.Kind, Target: d.Target, Effect: d.Effect, Rule: d.Rule, Reason: d.Reason}}))
}

func (l *renderer) grants(ctx context.Context) *node {
	list, err := core.Do[authority.GrantList](ctx, l.session, "grant.list", nil)
	if err != nil {
		return failure(fault.From(err))
	} else if len(list.Grants) == 0 {
		return el("p.dim", "None: nothing is confirmed in advance in this project.")
	}
	var rows [][]any
	for _, grant := range list.Grants {
		var expires any = "never"
		if !grant.Expires.IsZero() {
			expires = l.when(grant.Expires)
		}
		state := badge(grant.State)
		if grant.State == "pinned" {
			state = el("span.badge.plain", "pinned to ", grant.Workflow)
		}
		rows = append(rows, []any{state, el("code", grant.Kind), el("code", cmp.Or(grant.Target, "*")), el("code", grant.ID), expires})
	}
	return table([]string{"State", "Kind", "Target.wide", "Id.extra", "Expires.right.dim"}, rows)
}

// pairs lists named values in the order of their names, without the empty ones.
func pairs(values map[string]string) *node {
	list := el("dl.pairs")
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != "" {
			list.Add(el("dt", name), el("dd", values[name]))
		}
	}
	return list
}
