// Package acpcmd has the acp command, which serves an editor over the Agent Client Protocol. It is a client of
// core/engine: it holds no policy, and takes nothing for a confirmation but the answer to its own permission request.
package acpcmd

import (
	"context"
	"slices"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/store"
)

// Command defines "localagent acp".
func Command() cmd.Command {
	// The editor chooses the conversation and its files, and has its own way to show reasoning.
	flags := slices.DeleteFunc(cmd.AgentFlags(), func(flag cli.Flag) bool {
		return slices.Contains([]string{"file", "continue", "conversation", "show-reasoning", "bare"}, flag.Names()[0])
	})
	return cmd.Command{
		Name: "acp", Summary: "Be the agent of an editor such as Zed, over the Agent Client Protocol on standard input and output.",
		Example: "acp\nacp --mode sandbox --model qwen2.5-coder:7b", Standalone: true, Run: run,
		Flags: append(flags, &cli.StringFlag{Name: "mode", Usage: "the mode that sessions start in: `ask|read-only|sandbox`"}),
	}
}

func run(ctx context.Context, c *cmd.Call) (core.Result, error) {
	c.JSON = false // standard output carries only the protocol
	if c.Yes {
		return nil, fault.New(fault.Usage, "--yes never answers for a model.").WithHint("Answer in the editor, or use --mode sandbox.")
	}
	if err := c.CheckLimits(); err != nil {
		return nil, err
	}
	startMode := modeAsk
	if c.Flags.IsSet("mode") {
		startMode = c.Flags.String("mode")
	}
	if err := checkMode(startMode); err != nil {
		return nil, err
	}
	data, err := store.Locate()
	if err != nil {
		return nil, err
	}
	s := &server{
		engine: c.Engine(), dir: c.Dir, startMode: startMode,
		spec: engine.RunSpec{Overrides: c.Overrides(), Task: agent.Task{Todo: c.Flags.Bool("todo")}},
		open: func(dir string) (*core.Session, error) { return c.EditorSession(data, dir) },
	}
	s.serve(ctx, c.Streams.In, c.Streams.Out.File, c.Streams.Err.File)
	return nil, nil
}
