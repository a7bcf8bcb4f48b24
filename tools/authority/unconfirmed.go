package authority

import (
	"context"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/rules"
	"localagent/policy"
)

// confirmation is the result of policy.confirm.
type confirmation struct {
	Confirmed []string `json:"confirmed"`
}

func (c confirmation) Text() string {
	if len(c.Confirmed) == 0 {
		return "Nothing waits for a confirmation."
	}
	return "Confirmed:\n" + strings.Join(c.Confirmed, "\n")
}

func confirmAuthority(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	shown, err := rules.LoadUnconfirmed(s.Data)
	if err != nil {
		return nil, err
	}
	if shown.Empty() {
		return core.Simple(policy.Status, "policy", func(context.Context, core.Permit) (core.Result, error) {
			return confirmation{[]string{}}, nil
		}), nil
	}
	return core.Simple(policy.PolicyWrite, "unconfirmed", func(context.Context, core.Permit) (core.Result, error) {
		if err := rules.Confirm(s.Data, shown); err != nil {
			return nil, err
		}
		if left, err := rules.LoadUnconfirmed(s.Data); err != nil || !left.Empty() {
			return nil, fault.New(fault.Stale, "Not all is confirmed, since a command with no fence is running or has just run.").
				WithHint("When it has ended, run this again: localagent policy confirm")
		}
		return confirmation{shown.Lines()}, nil
	}).Asking("These appeared while a command ran with no fence. Were they your doing?", shown.Lines()...), nil
}

// unconfirmedWarning says what has no effect yet, or is "".
func unconfirmedWarning(s *core.Session) string {
	unconfirmed, _ := rules.LoadUnconfirmed(s.Data) // an error denies everything, and says why
	return unconfirmed.Warning()
}
