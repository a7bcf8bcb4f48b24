package commands

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/core"
	"localagent/core/fault"
)

func (c *call) dispatch(ctx context.Context, root subcommand, words []string) (core.Result, error) {
	if len(words) > 0 && words[0] == "__complete" {
		return c.complete(ctx, root, words[1:])
	}
	l := arrange(root, c.registry, words)
	c.json, c.yes, c.dir = l.json, l.yes, l.dir
	// A reader of events gets its last line even when the run never starts.
	c.events = slices.Contains(l.flags, "--events")
	switch {
	case l.firstMistake != nil:
		return nil, l.firstMistake
	case l.version:
		return version(), nil
	case l.help, l.path == nil:
		return l.helpPage(c.registry)
	case l.command.sub != nil:
		return nil, fault.New(fault.Usage, "%s needs a command.", l.name()).WithHint("%s", fault.Suggest("", l.command.memberNames()))
	}
	if err := l.command.checkArgs(l.name(), l.args); err != nil {
		return nil, err
	}
	c.args = l.args
	if err := c.parseFlags(l); err != nil {
		return nil, err
	}
	if !l.command.handlesInterrupts {
		var release func()
		ctx, release = c.interruptible(ctx)
		defer release()
	}
	if !l.command.standalone {
		if err := c.open(ctx, l.command.operation); err != nil {
			return nil, err
		}
	}
	return l.command.run(ctx, c)
}

func (c *call) parseFlags(l *line) error {
	// The library matches every flag's name against a regular expression at each
	// look-up, so it gets only those that were given. The others read as zero.
	app := &cli.App{
		Name: "localagent", Flags: l.given, HideHelp: true, HideVersion: true, DisableSliceFlagSeparator: true,
		Writer: io.Discard, ErrWriter: io.Discard, ExitErrHandler: func(*cli.Context, error) {},
		OnUsageError: func(_ *cli.Context, err error, _ bool) error { return err },
		Action:       func(flags *cli.Context) error { c.flags = flags; return nil },
	}
	if err := app.Run(slices.Concat([]string{"localagent"}, l.flags)); err != nil {
		message := strings.Replace(strings.TrimSuffix(err.Error(), ": parse error"), "flag -", "--", 1)
		return fault.New(fault.Usage, "%s: %s.", l.name(), message).WithHint("See: %s --help", l.name())
	}
	return nil
}

// interruptible returns a context that the next Ctrl+C cancels.
func (c *call) interruptible(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-c.interrupts:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
