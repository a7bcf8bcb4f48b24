package commands

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v2"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/profile"
	"localagent/core/secret"
	"localagent/tools/mcpserve"
)

func mcpServeCommand() subcommand {
	return subcommand{
		name: "serve", summary: "Offer this project's tools to another agent, on standard input and output.",
		example: "mcp serve\nmcp serve --no-elicitation --allow command:test",
		flags: []cli.Flag{
			allowFlag(),
			&cli.BoolFlag{Name: "read-only", Usage: "deny every edit and command"},
			&cli.StringFlag{Name: "profile", Usage: "work under the profile `NAME`, such as reviewer"},
			&cli.BoolFlag{Name: "no-elicitation", Usage: "never take a confirmation from the client; changes wait for change apply"},
		},
		run: serveAgent,
	}
}

// serveAgent starts even in a project that is not approved, or under the stop:
// a client shows the refusal of a call, and hides why a server did not start.
func serveAgent(ctx context.Context, c *call) (core.Result, error) {
	c.json = false // standard output carries only the protocol
	if c.yes {
		return nil, fault.New(fault.Usage, "--yes never answers for another agent.").
			WithHint("Say what it may do, for example: --allow write --allow command:test")
	}
	inUse, err := profile.InUse(c.session.Data)
	if err != nil {
		return nil, err
	}
	chosen, err := profile.Load(c.session, cmp.Or(c.flags.String("profile"), inUse))
	if err != nil {
		return nil, err
	}
	if c.flags.Bool("read-only") {
		c.session.Narrowing = append(c.session.Narrowing, agent.ReadOnly())
	}
	if err := c.allow(); err != nil {
		return nil, err
	}
	secret.MaskAll(ctx, c.session)
	return nil, mcpserve.Serve(ctx, c.streams.In, c.streams.Out.File, chosen.Narrow(c.session), mcpserve.Options{
		Version: version().Version, Instructions: chosen.Instructions, NoElicitation: c.flags.Bool("no-elicitation"),
	})
}
