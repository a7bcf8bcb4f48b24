package core

import (
	"context"

	"localagent/policy"
)

// Foresee describes an operation and decides its actions as Do would now. It
// asks, does and records nothing.
func (s *Session) Foresee(ctx context.Context, name string, args any) ([]Decided, error) {
	e := &execution{session: s, call: Call{name, args}}
	if err := e.describe(ctx); err != nil {
		return nil, err
	}
	e.state = s.Authority()
	return e.decisions(), nil
}

// toolsIn names the tools that a model or a workflow is using in one call.
func (s *Session) toolsIn(operation *Operation, args any) (tools []string) {
	if s.Origin.Person() {
		return nil
	}
	if batch, joined := args.(Batch); joined {
		for _, call := range batch.Calls {
			tools = append(tools, call.Name)
		}
	} else if operation.Tool != NotATool {
		tools = []string{operation.Name}
	}
	return tools
}

// decisions are the policy's, made stricter by a tool list or a plan that must always be confirmed.
func (e *execution) decisions() []Decided {
	decided := decideAll(e.state, e.plan.Actions)
	for i, d := range decided {
		if e.plan.AlwaysConfirm && d.Effect == policy.Allow {
			decided[i].Decision = policy.Decision{Effect: policy.Confirm, Rule: policy.RuleFloor, Reason: "This is always put to a person."}
		}
		for _, tool := range e.tools {
			if denial, withheld := e.state.Withholds(tool); withheld && d.Effect != policy.Deny {
				decided[i].Decision = denial
			}
		}
	}
	return decided
}
