package setupcmd

import (
	"context"
	"slices"
	"strings"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/agent"
	"localagent/providers/choose"
	"localagent/tools/config"
	"localagent/tools/doctor"
	"localagent/tools/secrets"
)

// Operations returns the operations of doctor, config and secret, joined to the providers and the terminal.
func Operations(c *cmd.Call) []core.Operation {
	settings := config.Config{Vet: choose.Vet}
	keyring := secrets.Keyring{Passphrase: c.PassphrasePrompt}
	open := func(ctx context.Context, s *core.Session, overrides agent.Overrides) (*agent.Agent, error) {
		return c.Chooser(ctx).Open(ctx, s, overrides)
	}
	checks := doctor.Doctor{Open: open, Config: settings, Keyring: keyring}
	return slices.Concat(checks.Operations(), settings.Operations(), keyring.Operations())
}

// Doctor defines "localagent doctor".
func Doctor() cmd.Command {
	return cmd.Command{
		Name: "doctor", Operation: "doctor", Flags: append(cmd.ModelFlags(), cmd.AllowFlag()), Example: "doctor\ndoctor --json",
		Run: func(ctx context.Context, c *cmd.Call) (core.Result, error) {
			choice, err := modelChoice(c)
			if err != nil {
				return nil, err
			}
			result, err := c.Session.Do(ctx, "doctor", choice)
			if found, ok := result.(doctor.Diagnosis); ok {
				return diagnosis{found}, err
			}
			return nil, err
		},
	}
}

type diagnosis struct{ doctor.Diagnosis }

func (d diagnosis) Show(streams *terminal.Streams) {
	styles := map[string]terminal.Style{"ok": terminal.Green, "warn": terminal.Yellow, "fail": terminal.Red}
	for line := range strings.Lines(d.Text()) {
		status, _, _ := strings.Cut(line, " ")
		streams.Out.Print(styles[status], status)
		streams.Out.Print(terminal.Plain, line[len(status):])
	}
}
