// Package toolcmd has the commands that call one tool directly, such as file and change.
package toolcmd

import "localagent/commands/internal/cmd"

// Command defines "localagent command".
func Command() cmd.Command {
	return cmd.Command{Name: "command",
		Summary: "List and run the project's test, lint, typecheck, build and format:check.", Members: []cmd.Command{
			{Name: "list", Operation: "command.list", Example: "command list"},
			{Name: "run", Operation: "run_command", Args: "NAME", Example: "command run test"},
			{Name: "exec", Operation: "exec", Args: "ARGV...", Example: "command exec -- go vet ./..."},
		}}
}

// File defines "localagent file".
func File() cmd.Command {
	return cmd.Command{Name: "file", Summary: "List, read and search the project as a model does.", Members: []cmd.Command{
		{Name: "list", Operation: "list_files", Args: "[PATH]", Example: "file list src"},
		{Name: "read", Operation: "read_file", Args: "PATH", Example: "file read main.go --start-line 20 --end-line 40"},
		{Name: "search", Operation: "search_text", Args: "PATTERN [PATH]", Example: `file search "func (Open|Close)" src`},
		{Name: "find", Operation: "file.find", Args: "QUERY", Example: `file find "where are failed uploads retried"`},
		{Name: "outline", Operation: "file.outline", Args: "[PATH]", Example: "file outline main.go"},
	}}
}

// Web defines "localagent web".
func Web() cmd.Command {
	return cmd.Command{Name: "web", Summary: "Read pages and search the web, once a rule allows it.", Members: []cmd.Command{
		{Name: "fetch", Operation: "web_fetch", Args: "URL", Example: "web fetch https://go.dev/doc/effective_go"},
		{Name: "search", Operation: "web_search", Args: "QUERY...", Example: "web search go context cancellation"},
	}}
}
