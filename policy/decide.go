package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// The names of the checks that are code and not rules.
const (
	RuleStop       = "emergency-stop"
	RuleBroken     = "broken-policy"
	RuleUnapproved = "project-not-approved"
	RuleOutside    = "outside-project"
	RuleCredential = "credential-file"
	RuleProtected  = "protected-folder"
	RuleWindows    = "windows-name"
	RulePersonal   = "person-only"
	RuleFloor      = "floor"
	RuleNone       = "no-rule"
	RuleSandbox    = "sandbox"
)

// Decision is the answer for one action, with what gave it.
type Decision struct {
	Effect Effect `json:"effect"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// Granted is set when a grant stands in for a confirmation.
	Granted bool `json:"granted,omitempty"`
}

// State is everything that a decision depends on.
type State struct {
	Place
	Now      time.Time
	Stopped  bool
	Approved bool
	// ByPerson is set when a person, not a model or a workflow, is asking.
	ByPerson bool
	// Broken says what is wrong with a policy file, if anything is.
	Broken string
	// User adds to the built-in rules, or replaces them when Exclusive.
	User Layer
	// Narrowing layers can only make a decision stricter.
	Narrowing []Layer
	// RunGrants last for one run. Grants are stored, and stop applying once
	// the run is Tainted by web or MCP content.
	RunGrants, Grants []Grant
	Tainted           bool
}

// Decide says whether an action may happen.
func (s *State) Decide(a Action) Decision {
	if a.Kind.has(personal) && !s.ByPerson {
		return Decision{Effect: Deny, Rule: RulePersonal, Reason: "Only a person can do this."}
	}
	if a.Kind.has(unblockable) {
		rule, _ := builtInRule(a)
		return Decision{Effect: rule.Effect, Rule: rule.ID, Reason: "No rule or stop can block this."}
	}
	if rule, reason := s.fixedDenial(a); rule != "" {
		return Decision{Effect: Deny, Rule: rule, Reason: reason}
	}
	decision := s.byRules(a)
	if decision.Effect != Deny && s.isUnlistedPrivate(a) {
		return Decision{Effect: Deny, Rule: RulePrivate, Reason: "That address is not public, and no rule names it."}
	}
	if decision.Effect == Allow && a.OnFloor() {
		reason := fmt.Sprintf("The rule %s allows this, but %s always needs a confirmation or a grant.", decision.Rule, a.Kind)
		decision = Decision{Effect: Confirm, Rule: RuleFloor, Reason: reason}
	}
	if decision.Effect == Confirm && a.Contained {
		return Decision{Effect: Allow, Rule: RuleSandbox, Reason: "Its whole effect stays in a sandbox."}
	}
	if decision.Effect == Confirm && (!a.Opaque || !Credential(a.Target)) {
		if grant, ok := s.grantFor(a); ok {
			return Decision{Effect: Allow, Rule: "grant:" + grant.ID, Reason: "This was confirmed in advance.", Granted: true}
		}
	}
	return decision
}

// fixedDenial applies the checks that come before the rules and grants.
func (s *State) fixedDenial(a Action) (rule, reason string) {
	switch {
	case s.Stopped && a.Kind.Stoppable(s.ByPerson):
		return RuleStop, "The emergency stop is engaged."
	case s.Broken != "":
		return RuleBroken, s.Broken
	case a.Kind.has(inProject) && !s.Approved:
		return RuleUnapproved, s.Root + " is not an approved project."
	case a.Kind == MemoryWrite && !s.ByPerson:
		return RulePersonal, "A model can only suggest a note."
	case !a.Kind.OnPath():
		return "", ""
	case Outside(a.Target):
		return RuleOutside, "The path leads outside the project."
	case (Credential(a.Target) || a.Via != "" && Credential(a.Via)) && !s.exempts(a) && (!a.Opaque || a.Kind == Read):
		return RuleCredential, "Credential files are never read or changed."
	case a.Kind != Read && !s.ByPerson && (Protected(a.Target) || Protected(a.Via)):
		return RuleProtected, "Only a person can change what is in .git or .localagent."
	}
	if s.Windows {
		if reason := windowsNameProblem(a.Target); reason != "" {
			return RuleWindows, reason
		}
	}
	return "", ""
}

func (s *State) byRules(a Action) Decision {
	rule, found := s.User.strictest(a, s.Place)
	source := s.User.Name
	if builtIn, ok := builtInRule(a); ok && (!s.User.Exclusive || a.Kind.has(bookkeeping)) {
		if !found || builtIn.Effect.Stricter(rule.Effect) {
			rule, found = builtIn, true
		}
	}
	if !found && a.Kind == Web && a.ByProgram && !s.User.Exclusive {
		rule, found = Rule{ID: "builtin:web-sandbox", Effect: Confirm, Reason: "Each host needs a confirmation by default."}, true
	}
	if !found {
		return Decision{Effect: Deny, Rule: RuleNone, Reason: fmt.Sprintf("No rule allows %s.", a.Kind)}
	}
	for _, layer := range s.Narrowing {
		narrower, matched := layer.narrowest(a, s.Place)
		if !matched && layer.Exclusive && !a.Kind.has(bookkeeping) {
			narrower, matched = Rule{ID: RuleNone, Effect: Deny, Reason: fmt.Sprintf("No rule of %s allows this.", layer.Name)}, true
		}
		if matched && narrower.Effect.Stricter(rule.Effect) {
			rule, source = narrower, layer.Name
		}
	}
	if rule.Effect.Stricter(Confirm) {
		rule.Effect = Deny
	}
	return Decision{Effect: rule.Effect, Rule: rule.Name(), Reason: cmp.Or(rule.Reason, "A rule of "+source+" says so.")}
}

func (s *State) grantFor(a Action) (Grant, bool) {
	for _, grant := range s.RunGrants {
		if grant.confirms(a, s.Place, s.Now) {
			return grant, true
		}
	}
	for _, grant := range s.Grants {
		if !s.Tainted && grant.confirms(a, s.Place, s.Now) && !s.ignoresStoredGrants(a) {
			return grant, true
		}
	}
	return Grant{}, false
}

// WhollyDenies reports whether the rules deny a kind for every target, so that
// a tool for it would only waste a model's attention.
func (s *State) WhollyDenies(kind Kind) bool {
	hasBuiltIn := kind.info().builtIn != "" && (!s.User.Exclusive || kind.has(bookkeeping))
	if s.User.shuts(kind, !hasBuiltIn) {
		return true
	}
	for _, layer := range s.Narrowing {
		if layer.shuts(kind, layer.Exclusive && !kind.has(bookkeeping)) {
			return true
		}
	}
	return false
}

func (l Layer) shuts(kind Kind, needsRule bool) bool {
	for _, rule := range l.Rules {
		if !rule.covers(kind) {
			continue
		}
		if rule.Effect != Deny {
			needsRule = false
		} else if rule.Target == "" || rule.Target == "*" || rule.Target == "**" {
			return true
		}
	}
	return needsRule
}

// LimitsReading reports whether a rule or a scope keeps any path from being read outright.
func (s *State) LimitsReading() bool {
	limits := func(r Rule) bool { return r.covers(Read) && r.Effect != Allow }
	return slices.ContainsFunc(append([]Layer{s.User}, s.Narrowing...), func(l Layer) bool {
		return l.Exclusive || len(l.Scopes) > 0 || slices.ContainsFunc(l.Rules, limits)
	})
}

// Enables reports whether the user's own rules name the kind without denying
// it, which is how an optional tool is turned on.
func (s *State) Enables(kind Kind) bool {
	for _, rule := range s.User.Rules {
		if rule.Kind == kind && rule.Effect != Deny {
			return true
		}
	}
	return false
}
