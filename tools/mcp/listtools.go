package mcp

import (
	"context"
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/mcp/internal/link"
)

type toolEntry struct {
	definition
	// Operation is the name for a model, a profile and a workflow.
	Operation string `json:"operation"`
	State     string `json:"state"`
	ReadOnly  bool   `json:"read_only"`
	Hash      string `json:"hash"`
}

func (p *pins) entry(server string, tool definition) toolEntry {
	earlier := p.approval(tool.Name)
	return toolEntry{tool, operationName(server, tool.Name), p.state(tool.Name), earlier != nil && earlier.ReadOnly, hashOf(tool)}
}

func (e toolEntry) standing() string {
	if e.State == approved && e.ReadOnly {
		return "approved, read-only"
	}
	return e.State
}

type toolList struct {
	Server string      `json:"server"`
	Tools  []toolEntry `json:"tools"`
	// Unusable counts tools with an invalid or repeated name, or too large a definition.
	Unusable int         `json:"unusable,omitempty"`
	Changes  []diff.File `json:"changes,omitempty"`

	// heading is set for a list of what was just approved.
	heading string
}

func (l toolList) Diffs() []diff.File { return l.Changes }

func (l toolList) Text() string {
	var rows [][]string
	for _, tool := range l.Tools {
		about, _, _ := strings.Cut(text.OneLine(tool.Description), ". ")
		if l.heading != "" {
			about = "as " + tool.Operation
		}
		rows = append(rows, []string{tool.Name, tool.standing(), fmt.Sprintf("%.70s", about)})
	}
	text := present.Table(rows)
	if l.Unusable > 0 {
		text += "Left out, for an invalid or repeated name or for its size: " + present.Counted(l.Unusable, "tool") + ".\n"
	}
	switch {
	case l.heading != "":
		return l.heading + "\n" + text
	case len(l.Tools) == 0:
		return text + l.Server + " has no tools."
	case len(l.Changes) > 0:
		return text + "What has changed is withheld. Approve it again with: localagent mcp approve " + l.Server
	}
	return text + "Only approved tools reach a model: localagent mcp approve " + l.Server + " TOOL..."
}

type toolsArgs struct {
	Server string `json:"server" help:"the server's name"`
}

func (c *Client) listTools(_ context.Context, s *core.Session, args toolsArgs) (*core.Plan, error) {
	v, err := loadServer(s.Data, args.Server)
	if err != nil {
		return nil, err
	}
	asking := policy.Action{Kind: policy.MCP, Target: v.Name + "/*", ReadOnly: true}
	// Storing the list is a write, which also means that only a person can ask for this.
	actions := []policy.Action{asking, {Kind: policy.StateWrite, Target: pinsFile(v.Name)}}
	return &core.Plan{Actions: actions, Execute: func(ctx context.Context, p core.Permit) (result core.Result, err error) {
		err = c.use(ctx, s, p, asking, v, func(_ context.Context, _ *link.Link, now listing) error {
			listed := toolList{Server: v.Name, Tools: []toolEntry{}, Unusable: now.unusable}
			for _, tool := range now.Offered {
				listed.Tools = append(listed.Tools, now.entry(v.Name, tool))
				if now.state(tool.Name) == changed {
					listed.Changes = append(listed.Changes, now.difference(v.Name, tool.Name))
				}
			}
			for _, tool := range now.Approved {
				if now.offered(tool.Name) == nil {
					listed.Tools = append(listed.Tools, now.entry(v.Name, tool.definition))
				}
			}
			result = listed
			return nil
		})
		return result, err
	}}, nil
}
