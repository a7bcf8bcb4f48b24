// Package mcp makes the tools of MCP servers ordinary operations. It never takes
// a server from a project's files, never offers a definition that the user has not
// approved, and never lets a server's own hints decide anything.
package mcp

import (
	"context"
	"sync"

	"localagent/core"
	"localagent/core/store"
	"localagent/policy"
)

// Client holds the servers that this process has started. Close ends them.
type Client struct {
	// Data finds the folder in which servers are defined.
	Data func() (*store.Folder, error)
	// Passphrase, if set, returns what asks for the keyring's passphrase, or nil.
	Passphrase func(context.Context) func(prompt string) (string, error)

	mu    sync.Mutex
	slots map[string]*serverSlot
}

// Operations are those that manage servers. They bring the approved tools.
func (c *Client) Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "mcp.add", Summary: "Add a server, by its command or its URL, and list its tools."}, c.add),
		core.Define(core.Spec{Name: "mcp.import", Summary: "Add the servers of another program's mcp.json. None is started."}, c.importFile),
		core.Define(core.Spec{
			Name: "mcp.list", Summary: "List the servers and their approved tools. None is started.",
			Kind: policy.MCP, Defined: approvedActions, Brings: c.tools,
		}, list),
		core.Define(core.Spec{Name: "mcp.tools", Summary: "Ask a server what tools it has now."}, c.listTools),
		core.Define(core.Spec{Name: "mcp.approve", Summary: "Approve tools as they were last listed, or those that have changed."}, approve),
		core.Define(core.Spec{Name: "mcp.remove", Summary: "Remove a server, or withdraw some of its tools."}, c.remove),
	}
}
