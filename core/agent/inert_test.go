package agent

import (
	"context"

	"localagent/core"
	"localagent/policy"
)

func inertTool(name string, use core.ToolUse, kind policy.Kind) core.Operation {
	return core.Define(core.Spec{Name: name, Tool: use, Kind: kind}, func(context.Context, *core.Session, struct{}) (*core.Plan, error) {
		return core.Simple(kind, "example.test", func(context.Context, core.Permit) (core.Result, error) { return core.Done{}, nil }), nil
	})
}
