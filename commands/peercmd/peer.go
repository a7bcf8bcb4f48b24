// Package peercmd has the peer commands.
package peercmd

import (
	"context"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/secret"
	"localagent/tools/peerserve"
)

// Command defines "localagent peer".
func Command() cmd.Command {
	return cmd.Command{Name: "peer", Summary: "Hand tasks to other agents, and answer theirs, over A2A.", Members: []cmd.Command{
		{
			Name: "add", Operation: "peer.add", Args: "NAME URL",
			Example: `peer add billing https://agents.example.com/billing --description "Knows the billing service."`,
		},
		{Name: "list", Operation: "peer.list", Example: "peer list"},
		{Name: "ask", Operation: "peer.ask", Args: "NAME TASK...", Example: `peer ask billing "where are refunds rounded?"`},
		{Name: "remove", Operation: "peer.remove", Args: "NAME", Example: "peer remove billing"},
		{
			Name: "serve", Summary: "Answer other agents' questions about this project, on loopback. Nothing is changed or run.",
			Example: "peer serve\npeer serve --port 7420 --bearer billing", Run: serve,
			Flags: append(cmd.ServingFlags(),
				&cli.IntFlag{Name: "port", Base: 10, Usage: "the `PORT` to listen on; any free one by default"},
				&cli.StringFlag{Name: "bearer", Usage: "take the stored secret `NAME` as the token; a new one is printed by default"}),
		},
	}}
}

func serve(ctx context.Context, c *cmd.Call) (core.Result, error) {
	spec, err := c.ServingSpec(ctx)
	if err != nil {
		return nil, err
	}
	options := peerserve.Options{
		Engine: c.Engine(), Spec: spec, Version: cmd.Version().Version, Port: c.Flags.Int("port"),
		Secret: c.Flags.String("bearer"), Vault: secret.Open(c.Session.Data, c.PassphrasePrompt(ctx)),
	}
	return nil, peerserve.Serve(ctx, options, func(address peerserve.Address) {
		c.Announce(address, "Whoever has the token can read this project through the model. Ctrl+C ends the peer.")
	})
}
