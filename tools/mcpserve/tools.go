package mcpserve

import (
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core"
	"localagent/policy"
)

// sideEffects is what a tool can do to its surroundings, at worst.
type sideEffects int

const (
	reads sideEffects = iota
	// adds stores something new, and replaces nothing.
	adds
	replaces
	// runs starts the project's own programs, which may do anything.
	runs
)

// tool is an operation as a client is offered it.
type tool struct {
	name   string
	nature sideEffects
	// standsFor are the model's tools that do as much as an operation that is
	// not one of them. A profile that lists them all allows the operation too.
	standsFor []string
	// note is added to the operation's summary.
	note      string
	operation *core.Operation
}

// toolsOf is the closed list of what a client can reach.
func toolsOf(registry core.Registry) (_ []tool, err error) {
	editing := []string{"edit_file", "write_file"}
	tools := []tool{
		{name: "list_files"},
		{name: "read_file"},
		{name: "search_text"},
		{name: "edit_file", nature: replaces},
		{name: "write_file", nature: replaces},
		{name: "delete_file", nature: replaces},
		{name: "move_file", nature: replaces},
		{
			name: "change.propose", nature: adds, standsFor: editing,
			note: "Give path with old and new, path with content, or a patch, which may span files.",
		},
		{name: "change.apply", nature: replaces, standsFor: editing, note: "It must have been made on this connection."},
		{name: "change.undo", nature: replaces, standsFor: editing, note: "It must have been made on this connection."},
		{name: "change.show", standsFor: editing, note: "It says whether the change is pending, applied, rejected or undone."},
		{name: "change.list", standsFor: editing, note: "Only those made on this connection are listed."},
		{name: "run_command", nature: runs},
		{name: "git.status", standsFor: []string{"git_diff"}},
		{name: "git_diff"},
		{name: "git_log"},
		{name: "git_blame"},
		{name: "git_checkpoint", nature: adds},
	}
	for i := range tools {
		tools[i].operation, err = registry.Find(tools[i].name)
		if err != nil {
			return nil, err
		}
		// Several model APIs refuse a dot in a tool's name.
		tools[i].name = strings.ReplaceAll(tools[i].name, ".", "_")
	}
	return tools, nil
}

// offered leaves out the tools that would be denied now, whatever their arguments.
// A call to one still goes to the pipeline, which refuses it and records that.
func offered(s *core.Session, tools []tool) []*mcp.Tool {
	state, definitions := s.Authority(), []*mcp.Tool{}
	for _, t := range tools {
		kind := t.operation.Kind
		if kind == "" {
			kind = policy.Write // the change operations are of use only beside edits
		}
		if _, withheld := t.withheld(state); withheld || state.WhollyDenies(kind) {
			continue
		}
		var choices []string
		if t.operation.Choices != nil && state.Approved {
			choices = t.operation.Choices(s)
			if len(choices) == 0 {
				continue
			}
		}
		definitions = append(definitions, t.definition(choices))
	}
	return definitions
}

func (t tool) withheld(state *policy.State) (denial policy.Decision, withheld bool) {
	denial, withheld = state.Withholds(t.operation.Name)
	if !withheld || t.standsFor == nil {
		return denial, withheld
	}
	return denial, slices.ContainsFunc(t.standsFor, func(name string) bool {
		_, withheld := state.Withholds(name)
		return withheld
	})
}

// narrowing holds the operations that are no model's tools to a profile's list of
// tools, as the pipeline holds those that are.
func (t tool) narrowing(s *core.Session) (layer policy.Layer) {
	if t.standsFor == nil {
		return layer
	}
	state := &policy.State{Narrowing: s.Narrowing}
	deny := func(kind policy.Kind, denial policy.Decision) {
		layer.Rules = append(layer.Rules, policy.Rule{ID: denial.Rule, Kind: kind, Effect: policy.Deny, Reason: denial.Reason})
	}
	if denial, withheld := t.withheld(state); withheld {
		deny(policy.AnyKind, denial)
	}
	// A patch can delete and move files.
	if denial, withheld := state.Withholds("delete_file"); withheld && t.operation.Name == "change.propose" {
		deny(policy.Delete, denial)
	}
	return layer
}

// definition describes the tool. choices are the values of its first argument.
func (t tool) definition(choices []string) *mcp.Tool {
	schema := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for i, param := range t.operation.Params() {
		property := &jsonschema.Schema{Type: param.Type, Description: param.Help}
		if param.Items != "" {
			property.Items = &jsonschema.Schema{Type: param.Items}
		}
		for j := 0; i == 0 && j < len(choices); j++ {
			property.Enum = append(property.Enum, choices[j])
		}
		schema.Properties[param.Name], schema.PropertyOrder = property, append(schema.PropertyOrder, param.Name)
		if param.Required {
			schema.Required = append(schema.Required, param.Name)
		}
	}
	return &mcp.Tool{
		Name: t.name, Description: strings.TrimSpace(t.operation.Summary + " " + t.note), InputSchema: schema,
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint: t.nature == reads, IdempotentHint: t.nature == reads,
			DestructiveHint: new(t.nature >= replaces), OpenWorldHint: new(t.nature == runs),
		},
	}
}
