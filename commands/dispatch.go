package commands

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/helpcmd"
	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/fault"
)

func dispatch(ctx context.Context, c *cmd.Call, root cmd.Command, words []string) (core.Result, error) {
	if len(words) > 0 && words[0] == "__complete" {
		return helpcmd.Complete(ctx, c, root, words[1:])
	}
	l := cmd.Parse(root, c.Registry, words)
	c.JSON, c.Yes, c.Dir = l.JSON, l.Yes, l.Dir
	// With --events the result line is printed even if the run never starts.
	c.Events = slices.Contains(l.Flags, "--events")
	switch {
	case l.Err != nil:
		return nil, l.Err
	case l.Version:
		return cmd.Version(), nil
	case l.Help, l.Path == nil:
		return helpcmd.Help(l, c.Registry)
	case l.Command.Members != nil:
		return nil, fault.New(fault.Usage, "%s needs a command.", l.Name()).WithHint("%s", fault.Suggest("", l.Command.MemberNames()))
	}
	if err := l.Command.CheckArgs(l.Name(), l.Args); err != nil {
		return nil, err
	}
	c.Args = l.Args
	if err := parseFlags(c, l); err != nil {
		return nil, err
	}
	if !l.Command.HandlesInterrupts {
		var release func()
		ctx, release = c.Interruptible(ctx)
		defer release()
	}
	if !l.Command.Standalone {
		if err := c.OpenSession(ctx, l.Command.Operation); err != nil {
			return nil, err
		}
	}
	return l.Command.Run(ctx, c)
}

func parseFlags(c *cmd.Call, l *cmd.Line) error {
	// The library runs a regular expression over every flag's name on each look-up. To save time it gets
	// only the flags that were given; the others read as zero.
	app := &cli.App{
		Name: "localagent", Flags: l.GivenFlags, HideHelp: true, HideVersion: true, DisableSliceFlagSeparator: true,
		Writer: io.Discard, ErrWriter: io.Discard, ExitErrHandler: func(*cli.Context, error) {},
		OnUsageError: func(_ *cli.Context, err error, _ bool) error { return err },
		Action:       func(flags *cli.Context) error { c.Flags = flags; return nil },
	}
	if err := app.Run(slices.Concat([]string{"localagent"}, l.Flags)); err != nil {
		message := strings.Replace(strings.TrimSuffix(err.Error(), ": parse error"), "flag -", "--", 1)
		return fault.New(fault.Usage, "%s: %s.", l.Name(), message).WithHint("See: %s --help", l.Name())
	}
	return nil
}
