package cmd

import (
	"context"
	"slices"

	"github.com/urfave/cli/v2"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/settings"
	"localagent/providers/choose"
	"localagent/tools/authority"
	"localagent/tools/command"
)

// ModelFlags say which model to use.
func ModelFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "provider", Usage: "a preset such as ollama or openai, or a `NAME` from the settings"},
		&cli.StringFlag{Name: "base-url", Usage: "the server's `ADDRESS`"},
		&cli.StringFlag{Name: "model", Usage: "the model's `NAME`"},
		&cli.IntFlag{Name: "context", Base: 10, Usage: "the context window, in `TOKENS`"},
		&cli.StringFlag{Name: "tool-mode", Usage: "how the model calls tools: `auto|native|json|text`"},
	}
}

// AgentFlags are shared by every command that gives a model a task.
func AgentFlags() []cli.Flag {
	return slices.Concat(ModelFlags(), []cli.Flag{
		&cli.StringFlag{Name: "profile", Usage: "work under the profile `NAME`, such as reviewer; auto picks one"},
		&cli.StringSliceFlag{Name: "file", KeepSpace: true, Usage: "give the model this `PATH` with the task; repeatable"},
		&cli.BoolFlag{Name: "continue", Aliases: []string{"c"}, Usage: "go on with this project's latest conversation"},
		&cli.StringFlag{Name: "conversation", Usage: "go on with the conversation `ID`"},
		&cli.IntFlag{Name: "max-steps", Base: 10, Usage: "the most requests to the model; by default, as many as make progress"},
		&cli.IntFlag{Name: "max-tokens", Base: 10, Usage: "the longest reply, in `TOKENS`"},
		&cli.StringFlag{Name: "timeout", Usage: "the longest `TIME` for the run, prompts aside; 1h by default"},
		&cli.BoolFlag{Name: "todo", Usage: "have the model keep a to-do list; with --continue, a plan's steps start it"},
		ThinkingFlag(),
		&cli.BoolFlag{Name: "show-reasoning", Usage: "show the model's reasoning, dimmed"},
		&cli.BoolFlag{Name: "bare", Usage: "turn off the harness's repairs and corrections, to measure them"},
	})
}

// ThinkingFlag is --thinking, which Overrides reads.
func ThinkingFlag() cli.Flag {
	return &cli.StringFlag{Name: "thinking", Usage: "whether the model reasons before it answers: `on|off|auto`"}
}

// AuthorityFlags widen or narrow what one run may do.
func AuthorityFlags() []cli.Flag {
	return []cli.Flag{
		AllowFlag(),
		&cli.BoolFlag{Name: "read-only", Usage: "deny every edit and command"},
		&cli.BoolFlag{Name: "preview", Usage: "propose changes, and never apply them"},
	}
}

// AllowFlag is --allow, which Authority reads.
func AllowFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "allow", Usage: "confirm `KIND[:TARGET]` in advance, for this run; repeatable"}
}

// Engine returns the process's one engine.
func (c *Call) Engine() *engine.Engine {
	if c.engine == nil {
		open := func(ctx context.Context, s *core.Session, overrides agent.Overrides) (*agent.Agent, error) {
			return c.Chooser(ctx).Open(ctx, s, overrides)
		}
		c.engine = &engine.Engine{Open: open, Grants: authority.ParseGrants, Commands: command.Actions, Watch: c.Notifier.Watch}
	}
	return c.engine
}

// Authority is what --allow, --read-only and --preview ask for.
func (c *Call) Authority() engine.Authority {
	return engine.Authority{Allow: c.Flags.StringSlice("allow"), ReadOnly: c.Flags.Bool("read-only"), Preview: c.Flags.Bool("preview")}
}

// Authorize puts the session in a run with that authority, for a command that has no RunSpec.
func (c *Call) Authorize() error {
	session, err := c.Engine().Authorize(c.Session, c.Authority())
	if err == nil {
		c.Session = session
	}
	return err
}

// CheckLimits refuses a limit of 0, which Overrides could not tell from one that was left out.
func (c *Call) CheckLimits() error {
	for _, name := range []string{"max-steps", "max-tokens", "context"} {
		if c.Flags.IsSet(name) && c.Flags.Int(name) < 1 {
			return fault.New(fault.Usage, "--%s cannot be %d.", name, c.Flags.Int(name)).WithHint("Use 1 or more.")
		}
	}
	return nil
}

// Overrides is what the flags say of the model, the profile and the limits. A flag that the command lacks is zero.
func (c *Call) Overrides() agent.Overrides {
	return agent.Overrides{
		Provider: c.Flags.String("provider"), BaseURL: c.Flags.String("base-url"), Model: c.Flags.String("model"),
		MaxSteps: c.Flags.Int("max-steps"), Timeout: c.Flags.String("timeout"), Profile: c.Flags.String("profile"),
		Tuning: settings.Tuning{
			Context: c.Flags.Int("context"), MaxTokens: c.Flags.Int("max-tokens"),
			ToolMode: c.Flags.String("tool-mode"), Thinking: c.Flags.String("thinking"),
		},
	}
}

// Chooser opens models, and asks for the keyring's passphrase where there is a terminal.
func (c *Call) Chooser(ctx context.Context) choose.Chooser {
	if !c.Streams.Interactive() {
		return choose.Chooser{}
	}
	return choose.Chooser{Passphrase: func(prompt string) (_ string, err error) {
		if !c.PassphraseVerified {
			c.Progress.Settle()
			c.Passphrase, err = c.Streams.Hidden(ctx, prompt)
		}
		return c.Passphrase, err
	}}
}

// PassphrasePrompt returns what asks for the keyring's passphrase, or nil when there is nobody to ask.
func (c *Call) PassphrasePrompt(ctx context.Context) func(prompt string) (string, error) {
	return c.Chooser(ctx).Passphrase
}

// EventsFlag is --events.
func EventsFlag() cli.Flag {
	return &cli.BoolFlag{Name: "events", Usage: "print what happens as JSON Lines, the result last"}
}
