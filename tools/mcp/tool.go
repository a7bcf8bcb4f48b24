package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/policy"
	"localagent/tools/internal/untrusted"
)

// maxSummaryLength is how many characters of a description reach a model.
const maxSummaryLength = 2000

// operationName is valid for every provider: at most 64 lower-case letters, digits, hyphens and
// underscores. It is unique, because no built-in name has its prefix and no server's name has an
// underscore.
func operationName(server, tool string) string {
	const longest = 64
	name := "mcp_" + server + "_" + strings.ToLower(tool)
	if len(name) <= longest && !strings.Contains(name, ".") {
		return name
	}
	return fmt.Sprintf("%.*s_%.8s", longest-9, strings.ReplaceAll(name, ".", "_"), hashOf(name))
}

// actionFor binds a grant to the tool's definition and to how its server is started.
func actionFor(v *server, tool approval) policy.Action {
	return policy.Action{
		Kind: policy.MCP, Target: v.Name + "/" + strings.ToLower(tool.Name), Definition: hashOf(v, tool.definition), ReadOnly: tool.ReadOnly,
	}
}

// eachApproved passes over a server whose files are broken; mcp.list names the damage.
func eachApproved(data *store.Folder, visit func(*server, *pins, approval)) {
	files, _ := serverFiles(data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		v, err := readServer(data, name, files[name])
		if p, pinsErr := loadPins(data, name); err == nil && pinsErr == nil {
			for _, tool := range p.Approved {
				visit(v, p, tool)
			}
		}
	}
}

func approvedActions(s *core.Session) (actions []policy.Action, _ error) {
	eachApproved(s.Data, func(v *server, _ *pins, tool approval) { actions = append(actions, actionFor(v, tool)) })
	return actions, nil
}

// tools keeps a changed tool as an operation that is not offered, so that a
// profile or a workflow that names it is told why it cannot be used.
func (c *Client) tools() (operations []core.Operation) {
	data, err := c.Data()
	if err != nil {
		return nil
	}
	eachApproved(data, func(v *server, p *pins, tool approval) {
		spec := core.Spec{
			Name: operationName(v.Name, tool.Name), Summary: untrusted.Disarm(fmt.Sprintf("%.*s", maxSummaryLength, tool.Description)),
			Tool: core.OptionalTool, Kind: policy.MCP, Target: v.Name + "/" + strings.ToLower(tool.Name),
			ReadOnly: tool.ReadOnly, Group: "mcp_" + v.Name,
			Available: func(*core.Session) bool { return p.state(tool.Name) == approved },
		}
		operations = append(operations,
			core.DefineBySchema(spec, tool.Input, func(_ context.Context, s *core.Session, args map[string]json.RawMessage) (*core.Plan, error) {
				return c.call(s, v.Name, tool.Name, args)
			}))
	})
	return operations
}

// Operation names the operation of an approved tool.
func Operation(s *core.Session, serverName, toolName string) (string, error) {
	v, tool, err := usable(s, serverName, toolName)
	if err != nil {
		return "", err
	}
	return operationName(v.Name, tool.Name), nil
}

func usable(s *core.Session, serverName, toolName string) (*server, *approval, error) {
	v, err := loadServer(s.Data, serverName)
	if err != nil {
		return nil, nil, err
	}
	p, err := loadPins(s.Data, v.Name)
	if err != nil {
		return nil, nil, err
	}
	return v, p.approval(toolName), p.withheld(v.Name, toolName)
}

// withheld says why a tool cannot be called, if it cannot.
func (p *pins) withheld(server, tool string) error {
	switch state := p.state(tool); {
	case state == changed:
		return fault.New(fault.Denied, "Not called: %s/%s has changed since it was approved, and is withheld.", server, tool).
			WithHint("See the difference, and approve it again, with: localagent mcp approve %s", server)
	case state == gone:
		return fault.New(fault.NotFound, "Not called: the MCP server %s no longer lists %s.", server, tool).
			WithHint("See its tools with: localagent mcp tools %s", server)
	case state == unapproved && p.offered(tool) == nil:
		return p.noTool(server, tool)
	case state == unapproved:
		return fault.New(fault.Denied, "Not called: %s/%s is not approved.", server, tool).
			WithHint("Approve it with: localagent mcp approve %s %s", server, tool)
	}
	return nil
}

func (p *pins) noTool(server, tool string) error {
	var names []string
	for _, offered := range p.Offered {
		names = append(names, offered.Name)
	}
	hint := "See its tools with: localagent mcp tools " + server
	if closest := fault.Closest(tool, names); closest != "" {
		hint = "Did you mean " + closest + "? " + hint
	}
	return fault.New(fault.NotFound, "The MCP server %s has listed no tool %.80q.", server, tool).WithHint("%s", hint)
}
