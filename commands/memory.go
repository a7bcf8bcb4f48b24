package commands

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/model"
	"localagent/core/settings"
	"localagent/core/text"
	"localagent/memory"
)

func memoryCommand() subcommand {
	return subcommand{name: "memory", summary: "Keep notes that the agent is given when they bear on a task.", sub: []subcommand{
		{name: "add", operation: "memory.add", args: "TEXT...",
			example: "memory add \"Money is stored in integer cents.\" --scope project\nmemory add \"Keep answers short.\" --scope personal --pin"},
		{name: "list", operation: "memory.list", example: "memory list --scope personal"},
		{name: "search", operation: "memory.search", args: "QUERY...", example: "memory search how is money stored"},
		{name: "show", operation: "memory.show", args: "ID", example: "memory show n3fa9"},
		{name: "edit", operation: "memory.edit", args: "ID [TEXT...]", alsoFlags: true,
			example: "memory edit n3fa9 \"Money is stored in integer pence.\"\nmemory edit n3fa9 --importance 5 --expires 30d"},
		{name: "pin", operation: "memory.pin", args: "ID", example: "memory pin n3fa9"},
		{name: "unpin", operation: "memory.unpin", args: "ID", example: "memory unpin n3fa9"},
		{name: "forget", operation: "memory.forget", args: "ID", example: "memory forget n3fa9"},
		{name: "clear", operation: "memory.clear", args: "[SCOPE]", alsoFlags: true, example: "memory clear --scope project"},
		{name: "import", operation: "memory.import", args: "FILE", example: "memory import notes.toml --dry-run", run: importNotes,
			flags: append(noteScopeFlags(), &cli.BoolFlag{Name: "dry-run", Usage: "show what would be added, and add nothing"})},
		{name: "export", operation: "memory.export", example: "memory export --scope personal --yes > notes.toml"},
		{name: "review", operation: "memory.review", example: "memory review\nmemory review --accept n3fa9 --reject all", run: reviewNotes,
			flags: append(noteScopeFlags(),
				&cli.StringSliceFlag{Name: "accept", Usage: "make a note of the suggestion `ID`, or of all; repeatable"},
				&cli.StringSliceFlag{Name: "reject", Usage: "drop the suggestion `ID`, or all; repeatable"})},
		{name: "embed", operation: "memory.embed", example: "memory embed"},
	}}
}

func noteScopeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "scope", Usage: "where the notes go: `session|project|personal`; project by default"},
		&cli.StringFlag{Name: "conversation", Usage: "the `ID` of the session scope's conversation; the latest by default"},
	}
}

func importNotes(ctx context.Context, c *call) (core.Result, error) {
	name := c.args[0]
	raw, err := c.input(ctx, name, memory.MaxImport)
	if err != nil {
		return nil, err
	}
	if name == "-" {
		name = "Standard input"
	}
	return c.session.Do(ctx, "memory.import", map[string]any{"content": text.Plain(raw), "name": name,
		"scope": c.flags.String("scope"), "conversation": c.flags.String("conversation"), "dry_run": c.flags.Bool("dry-run")})
}

// reviewNotes asks about each suggestion in turn, unless the flags have decided.
func reviewNotes(ctx context.Context, c *call) (core.Result, error) {
	accept, reject := c.flags.StringSlice("accept"), c.flags.StringSlice("reject")
	review := func() (core.Result, error) {
		return c.session.Do(ctx, "memory.review", map[string]any{"accept": accept, "reject": reject,
			"scope": c.flags.String("scope"), "conversation": c.flags.String("conversation")})
	}
	result, err := review()
	if err != nil || c.json || !c.streams.Interactive() || len(slices.Concat(accept, reject)) > 0 {
		return result, err
	}
	for _, note := range result.(memory.Review).Waiting {
		c.streams.Err.Line(terminal.Bold, note.Text)
		choice, err := c.streams.Select(ctx, "Remember this?", "Later", "Yes", "No")
		if err != nil {
			return nil, err
		}
		switch choice {
		case 1:
			accept = append(accept, note.ID)
		case 2:
			reject = append(reject, note.ID)
		}
	}
	return review()
}

// embedder is the client for the embedding model, or nil when the settings name none.
func (c *call) embedder(ctx context.Context, s *core.Session) (*model.Client, error) {
	configured, err := settings.Load(s.Data)
	wish := agent.Wish{Provider: strings.TrimSpace(configured.EmbeddingProvider), Model: strings.TrimSpace(configured.EmbeddingModel)}
	if err != nil || wish.Model == "" {
		return nil, err
	}
	return c.chooser(ctx).Client(ctx, s, configured, wish)
}
