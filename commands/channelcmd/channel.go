// Package channelcmd has the channel commands.
package channelcmd

import (
	"cmp"
	"context"
	"time"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/secret"
	"localagent/core/settings"
	"localagent/policy"
	"localagent/tools/channels/telegram"
)

const defaultExpiry = time.Hour

// Command defines "localagent channel".
func Command() cmd.Command {
	return cmd.Command{Name: "channel", Summary: "Hear of runs through ntfy, and give tasks through Telegram.", Members: []cmd.Command{
		{Name: "add", Summary: "Turn a channel on.", Members: []cmd.Command{
			{Name: "ntfy", Operation: "channel.add.ntfy", Args: "URL", Example: "channel add ntfy https://ntfy.example.com/my-runs --after 1m"},
			{Name: "telegram", Operation: "channel.add.telegram", Example: "channel add telegram"},
		}},
		{Name: "list", Operation: "channel.list", Example: "channel list"},
		{Name: "remove", Operation: "channel.remove", Args: "NAME", Example: "channel remove ntfy"},
		{
			Name: "serve", Summary: "Take tasks for this project from your paired Telegram account.",
			Example: "channel serve --sandbox\nchannel serve --profile reviewer", Run: serve,
			Flags: append(cmd.ServingFlags(),
				&cli.BoolFlag{Name: "read-only", Usage: "deny every edit and command"},
				&cli.BoolFlag{Name: "sandbox", Usage: "let the model work without prompts in a private copy, and review one change at the end"},
				&cli.StringFlag{Name: "expiry", Usage: "the `TIME` for which a question can be answered; 1h by default"}),
		},
	}}
}

func serve(ctx context.Context, c *cmd.Call) (core.Result, error) {
	expiry, wrong := settings.ParseTimeout(c.Flags.String("expiry"))
	if wrong != nil {
		return nil, wrong
	}
	spec, err := c.ServingSpec(ctx)
	if err != nil {
		return nil, err
	}
	if spec.Sandbox {
		// The flag is the person's consent, which a channel cannot give.
		spec.Allow = append(spec.Allow, string(policy.Sandbox))
	}
	return nil, telegram.Serve(ctx, telegram.Options{
		Engine: c.Engine(), Spec: spec, Vault: secret.Open(c.Session.Data, c.PassphrasePrompt(ctx)), Expiry: cmp.Or(expiry, defaultExpiry),
		Ready: func(pairing *telegram.Pairing) {
			c.Announce(core.Done{Message: "Taking tasks: " + pairing.Between + "."}, "Ctrl+C ends the bot.")
		},
	})
}
