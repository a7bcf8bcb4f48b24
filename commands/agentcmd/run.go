// Package agentcmd has the commands that give the agent a task: run, plan, chat and demo.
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
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/text"
	"localagent/tools/command"
)

// Run defines "localagent run".
func Run() cmd.Command {
	return cmd.Command{
		Name: "run", Summary: "Give the agent a task. A task of - is read from standard input.", Args: "TASK...",
		Example: "run \"make the failing test pass\"\nrun \"fix the parser\" --file parser.go --verify test --allow write --allow command:test",
		Flags:   slices.Concat(cmd.AgentFlags(), cmd.AuthorityFlags(), []cli.Flag{verifyFlag(), cmd.EventsFlag()}),
		Run:     func(ctx context.Context, c *cmd.Call) (core.Result, error) { return runTask(ctx, c, false) },
	}
}

// Plan defines "localagent plan".
func Plan() cmd.Command {
	return cmd.Command{
		Name: "plan", Summary: "Ask for the steps, files and risks of a task. Nothing is changed or run.", Args: "TASK...",
		Example: `plan "move the cache to Redis"`,
		Flags:   slices.Concat(cmd.AgentFlags(), []cli.Flag{cmd.AllowFlag(), cmd.EventsFlag()}),
		Run:     func(ctx context.Context, c *cmd.Call) (core.Result, error) { return runTask(ctx, c, true) },
	}
}

func verifyFlag() cli.Flag {
	return &cli.StringFlag{Name: "verify", Usage: "run the project command `NAME` after the edits, and give failures back to the model"}
}

func runTask(ctx context.Context, c *cmd.Call, plan bool) (core.Result, error) {
	if c.Events = c.Flags.Bool("events"); c.Events {
		c.Session.Observe = c.PrintEvent
	}
	if err := c.StartRun(ctx); err != nil {
		return nil, err
	}
	task, err := taskFromFlags(ctx, c, strings.Join(c.Args, " "))
	if err != nil {
		return nil, err
	}
	task.Plan = plan
	conversation, err := openConversation(c)
	if err != nil {
		return nil, err
	}
	worker, err := c.OpenAgent(ctx)
	if err != nil {
		return nil, err
	}
	return runTurn(ctx, c, worker, conversation, task)
}

// taskFromFlags adds what the flags say to a task's words.
func taskFromFlags(ctx context.Context, c *cmd.Call, words string) (agent.Task, error) {
	task := agent.Task{Text: words, Verify: c.Flags.String("verify"), Todo: c.Flags.Bool("todo")}
	if words == "-" {
		raw, err := c.ReadStdin(ctx, agent.MaxTask)
		if err != nil {
			return task, err
		}
		task.Text = text.Plain(raw)
	}
	for _, name := range c.Flags.StringSlice("file") {
		task.Files = append(task.Files, c.Path(name))
	}
	if c.Flags.IsSet("verify") && task.Verify == "" {
		return task, fault.New(fault.Usage, "--verify is empty.").WithHint("Name a command, such as test, or leave it out.")
	}
	if task.Verify != "" {
		actions, err := command.Actions(c.Session, task.Verify)
		if err != nil {
			return task, err
		}
		if len(actions) != 1 || c.Flags.Bool("read-only") || c.Flags.Bool("preview") {
			return task, fault.New(fault.Usage, "--verify runs one command, after edits.").WithHint("Use --verify test, without --read-only or --preview.")
		}
		task.Verify = actions[0].Target
	}
	return task, nil
}

func openConversation(c *cmd.Call) (*history.Conversation, error) {
	if !c.Flags.Bool("continue") && !c.Flags.IsSet("conversation") {
		return history.New(c.Session.Now()), nil
	}
	if c.Flags.IsSet("conversation") && c.Flags.String("conversation") == "" {
		return nil, fault.New(fault.Usage, "--conversation is empty.").WithHint("Give an id from localagent history list, or use --continue for the latest.")
	}
	id, err := history.Resolve(c.Session, c.Flags.String("conversation"))
	if err != nil {
		return nil, err
	}
	return history.Load(c.Session, id)
}

// runTurn runs one task, showing the reply while it is written.
func runTurn(ctx context.Context, c *cmd.Call, worker *agent.Agent, conversation *history.Conversation, task agent.Task) (core.Result, error) {
	// Only on a terminal do the model's remarks along the way share a stream with its answer.
	streamed := c.Streams.Out.IsTerminal && !c.JSON && !c.Events
	c.Progress.Output, c.Progress.Reasoning = c.Streams.Err, worker.Settings.ShowReasoning || c.Flags.Bool("show-reasoning")
	if streamed {
		c.Progress.Prose = c.Streams.Out
	} else if c.Streams.Err.IsTerminal {
		c.Progress.Prose = c.Streams.Err
	}
	outcome, err := worker.Run(ctx, c.Session, conversation, task)
	if c.Progress.Settle(); outcome == nil {
		return nil, err
	}
	return runResult{outcome, streamed}, err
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
