package mcp

import (
	"context"
	"errors"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/rules"
	"localagent/core/secret"
	"localagent/core/store"
	"localagent/policy"
)

type removeArgs struct {
	Server string   `json:"server" help:"the server's name"`
	Tool   []string `json:"tool,omitempty" help:"withdraw only these tools"`
}

// remove does not read the server's file, so that a broken one can go too.
func (c *Client) remove(_ context.Context, s *core.Session, args removeArgs) (*core.Plan, error) {
	v := &server{Name: store.TidyName(args.Server)}
	files, err := serverFiles(s.Data)
	switch {
	case err != nil:
		return nil, err
	case files[v.Name] == "":
		return nil, noServer(v.Name, files)
	case len(args.Tool) > 0:
		return withdraw(s, v, args.Tool), nil
	}
	stored, err := secret.Open(s.Data, nil).List()
	if err != nil {
		return nil, err
	}
	plan := &core.Plan{Actions: []policy.Action{{Kind: policy.PolicyWrite, Target: v.rule().ID}}}
	plan.Asking("Remove the MCP server "+v.Name+"?", "Its approvals, its rule and the folder that it ran in go too.")
	for _, entry := range stored {
		if strings.HasPrefix(entry.Name, secretPrefix(v.Name)) {
			plan.Actions = append(plan.Actions, policy.Action{Kind: policy.SecretWrite, Target: entry.Name})
			plan.Preview.Details = append(plan.Preview.Details, "So does the secret "+entry.Name+".")
		}
	}
	plan.Execute = func(ctx context.Context, p core.Permit) (core.Result, error) {
		c.slot(v.Name).close()
		err := errors.Join(s.Data.Remove(pinsFile(v.Name)), rules.Remove(ctx, p, s.Data, v.rule().ID))
		for _, action := range plan.Actions[1:] {
			err = errors.Join(err, c.vault(ctx, s).Delete(ctx, p, action.Target))
		}
		// The definition goes last, so that a removal that failed can be tried again.
		if err == nil {
			err = s.Data.Remove(folder + "/" + files[v.Name])
		}
		if err != nil {
			return nil, err
		}
		if all, own, err := ownFolder(s.Data, v.Name); err == nil && all.RemoveFolder(own) != nil {
			s.Notice("%s is in use, and was left.", all.Path(own))
		}
		return core.Done{Message: "Removed the MCP server " + v.Name + "."}, nil
	}
	return plan, nil
}

// withdraw only takes authority away, and so asks nobody.
func withdraw(s *core.Session, v *server, tools []string) *core.Plan {
	return core.Simple(policy.StateWrite, pinsFile(v.Name), func(ctx context.Context, _ core.Permit) (core.Result, error) {
		_, err := updatePins(ctx, s.Data, v.Name, func(p *pins) error {
			for _, tool := range tools {
				if p.approval(tool) == nil {
					return fault.New(fault.NotFound, "Nothing was withdrawn: %s has no approved tool %.80q.", v.Name, tool).
						WithHint("See them with: localagent mcp list")
				}
			}
			for _, tool := range tools {
				p.withdraw(tool)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		return core.Done{Message: "Withdrew " + present.Counted(len(tools), "tool") + " of " + v.Name + "."}, nil
	})
}
