package authority

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/present"
	"localagent/core/rules"
	"localagent/policy"
	"localagent/tools/command"
)

// layers loads the user's policy and the project's, failing on the first mistake.
func layers(s *core.Session) (user, narrowing policy.Layer, err error) {
	user, err = rules.User(s.Data)
	if err == nil {
		narrowing, err = rules.OfProject(s.Project)
	}
	return user, narrowing, err
}

// SourcedRule is a rule and the file that it comes from.
type SourcedRule struct {
	policy.Rule
	Source string `json:"source"`
}

// RuleList is the result of policy.show.
type RuleList struct {
	Rules []SourcedRule `json:"rules"`
	// Floor lists the kinds that no rule can allow without a confirmation.
	Floor []string `json:"floor"`
	// Exclusive lists the files that deny whatever their own rules do not match.
	Exclusive []string `json:"exclusive"`
}

func (l RuleList) Text() string {
	rows := [][]string{{"EFFECT", "KIND", "TARGET", "RULE", "FROM"}}
	for _, rule := range l.Rules {
		rows = append(rows, []string{string(rule.Effect), string(rule.Kind), cmp.Or(rule.Target, "*"), rule.ID, rule.Source})
	}
	page := present.Table(rows) + "\nThe strictest matching rule wins, and no match means deny.\n"
	for _, name := range l.Exclusive {
		page += name + " says defaults = false, so it denies what its own rules do not match.\n"
	}
	return page + "Never allowed without a confirmation: " + strings.Join(l.Floor, ", ") + "."
}

func showPolicy(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "policy", func(context.Context, core.Permit) (core.Result, error) {
		user, narrowing, err := layers(s)
		if err != nil {
			return nil, err
		}
		if warning := unconfirmedWarning(s); warning != "" {
			s.Notice("%s", warning)
		}
		list := RuleList{Exclusive: []string{}}
		for _, layer := range []policy.Layer{{Name: "built-in", Rules: policy.BuiltIn(user.Exclusive)}, user, narrowing} {
			for _, rule := range layer.Rules {
				rule.ID = rule.Name()
				list.Rules = append(list.Rules, SourcedRule{rule, layer.Name})
			}
			if layer.Exclusive {
				list.Exclusive = append(list.Exclusive, layer.Name)
			}
		}
		for _, kind := range policy.KindNames() {
			if (policy.Action{Kind: policy.Kind(kind)}).OnFloor() {
				list.Floor = append(list.Floor, kind)
			}
		}
		return list, nil
	}), nil
}

// PolicyCheck is the result of policy.check.
type PolicyCheck struct {
	Rules    int      `json:"rules"`
	Warnings []string `json:"warnings"`
}

func (c PolicyCheck) Text() string {
	return strings.Join(append([]string{fmt.Sprintf("The policy is valid. Rules beyond the built-in ones: %d.", c.Rules)},
		c.Warnings...), "\n")
}

func checkPolicy(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "policy", func(context.Context, core.Permit) (core.Result, error) {
		user, narrowing, err := layers(s)
		if err == nil {
			_, err = rules.Grants(s.Data)
		}
		if err == nil {
			_, err = rules.LoadUnconfirmed(s.Data)
		}
		if err != nil {
			return nil, err
		}
		check := PolicyCheck{Rules: len(user.Rules) + len(narrowing.Rules), Warnings: []string{}}
		if warning := unconfirmedWarning(s); warning != "" {
			check.Warnings = append(check.Warnings, warning)
		}
		for _, rule := range user.Rules {
			if warning := ruleWarning(rule); warning != "" {
				check.Warnings = append(check.Warnings, warning)
			}
		}
		for _, rule := range narrowing.Rules {
			if rule.Effect == policy.Allow && !narrowing.Exclusive {
				check.Warnings = append(check.Warnings, fmt.Sprintf("The rule %s does nothing: a project's policy can only narrow yours.", rule.Name()))
			}
		}
		return check, nil
	}), nil
}

// ruleWarning says why a rule will not do what it seems to, or returns "".
func ruleWarning(rule policy.Rule) string {
	switch {
	case rule.Kind.Unblockable():
		return fmt.Sprintf("The rule %s does nothing: no rule applies to %s.", rule.Name(), rule.Kind)
	case rule.Kind == policy.MCP:
		// This is the rule that mcp add writes, and it does let a read-only tool run unasked.
	case rule.Effect == policy.Allow && rule.Kind.Grantable() && policy.Action{Kind: rule.Kind}.OnFloor():
		return fmt.Sprintf("Despite the rule %s, %s still asks. To confirm in advance: localagent grant add %s",
			rule.Name(), rule.Kind, rule.Kind)
	}
	return ""
}

type ruleArgs struct {
	Effect string `json:"effect,omitempty" help:"allow, confirm or deny"`
	Kind   string `json:"kind,omitempty" help:"the kind of action, or *"`
	Target string `json:"target,omitempty" help:"a pattern; everything by default"`
	ID     string `json:"id,omitempty" help:"a name for the rule"`
	Reason string `json:"reason,omitempty" help:"what to tell whoever the rule stops"`
}

type addedRule struct {
	policy.Rule
	Warning string `json:"warning,omitempty"`
}

func (a addedRule) Text() string { return "Added the rule " + a.Name() + ".\n" + a.Warning }

func addRule(_ context.Context, s *core.Session, args ruleArgs) (*core.Plan, error) {
	rule, _, wrong := rules.Check(policy.Rule{
		ID: args.ID, Kind: policy.Kind(args.Kind), Target: args.Target, Effect: policy.Effect(args.Effect), Reason: args.Reason,
	})
	if wrong != nil {
		return nil, wrong
	}
	return core.Simple(policy.PolicyWrite, rule.Name(), func(ctx context.Context, p core.Permit) (core.Result, error) {
		if err := rules.Add(ctx, p, s.Data, rule); err != nil {
			return nil, err
		}
		return addedRule{rule, ruleWarning(rule)}, nil
	}).Asking("Add this rule, for every project?", fmt.Sprintf("%s %s %s", rule.Effect, rule.Kind, cmp.Or(rule.Target, "*"))), nil
}

type explainArgs struct {
	Kind   string `json:"kind"`
	Target string `json:"target,omitempty"`
}

// Explanation is the result of policy.explain.
type Explanation struct{ core.Decided }

func (e Explanation) Text() string {
	return fmt.Sprintf("%s: %s\nRule %s: %s", e.Effect, e.Action, e.Rule, e.Reason)
}

func explain(_ context.Context, s *core.Session, args explainArgs) (*core.Plan, error) {
	kind, wrong := rules.ParseKind(args.Kind)
	if wrong != nil {
		return nil, wrong
	}
	return core.Simple(policy.Status, "policy", func(context.Context, core.Permit) (core.Result, error) {
		action := policy.Action{Kind: kind, Target: args.Target}
		if kind.OnPath() {
			action = s.Project.Action(kind, args.Target)
		} else if defined, err := command.Actions(s, args.Target); kind == policy.Command && err == nil && len(defined) == 1 {
			action = defined[0]
		} else if kind == policy.MCP {
			action = asDefined(s, action)
		}
		return Explanation{core.Decided{Action: action, Decision: s.As(core.FromModel).Authority().Decide(action)}}, nil
	}), nil
}
