// Package workflowcmd has the workflow commands.
package workflowcmd

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/workflows"
)

// Operations returns the workflow operations, whose agent steps use the model that the flags name.
func Operations(c *cmd.Call) []core.Operation {
	return workflows.Operations(c.Engine(), c.Overrides)
}

// Command defines "localagent workflow".
func Command() cmd.Command {
	running := func(more ...cli.Flag) []cli.Flag {
		input := &cli.StringSliceFlag{Name: "input", KeepSpace: true, Usage: "give an input as `NAME=VALUE`; repeatable"}
		return append(append(more, input, cmd.AllowFlag(), cmd.EventsFlag()), cmd.ModelFlags()...)
	}
	return cmd.Command{Name: "workflow", Summary: "Run, steer and write saved recipes.", DefaultMember: "list", Members: []cmd.Command{
		{Name: "list", Operation: "workflow.list", Example: "workflow list"},
		{
			Name: "check", Operation: "workflow.check", Args: "[NAME]", Run: checkWorkflow, Example: "workflow check\nworkflow check ./release.toml",
		},
		{Name: "run", Operation: "workflow.run", Args: "NAME", Run: runWorkflow,
			Flags:   running(&cli.BoolFlag{Name: "dry-run", Usage: "list the steps and the policy's decision on each, and run nothing"}),
			Example: "workflow run fix-tests --allow write --allow command:test\nworkflow run review-diff --input focus=security"},
		{Name: "runs", Operation: "workflow.runs", Example: "workflow runs"},
		{Name: "show", Operation: "workflow.show", Args: "[RUN]", Example: "workflow show r1c9e04d7\nworkflow show fix-tests"},
		{Name: "pause", Operation: "workflow.pause", Args: "[RUN]", Example: "workflow pause r1c9e04d7"},
		{Name: "resume", Operation: "workflow.resume", Args: "[RUN]", Run: resumeWorkflow, Example: "workflow resume r1c9e04d7", Flags: running(
			&cli.BoolFlag{Name: "repeat", Usage: "run an interrupted step again, without being asked"},
			&cli.BoolFlag{Name: "skip", Usage: "pass over an interrupted step"})},
		{Name: "cancel", Operation: "workflow.cancel", Args: "[RUN]", Example: "workflow cancel r1c9e04d7"},
		{Name: "approve", Operation: "workflow.approve", Args: "NAME", Example: "workflow approve fix-tests --allow write --allow command:test"},
		{Name: "revoke", Operation: "workflow.revoke", Args: "NAME", Example: "workflow revoke fix-tests"},
		{Name: "new", Operation: "workflow.new", Args: "NAME", Example: "workflow new release\nworkflow new my-fix --from fix-tests"},
		{Name: "save", Operation: "workflow.save", Args: "NAME", Example: "workflow save tidy --from r1c9e04d7"},
	}}
}

// checkWorkflow takes a file's path as well as a name.
func checkWorkflow(ctx context.Context, c *cmd.Call) (core.Result, error) {
	name := strings.Join(c.Args, "")
	args := map[string]any{"name": name}
	info, err := os.Stat(c.Path(name))
	isFile := err == nil && !info.IsDir() && strings.Contains(name, ".")
	if name == "-" || strings.ContainsAny(name, `/\`) || isFile {
		raw, err := c.ReadInput(ctx, name, store.MaxTOML)
		if err != nil {
			return nil, err
		}
		args["content"] = text.Plain(raw)
	}
	return c.Session.Do(ctx, "workflow.check", args)
}

func runWorkflow(ctx context.Context, c *cmd.Call) (core.Result, error) {
	inputs, err := startWorkflow(ctx, c)
	if err == nil && c.Streams.Interactive() {
		err = askForInputs(ctx, c, inputs)
	}
	if err != nil {
		return nil, err
	}
	return c.Session.Do(ctx, "workflow.run", map[string]any{"name": c.Args[0], "inputs": inputs, "dry_run": c.Flags.Bool("dry-run")})
}

func resumeWorkflow(ctx context.Context, c *cmd.Call) (core.Result, error) {
	inputs, err := startWorkflow(ctx, c)
	if err != nil {
		return nil, err
	}
	return c.Session.Do(ctx, "workflow.resume",
		map[string]any{"run": strings.Join(c.Args, ""), "inputs": inputs, "repeat": c.Flags.Bool("repeat"), "skip": c.Flags.Bool("skip")})
}

// startWorkflow applies the flags that run and resume share, and returns the inputs.
func startWorkflow(ctx context.Context, c *cmd.Call) (map[string]string, error) {
	c.Events = c.Flags.Bool("events")
	if c.Events {
		c.Session.Observe = c.PrintEvent
	}
	c.Progress.Output = c.Streams.Err
	if c.Yes {
		return nil, fault.New(fault.Usage, "--yes never answers for a workflow's steps.").
			WithHint("Say what it may do, for example: --allow write --allow command:test")
	}
	inputs := map[string]string{}
	for _, given := range c.Flags.StringSlice("input") {
		name, value, found := strings.Cut(given, "=")
		if !found {
			return nil, fault.New(fault.Usage, "--input %.80s gives no value.", given).WithHint("Write it like: --input name=value")
		}
		inputs[strings.ToLower(strings.TrimSpace(name))] = value
	}
	if err := c.CheckLimits(); err != nil {
		return nil, err
	}
	if err := agent.Admit(ctx, c.Session); err != nil {
		return nil, err
	}
	if err := c.Authorize(); err != nil {
		return nil, err
	}
	// This run only carries the grants; the workflow's has an id of its own.
	c.Session.Run.ID = ""
	return inputs, nil
}

// askForInputs asks for those that were not given and have no default.
func askForInputs(ctx context.Context, c *cmd.Call, given map[string]string) error {
	inputs, err := workflows.Inputs(c.Session, c.Args[0])
	for _, input := range inputs {
		if _, has := given[input.Name]; !has && input.Default == nil && err == nil {
			given[input.Name], err = askForInput(ctx, c, input)
		}
	}
	return err
}

func askForInput(ctx context.Context, c *cmd.Call, input workflows.Input) (string, error) {
	question, choices := cmp.Or(input.Description, input.Name), input.Choices
	if input.Type == "boolean" {
		choices = []string{"yes", "no"}
	}
	if len(choices) > 0 {
		chosen, err := c.Streams.Select(ctx, question, choices...)
		return choices[chosen], err
	}
	for {
		answer, err := c.Streams.Input(ctx, question, "")
		if err != nil {
			return "", err
		}
		_, wrong := input.Parse(answer)
		if wrong == nil {
			return answer, nil
		}
		c.Streams.Err.Failure(wrong)
	}
}
