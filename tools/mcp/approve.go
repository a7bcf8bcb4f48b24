package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/policy"
)

type approveArgs struct {
	Server   string   `json:"server" help:"the server's name"`
	Tool     []string `json:"tool,omitempty" help:"the tools; those that have changed if left out"`
	All      bool     `json:"all,omitempty" help:"every tool that it has listed"`
	ReadOnly bool     `json:"read_only,omitempty" help:"your word that these only read, so that they run without a confirmation"`
}

// chosen lists what would be approved. An earlier approval changes only for a tool that is named, or
// with --read-only.
func (args approveArgs) chosen(server string, p *pins) (chosen []approval, err error) {
	for _, name := range args.Tool {
		if p.offered(name) == nil {
			return nil, p.noTool(server, name)
		}
	}
	for _, tool := range p.Offered {
		named := slices.ContainsFunc(args.Tool, func(name string) bool { return strings.EqualFold(name, tool.Name) })
		if before := p.approval(tool.Name); named || args.All || len(args.Tool) == 0 && p.state(tool.Name) == changed {
			chosen = append(chosen, approval{tool, args.ReadOnly || !named && before != nil && before.ReadOnly})
		}
	}
	switch {
	case len(p.Offered) == 0:
		return nil, fault.New(fault.NotFound, "The MCP server %s has listed no tool.", server).
			WithHint("Ask it with: localagent mcp tools %s", server)
	case len(chosen) == 0:
		return nil, fault.New(fault.Usage, "No tool is named, and none of %s has changed.", server).
			WithHint("Name some, or add --all. See them with: localagent mcp tools %s", server)
	}
	return chosen, nil
}

// approve uses the stored tool list and starts no server, so it pins exactly the definitions that were
// shown, now or by mcp.tools.
func approve(_ context.Context, s *core.Session, args approveArgs) (*core.Plan, error) {
	v, err := loadServer(s.Data, args.Server)
	if err != nil {
		return nil, err
	}
	before, err := loadPins(s.Data, v.Name)
	if err != nil {
		return nil, err
	}
	chosen, err := args.chosen(v.Name, before)
	if err != nil {
		return nil, err
	}
	counted := present.Counted(len(chosen), "tool") + " of " + v.Name
	plan := core.Simple(policy.PolicyWrite, v.rule().ID, func(ctx context.Context, _ core.Permit) (core.Result, error) {
		if now, err := loadServer(s.Data, v.Name); err != nil || hashOf(now) != hashOf(v) {
			return nil, fault.New(fault.Stale, "Nothing was approved: %s was redefined meanwhile.", v.Name).WithHint("Run this again.")
		}
		after, err := updatePins(ctx, s.Data, v.Name, func(p *pins) error {
			for _, tool := range chosen {
				p.withdraw(tool.Name)
				p.Approved = append(p.Approved, tool)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		result := toolList{Server: v.Name, heading: "Approved " + counted + ":"}
		for _, tool := range chosen {
			result.Tools = append(result.Tools, after.entry(v.Name, tool.definition))
		}
		return result, nil
	})
	plan.Prepare = func(context.Context, core.Permit) (*core.Preview, error) {
		return showApprovals(v.Name, before, chosen, "Approve "+counted+"?"), nil
	}
	return plan, nil
}

// showApprovals previews all the text that a model could be shown.
func showApprovals(server string, before *pins, chosen []approval, question string) *core.Preview {
	shown := &core.Preview{Question: question}
	var unasked []string
	for _, tool := range chosen {
		if tool.ReadOnly {
			unasked = append(unasked, tool.Name)
		}
		if before.state(tool.Name) == changed {
			shown.Files = append(shown.Files, before.difference(server, tool.Name))
			continue
		}
		schema, _ := json.Marshal(tool.Input)
		shown.Details = append(shown.Details, fmt.Sprintf("%s: %s\n  Arguments: %s", tool.Name, tool.Description, schema))
	}
	if len(unasked) > 0 {
		shown.Warnings = []string{"A model may call these without asking, with arguments of its choice: " + strings.Join(unasked, ", ") + "."}
	}
	return shown
}
