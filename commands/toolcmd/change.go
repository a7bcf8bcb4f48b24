package toolcmd

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/document"
	"localagent/core/fault"
	"localagent/core/text"
	"localagent/tools/changes"
)

// Change defines "localagent change".
func Change() cmd.Command {
	return cmd.Command{Name: "change", Summary: "Propose, apply and undo changes to files.", Members: []cmd.Command{
		{
			Name: "propose", Operation: "change.propose", Args: "[PATH]", Run: propose,
			Example: "change propose main.go --old \"n := 1\" --new \"n := 2\"\nchange propose notes.txt --from draft.txt\nchange propose --patch fix.diff",
			Flags: []cli.Flag{
				&cli.StringFlag{Name: "old", Usage: "the text to replace, which must occur once"},
				&cli.StringFlag{Name: "new", Usage: "the text to put in its place"},
				&cli.StringFlag{Name: "from", Usage: "a file with the whole new text, or - for standard input"},
				&cli.StringFlag{Name: "patch", Usage: "a file from git diff or diff -u, or - for standard input"},
			},
		},
		{
			Name: "document", Operation: "write_document", Args: "PATH", Run: writeDocument,
			Example: "change document report.docx --from report.md\nchange document sales.xlsx --from sales.csv --yes",
			Flags: []cli.Flag{
				&cli.StringFlag{Name: "from", Usage: "a file of Markdown, CSV or TSV, or - for standard input"},
				&cli.BoolFlag{Name: "table", Usage: "it is CSV or TSV, whatever its name"},
			},
		},
		{Name: "list", Operation: "change.list", Example: "change list"},
		{Name: "show", Operation: "change.show", Args: "ID", Example: "change show 7f3a"},
		{Name: "apply", Operation: "change.apply", Args: "ID", Example: "change apply 7f3a\nchange apply 7f3a --only src/app.go --yes"},
		{Name: "reject", Operation: "change.reject", Args: "ID", Example: "change reject 7f3a"},
		{Name: "undo", Operation: "change.undo", Args: "[ID]", Example: "change undo\nchange undo --run r51c09e2d"},
		{Name: "redo", Operation: "change.redo", Args: "[ID]", Example: "change redo"},
		{Name: "prune", Operation: "change.prune", Example: "change prune --days 7"},
	}}
}

func propose(ctx context.Context, c *cmd.Call) (core.Result, error) {
	given := func(flag string) *string {
		if !c.Flags.IsSet(flag) {
			return nil
		}
		return new(c.Flags.String(flag))
	}
	proposal := changes.Proposal{Old: given("old"), New: given("new"), Content: given("from"), Patch: given("patch")}
	if len(c.Args) > 0 {
		proposal.Path = c.Path(c.Args[0])
	}
	// A wrong mix of flags must not wait for standard input first.
	if err := proposal.Check(); err != nil {
		return nil, err
	}
	switch {
	case proposal.Patch != nil:
		raw, err := c.ReadInput(ctx, *proposal.Patch, changes.MaxPatch)
		if err != nil {
			return nil, err
		}
		proposal.Patch = new(string(raw))
	case proposal.Content != nil:
		raw, err := c.ReadInput(ctx, *proposal.Content, changes.MaxFile)
		if err != nil {
			return nil, err
		}
		if text.IsBinary(raw) {
			return nil, fault.New(fault.Invalid, "What --from names is binary, and only text can be proposed.").WithHint("Copy that file yourself.")
		}
		proposal.Content = new(text.Plain(raw))
	}
	return c.Session.Do(ctx, "change.propose", proposal)
}

func writeDocument(ctx context.Context, c *cmd.Call) (core.Result, error) {
	from := c.Flags.String("from")
	if _, err := document.FormatFor(c.Args[0]); err != nil {
		return nil, err
	}
	if from == "" {
		return nil, fault.New(fault.Usage, "Say what the document is made from.").WithHint("Add --from FILE, or --from - for standard input.")
	}
	raw, err := c.ReadInput(ctx, from, document.MaxSource)
	if err != nil {
		return nil, err
	}
	if text.IsBinary(raw) || document.Kind(from, raw) != "" {
		return nil, fault.New(fault.Invalid, "What --from names is not text.").WithHint("Give Markdown, CSV or TSV.")
	}
	isTable := c.Flags.Bool("table") || slices.Contains([]string{".csv", ".tsv"}, strings.ToLower(filepath.Ext(from)))
	return c.Session.Do(ctx, "write_document", changes.Document{Path: c.Path(c.Args[0]), Content: text.Plain(raw), Table: isTable})
}
