package setupcmd

import (
	"context"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/tools/secrets"
)

// Secret defines "localagent secret".
func Secret() cmd.Command {
	const surplus = "A key is never an argument, so nothing was done. If that was one, it may now be in your shell's history."
	return cmd.Command{Name: "secret", Summary: "Keep API keys in the system's keyring.", Members: []cmd.Command{
		{
			Name: "set", Operation: "secret.set", Args: "NAME", ExtraArgMessage: surplus,
			Example: "secret set openai\nsecret set openai --yes < key.txt",
			Run:     func(ctx context.Context, c *cmd.Call) (core.Result, error) { return storeKey(ctx, c, c.Args[0]) },
		},
		{Name: "list", Operation: "secret.list", ExtraArgMessage: surplus, Example: "secret list"},
		{Name: "delete", Operation: "secret.delete", Args: "NAME", ExtraArgMessage: surplus, Example: "secret delete openai"},
	}}
}

func storeKey(ctx context.Context, c *cmd.Call, name string) (core.Result, error) {
	const longestInput = 64 << 10
	result, err := secrets.StoreKey(ctx, c.Session, name, func(ctx context.Context) ([]byte, error) {
		if !c.Streams.InIsTerminal() {
			return c.ReadStdin(ctx, longestInput)
		}
		key, err := c.Streams.Hidden(ctx, "Key:")
		return []byte(key), err
	})
	c.PassphraseVerified = err == nil && c.Passphrase != ""
	return result, err
}
