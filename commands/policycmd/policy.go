// Package policycmd has the commands that control what may happen: project, stop, policy, grant and audit.
package policycmd

import (
	"context"
	"strings"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/policy"
)

// Project defines "localagent project".
func Project() cmd.Command {
	return cmd.Command{Name: "project", Summary: "Choose which folders may be worked in.", Members: []cmd.Command{
		{Name: "approve", Operation: "project.approve", Args: "[PATH]", Example: "project approve ."},
		{Name: "revoke", Operation: "project.revoke", Args: "[PATH]", Example: "project revoke ."},
		{Name: "list", Operation: "project.list", Example: "project list"},
		{Name: "status", Operation: "project.status", Example: "project status"},
	}}
}

// Stop defines "localagent stop".
func Stop() cmd.Command {
	return cmd.Command{Name: "stop", Summary: "The emergency stop. On its own, this engages it.",
		DefaultMember: "engage", Members: []cmd.Command{
			{Name: "engage", Operation: "stop.engage", Example: `stop --reason "wrong folder"`},
			{Name: "status", Operation: "stop.status", Example: "stop status"},
			{Name: "release", Operation: "stop.release", Example: "stop release"},
		}}
}

// Policy defines "localagent policy".
func Policy() cmd.Command {
	return cmd.Command{Name: "policy", Summary: "See, check and add to the rules.", Members: []cmd.Command{
		{Name: "show", Operation: "policy.show", Example: "policy show"},
		{Name: "check", Operation: "policy.check", Example: "policy check"},
		{Name: "add", Operation: "policy.add", Args: "[EFFECT] [KIND] [TARGET]", AlsoFlags: true,
			Example: "policy add deny write \"db/migrations/**\" --reason \"Written by hand.\"\npolicy add --effect confirm --kind delete"},
		{Name: "confirm", Operation: "policy.confirm", Example: "policy confirm"},
		{Name: "explain", Operation: "policy.explain", Args: "KIND [TARGET]", Example: "policy explain write src/main.go", Run: explain},
	}}
}

func explain(ctx context.Context, c *cmd.Call) (core.Result, error) {
	args := map[string]any{"kind": c.Args[0]}
	if len(c.Args) > 1 {
		args["target"] = c.Args[1]
		if policy.Kind(strings.ToLower(c.Args[0])).OnPath() {
			args["target"] = c.Path(c.Args[1])
		}
	}
	return c.Session.Do(ctx, "policy.explain", args)
}

// Grant defines "localagent grant".
func Grant() cmd.Command {
	return cmd.Command{Name: "grant", Summary: "Confirm things in advance, and take that back.", Members: []cmd.Command{
		{Name: "list", Operation: "grant.list", Example: "grant list --all"},
		{Name: "add", Operation: "grant.add", Args: "KIND [TARGET]", Example: "grant add command test\ngrant add write \"src/**\" --expires 8h"},
		{Name: "revoke", Operation: "grant.revoke", Args: "[ID]", Example: "grant revoke g3fa91c\ngrant revoke --all"},
	}}
}

// Audit defines "localagent audit".
func Audit() cmd.Command {
	return cmd.Command{Name: "audit", Summary: "Read and verify the record of what happened.", Members: []cmd.Command{
		{Name: "tail", Operation: "audit.tail", Aliases: map[string]string{"lines": "n"}, Example: "audit tail -n 50"},
		{Name: "show", Operation: "audit.show", Args: "[ID]", Example: "audit show 42\naudit show r1c9e04d7"},
		{Name: "search", Operation: "audit.search", Args: "[WORDS...]", Example: "audit search migrations --only refused"},
		{Name: "verify", Operation: "audit.verify", Example: "audit verify"},
	}}
}
