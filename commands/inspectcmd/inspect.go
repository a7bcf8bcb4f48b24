// Package inspectcmd has the commands that serve a page: inspect and console.
package inspectcmd

import (
	"context"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/inspect"
	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/secret"
)

// Command defines "localagent inspect".
func Command() cmd.Command {
	return cmd.Command{
		Name: "inspect", Summary: "See runs, changes, memory, the policy and the audit log in your browser.", Operation: inspect.SaveOperation,
		Example: "inspect\ninspect --export r1c9e04d7\ninspect --export latest > run.html",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "export", Usage: "write the `RUN`, or latest, as one HTML file; to standard output if that is redirected"},
			&cli.StringFlag{
				Name: "output", Aliases: []string{"o"},
				Usage: "the export's new `FILE` in the project, or - for standard output; RUN.html on a terminal",
			},
		},
		Run: func(ctx context.Context, c *cmd.Call) (core.Result, error) {
			for _, flag := range []string{"export", "output"} {
				if c.Flags.IsSet(flag) && c.Flags.String(flag) == "" {
					return nil, fault.New(fault.Usage, "--%s is empty.", flag).
						WithHint("For example: localagent inspect --export latest --output run.html")
				}
			}
			secret.MaskAll(ctx, c.Session)
			switch {
			case c.Flags.IsSet("export"):
				return exportRun(ctx, c)
			case c.Flags.IsSet("output"):
				return nil, fault.New(fault.Usage, "--output goes with --export.").
					WithHint("For example: localagent inspect --export latest --output run.html")
			}
			return nil, inspect.Serve(ctx, c.Session, inspect.Options{}, announcePage(c))
		},
	}
}

// PageLink is the result of inspect and console: the address of the page.
type PageLink struct {
	URL string `json:"url"`
}

func (p PageLink) Text() string { return p.URL }

func announcePage(c *cmd.Call) func(link string) {
	return func(link string) {
		c.Announce(PageLink{link}, "Open this link, and keep it to yourself. Ctrl+C ends the page.")
	}
}

func exportRun(ctx context.Context, c *cmd.Call) (core.Result, error) {
	exported, err := inspect.Export(ctx, c.Session, c.Flags.String("export"))
	if err != nil {
		return nil, err
	}
	name := c.Flags.String("output")
	if name == "" && c.Streams.Out.IsTerminal && !c.JSON {
		name = exported.Run + ".html"
	}
	if name == "" || name == "-" {
		return exportedPage{exported}, nil
	}
	exported.File = c.Path(name)
	return c.Session.Do(ctx, inspect.SaveOperation, exported)
}

type exportedPage struct{ inspect.Exported }

func (p exportedPage) Show(streams *terminal.Streams) { streams.Out.Verbatim(p.HTML) }
