package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/secret"
	"localagent/core/store"
)

// MaxImport is the largest file to import, in bytes.
const MaxImport = 16 << 20

// ImportArgs are the arguments of mcp.import.
type ImportArgs struct {
	Content string   `json:"content" help:"the text of the mcp.json"`
	Only    []string `json:"only,omitempty" help:"the servers to take; all if left out"`
	Network bool     `json:"network,omitempty" help:"let their programs use the network"`
}

type skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

type imported struct {
	Added   []string  `json:"added"`
	Skipped []skipped `json:"skipped"`
	// Missing names the secrets that the servers need and that are not stored.
	Missing []string `json:"missing_secrets"`
}

func (i imported) Text() string {
	var lines []string
	for _, name := range i.Added {
		lines = append(lines, "Added "+name+". See its tools with: localagent mcp tools "+name)
	}
	for _, name := range i.Missing {
		lines = append(lines, "A secret is missing. Store it with: localagent secret set "+name)
	}
	for _, left := range i.Skipped {
		lines = append(lines, fmt.Sprintf("Left out %.80q: %s", left.Name, left.Reason))
	}
	return strings.Join(lines, "\n")
}

func (c *Client) importFile(_ context.Context, s *core.Session, args ImportArgs) (*core.Plan, error) {
	if len(args.Content) > MaxImport {
		return nil, store.TooLarge("The file", MaxImport)
	}
	entries, err := foreignEntries(args.Content, s.Project.Root)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(entries))
	for _, wanted := range args.Only {
		if !slices.ContainsFunc(names, func(name string) bool { return slug(name) == slug(wanted) }) {
			return nil, fault.New(fault.NotFound, "The file has no server %.80q.", wanted).WithHint("%s", fault.Suggest(wanted, names))
		}
	}
	taken, err := serverFiles(s.Data)
	if err != nil {
		return nil, err
	}
	plan, result := &core.Plan{}, imported{[]string{}, []skipped{}, []string{}}
	var newcomers []*newServer
	for _, name := range names {
		if len(args.Only) > 0 && !slices.ContainsFunc(args.Only, func(wanted string) bool { return slug(name) == slug(wanted) }) {
			continue
		}
		n, err := convertForeignServer(s, name, entries[name], args.Network)
		if err == nil && (taken[n.Name] != "" || slices.Contains(result.Added, n.Name)) {
			err = fault.New(fault.Conflict, "There is already a server %s.", n.Name)
		}
		if err != nil {
			result.Skipped = append(result.Skipped, skipped{name, strings.TrimSpace(fault.From(err).Message + " " + fault.From(err).Hint)})
			continue
		}
		newcomers, result.Added, plan.Actions = append(newcomers, n), append(result.Added, n.Name), append(plan.Actions, n.actions()...)
		n.show(s, &plan.Preview)
	}
	if len(newcomers) == 0 {
		return nil, fault.New(fault.Invalid, "No server was imported.\n%s", result.Text()).WithHint("Add one by hand with: localagent mcp add")
	}
	plan.Preview.Question = "Add " + present.Counted(len(newcomers), "MCP server") + "?"
	plan.Execute = func(ctx context.Context, p core.Permit) (core.Result, error) {
		for _, n := range newcomers {
			if err := c.save(ctx, s, p, n); err != nil {
				return nil, err
			}
		}
		stored, err := secret.Open(s.Data, nil).List()
		for _, n := range newcomers {
			for _, r := range n.references() {
				if r.source == "secret" && !slices.ContainsFunc(stored, func(e secret.Entry) bool { return strings.EqualFold(e.Name, r.name) }) {
					result.Missing = append(result.Missing, r.name)
				}
			}
		}
		return result, err
	}
	return plan, nil
}
