package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core/diff"
	"localagent/core/store"
)

// maxDefinitionSize bounds one tool's description and schemas together, in bytes.
const maxDefinitionSize = 64 << 10

// definition is all that a server says of a tool and that is ever used.
type definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Input       json.RawMessage `json:"input_schema"`
	Output      json.RawMessage `json:"output_schema,omitempty"`
}

// approval is a definition as the user saw it.
type approval struct {
	definition
	// ReadOnly is set by the user, never by the server.
	ReadOnly bool `json:"read_only"`
}

// pins is a server's NAME.json.
type pins struct {
	Version int `json:"version"`
	// Offered is what the server listed when it was last asked.
	Offered  []definition `json:"offered"`
	Approved []approval   `json:"approved"`
}

// The states of a tool. Scripts read them.
const (
	unapproved = "not approved"
	approved   = "approved"
	changed    = "changed"
	gone       = "gone"
)

func pinsFile(name string) string { return folder + "/" + name + ".json" }

func loadPins(data *store.Folder, name string) (*pins, error) {
	p := &pins{Version: store.Version}
	_, err := data.LoadJSON(pinsFile(name), p)
	return p, err
}

func updatePins(ctx context.Context, data *store.Folder, name string, edit func(*pins) error) (*pins, error) {
	unlock, err := data.Lock(ctx, pinsFile(name))
	if err != nil {
		return nil, err
	}
	defer unlock()
	p, err := loadPins(data, name)
	if err != nil {
		return nil, err
	}
	before := hashOf(p)
	if err := edit(p); err != nil || hashOf(p) == before {
		return p, err
	}
	return p, data.SaveJSON(pinsFile(name), p)
}

// Names ignore letter case, as the policy's targets do.
func (p *pins) offered(tool string) *definition {
	if at := slices.IndexFunc(p.Offered, func(d definition) bool { return strings.EqualFold(d.Name, tool) }); at >= 0 {
		return &p.Offered[at]
	}
	return nil
}

func (p *pins) approval(tool string) *approval {
	if at := slices.IndexFunc(p.Approved, func(a approval) bool { return strings.EqualFold(a.Name, tool) }); at >= 0 {
		return &p.Approved[at]
	}
	return nil
}

func (p *pins) withdraw(tool string) {
	p.Approved = slices.DeleteFunc(p.Approved, func(a approval) bool { return strings.EqualFold(a.Name, tool) })
}

func (p *pins) state(tool string) string {
	switch now, then := p.offered(tool), p.approval(tool); {
	case then == nil:
		return unapproved
	case now == nil:
		return gone
	case hashOf(now) != hashOf(then.definition):
		return changed
	}
	return approved
}

// definitions takes the tools that can be used, and counts the others. Any of the
// server's own secrets that it repeats is blanked, since these are stored.
func definitions(tools []*sdk.Tool, secrets []string) (usable []definition, unusable int) {
	seen := map[string]int{}
	for _, tool := range tools {
		seen[strings.ToLower(tool.Name)]++
	}
	for _, tool := range tools {
		d := definition{Name: tool.Name, Description: tool.Description}
		d.Input, _ = json.Marshal(tool.InputSchema)
		if tool.OutputSchema != nil {
			d.Output, _ = json.Marshal(tool.OutputSchema)
		}
		for _, secret := range secrets {
			quoted, _ := json.Marshal(secret)
			quoted = quoted[1 : len(quoted)-1]
			if len(secret) >= 8 {
				d.Description = strings.ReplaceAll(d.Description, secret, "[secret]")
				d.Input, d.Output = bytes.ReplaceAll(d.Input, quoted, []byte("[secret]")), bytes.ReplaceAll(d.Output, quoted, []byte("[secret]"))
			}
		}
		// Of two tools with one name, either might be the one that runs.
		if seen[strings.ToLower(d.Name)] > 1 || !isToolName(d.Name) || !json.Valid(d.Input) || len(d.Output) > 0 && !json.Valid(d.Output) ||
			len(d.Description)+len(d.Input)+len(d.Output) > maxDefinitionSize {
			unusable++
			continue
		}
		usable = append(usable, d)
	}
	return usable, unusable
}

// isToolName follows the protocol's advice, whose names hold no slash and no wildcard.
func isToolName(name string) bool {
	return name != "" && len(name) <= 128 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.") == ""
}

// text is the whole definition, for a person to read or to compare.
func (d definition) text() string {
	shown := bytes.NewBufferString(d.Name + "\n" + d.Description + "\nArguments: ")
	_ = json.Indent(shown, d.Input, "", "  ")
	if len(d.Output) > 0 {
		shown.WriteString("\nResult: ")
		_ = json.Indent(shown, d.Output, "", "  ")
	}
	return shown.String() + "\n"
}

func (p *pins) difference(server, tool string) diff.File {
	return diff.Compare(server+"/"+tool, p.approval(tool).text(), p.offered(tool).text())
}
