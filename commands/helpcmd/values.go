package helpcmd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"localagent/automation"
	"localagent/commands/internal/cmd"
	"localagent/commands/internal/eval/results"
	"localagent/commands/internal/eval/suite"
	"localagent/commands/internal/shell"
	"localagent/commands/lspcmd"
	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/store"
	"localagent/memory"
	"localagent/policy"
	"localagent/providers"
	"localagent/tools/authority"
	"localagent/tools/command"
	"localagent/tools/config"
	"localagent/tools/conversations"
	"localagent/tools/mcp"
	"localagent/tools/profiles"
	"localagent/tools/secrets"
	"localagent/tools/skills"
	"localagent/workflows"
)

// valueCandidates lists the possible values of one argument or flag.
func valueCandidates(ctx context.Context, c *cmd.Call, l *cmd.Line, name string) (shell.Kind, []shell.Candidate) {
	operation := cmp.Or(l.Command.Operation, strings.Join(l.Path, "."))
	group, verb, _ := strings.Cut(operation, ".")
	from := func(list string) (shell.Kind, []shell.Candidate) {
		return shell.Words, listCandidates(ctx, c, list)
	}
	switch {
	case group == "change" && name == "id":
		status := map[string]string{"apply": "pending", "reject": "pending", "undo": "applied", "redo": "undone"}[verb]
		return shell.Words, changeCandidates(ctx, c, status)
	case verb == "new" && name == "name", operation == "skill.show" && name == "file", operation == "mcp.import" && name == "server":
		return shell.Words, nil
	case operation == "workflow.show":
		return shell.Words, append(listCandidates(ctx, c, "workflow.runs"), listCandidates(ctx, c, "workflow.list")...)
	case group == "workflow" && name == "run":
		return from("workflow.runs")
	case group == "workflow" && verb != "save" && (name == "name" || name == "from"):
		return from("workflow.list")
	case group == "skill" && name == "name":
		return from("skill.list")
	case group == "profile", name == "profile":
		return from("profile.list")
	case operation == "run_command", name == "verify":
		return from("command.list")
	case operation == "run_automation":
		return from("automation.list")
	case operation == "history.explain", name == "export":
		return from("history.runs")
	case group == "memory" && slices.Contains([]string{"id", "other", "name", "link", "supersedes"}, name):
		return from("memory.list")
	case group == "config" && name == "key":
		return from("config.get")
	case group == "secret", name == "bearer":
		return from("secret.list")
	case group == "mcp" && name == "server":
		return from("mcp.list")
	case name == "tool" && (verb == "call" || verb == "remove"):
		return shell.Words, approvedTools(ctx, c, l.Args[0])
	case group == "eval" && slices.Contains([]string{"name", "a", "b"}, name):
		return shell.Words, plainCandidates(evaluations())
	case fixedValues(group, name) != nil:
		return shell.Words, plainCandidates(fixedValues(group, name))
	case group == "history" && name == "id", name == "conversation":
		return from("history.list")
	case group == "grant" && name == "id":
		return from("grant.list")
	case name == "kind":
		return shell.Words, plainCandidates(policy.KindNames())
	case name == "allow":
		grants := plainCandidates(slices.DeleteFunc(policy.KindNames(), func(kind string) bool { return !policy.Kind(kind).Grantable() }))
		for _, command := range listCandidates(ctx, c, "command.list") {
			grants = append(grants, shell.Candidate{Word: "command:" + command.Word, Description: command.Description})
		}
		return shell.Words, grants
	case name == "provider":
		var presets []shell.Candidate
		for _, preset := range providers.Presets() {
			presets = append(presets, shell.Candidate{Word: preset.Name, Description: preset.Title})
		}
		return shell.Words, presets
	case group == "project", name == "tasks", name == "exercises", name == "writable", name == "readable":
		return shell.Folders, nil
	case slices.Contains([]string{"path", "file", "only", "patch", "target", "html", "output", "output-schema"}, name),
		group == "change" && name == "from":
		return shell.Files, nil
	}
	return shell.Words, nil
}

func fixedValues(group, name string) []string {
	switch group + " " + name {
	case "audit only":
		return []string{"refused", "asked", "changing", "failed"}
	case "audit by":
		return []string{"cli", "editor", "workflow", "model", "mcp"}
	case "memory scope":
		return []string{"session", "project", "personal"}
	case "policy effect":
		return lspcmd.ChoicesFor(nil, "rule.effect")
	case "eval kind":
		return suite.Kinds()
	}
	return nil
}

