// Package workflows runs saved recipes, one step at a time, each through the
// pipeline. Only a person starts one. It never decides what is allowed, and
// never lets a filled-in value choose a tool or add an argument.
package workflows

import (
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/policy"
)

// service is what the workflow operations are given by the program.
type service struct {
	engine *engine.Engine
	// overrides is the person's choice of a model for every agent step.
	overrides func() agent.Overrides
}

const (
	commandTool       = "run_command"
	questionOperation = "workflow.question"
)

// Operations returns the workflow.* operations. None is ever a model's tool.
func Operations(runner *engine.Engine, overrides func() agent.Overrides) []core.Operation {
	e := service{runner, overrides}
	return []core.Operation{
		core.Define(core.Spec{Name: "workflow.list", Summary: "List the workflows, with their inputs."}, e.describeList),
		core.Define(core.Spec{Name: "workflow.check", Summary: "Find every mistake in a workflow, or in all of them."}, e.describeCheck),
		core.Define(core.Spec{Name: "workflow.run", Summary: "Run a workflow."}, e.describeRun),
		core.Define(core.Spec{Name: "workflow.runs", Summary: "List this project's workflow runs."}, describeRuns),
		core.Define(core.Spec{Name: "workflow.show", Summary: "Show a run step by step, or print a workflow."}, e.describeShow),
		core.Define(core.Spec{Name: "workflow.pause", Summary: "Pause a run once its present step has ended."}, describePause),
		core.Define(core.Spec{
			Name: "workflow.resume", Summary: "Go on with a run that was paused, interrupted or left waiting.",
		}, e.describeResume),
		core.Define(core.Spec{Name: "workflow.cancel", Summary: "End a run now, and roll it back if its workflow says so."}, describeCancel),
		core.Define(core.Spec{Name: "workflow.approve", Summary: "Confirm in advance what one workflow, as it is now, may do here."},
			e.describeApprove),
		core.Define(core.Spec{Name: "workflow.revoke", Summary: "Take a workflow's approval back."}, describeRevoke),
		core.Define(core.Spec{Name: "workflow.new", Summary: "Write a commented workflow to edit."}, describeNew),
		core.Define(core.Spec{Name: "workflow.save", Summary: "Make a workflow of a run that went well."}, describeSave),
		core.Define(core.Spec{Name: questionOperation, Internal: true}, describeQuestion),
	}
}

// controlActions is the action of whatever starts or steers a run. The policy lets only a
// person write state, so no model and no workflow can do either.
func controlActions(target string) []policy.Action {
	return []policy.Action{{Kind: policy.StateWrite, Target: "workflow " + target}}
}
