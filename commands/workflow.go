package commands

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/tools/authority"
	"localagent/workflows"
)

func workflowOperations(c *call) []core.Operation {
	open := func(ctx context.Context, s *core.Session, wish agent.Wish) (*agent.Agent, error) {
		// Only the commands that start a run have these flags; for any other they are zero.
		chosen, err := c.wish()
		if err != nil {
			return nil, err
		}
		chosen.Profile, chosen.Limits = wish.Profile, wish.Limits
		return c.chooser(ctx).Open(ctx, s, chosen)
	}
	return workflows.Operations(open, authority.ParseGrants)
}

func workflowCommand() subcommand {
	running := func(more ...cli.Flag) []cli.Flag {
		input := &cli.StringSliceFlag{Name: "input", KeepSpace: true, Usage: "give an input as `NAME=VALUE`; repeatable"}
		return append(append(more, input, allowFlag(), eventsFlag()), modelFlags()...)
	}
	return subcommand{name: "workflow", summary: "Run, steer and write saved recipes.", byDefault: "list", sub: []subcommand{
		{name: "list", operation: "workflow.list", example: "workflow list"},
		{name: "check", operation: "workflow.check", args: "[NAME]", run: checkWorkflow, example: "workflow check\nworkflow check ./release.toml"},
		{name: "run", operation: "workflow.run", args: "NAME", run: runWorkflow,
			flags:   running(&cli.BoolFlag{Name: "dry-run", Usage: "list the steps and the policy's decision on each, and run nothing"}),
			example: "workflow run fix-tests --allow write --allow command:test\nworkflow run review-diff --input focus=security"},
		{name: "runs", operation: "workflow.runs", example: "workflow runs"},
		{name: "show", operation: "workflow.show", args: "[RUN]", example: "workflow show r1c9e04d7\nworkflow show fix-tests"},
		{name: "pause", operation: "workflow.pause", args: "[RUN]", example: "workflow pause r1c9e04d7"},
		{name: "resume", operation: "workflow.resume", args: "[RUN]", run: resumeWorkflow, example: "workflow resume r1c9e04d7", flags: running(
			&cli.BoolFlag{Name: "repeat", Usage: "run an interrupted step again, without being asked"},
			&cli.BoolFlag{Name: "skip", Usage: "pass over an interrupted step"})},
		{name: "cancel", operation: "workflow.cancel", args: "[RUN]", example: "workflow cancel r1c9e04d7"},
		{name: "approve", operation: "workflow.approve", args: "NAME", example: "workflow approve fix-tests --allow write --allow command:test"},
		{name: "revoke", operation: "workflow.revoke", args: "NAME", example: "workflow revoke fix-tests"},
		{name: "new", operation: "workflow.new", args: "NAME", example: "workflow new release\nworkflow new my-fix --from fix-tests"},
		{name: "save", operation: "workflow.save", args: "NAME", example: "workflow save tidy --from r1c9e04d7"},
	}}
}

// checkWorkflow takes a file's path as well as a name.
func checkWorkflow(ctx context.Context, c *call) (core.Result, error) {
	name := strings.Join(c.args, "")
	args := map[string]any{"name": name}
	if info, err := os.Stat(c.path(name)); name == "-" || strings.ContainsAny(name, `/\`) || err == nil && !info.IsDir() && strings.Contains(name, ".") {
		raw, err := c.input(ctx, name, store.MaxTOML)
		if err != nil {
			return nil, err
		}
		args["content"] = text.Plain(raw)
	}
	return c.session.Do(ctx, "workflow.check", args)
}

func runWorkflow(ctx context.Context, c *call) (core.Result, error) {
	inputs, err := c.startWorkflow(ctx)
	if err == nil && c.streams.Interactive() {
		err = c.askForInputs(ctx, inputs)
	}
	if err != nil {
		return nil, err
	}
	return c.session.Do(ctx, "workflow.run", map[string]any{"name": c.args[0], "inputs": inputs, "dry_run": c.flags.Bool("dry-run")})
}

func resumeWorkflow(ctx context.Context, c *call) (core.Result, error) {
	inputs, err := c.startWorkflow(ctx)
	if err != nil {
		return nil, err
	}
	return c.session.Do(ctx, "workflow.resume",
		map[string]any{"run": strings.Join(c.args, ""), "inputs": inputs, "repeat": c.flags.Bool("repeat"), "skip": c.flags.Bool("skip")})
}

// startWorkflow applies the flags that run and resume share, and returns the inputs.
func (c *call) startWorkflow(ctx context.Context) (map[string]string, error) {
	if c.events = c.flags.Bool("events"); c.events {
		c.session.Observe = c.printEvent
	}
	if c.progress.Output = c.streams.Err; c.yes {
		return nil, fault.New(fault.Usage, "--yes never answers for a workflow's steps.").
			WithHint("Say what it may do, for example: --allow write --allow command:test")
	}
	inputs := map[string]string{}
	for _, given := range c.flags.StringSlice("input") {
		name, value, found := strings.Cut(given, "=")
		if !found {
			return nil, fault.New(fault.Usage, "--input %.80s gives no value.", given).WithHint("Write it like: --input name=value")
		}
		inputs[strings.ToLower(strings.TrimSpace(name))] = value
	}
	if _, err := c.wish(); err != nil {
		return nil, err
	}
	if err := c.startRun(ctx); err != nil {
		return nil, err
	}
	// This run only carries the grants; the workflow's has an id of its own.
	c.session.Run.ID = ""
	return inputs, nil
}

// askForInputs asks for those that were not given and have no default.
func (c *call) askForInputs(ctx context.Context, given map[string]string) error {
	inputs, err := workflows.Inputs(c.session, c.args[0])
	for _, input := range inputs {
		if _, has := given[input.Name]; !has && input.Default == nil && err == nil {
			given[input.Name], err = c.askForInput(ctx, input)
		}
	}
	return err
}

func (c *call) askForInput(ctx context.Context, input workflows.Input) (string, error) {
	question, choices := cmp.Or(input.Description, input.Name), input.Choices
	if input.Type == "boolean" {
		choices = []string{"yes", "no"}
	}
	if len(choices) > 0 {
		chosen, err := c.streams.Select(ctx, question, choices...)
		return choices[chosen], err
	}
	for {
		answer, err := c.streams.Input(ctx, question, "")
		if err != nil {
			return "", err
		}
		_, wrong := input.Parse(answer)
		if wrong == nil {
			return answer, nil
		}
		c.streams.Err.Failure(wrong)
	}
}
