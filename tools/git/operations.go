// Package git reads a project's repository and makes checkpoints in it. It never
// runs a program that a repository names, never uses the network, and never
// pushes, resets, cleans or rewrites history.
package git

import (
	"localagent/core"
	"localagent/policy"
)

// Operations returns the operations on the project's repository.
func Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "git.status", Summary: "Show the branch and the files that changed.", Kind: policy.GitRead}, describeStatus),
		core.Define(core.Spec{
			Name: "git_diff", Summary: "Show what changed since the last commit.", Tool: core.OptionalTool, Kind: policy.GitRead,
			NotInSandbox: true,
		}, describeDiff),
		core.Define(core.Spec{
			Name: "git_log", Summary: "List commits, the newest first.", Tool: core.OptionalTool, Advanced: true, Kind: policy.GitRead,
		}, describeLog),
		core.Define(core.Spec{
			Name: "git_blame", Summary: "Show the commit that last changed each line of a file.",
			Tool: core.OptionalTool, Advanced: true, Kind: policy.GitRead,
		}, describeBlame),
		core.Define(core.Spec{
			Name: "git_checkpoint", Summary: "Commit the project's changes on the current branch.",
			Tool: core.OptionalTool, Kind: policy.GitCheckpoint, NotInSandbox: true,
		}, describeCheckpoint),
		core.Define(core.Spec{Name: changesOperation, Summary: "Read changes for a model.", Internal: true}, describeChanges),
		core.Define(core.Spec{Name: fixesOperation, Summary: "Read past fixes for an evaluation.", Internal: true}, describeFixes),
		core.Define(core.Spec{Name: privateOperation, Summary: "Copy the repository for a sandbox.", Internal: true}, describePrivateCopy),
	}
}

func readAction() policy.Action { return policy.Action{Kind: policy.GitRead} }
