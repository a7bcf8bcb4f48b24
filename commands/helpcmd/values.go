package helpcmd

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/eval/results"
	"localagent/commands/internal/eval/suite"
	"localagent/commands/internal/shell"
	"localagent/commands/lspcmd"
	"localagent/core"
	"localagent/core/store"
	"localagent/policy"
	"localagent/providers"
)

// valueCandidates lists the possible values of one argument or flag.
func valueCandidates(ctx context.Context, c *cmd.Call, l *cmd.Line, name string) (shell.Kind, []shell.Candidate) {
	operation := cmp.Or(l.Command.Operation, strings.Join(l.Path, "."))
	group, verb, _ := strings.Cut(operation, ".")
	from := func(list, field string, statuses ...string) (shell.Kind, []shell.Candidate) {
		return shell.Words, listCandidates(ctx, c, list, field, statuses...)
	}
	switch {
	case group == "change" && name == "id":
		if status := map[string]string{"apply": "pending", "reject": "pending", "undo": "applied", "redo": "undone"}[verb]; status != "" {
			return from("change.list", "changes", status)
		}
		return from("change.list", "changes")
	case verb == "new" && name == "name", operation == "skill.show" && name == "file", operation == "mcp.import" && name == "server":
		return shell.Words, nil
	case operation == "workflow.show":
		return shell.Words, append(listCandidates(ctx, c, "workflow.runs", "runs"), listCandidates(ctx, c, "workflow.list", "workflows")...)
	case group == "workflow" && name == "run":
		return from("workflow.runs", "runs")
	case group == "workflow" && verb != "save" && (name == "name" || name == "from"):
		return from("workflow.list", "workflows")
	case group == "skill" && name == "name":
		return from("skill.list", "skills")
	case group == "profile", name == "profile":
		return from("profile.list", "profiles")
	case operation == "run_command", name == "verify":
		return from("command.list", "commands")
	case operation == "run_automation":
		return from("automation.list", "actions")
	case operation == "history.explain", name == "export":
		return from("history.runs", "runs")
	case group == "memory" && (name == "id" || name == "supersedes"):
		return from("memory.list", "notes")
	case group == "config" && name == "key":
		return from("config.get", "settings")
	case group == "secret", name == "bearer":
		return from("secret.list", "secrets")
	case group == "mcp" && name == "server":
		return from("mcp.list", "servers")
	case name == "tool" && (verb == "call" || verb == "remove"):
		return shell.Words, approvedTools(ctx, c, l.Args[0])
	case group == "eval" && slices.Contains([]string{"name", "a", "b"}, name):
		return shell.Words, plainCandidates(evaluations())
	case fixedValues(group, name) != nil:
		return shell.Words, plainCandidates(fixedValues(group, name))
	case group == "history" && name == "id", name == "conversation":
		return from("history.list", "conversations")
	case group == "grant" && name == "id":
		return from("grant.list", "grants")
	case name == "kind":
		return shell.Words, plainCandidates(policy.KindNames())
	case name == "allow":
		grants := plainCandidates(slices.DeleteFunc(policy.KindNames(), func(kind string) bool { return !policy.Kind(kind).Grantable() }))
		for _, command := range listCandidates(ctx, c, "command.list", "commands") {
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
	case slices.Contains([]string{"path", "file", "only", "patch", "target", "html", "output"}, name), group == "change" && name == "from":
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
	for _, item := range listItems(ctx, c, "mcp.list", "servers") {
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

// listedItem is what completion reads of an item in a list operation's JSON.
type listedItem struct {
	ID, Name, Run, Key                     string
	Description, Title, Text, Help, Status string
	Argv                                   []string
	Files                                  []struct{ Path string }
	Tools                                  []struct{ Name string }
	Available                              *bool
}

// listItems reads one field of a list operation's result.
func listItems(ctx context.Context, c *cmd.Call, operation, field string) (items []listedItem) {
	var fields map[string]json.RawMessage
	raw, err := json.Marshal(tryList(ctx, c, operation))
	if err != nil || json.Unmarshal(raw, &fields) != nil || json.Unmarshal(fields[field], &items) != nil {
		return nil
	}
	return items
}

// listCandidates offers the items of a list operation. If statuses are given, only items with one of
// them are offered.
func listCandidates(ctx context.Context, c *cmd.Call, operation, field string, statuses ...string) (candidates []shell.Candidate) {
	for _, item := range listItems(ctx, c, operation, field) {
		if statuses != nil && !slices.Contains(statuses, item.Status) || item.Available != nil && !*item.Available {
			continue
		}
		facts := append([]string{item.Status}, item.Argv...)
		for _, file := range item.Files[:min(len(item.Files), 3)] {
			facts = append(facts, file.Path)
		}
		word := cmp.Or(item.ID, item.Run, item.Name, item.Key)
		candidates = append(candidates, shell.Candidate{Word: word, Description: cmp.Or(item.Description, item.Title, item.Text, item.Help, strings.Join(facts, " "))})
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
