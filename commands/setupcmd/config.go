package setupcmd

import (
	"context"
	"os"
	"strings"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/fault"
)

// Config defines "localagent config".
func Config() cmd.Command {
	return cmd.Command{Name: "config", Summary: "See and change the settings.", DefaultMember: "get", Members: []cmd.Command{
		{Name: "get", Operation: "config.get", Args: "[KEY]", Example: "config get\nconfig get model"},
		{
			Name: "set", Operation: "config.set", Args: "KEY VALUE",
			ExtraArgMessage: "A setting takes one value. Put quotes around text that has spaces.",
			Example:         "config set language \"Brazilian Portuguese\"\nconfig set providers.work.base_url https://llm.example.com/v1",
		},
		{Name: "unset", Operation: "config.unset", Args: "KEY", Example: "config unset context"},
		{Name: "edit", Operation: "config.edit", Example: "config edit", Run: editSettings},
		{Name: "path", Operation: "config.path", Example: "config path"},
	}}
}

func editSettings(ctx context.Context, c *cmd.Call) (core.Result, error) {
	// An editor that the person names may need no terminal, but the usual ones would wait for ever.
	if !c.Streams.Interactive() && strings.TrimSpace(os.Getenv("VISUAL")+os.Getenv("EDITOR")) == "" {
		return nil, fault.New(fault.Usage, "There is no terminal for an editor, and VISUAL and EDITOR name none.").
			WithHint("In a script, use: localagent config set KEY VALUE")
	}
	for {
		result, err := c.Session.Do(ctx, "config.edit", nil)
		if !fault.Is(err, fault.Invalid) {
			return result, err
		}
		mistake := *fault.From(err)
		mistake.Code = fault.Config
		if !c.Streams.Interactive() {
			return nil, &mistake
		}
		c.Streams.Err.Failure(err)
		if chosen, err := c.Streams.Select(ctx, "Edit it again?", "Yes", "No"); err != nil || chosen != 0 {
			return nil, fault.New(fault.Config, "The settings still have that mistake.").WithHint("Correct it with: localagent config edit")
		}
	}
}
