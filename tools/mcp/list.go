package mcp

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/policy"
)

type serverEntry struct {
	server
	Path  string      `json:"path"`
	Tools []toolEntry `json:"tools"`
	// Problem says why the server's files cannot be used.
	Problem string `json:"problem,omitempty"`
}

// ServerList is the result of mcp.list.
type ServerList struct {
	Servers []serverEntry `json:"servers"`
}

func (l ServerList) Text() string {
	if len(l.Servers) == 0 {
		return "There is no MCP server. Add one with: localagent mcp add NAME -- COMMAND"
	}
	var text strings.Builder
	for _, v := range l.Servers {
		var rows [][]string
		for _, tool := range v.Tools {
			rows = append(rows, []string{"", tool.Operation, tool.standing()})
		}
		if len(rows) == 0 && v.Problem == "" {
			rows = [][]string{{"", "No tool is approved. See them with: localagent mcp tools " + v.Name}}
		}
		text.WriteString(present.Table([][]string{{v.Name, cmp.Or(v.Problem, v.where())}}) + present.Table(rows))
	}
	return text.String()
}

func list(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "mcp", func(context.Context, core.Permit) (core.Result, error) {
		files, err := serverFiles(s.Data)
		if err != nil {
			return nil, err
		}
		listed := ServerList{[]serverEntry{}}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			entry := serverEntry{server: server{Name: name}, Path: s.Data.Path(folder + "/" + files[name]), Tools: []toolEntry{}}
			v, err := readServer(s.Data, name, files[name])
			p, pinsErr := loadPins(s.Data, name)
			if err = cmp.Or(err, pinsErr); err != nil {
				entry.Problem = s.Mask.Text(strings.TrimSpace(fault.From(err).Message + " " + fault.From(err).Hint))
			} else {
				// Someone may have written a key into the file.
				entry.server = *v.rewritten(func(_, value string) string { return s.Mask.Text(value) })
				for _, tool := range p.Approved {
					entry.Tools = append(entry.Tools, p.entry(name, tool.definition))
				}
			}
			listed.Servers = append(listed.Servers, entry)
		}
		return listed, nil
	}), nil
}
