package setupcmd

import (
	"context"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/runstate"
	"localagent/policy"
	"localagent/providers/choose"
)

// Model defines "localagent model".
func Model() cmd.Command {
	member := func(name, args, example string) cmd.Command {
		return cmd.Command{
			Name: name, Operation: "model." + name, Args: args, Example: example, Flags: append(cmd.ModelFlags(), cmd.AllowFlag()),
			Run: func(ctx context.Context, c *cmd.Call) (core.Result, error) {
				choice, err := modelChoice(c)
				if err != nil {
					return nil, err
				}
				return c.Session.Do(ctx, "model."+name, choice)
			},
		}
	}
	return cmd.Command{Name: "model", Summary: "List, choose, download and test models.", Members: []cmd.Command{
		member("list", "", "model list\nmodel list --provider lmstudio"),
		member("use", "NAME", "model use "+choose.SuggestedModel+"\nmodel use my-model --provider llamacpp --base-url 127.0.0.1:8081"),
		member("pull", "NAME", "model pull "+choose.SuggestedModel),
		member("check", "[NAME]", "model check\nmodel check llama3.2:3b --tool-mode json"),
	}}
}

// modelChoice reads the model that the command line names. Here --yes also covers contacting its
// server, because no model is given a task.
func modelChoice(c *cmd.Call) (choose.Choice, error) {
	named := c.Overrides()
	if err := c.CheckLimits(); err != nil {
		return choose.Choice{}, err
	}
	if _, wrong := named.Tidy(); wrong != nil {
		return choose.Choice{}, wrong
	}
	if len(c.Args) > 0 {
		if named.Model != "" && named.Model != c.Args[0] || c.Args[0] == "" {
			return choose.Choice{}, fault.New(fault.Usage, "That does not name one model.").WithHint("Give its name once, without --model.")
		}
		named.Model = c.Args[0]
	}
	err := c.Authorize()
	if c.Yes {
		c.Session.Run = runstate.New(policy.Grant{ID: "--yes", Kind: policy.Model, Project: c.Session.Project.Place().Root})
	}
	return choose.Choice{
		Model: named.Model, Provider: named.Provider, BaseURL: named.BaseURL, Context: named.Context, ToolMode: named.ToolMode,
	}, err
}
