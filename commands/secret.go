package commands

import (
	"context"

	"localagent/core"
	"localagent/tools/setup"
)

func secretCommand() subcommand {
	const surplus = "A key is never an argument, so nothing was done. If that was one, it may now be in your shell's history."
	return subcommand{name: "secret", summary: "Keep API keys in the system's keyring.", sub: []subcommand{
		{
			name: "set", operation: "secret.set", args: "NAME", surplus: surplus,
			example: "secret set openai\nsecret set openai --yes < key.txt",
			run:     func(ctx context.Context, c *call) (core.Result, error) { return c.storeKey(ctx, c.args[0]) },
		},
		{name: "list", operation: "secret.list", surplus: surplus, example: "secret list"},
		{name: "delete", operation: "secret.delete", args: "NAME", surplus: surplus, example: "secret delete openai"},
	}}
}

func (c *call) storeKey(ctx context.Context, name string) (core.Result, error) {
	const longestInput = 64 << 10
	result, err := setup.StoreKey(ctx, c.session, name, func(ctx context.Context) ([]byte, error) {
		if !c.streams.InIsTerminal() {
			return c.standardInput(ctx, longestInput)
		}
		key, err := c.streams.Hidden(ctx, "Key:")
		return []byte(key), err
	})
	c.proved = err == nil && c.passphrase != ""
	return result, err
}
