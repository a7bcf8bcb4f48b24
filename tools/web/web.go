// Package web reads pages and searches for them. What comes back is a stranger's
// text: it is marked as such, and carries no authority. Every host and private
// address on the way is decided by the pipeline, never here.
package web

import (
	"context"

	"localagent/core"
	"localagent/core/settings"
	"localagent/policy"
	"localagent/tools/internal/wire"
)

const (
	fetchOperation    = "web_fetch"
	searchOperation   = "web_search"
	redirectOperation = "web.redirect"
	privateOperation  = "web.private"
)

type client struct {
	network    wire.Network
	passphrase func(context.Context) func(prompt string) (string, error)
}

// Operations are the web tools. passphrase gives the function that unlocks the
// keyring's files, or nil when there is nobody to ask.
func Operations(passphrase func(context.Context) func(prompt string) (string, error)) []core.Operation {
	return client{passphrase: passphrase}.operations()
}

func (c client) operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{
			Name: searchOperation, Summary: "Search the web for pages to fetch.", Tool: core.OptionalTool, Kind: policy.Web,
			Available: func(s *core.Session) bool {
				configured, _ := settings.Load(s.Data)
				return configured.SearchProvider != ""
			},
		}, c.search),
		core.Define(core.Spec{Name: fetchOperation, Summary: "Read a web page as text.", Tool: core.OptionalTool, Kind: policy.Web}, c.fetch),
		core.Define(core.Spec{Name: redirectOperation, Summary: "Follow a redirect.", Internal: true}, c.redirect),
		core.Define(core.Spec{
			Name: privateOperation, Summary: "Connect to the private address that a name leads to.", Internal: true,
		}, c.private),
	}
}
