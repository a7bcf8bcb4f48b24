// Package memorycmd has the memory commands.
package memorycmd

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/model"
	"localagent/core/settings"
	"localagent/core/text"
	"localagent/memory"
)

// Command defines "localagent memory".
func Command() cmd.Command {
	return cmd.Command{Name: "memory", Summary: "Keep notes that the agent is given when they bear on a task.", Members: []cmd.Command{
		{Name: "add", Operation: "memory.add", Args: "TEXT...",
			Example: "memory add \"Money is stored in integer cents.\" --scope project\nmemory add \"Keep answers short.\" --scope personal --pin"},
		{Name: "list", Operation: "memory.list", Example: "memory list --scope personal"},
		{Name: "search", Operation: "memory.search", Args: "QUERY...", Example: "memory search how is money stored"},
		{Name: "show", Operation: "memory.show", Args: "ID", Example: "memory show n3fa9"},
		{Name: "related", Operation: "memory.related", Args: "NAME...", Example: "memory related n3fa9\nmemory related billing"},
		{Name: "link", Operation: "memory.link", Args: "ID [OTHER]", Example: "memory link n3fa9 n71c0\nmemory link n3fa9 --about billing"},
		{Name: "unlink", Operation: "memory.unlink", Args: "ID [OTHER]", Example: "memory unlink n3fa9 n71c0"},
		{Name: "edit", Operation: "memory.edit", Args: "ID [TEXT...]", AlsoFlags: true,
			Example: "memory edit n3fa9 \"Money is stored in integer pence.\"\nmemory edit n3fa9 --importance 5 --expires 30d"},
		{Name: "pin", Operation: "memory.pin", Args: "ID", Example: "memory pin n3fa9"},
		{Name: "unpin", Operation: "memory.unpin", Args: "ID", Example: "memory unpin n3fa9"},
		{Name: "forget", Operation: "memory.forget", Args: "ID", Example: "memory forget n3fa9"},
		{Name: "clear", Operation: "memory.clear", Args: "[SCOPE]", AlsoFlags: true, Example: "memory clear --scope project"},
		{Name: "import", Operation: "memory.import", Args: "FILE", Example: "memory import notes.toml --dry-run", Run: importNotes,
			Flags: append(noteScopeFlags(), &cli.BoolFlag{Name: "dry-run", Usage: "show what would be added, and add nothing"})},
		{Name: "export", Operation: "memory.export", Example: "memory export --scope personal --yes > notes.toml"},
		{Name: "review", Operation: "memory.review", Example: "memory review\nmemory review --accept n3fa9 --reject all", Run: reviewNotes,
			Flags: append(noteScopeFlags(),
				&cli.StringSliceFlag{Name: "accept", Usage: "make a note of the suggestion `ID`, or of all; repeatable"},
				&cli.StringSliceFlag{Name: "reject", Usage: "drop the suggestion `ID`, or all; repeatable"})},
		{Name: "embed", Operation: "memory.embed", Example: "memory embed"},
	}}
}

func noteScopeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "scope", Usage: "where the notes go: `session|project|personal`; project by default"},
		&cli.StringFlag{Name: "conversation", Usage: "the `ID` of the session scope's conversation; the latest by default"},
	}
}

func importNotes(ctx context.Context, c *cmd.Call) (core.Result, error) {
	name := c.Args[0]
	raw, err := c.ReadInput(ctx, name, memory.MaxImport)
	if err != nil {
		return nil, err
	}
	if name == "-" {
		name = "Standard input"
	}
	return c.Session.Do(ctx, "memory.import", map[string]any{"content": text.Plain(raw), "name": name,
		"scope": c.Flags.String("scope"), "conversation": c.Flags.String("conversation"), "dry_run": c.Flags.Bool("dry-run")})
}

// reviewNotes asks about each suggestion in turn, unless the flags have decided.
func reviewNotes(ctx context.Context, c *cmd.Call) (core.Result, error) {
	accept, reject := c.Flags.StringSlice("accept"), c.Flags.StringSlice("reject")
	review := func() (core.Result, error) {
		return c.Session.Do(ctx, "memory.review", map[string]any{"accept": accept, "reject": reject,
			"scope": c.Flags.String("scope"), "conversation": c.Flags.String("conversation")})
	}
	result, err := review()
	if err != nil || c.JSON || !c.Streams.Interactive() || len(slices.Concat(accept, reject)) > 0 {
		return result, err
	}
	for _, note := range result.(memory.Review).Waiting {
		c.Streams.Err.Line(terminal.Bold, note.Text)
		choice, err := c.Streams.Select(ctx, "Remember this?", "Later", "Yes", "No")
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

// Embedder returns what opens the embedding model. Its client is nil when the settings name none.
func Embedder(c *cmd.Call) func(context.Context, *core.Session) (*model.Client, error) {
	return func(ctx context.Context, s *core.Session) (*model.Client, error) {
		configured, err := settings.Load(s.Data)
		overrides := agent.Overrides{
			Provider: strings.TrimSpace(configured.EmbeddingProvider), Model: strings.TrimSpace(configured.EmbeddingModel),
		}
		if err != nil || overrides.Model == "" {
			return nil, err
		}
		return c.Chooser(ctx).Client(ctx, s, configured, overrides)
	}
}
