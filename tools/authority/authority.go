// Package authority holds the operations that show and change what is allowed:
// projects, the policy, grants, the stop and the audit log. None is ever a
// model's tool.
package authority

import "localagent/core"

// Operations returns the package's operations.
func Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "project.approve", Summary: "Let a folder be worked in."}, approveProject),
		core.Define(core.Spec{Name: "project.revoke", Summary: "Withdraw a folder's approval and its grants."}, revokeProject),
		core.Define(core.Spec{Name: "project.list", Summary: "List the approved folders."}, listProjects),
		core.Define(core.Spec{Name: "project.status", Summary: "Say which project this is, and whether it is approved."}, projectStatus),
		core.Define(core.Spec{Name: "policy.show", Summary: "Show every rule in force here."}, showPolicy),
		core.Define(core.Spec{Name: "policy.check", Summary: "Check the policy files and the grants for mistakes."}, checkPolicy),
		core.Define(core.Spec{Name: "policy.add", Summary: "Add a rule to your policy."}, addRule),
		core.Define(core.Spec{Name: "policy.confirm", Summary: "Accept what was allowed while a command ran with no fence."},
			confirmAuthority),
		core.Define(core.Spec{Name: "policy.explain", Summary: "Say what would be decided if a model asked for an action, and why."}, explain),
		core.Define(core.Spec{Name: "grant.list", Summary: "List this project's grants."}, listGrants),
		core.Define(core.Spec{Name: "grant.add", Summary: "Confirm a kind of action in advance, in this project."}, addGrant),
		core.Define(core.Spec{Name: "grant.revoke", Summary: "Take a grant back."}, revokeGrant),
		core.Define(core.Spec{Name: "stop.engage", Summary: "End what every localagent process is doing, and deny anything new."}, engageStop),
		core.Define(core.Spec{Name: "stop.status", Summary: "Say whether the stop is engaged."}, stopStatus),
		core.Define(core.Spec{Name: "stop.release", Summary: "Let work start again. This takes a person at a prompt."}, releaseStop),
		core.Define(core.Spec{Name: "audit.tail", Summary: "Show the newest records."}, tailAudit),
		core.Define(core.Spec{Name: "audit.show", Summary: "Show one record, or those of one run or change, in full."}, showAudit),
		core.Define(core.Spec{Name: "audit.search", Summary: "Find records, newest first."}, searchAudit),
		core.Define(core.Spec{Name: "audit.verify", Summary: "Prove that no record was altered, removed or cut off."}, verifyAudit),
	}
}
