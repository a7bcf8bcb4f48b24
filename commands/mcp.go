package commands

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/tools/mcp"
)

func mcpCommand() subcommand {
	return subcommand{name: "mcp", summary: "Use the tools of MCP servers, or serve localagent's own.", sub: []subcommand{
		{
			name: "add", operation: "mcp.add", args: "NAME COMMAND...", takesProgram: true,
			example: "mcp add notes --network -- npx -y @modelcontextprotocol/server-filesystem ./notes\n" +
				"mcp add github https://api.githubcopilot.com/mcp/ --bearer github",
		},
		{
			name: "import", operation: "mcp.import", args: "FILE [SERVER...]", run: importServers,
			example: "mcp import .vscode/mcp.json\nmcp import claude_desktop_config.json github --network",
			flags:   []cli.Flag{&cli.BoolFlag{Name: "network", Usage: "let their programs use the network"}},
		},
		{name: "list", operation: "mcp.list", example: "mcp list"},
		{name: "tools", operation: "mcp.tools", args: "SERVER", example: "mcp tools github"},
		{
			name: "approve", operation: "mcp.approve", args: "SERVER [TOOL...]",
			example: "mcp approve github issue_read list_issues --read-only\nmcp approve github add_issue_comment",
		},
		{
			name: "call", summary: "Call an approved tool. Each argument is NAME=VALUE.", args: "SERVER TOOL [ARGUMENT...]", run: callTool,
			example: "mcp call github list_issues owner=golang repo=go\nmcp call notes edit_file --args - --yes < arguments.json",
			flags:   []cli.Flag{&cli.StringFlag{Name: "args", Usage: "the arguments as a `JSON` object, or - to read one from standard input"}},
		},
		{name: "remove", operation: "mcp.remove", args: "SERVER [TOOL...]", example: "mcp remove github\nmcp remove github add_issue_comment"},
		mcpServeCommand(),
	}}
}

func (c *call) mcpClient() *mcp.Client {
	return &mcp.Client{Data: store.Locate, Passphrase: func(ctx context.Context) func(string) (string, error) { return c.chooser(ctx).Passphrase }}
}

// anchorPaths writes out the words that start with . or .., since a server runs
// in a folder of its own. No other word is ever taken for a path.
func (c *call) anchorPaths() {
	for i, word := range c.args {
		if first, _, _ := strings.Cut(filepath.ToSlash(word), "/"); i > 0 && (first == "." || first == "..") {
			c.args[i] = filepath.Clean(c.path(word))
		}
	}
}

func importServers(ctx context.Context, c *call) (core.Result, error) {
	raw, err := c.input(ctx, c.args[0], mcp.MaxImport)
	if err != nil {
		return nil, err
	}
	return c.session.Do(ctx, "mcp.import", mcp.ImportArgs{Content: text.Plain(raw), Only: c.args[1:], Network: c.flags.Bool("network")})
}

func callTool(ctx context.Context, c *call) (core.Result, error) {
	name, err := mcp.Operation(c.session, c.args[0], c.args[1])
	if err != nil {
		return nil, err
	}
	operation, err := c.registry.Find(name)
	if err != nil {
		return nil, err
	}
	args, err := c.toolArguments(ctx, operation.Params())
	if err != nil {
		return nil, err
	}
	if c.yes {
		c.session.Yes = name
	}
	return c.session.Do(ctx, name, args)
}

// toolArguments takes a value as JSON unless the tool wants text there.
func (c *call) toolArguments(ctx context.Context, params []core.Param) (map[string]json.RawMessage, error) {
	const longestInput = 4 << 20
	var args map[string]json.RawMessage
	given := c.flags.String("args")
	if given == "-" {
		raw, err := c.standardInput(ctx, longestInput)
		if err != nil {
			return nil, err
		}
		given = text.Plain(raw)
	}
	if c.flags.IsSet("args") && json.Unmarshal([]byte(given), &args) != nil {
		return nil, fault.New(fault.Usage, "--args is not a JSON object.").WithHint("Check the shell's quoting, or write each argument as NAME=VALUE.")
	}
	if args == nil {
		args = map[string]json.RawMessage{}
	}
	for _, pair := range c.args[2:] {
		name, value, found := strings.Cut(pair, "=")
		if !found || strings.HasPrefix(pair, "{") {
			return nil, fault.New(fault.Usage, "The argument %.80q is not NAME=VALUE.", pair).WithHint("Write it like path=a.txt, or give a JSON object with --args.")
		}
		isText := slices.ContainsFunc(params, func(p core.Param) bool { return p.Name == name && p.Type == "string" })
		if args[name] = json.RawMessage(value); isText || !json.Valid(args[name]) {
			args[name], _ = json.Marshal(value)
		}
	}
	return args, nil
}
