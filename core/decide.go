package core

import (
	"cmp"
	"errors"
	"strings"

	"localagent/core/fault"
	"localagent/core/rules"
	"localagent/core/stop"
	"localagent/policy"
)

// Authority reads the policy, the grants, the approval and the stop as they are
// now. Whatever cannot be read counts against the asker.
func (s *Session) Authority() *policy.State {
	state := &policy.State{Place: s.Project.Place(), Now: s.Now(), ByPerson: s.Origin.Person(), Stopped: stop.Read(s.Data).Engaged}
	var narrowing policy.Layer
	var userErr, approvalErr, projectErr error
	state.User, userErr = rules.User(s.Data)
	state.Approved, approvalErr = s.Project.Approval().Holds()
	// Damaged grants grant nothing; `grant list` and `doctor` name the damage.
	state.Grants, _ = rules.Grants(s.Data)
	unconfirmed, unconfirmedErr := rules.LoadUnconfirmed(s.Data)
	state.Approved = state.Approved && unconfirmed.ApprovalOf(s.Project.Root).Empty()
	if state.Approved {
		narrowing, projectErr = rules.OfProject(s.Project)
	}
	if err := cmp.Or(userErr, projectErr, approvalErr, unconfirmedErr); err != nil {
		broken := fault.From(err)
		state.Broken = strings.TrimSpace(broken.Message + " " + broken.Hint)
	}
	state.Narrowing = append([]policy.Layer{narrowing}, s.Narrowing...)
	unconfirmed.Withhold(state)
	own, pinned := s.Run.Grants()
	state.RunGrants, state.Grants, state.Tainted = own, append(state.Grants, pinned...), s.Run.Tainted()
	return state
}

// Approved reports whether a person has approved the session's project.
func (s *Session) Approved() (bool, error) {
	approved, err := s.Project.Approval().Holds()
	if !approved {
		return false, err
	}
	unconfirmed, err := rules.LoadUnconfirmed(s.Data)
	return err == nil && unconfirmed.ApprovalOf(s.Project.Root).Empty(), err
}

func decideAll(state *policy.State, actions []policy.Action) []Decided {
	decided := make([]Decided, 0, len(actions))
	seen := make(map[policy.Action]bool, len(actions))
	for _, action := range actions {
		if !seen[action] {
			seen[action] = true
			decided = append(decided, Decided{action, state.Decide(action)})
		}
	}
	return decided
}

// ErrUnapproved is the cause of a denial that approving the project would lift.
var ErrUnapproved = errors.New("not an approved project")

// Unapproved is the denial of work in a project that has not been approved.
func (s *Session) Unapproved() error {
	return fault.New(fault.Denied, "%s is %w.", s.Project.Root, ErrUnapproved).
		WithHint("Approve it, in that folder, with: localagent project approve .")
}

// denial words a deny for whoever asked.
func (s *Session) denial(d Decided) error {
	what := d.Action.String()
	if d.Via != "" {
		what = string(d.Kind) + " " + d.Via + ", which leads to " + d.Target
	}
	denied := fault.New(fault.Denied, "Denied: %s. %s (rule %s)", what, d.Reason, d.Rule)
	switch d.Rule {
	case policy.RuleStop:
		return stop.Err()
	case policy.RuleBroken:
		return fault.New(fault.Denied, "Everything is denied until this is fixed: %s", d.Reason).
			WithHint("Then check it with: localagent policy check")
	case policy.RuleUnapproved:
		return s.Unapproved()
	case policy.RuleOutside:
		return denied.WithHint("Use a path inside the project, relative to its root.")
	case policy.RuleCredential, policy.RuleProtected, policy.RulePersonal:
		if d.Rule == policy.RuleCredential && policy.Exemptible(d.Action) {
			return denied.WithHint("If it holds no secret, the user can open it with: %s", exemption(d.Action))
		}
		return denied.WithHint("No rule or grant changes this; it has to be done by hand.")
	case "scope", "tool-list":
		return denied.WithHint("See the profile with: localagent profile show NAME")
	case policy.RulePrivate, policy.RuleNone:
		if d.Kind == policy.Web && !strings.HasPrefix(d.Reason, "No rule of ") {
			return denied.WithHint("To be asked about it, add a rule: localagent policy add confirm web %s", d.Target)
		}
	case policy.RuleWindows:
		return denied.WithHint("Use another name.")
	}
	return denied.WithHint("See the rules with: localagent policy show")
}

// exemption is the command that opens a credential file to an action.
func exemption(a policy.Action) string {
	add := func(kind policy.Kind) string {
		return `localagent policy add allow ` + string(kind) + ` "` + policy.ExemptingPattern(a.Target) + `"`
	}
	if a.Kind == policy.Read {
		return add(policy.Read)
	}
	return add(policy.Read) + "; " + add(a.Kind)
}