func evaluations() (names []string) {
	if data, err := store.Locate(); err == nil {
		names, _ = results.Names(data)
	}
	return names
}

// approvedTools lists a server's approved tools. Their descriptions are untrusted text, and are left out.
func approvedTools(ctx context.Context, c *cmd.Call, server string) (tools []shell.Candidate) {
	list, _ := tryList(ctx, c, "mcp.list").(mcp.ServerList)
	for _, item := range list.Servers {
		for i := 0; strings.EqualFold(item.Name, server) && i < len(item.Tools); i++ {
			tools = append(tools, shell.Candidate{Word: item.Tools[i].Name})
		}
	}
	return tools
}

func plainCandidates(words []string) (candidates []shell.Candidate) {
	for _, word := range words {
		candidates = append(candidates, shell.Candidate{Word: word})
	}
	return candidates
}

// changeCandidates offers the changes that have a status, or all of them if it is empty.
func changeCandidates(ctx context.Context, c *cmd.Call, status string) (candidates []shell.Candidate) {
	list, _ := tryList(ctx, c, "change.list").(changeset.Listing)
	for _, change := range list.Changes {
		if status != "" && change.Status != status {
			continue
		}
		description := change.Status
		for _, file := range change.Files[:min(len(change.Files), 3)] {
			description += " " + file.Path
		}
		candidates = append(candidates, shell.Candidate{Word: change.ID, Description: description})
	}
	return candidates
}

// listCandidates offers the items that a list operation returns.
func listCandidates(ctx context.Context, c *cmd.Call, operation string) (candidates []shell.Candidate) {
	add := func(word, description string) {
		candidates = append(candidates, shell.Candidate{Word: word, Description: description})
	}
	switch list := tryList(ctx, c, operation).(type) {
	case authority.GrantList:
		for _, grant := range list.Grants {
			add(grant.ID, "")
		}
	case automation.Listing:
		for _, action := range list.Actions {
			if action.Available {
				add(action.ID, action.Description)
			}
		}
	case command.Listing:
		for _, command := range list.Commands {
			add(command.Name, strings.Join(command.Argv, " "))
		}
	case config.Listing:
		for _, setting := range list.Settings {
			add(setting.Key, setting.Help)
		}
	case conversations.Listing:
		for _, conversation := range list.Conversations {
			add(conversation.ID, conversation.Title)
		}
	case conversations.RunList:
		for _, run := range list.Runs {
			add(run.Run, cmp.Or(run.Title, run.Status))
		}
	case mcp.ServerList:
		for _, server := range list.Servers {
			add(server.Name, "")
		}
	case memory.Listing:
		for _, note := range list.Notes {
			add(note.ID, note.Text)
		}
	case profiles.Listing:
		for _, profile := range list.Profiles {
			add(profile.Name, profile.Description)
		}
	case secrets.Listing:
		for _, secret := range list.Secrets {
			add(secret.Name, "")
		}
	case skills.Listing:
		for _, skill := range list.Skills {
			add(skill.Name, skill.Description)
		}
	case workflows.Listing:
		for _, workflow := range list.Workflows {
			add(workflow.Name, workflow.Description)
		}
	case workflows.RunList:
		for _, run := range list.Runs {
			add(run.ID, string(run.Status))
		}
	}
	return candidates
}

// tryList runs a list operation that the policy allows outright, with no recovery,
// question or record. Any failure only means that there is less to offer.
func tryList(ctx context.Context, c *cmd.Call, operation string) core.Result {
	if c.Session == nil {
		data, err := store.Locate()
		if err != nil || c.OpenSessionIn(data, c.Dir) != nil {
			return nil
		}
		c.Session.Watching, c.Session.Confirmer, c.Session.Observe = true, core.Unattended{}, func(core.Event) {}
	}
	decided, err := c.Session.Foresee(ctx, operation, nil)
	if err != nil || slices.ContainsFunc(decided, func(d core.Decided) bool { return d.Effect != policy.Allow }) {
		return nil
	}
	result, _ := c.Session.Do(ctx, operation, nil)
	return result
}
