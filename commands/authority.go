package commands

import (
	"context"
	"strings"

	"localagent/core"
	"localagent/policy"
)

func projectCommand() subcommand {
	return subcommand{name: "project", summary: "Choose which folders may be worked in.", sub: []subcommand{
		{name: "approve", operation: "project.approve", args: "[PATH]", example: "project approve ."},
		{name: "revoke", operation: "project.revoke", args: "[PATH]", example: "project revoke ."},
		{name: "list", operation: "project.list", example: "project list"},
		{name: "status", operation: "project.status", example: "project status"},
	}}
}

func stopCommand() subcommand {
	return subcommand{name: "stop", summary: "The emergency stop. On its own, this engages it.", byDefault: "engage", sub: []subcommand{
		{name: "engage", operation: "stop.engage", example: `stop --reason "wrong folder"`},
		{name: "status", operation: "stop.status", example: "stop status"},
		{name: "release", operation: "stop.release", example: "stop release"},
	}}
}

func policyCommand() subcommand {
	return subcommand{name: "policy", summary: "See, check and add to the rules.", sub: []subcommand{
		{name: "show", operation: "policy.show", example: "policy show"},
		{name: "check", operation: "policy.check", example: "policy check"},
		{name: "add", operation: "policy.add", args: "[EFFECT] [KIND] [TARGET]", alsoFlags: true,
			example: "policy add deny write \"db/migrations/**\" --reason \"Written by hand.\"\npolicy add --effect confirm --kind delete"},
		{name: "explain", operation: "policy.explain", args: "KIND [TARGET]", example: "policy explain write src/main.go", run: explain},
	}}
}

func explain(ctx context.Context, c *call) (core.Result, error) {
	args := map[string]any{"kind": c.args[0]}
	if len(c.args) > 1 {
		if args["target"] = c.args[1]; policy.Kind(strings.ToLower(c.args[0])).OnPath() {
			args["target"] = c.path(c.args[1])
		}
	}
	return c.session.Do(ctx, "policy.explain", args)
}

func grantCommand() subcommand {
	return subcommand{name: "grant", summary: "Confirm things in advance, and take that back.", sub: []subcommand{
		{name: "list", operation: "grant.list", example: "grant list --all"},
		{name: "add", operation: "grant.add", args: "KIND [TARGET]", example: "grant add command test\ngrant add write \"src/**\" --expires 8h"},
		{name: "revoke", operation: "grant.revoke", args: "[ID]", example: "grant revoke g3fa91c\ngrant revoke --all"},
	}}
}

func auditCommand() subcommand {
	return subcommand{name: "audit", summary: "Read and verify the record of what happened.", sub: []subcommand{
		{name: "tail", operation: "audit.tail", aliases: map[string]string{"lines": "n"}, example: "audit tail -n 50"},
		{name: "show", operation: "audit.show", args: "[ID]", example: "audit show 42\naudit show r1c9e04d7"},
		{name: "search", operation: "audit.search", args: "[WORDS...]", example: "audit search migrations --only refused"},
		{name: "verify", operation: "audit.verify", example: "audit verify"},
	}}
}
