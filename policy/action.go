package policy

import (
	"net/netip"
	"strings"
)

// Action is one effect, described as inert data.
type Action struct {
	Kind Kind `json:"kind"`
	// Target is resolved. A path is relative to the project, with forward
	// slashes and no links; one that leads outside is absolute.
	Target string `json:"target,omitempty"`
	// Via is the path as it was asked for, when a link led elsewhere.
	Via string `json:"via,omitempty"`
	// Definition is the hash that a grant for this action is bound to.
	Definition string `json:"definition,omitempty"`
	// Bulk marks an action on a whole store, such as clearing memory or history.
	Bulk bool `json:"bulk,omitempty"`
	// ReadOnly marks an MCP tool that the user has listed as read-only.
	ReadOnly bool `json:"read_only,omitempty"`
	// ByProgram marks a web action that is a sandboxed program's connection. Where no rule matches it,
	// it is asked about, though the web tools would be denied.
	ByProgram bool `json:"-"`
	// Opaque marks a step of a command's stored change that moves a file or link without reading it. A
	// person may confirm such a step even for a credential file.
	Opaque bool `json:"-"`
	// Contained marks an action whose whole effect stays in a sandbox. The consent to that sandbox confirms it.
	Contained bool `json:"-"`
}

func (a Action) String() string { return strings.TrimSpace(string(a.Kind) + " " + a.Target) }

// OnFloor reports whether the action always needs a confirmation, whatever the rules say.
func (a Action) OnFloor() bool {
	if a.Kind == MCP {
		return !a.ReadOnly
	}
	return a.Bulk || a.Kind.has(floored)
}

// Changes reports whether the action alters something or sends data away.
func (a Action) Changes() bool {
	return a.Bulk || a.Kind.has(changing) || a.Kind == Model && !OnThisMachine(a.Target)
}

// OnThisMachine reports whether a host name or address means the loopback interface.
func OnThisMachine(host string) bool {
	host = strings.Trim(strings.ToLower(host), "[]")
	if strings.TrimSuffix(host, ".") == "localhost" {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.Unmap().IsLoopback()
}
