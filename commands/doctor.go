package commands

import (
	"context"
	"strings"

	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/agent"
	"localagent/providers/choose"
	"localagent/tools/setup"
)

// setup joins the settings, secrets and doctor to the providers and the terminal.
func (c *call) setup() setup.Setup {
	return setup.Setup{
		Open: func(ctx context.Context, s *core.Session, wish agent.Wish) (*agent.Agent, error) {
			return c.chooser(ctx).Open(ctx, s, wish)
		},
		Vet:        choose.Vet,
		Passphrase: func(ctx context.Context) func(string) (string, error) { return c.chooser(ctx).Passphrase },
	}
}

func doctorCommand() subcommand {
	return subcommand{
		name: "doctor", operation: "doctor", flags: append(modelFlags(), allowFlag()), example: "doctor\ndoctor --json",
		run: func(ctx context.Context, c *call) (core.Result, error) {
			choice, err := c.choice()
			if err != nil {
				return nil, err
			}
			result, err := c.session.Do(ctx, "doctor", choice)
			if found, ok := result.(setup.Diagnosis); ok {
				return diagnosis{found}, err
			}
			return nil, err
		},
	}
}

type diagnosis struct{ setup.Diagnosis }

func (d diagnosis) show(streams *terminal.Streams) {
	styles := map[string]terminal.Style{"ok": terminal.Green, "warn": terminal.Yellow, "fail": terminal.Red}
	for line := range strings.Lines(d.Text()) {
		status, _, _ := strings.Cut(line, " ")
		streams.Out.Print(styles[status], status)
		streams.Out.Print(terminal.Plain, line[len(status):])
	}
}
