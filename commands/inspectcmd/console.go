package inspectcmd

import (
	"context"
	"math"
	"slices"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/console"
	"localagent/commands/internal/inspect"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/secret"
	"localagent/providers/choose"
)

// Console defines "localagent console".
func Console() cmd.Command {
	return cmd.Command{
		Name: "console", Summary: "Give the agent tasks, answer its questions and review its changes in your browser.",
		Example: "console\nconsole --port 8765 --allow command:test", Run: runConsole,
		Flags: slices.Concat(cmd.ModelFlags(), cmd.AuthorityFlags(), []cli.Flag{
			cmd.ThinkingFlag(),
			&cli.StringFlag{Name: "profile", Usage: "work under the profile `NAME`, such as reviewer; auto picks one"},
			&cli.IntFlag{Name: "port", Base: 10, Usage: "listen on this `PORT` of 127.0.0.1, as for an SSH tunnel; any free one by default"},
		}),
	}
}

func runConsole(ctx context.Context, c *cmd.Call) (core.Result, error) {
	port := c.Flags.Int("port")
	switch {
	case port < 0 || port > math.MaxUint16:
		return nil, fault.New(fault.Usage, "There is no port %d.", port).WithHint("Use 1024 to 65535, or leave --port out.")
	case c.Yes:
		return nil, fault.New(fault.Usage, "--yes never answers for a model.").
			WithHint("Say what it may do, for example: --allow write --allow command:test")
	}
	if err := c.CheckLimits(); err != nil {
		return nil, err
	}
	// A mistyped flag would fail every message, when the person may be far from this terminal.
	if err := choose.Check(c.Session, c.Overrides()); err != nil {
		return nil, err
	}
	if _, err := c.Engine().Authorize(c.Session, c.Authority()); err != nil {
		return nil, err
	}
	secret.MaskAll(ctx, c.Session)
	// The person is not at this terminal, so no run may wait here for a passphrase.
	c.Engine().Open = choose.Chooser{}.Open

	ctx, cancel := context.WithCancel(ctx)
	chats := console.New(ctx, c.Engine(), engine.RunSpec{
		Session: c.Session, Task: agent.Task{Folder: c.Dir}, Authority: c.Authority(), Overrides: c.Overrides(),
	})
	defer chats.Wait()
	defer cancel()
	return nil, inspect.Serve(ctx, c.Session, inspect.Options{Port: port, Console: chats}, announcePage(c))
}
