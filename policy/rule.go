package policy

import (
	"cmp"
	"fmt"
)

// Effect is what a rule or a decision says about an action.
type Effect string

// The effects, from the most lenient to the strictest.
const (
	Allow   Effect = "allow"
	Confirm Effect = "confirm"
	Deny    Effect = "deny"
)

// Stricter reports whether e permits less than other. An unknown effect denies.
func (e Effect) Stricter(other Effect) bool { return e.rank() > other.rank() }

func (e Effect) rank() int {
	switch e {
	case Allow:
		return 0
	case Confirm:
		return 1
	}
	return 2
}

// Rule gives an effect to the actions of a kind whose target matches a pattern.
type Rule struct {
	ID     string `toml:"id,omitempty" json:"id" help:"a name for messages and the audit log"`
	Kind   Kind   `toml:"kind" json:"kind" help:"the kind of action, or * for all"`
	Target string `toml:"target,omitempty" json:"target,omitempty" help:"a pattern such as src/**; all targets if left out"`
	Effect Effect `toml:"effect" json:"effect" help:"allow, confirm or deny"`
	Reason string `toml:"reason,omitempty" json:"reason,omitempty" help:"shown when the rule decides"`
}

// Name is the rule's id, or a description of it when it has none.
func (r Rule) Name() string {
	if r.ID != "" {
		return r.ID
	}
	return fmt.Sprintf("%s:%s:%s", r.Effect, r.Kind, cmp.Or(r.Target, "*"))
}

// covers reports whether the rule applies to a kind. A rule that denies writing also denies deleting and moving.
func (r Rule) covers(kind Kind) bool {
	return r.Kind == kind || r.Kind == AnyKind || r.Kind == Write && r.Effect == Deny && kind == Delete
}

// Layer is one source of rules: the user's policy, a project's, or a profile.
type Layer struct {
	Name  string `json:"name"`
	Rules []Rule `json:"rules"`
	// Exclusive denies whatever none of the layer's own rules match.
	Exclusive bool `json:"exclusive"`

	// The fields below apply only in a narrowing layer. Tools, unless nil, lists the only tools allowed.
	// Ungranted matches the actions that stored grants do not confirm.
	Tools     []string `json:"tools,omitempty"`
	Scopes    []Scope  `json:"scopes,omitempty"`
	Ungranted []Rule   `json:"ungranted,omitempty"`
	// Withheld names tools that stay off, whichever other layer lists them.
	Withheld []string `json:"withheld,omitempty"`
	// ReadOnly denies programs' connections, and the MCP tools that the user has not listed as read-only.
	ReadOnly bool `json:"-"`
}

// BuiltIn lists the built-in rules for a person to read. Under defaults = false
// only those for the product's own records remain.
func BuiltIn(exclusive bool) []Rule {
	var rules []Rule
	for _, info := range kinds {
		rule, ok := builtInRule(Action{Kind: info.kind})
		if !ok || exclusive && !info.kind.has(bookkeeping|unblockable) {
			continue
		}
		if info.kind == Model {
			local, _ := builtInRule(Action{Kind: Model, Target: "localhost"})
			local.Target, rule.Target = "(this machine)", "(elsewhere)"
			rules = append(rules, local)
		}
		rules = append(rules, rule)
	}
	return rules
}

func builtInRule(a Action) (Rule, bool) {
	rule := Rule{ID: "builtin:" + string(a.Kind), Kind: a.Kind, Effect: a.Kind.info().builtIn}
	switch {
	case a.Kind == Model && OnThisMachine(a.Target):
		rule.Reason = "The model runs on this machine."
	case a.Kind == Model:
		rule.ID, rule.Effect = "builtin:model-remote", Confirm
		rule.Reason = "Project text would leave this machine."
	case rule.Effect == Allow:
		rule.Reason = "This is allowed by default."
	default:
		rule.Reason = "This needs a confirmation by default."
	}
	return rule, rule.Effect != ""
}

// strictest returns the layer's deciding rule. Ties go to the first name in
// alphabetical order, so that the order of rules never shows in a decision.
func (l Layer) strictest(a Action, place Place) (deciding Rule, found bool) {
	for _, rule := range l.Rules {
		if !rule.covers(a.Kind) {
			continue
		}
		if !matches(rule.Target, a, place, rule.Effect != Allow) {
			continue
		}
		if !found || rule.Effect.Stricter(deciding.Effect) ||
			rule.Effect == deciding.Effect && rule.Name()+"\x00"+rule.Reason < deciding.Name()+"\x00"+deciding.Reason {
			deciding, found = rule, true
		}
	}
	return deciding, found
}
