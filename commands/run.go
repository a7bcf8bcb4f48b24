package commands

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/text"
	"localagent/core/trail"
	"localagent/tools/command"
)

func runCommand() subcommand {
	return subcommand{
		name: "run", summary: "Give the agent a task. A task of - is read from standard input.", args: "TASK...",
		example: "run \"make the failing test pass\"\nrun \"fix the parser\" --file parser.go --verify test --allow write --allow command:test",
		flags:   slices.Concat(agentFlags(), authorityFlags(), []cli.Flag{verifyFlag(), eventsFlag()}),
		run:     func(ctx context.Context, c *call) (core.Result, error) { return c.runTask(ctx, false) },
	}
}

func planCommand() subcommand {
	return subcommand{
		name: "plan", summary: "Ask for the steps, files and risks of a task. Nothing is changed or run.", args: "TASK...",
		example: `plan "move the cache to Redis"`,
		flags:   slices.Concat(agentFlags(), []cli.Flag{allowFlag(), eventsFlag()}),
		run:     func(ctx context.Context, c *call) (core.Result, error) { return c.runTask(ctx, true) },
	}
}

func verifyFlag() cli.Flag {
	return &cli.StringFlag{Name: "verify", Usage: "run the project command `NAME` after the edits, and give failures back to the model"}
}

func eventsFlag() cli.Flag {
	return &cli.BoolFlag{Name: "events", Usage: "print what happens as JSON Lines, the result last"}
}

func (c *call) runTask(ctx context.Context, plan bool) (core.Result, error) {
	if c.events = c.flags.Bool("events"); c.events {
		c.session.Observe = c.printEvent
	}
	if err := c.startRun(ctx); err != nil {
		return nil, err
	}
	task, err := c.task(ctx, strings.Join(c.args, " "))
	if err != nil {
		return nil, err
	}
	task.Plan = plan
	conversation, err := c.conversation()
	if err != nil {
		return nil, err
	}
	worker, err := c.openAgent(ctx)
	if err != nil {
		return nil, err
	}
	return c.turn(ctx, worker, conversation, task)
}

// task adds what the flags say to a task's words.
func (c *call) task(ctx context.Context, words string) (agent.Task, error) {
	task := agent.Task{Text: words, Verify: c.flags.String("verify"), Todo: c.flags.Bool("todo")}
	if words == "-" {
		raw, err := c.standardInput(ctx, agent.MaxTask)
		if err != nil {
			return task, err
		}
		task.Text = text.Plain(raw)
	}
	for _, name := range c.flags.StringSlice("file") {
		task.Files = append(task.Files, c.path(name))
	}
	if c.flags.IsSet("verify") && task.Verify == "" {
		return task, fault.New(fault.Usage, "--verify is empty.").WithHint("Name a command, such as test, or leave it out.")
	}
	if task.Verify != "" {
		actions, err := command.Actions(c.session, task.Verify)
		if err != nil {
			return task, err
		}
		if len(actions) != 1 || c.flags.Bool("read-only") || c.flags.Bool("preview") {
			return task, fault.New(fault.Usage, "--verify runs one command, after edits.").WithHint("Use --verify test, without --read-only or --preview.")
		}
		task.Verify = actions[0].Target
	}
	return task, nil
}

func (c *call) conversation() (*history.Conversation, error) {
	if !c.flags.Bool("continue") && !c.flags.IsSet("conversation") {
		return history.New(c.session.Now()), nil
	}
	if c.flags.IsSet("conversation") && c.flags.String("conversation") == "" {
		return nil, fault.New(fault.Usage, "--conversation is empty.").WithHint("Give an id from localagent history list, or use --continue for the latest.")
	}
	id, err := history.Resolve(c.session, c.flags.String("conversation"))
	if err != nil {
		return nil, err
	}
	return history.Load(c.session, id)
}

// turn runs one task, showing the reply while it is written.
func (c *call) turn(ctx context.Context, worker *agent.Agent, conversation *history.Conversation, task agent.Task) (core.Result, error) {
	// Only on a terminal do the model's remarks along the way share a stream with its answer.
	streamed := c.streams.Out.IsTerminal && !c.json && !c.events
	c.progress.Output, c.progress.Reasoning = c.streams.Err, worker.Settings.ShowReasoning || c.flags.Bool("show-reasoning")
	if streamed {
		c.progress.Prose = c.streams.Out
	} else if c.streams.Err.IsTerminal {
		c.progress.Prose = c.streams.Err
	}
	outcome, err := worker.Run(ctx, c.session, conversation, task)
	if c.progress.Settle(); outcome == nil {
		return nil, err
	}
	return runResult{outcome, streamed}, err
}

// printEvent masks all of an event, a preview's diff too, since a stream of events usually ends in a log.
func (c *call) printEvent(event core.Event) {
	raw, err := text.JSON(event)
	if err != nil {
		event = core.Event{Type: event.Type, Error: c.session.Masked(err)}
		raw, _ = text.JSON(event)
	}
	c.printJSON(json.RawMessage(trail.MapStrings(raw, c.session.Mask.Text)))
}

type runResult struct {
	*agent.Outcome
	streamed bool
}

func (r runResult) show(streams *terminal.Streams) {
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
