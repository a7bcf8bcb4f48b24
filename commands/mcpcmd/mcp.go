// Package mcpcmd has the mcp commands, for using MCP servers and for being one.
package mcpcmd

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/text"
	"localagent/tools/mcp"
)

// Command defines "localagent mcp".
func Command() cmd.Command {
	return cmd.Command{Name: "mcp", Summary: "Use the tools of MCP servers, or serve localagent's own.", Members: []cmd.Command{
		{
			Name: "add", Operation: "mcp.add", Args: "NAME COMMAND...", TakesProgram: true,
			Example: "mcp add notes --network -- npx -y @modelcontextprotocol/server-filesystem ./notes\n" +
				"mcp add github https://api.githubcopilot.com/mcp/ --bearer github",
		},
		{
			Name: "import", Operation: "mcp.import", Args: "FILE [SERVER...]", Run: importServers,
			Example: "mcp import .vscode/mcp.json\nmcp import claude_desktop_config.json github --network",
			Flags:   []cli.Flag{&cli.BoolFlag{Name: "network", Usage: "let their programs use the network"}},
		},
		{Name: "list", Operation: "mcp.list", Example: "mcp list"},
		{Name: "tools", Operation: "mcp.tools", Args: "SERVER", Example: "mcp tools github"},
		{
			Name: "approve", Operation: "mcp.approve", Args: "SERVER [TOOL...]",
			Example: "mcp approve github issue_read list_issues --read-only\nmcp approve github add_issue_comment",
		},
		{
			Name: "call", Summary: "Call an approved tool. Each argument is NAME=VALUE.", Args: "SERVER TOOL [ARGUMENT...]", Run: callTool,
			Example: "mcp call github list_issues owner=golang repo=go\nmcp call notes edit_file --args - --yes < arguments.json",
			Flags:   []cli.Flag{&cli.StringFlag{Name: "args", Usage: "the arguments as a `JSON` object, or - to read one from standard input"}},
		},
		{Name: "remove", Operation: "mcp.remove", Args: "SERVER [TOOL...]", Example: "mcp remove github\nmcp remove github add_issue_comment"},
		serveCommand(),
	}}
}

func importServers(ctx context.Context, c *cmd.Call) (core.Result, error) {
	raw, err := c.ReadInput(ctx, c.Args[0], mcp.MaxImport)
	if err != nil {
		return nil, err
	}
	return c.Session.Do(ctx, "mcp.import", mcp.ImportArgs{Content: text.Plain(raw), Only: c.Args[1:], Network: c.Flags.Bool("network")})
}

func callTool(ctx context.Context, c *cmd.Call) (core.Result, error) {
	name, err := mcp.Operation(c.Session, c.Args[0], c.Args[1])
	if err != nil {
		return nil, err
	}
	operation, err := c.Registry.Find(name)
	if err != nil {
		return nil, err
	}
	args, err := toolArguments(ctx, c, operation.Params())
	if err != nil {
		return nil, err
	}
	if c.Yes {
		c.Session.Yes = name
	}
	return c.Session.Do(ctx, name, args)
}

// toolArguments takes a value as JSON unless the tool wants text there.
func toolArguments(ctx context.Context, c *cmd.Call, params []core.Param) (map[string]json.RawMessage, error) {
	const longestInput = 4 << 20
	var args map[string]json.RawMessage
	given := c.Flags.String("args")
	if given == "-" {
		raw, err := c.ReadStdin(ctx, longestInput)
		if err != nil {
			return nil, err
		}
		given = text.Plain(raw)
	}
	if c.Flags.IsSet("args") && json.Unmarshal([]byte(given), &args) != nil {
		return nil, fault.New(fault.Usage, "--args is not a JSON object.").
			WithHint("Check the shell's quoting, or write each argument as NAME=VALUE.")
	}
	if args == nil {
		args = map[string]json.RawMessage{}
	}
	for _, pair := range c.Args[2:] {
		name, value, found := strings.Cut(pair, "=")
		if !found || strings.HasPrefix(pair, "{") {
			return nil, fault.New(fault.Usage, "The argument %.80q is not NAME=VALUE.", pair).
				WithHint("Write it like path=a.txt, or give a JSON object with --args.")
		}
		isText := slices.ContainsFunc(params, func(p core.Param) bool { return p.Name == name && p.Type == "string" })
		args[name] = json.RawMessage(value)
		if isText || !json.Valid(args[name]) {
			args[name], _ = json.Marshal(value)
		}
	}
	return args, nil
}
