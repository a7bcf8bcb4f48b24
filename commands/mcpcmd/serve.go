package mcpcmd

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/profile"
	"localagent/core/secret"
	"localagent/tools/mcpserve"
)

func serveCommand() cmd.Command {
	return cmd.Command{
		Name: "serve", Summary: "Offer this project's tools to another agent, on standard input and output.",
		Example: "mcp serve\nmcp serve --no-elicitation --allow command:test",
		Flags: []cli.Flag{
			cmd.AllowFlag(),
			&cli.BoolFlag{Name: "read-only", Usage: "deny every edit and command"},
			&cli.StringFlag{Name: "profile", Usage: "work under the profile `NAME`, such as reviewer"},
			&cli.BoolFlag{Name: "no-elicitation", Usage: "never take a confirmation from the client; changes wait for change apply"},
		},
		Run: serveAgent,
	}
}

// serveAgent starts even in an unapproved project, or while the stop is engaged. Clients show why a
// call was refused, but not why a server failed to start.
func serveAgent(ctx context.Context, c *cmd.Call) (core.Result, error) {
	c.JSON = false // standard output carries only the protocol
	if c.Yes {
		return nil, fault.New(fault.Usage, "--yes never answers for another agent.").
			WithHint("Say what it may do, for example: --allow write --allow command:test")
	}
	inUse, err := profile.InUse(c.Session.Data)
	if err != nil {
		return nil, err
	}
	chosen, err := profile.Load(c.Session, cmp.Or(c.Flags.String("profile"), inUse))
	if err != nil {
		return nil, err
	}
	if err := c.Authorize(); err != nil {
		return nil, err
	}
	secret.MaskAll(ctx, c.Session)
	return nil, mcpserve.Serve(ctx, c.Streams.In, c.Streams.Out.File, chosen.Narrow(c.Session), mcpserve.Options{
		Version: cmd.Version().Version, Instructions: chosen.Instructions, NoElicitation: c.Flags.Bool("no-elicitation"),
	})
}
