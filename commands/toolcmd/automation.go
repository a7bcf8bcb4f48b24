package toolcmd

import (
	"context"
	"strings"

	"localagent/automation"
	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/text"
)

// Automation defines "localagent automation".
func Automation() cmd.Command {
	return cmd.Command{Name: "automation",
		Summary: "Open apps, folders and websites from a closed list; notify; use the clipboard.", Members: []cmd.Command{
			{Name: "list", Operation: "automation.list", Example: "automation list"},
			{Name: "run", Operation: "run_automation", Args: "ID", Example: "automation run folder.downloads"},
			{Name: "notify", Operation: "notify", Args: "TEXT...", Example: `automation notify "The tests pass." --title Build`},
			{Name: "clipboard", Summary: "Read and write the clipboard's text.", Members: []cmd.Command{
				{Name: "read", Operation: "clipboard.read", Example: "automation clipboard read"},
				{
					Name: "write", Operation: "clipboard.write", Args: "TEXT...", Run: writeClipboard,
					Example: "automation clipboard write \"Some text\"\nautomation clipboard write - --yes < notes.txt",
				},
			}},
		}}
}

func writeClipboard(ctx context.Context, c *cmd.Call) (core.Result, error) {
	content := strings.Join(c.Args, " ")
	if content == "-" {
		// Text in UTF-16 takes up to twice the bytes, and a byte order mark.
		raw, err := c.ReadStdin(ctx, 2*automation.MaxClipboard+2)
		if err != nil {
			return nil, err
		}
		content = text.Plain(raw)
	}
	return c.Session.Do(ctx, "clipboard.write", map[string]any{"text": content})
}
