package cmd

import (
	"context"
	"slices"

	"github.com/urfave/cli/v2"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/profile"
	"localagent/core/settings"
	"localagent/policy"
	"localagent/providers/choose"
	"localagent/tools/authority"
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
		&cli.IntFlag{Name: "max-steps", Base: 10, Usage: "the most requests to the model; 25 by default"},
		&cli.IntFlag{Name: "max-tokens", Base: 10, Usage: "the longest reply, in `TOKENS`"},
		&cli.StringFlag{Name: "timeout", Usage: "the longest `TIME` for the run, prompts aside; 1h by default"},
		&cli.BoolFlag{Name: "todo", Usage: "have the model keep a to-do list; with --continue, a plan's steps start it"},
		&cli.BoolFlag{Name: "show-reasoning", Usage: "show the model's reasoning, dimmed"},
		&cli.BoolFlag{Name: "bare", Usage: "turn off the harness's repairs and corrections, to measure them"},
	})
}

// AuthorityFlags widen or narrow what one run may do.
func AuthorityFlags() []cli.Flag {
	return []cli.Flag{
		AllowFlag(),
		&cli.BoolFlag{Name: "read-only", Usage: "deny every edit and command"},
		&cli.BoolFlag{Name: "preview", Usage: "propose changes, and never apply them"},
	}
}

// AllowFlag is --allow, which ApplyAllow reads.
func AllowFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "allow", Usage: "confirm `KIND[:TARGET]` in advance, for this run; repeatable"}
}

// StartRun gives the session a run with the authority that the flags ask for.
func (c *Call) StartRun(ctx context.Context) error {
	if c.Yes {
		return fault.New(fault.Usage, "--yes never answers for a model.").
			WithHint("Say what it may do, for example: --allow write --allow command:test")
	}
	if err := agent.Admit(ctx, c.Session); err != nil {
		return err
	}
	if c.Flags.Bool("read-only") {
		c.Session.Narrowing = append(c.Session.Narrowing, profile.ReadOnly())
	}
	c.Session.ProposeOnly = c.Flags.Bool("preview")
	return c.ApplyAllow()
}

// ApplyAllow starts a run with the grants of --allow.
func (c *Call) ApplyAllow() error {
	var grants []policy.Grant
	for _, spec := range c.Flags.StringSlice("allow") {
		parsed, err := authority.ParseGrants(c.Session, spec)
		if fault.Is(err, fault.NotFound) {
			// A script may allow the same commands in every project.
			c.Session.Notice("--allow %s grants nothing: %v", spec, err)
		} else if err != nil {
			return err
		}
		if len(parsed) > 0 && parsed[0].Kind == policy.Web && lacksWebRule(c.Session.Authority()) {
			c.Session.Notice("--allow %s grants nothing: the web is off. Turn it on with: localagent policy add confirm web", spec)
		}
		for _, grant := range parsed {
			grant.ID = "--allow"
			grants = append(grants, grant)
		}
	}
	c.Session.Run = core.NewRun(grants...)
	return nil
}

func lacksWebRule(state *policy.State) bool {
	return !state.Enables(policy.Web) && state.WhollyDenies(policy.Web)
}

func (c *Call) Wish() (agent.Wish, error) {
	for _, name := range []string{"max-steps", "max-tokens", "context"} {
		if c.Flags.IsSet(name) && c.Flags.Int(name) < 1 {
			return agent.Wish{}, fault.New(fault.Usage, "--%s cannot be %d.", name, c.Flags.Int(name)).WithHint("Use 1 or more.")
		}
	}
	return agent.Wish{
		Provider: c.Flags.String("provider"), BaseURL: c.Flags.String("base-url"), Model: c.Flags.String("model"),
		MaxSteps: c.Flags.Int("max-steps"), Timeout: c.Flags.String("timeout"), Profile: c.Flags.String("profile"),
		Tuning: settings.Tuning{Context: c.Flags.Int("context"), MaxTokens: c.Flags.Int("max-tokens"), ToolMode: c.Flags.String("tool-mode")},
	}, nil
}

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

func (c *Call) OpenAgent(ctx context.Context) (*agent.Agent, error) {
	wish, err := c.Wish()
	if err != nil {
		return nil, err
	}
	worker, err := c.Chooser(ctx).Open(ctx, c.Session, wish)
	if err != nil {
		return nil, err
	}
	worker.Bare = c.Flags.Bool("bare")
	return worker, nil
}

// EventsFlag is --events.
func EventsFlag() cli.Flag {
	return &cli.BoolFlag{Name: "events", Usage: "print what happens as JSON Lines, the result last"}
}
