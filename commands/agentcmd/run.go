// Package agentcmd has the commands that give the agent a task: run, plan, chat, dictate and demo.
package agentcmd

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/agent/output"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/text"
)

// Run defines "localagent run".
func Run() cmd.Command {
	return cmd.Command{
		Name: "run", Summary: "Give the agent a task. Piped text comes with it, and a task of - is read from there.", Args: "TASK...",
		Example: "run \"make the failing test pass\"\nrun --sandbox \"upgrade the parser\"\nrun \"fix the parser\" --file parser.go --verify test --allow write --allow command:test",
		Flags: slices.Concat(cmd.AgentFlags(), cmd.AuthorityFlags(),
			[]cli.Flag{sandboxFlag(), verifyFlag(), attemptsFlag(), schemaFlag(), noStdinFlag(), cmd.EventsFlag()}),
		Run: func(ctx context.Context, c *cmd.Call) (core.Result, error) { return runTask(ctx, c, false) },
	}
}

// Plan defines "localagent plan".
func Plan() cmd.Command {
	return cmd.Command{
		Name: "plan", Summary: "Ask for the steps, files and risks of a task. Nothing is changed or run.", Args: "TASK...",
		Example: `plan "move the cache to Redis"`,
		Flags:   slices.Concat(cmd.AgentFlags(), []cli.Flag{cmd.AllowFlag(), noStdinFlag(), cmd.EventsFlag()}),
		Run:     func(ctx context.Context, c *cmd.Call) (core.Result, error) { return runTask(ctx, c, true) },
	}
}

func verifyFlag() cli.Flag {
	return &cli.StringFlag{Name: "verify", Usage: "run the project command `NAME` after the edits, and give failures back to the model"}
}

func schemaFlag() cli.Flag {
	return &cli.StringFlag{Name: "output-schema", Usage: "have the answer be JSON that is valid against the schema in `PATH`, or fail"}
}

// outputSchema reads the file that --output-schema names. It is nil without the flag.
func outputSchema(ctx context.Context, c *cmd.Call) (*output.Schema, error) {
	name := c.Flags.String("output-schema")
	switch {
	case !c.Flags.IsSet("output-schema"):
		return nil, nil
	case name == "":
		return nil, fault.New(fault.Usage, "--output-schema is empty.").WithHint("Name a file with a JSON schema, or leave it out.")
	}
	raw, err := c.ReadInput(ctx, name, output.MaxSchema)
	if err != nil {
		return nil, err
	}
	return output.ParseSchema(name, raw)
}

func attemptsFlag() cli.Flag {
	usage := "try up to `N` changes in a sandbox until the tests, or the --verify command, pass; a small model does so unasked"
	return &cli.IntFlag{Name: "attempts", Base: 10, Usage: usage}
}

func noStdinFlag() cli.Flag {
	return &cli.BoolFlag{Name: "no-stdin", Usage: "leave standard input alone, as in a loop that reads it"}
}

func sandboxFlag() cli.Flag {
	return &cli.BoolFlag{Name: "sandbox", Usage: "let the model work without prompts in a private copy, and review one change at the end"}
}

func runTask(ctx context.Context, c *cmd.Call, plan bool) (core.Result, error) {
	c.Events = c.Flags.Bool("events")
	if c.Events {
		c.Session.Observe = c.PrintEvent
	}
	spec, err := prepare(ctx, c)
	if err != nil {
		return nil, err
	}
	spec.OutputSchema, err = outputSchema(ctx, c)
	if err != nil {
		return nil, err
	}
	spec.Text, spec.Plan = strings.Join(c.Args, " "), plan
	if spec.Text == "-" {
		var raw []byte
		raw, err = c.ReadStdin(ctx, agent.MaxTask)
		spec.Text = text.Plain(raw)
	} else {
		err = addPiped(ctx, c, &spec.Task)
	}
	if err != nil {
		return nil, err
	}
	return runTurn(ctx, c, spec, func(engine.Event) {})
}

