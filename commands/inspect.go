package commands

import (
	"context"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/inspect"
	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/secret"
)

func inspectCommand() subcommand {
	return subcommand{
		name: "inspect", summary: "See runs, changes, memory, the policy and the audit log in your browser.", operation: inspect.SaveOperation,
		example: "inspect\ninspect --export r1c9e04d7\ninspect --export latest > run.html",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "export", Usage: "write the `RUN`, or latest, as one HTML file; to standard output if that is redirected"},
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "the export's new `FILE` in the project, or - for standard output; RUN.html on a terminal"},
		},
		run: func(ctx context.Context, c *call) (core.Result, error) {
			for _, flag := range []string{"export", "output"} {
				if c.flags.IsSet(flag) && c.flags.String(flag) == "" {
					return nil, fault.New(fault.Usage, "--%s is empty.", flag).WithHint("For example: localagent inspect --export latest --output run.html")
				}
			}
			secret.MaskAll(ctx, c.session)
			switch {
			case c.flags.IsSet("export"):
				return exportRun(ctx, c)
			case c.flags.IsSet("output"):
				return nil, fault.New(fault.Usage, "--output goes with --export.").WithHint("For example: localagent inspect --export latest --output run.html")
			}
			return nil, inspect.Serve(ctx, c.session, c.announcePage)
		},
	}
}

type pageLink struct {
	URL string `json:"url"`
}

func (p pageLink) Text() string { return p.URL }

// announcePage prints the result at once, since the command goes on until it is ended.
func (c *call) announcePage(link string) {
	c.report(pageLink{link}, nil)
	if !c.json {
		c.streams.Err.Block(terminal.Dim, "Open this link, and keep it to yourself. Ctrl+C ends the page.")
	}
	c.json = false
}

func exportRun(ctx context.Context, c *call) (core.Result, error) {
	exported, err := inspect.Export(ctx, c.session, c.flags.String("export"))
	if err != nil {
		return nil, err
	}
	name := c.flags.String("output")
	if name == "" && c.streams.Out.IsTerminal && !c.json {
		name = exported.Run + ".html"
	}
	if name == "" || name == "-" {
		return exportedPage{exported}, nil
	}
	exported.File = c.path(name)
	return c.session.Do(ctx, inspect.SaveOperation, exported)
}

type exportedPage struct{ inspect.Exported }

func (p exportedPage) show(streams *terminal.Streams) { streams.Out.Verbatim(p.HTML) }