// prepare has the engine settle what the flags say, before any task is read. The command goes on in the run's session.
func prepare(ctx context.Context, c *cmd.Call) (engine.RunSpec, error) {
	spec := engine.RunSpec{
		Session: c.Session, Authority: c.Authority(), Overrides: c.Overrides(), Bare: c.Flags.Bool("bare"),
		Task:         agent.Task{Folder: c.Dir, Verify: c.Flags.String("verify"), Attempts: c.Flags.Int("attempts"), Todo: c.Flags.Bool("todo")},
		Conversation: c.Flags.String("conversation"), Continue: c.Flags.Bool("continue"),
	}
	spec.Sandbox, spec.OffersSandbox = c.Flags.Bool("sandbox"), c.Streams.Interactive()
	for _, name := range c.Flags.StringSlice("file") {
		spec.Files = append(spec.Files, c.Path(name))
	}
	if err := checkFlags(c); err != nil {
		return spec, err
	}
	if c.Streams.Interactive() {
		if err := engine.Approve(ctx, c.Session); err != nil {
			return spec, err
		}
	}
	spec, err := c.Engine().Prepare(ctx, spec)
	c.Session = spec.Session
	return spec, err
}

// checkFlags refuses what a RunSpec cannot tell from a flag that was left out.
func checkFlags(c *cmd.Call) error {
	empty := func(name string) bool { return c.Flags.IsSet(name) && c.Flags.String(name) == "" }
	switch {
	case c.Yes:
		return fault.New(fault.Usage, "--yes never answers for a model.").
			WithHint("Say what it may do, for example: --allow write --allow command:test")
	case empty("verify"):
		return fault.New(fault.Usage, "--verify is empty.").WithHint("Name a command, such as test, or leave it out.")
	case c.Flags.IsSet("attempts") && c.Flags.Int("attempts") == 0:
		return fault.New(fault.Usage, "There cannot be 0 attempts.").WithHint("Use 1 or more, or leave --attempts out.")
	case empty("conversation"):
		return fault.New(fault.Usage, "--conversation is empty.").
			WithHint("Give an id from localagent history list, or use --continue for the latest.")
	}
	return c.CheckLimits()
}

// runTurn runs one task, showing the reply while it is written. see gets each event once it is shown.
func runTurn(ctx context.Context, c *cmd.Call, spec engine.RunSpec, see func(engine.Event)) (core.Result, error) {
	// Only on a terminal do the model's remarks along the way share a stream with its answer.
	streamed := c.Streams.Out.IsTerminal && !c.JSON && !c.Events && spec.OutputSchema == nil
	c.Progress.Output = c.Streams.Err
	if streamed {
		c.Progress.Prose = c.Streams.Out
	} else if c.Streams.Err.IsTerminal {
		c.Progress.Prose = c.Streams.Err
	}
	outcome, err := c.Engine().Follow(ctx, spec, func(event engine.Event) {
		if event.Started != nil {
			c.Progress.Reasoning = event.Started.ShowReasoning || c.Flags.Bool("show-reasoning")
		}
		see(event)
	})
	c.Progress.Settle()
	if outcome == nil {
		return nil, err
	}
	// A script reads standard output, so an answer that does not fit its schema is kept from there.
	misfit := spec.OutputSchema != nil && outcome.Output == nil
	return runResult{outcome, streamed || misfit}, err
}

type runResult struct {
	*agent.Outcome
	streamed bool
}

func (r runResult) Show(streams *terminal.Streams) {
	if !r.streamed {
		streams.Out.Block(terminal.Plain, r.Answer)
	}
	streams.Err.Print(terminal.Plain, "\n")
	for line := range strings.Lines(r.Receipt.Text()) {
		label, rest, _ := strings.Cut(line, "  ")
		streams.Err.Print(terminal.Bold, label)
		streams.Err.Print(terminal.Plain, "  "+rest)
	}
}
