// Package toolset is the tools that a model is offered: which they are, their
// schemas, and which of them a call means.
package toolset

import (
	"context"
	"encoding/json"
	"slices"

	"localagent/core"
	"localagent/core/agent/internal/reply"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/policy"
)

// The tools that the agent knows by name.
const (
	Read       = "read_file"
	Search     = "search_text"
	List       = "list_files"
	Edit       = "edit_file"
	Write      = "write_file"
	Delete     = "delete_file"
	Move       = "move_file"
	RunCommand = "run_command"
	LoadTools  = "load_tools"
	Suggest    = "suggest_note"
)

// Tool is an operation as a model is offered it.
type Tool struct {
	*core.Operation
	Params []core.Param
	// Choices are the values of the first argument, when they are a closed list.
	Choices []string
	// parameters is the schema, kept from the first request for the later ones.
	parameters json.RawMessage
}

// Set is the tools of one run.
type Set struct {
	Offered []Tool
	// denied tools are left out of the schema. A call to one still goes to the
	// pipeline, which refuses it with the reason and records it.
	denied []Tool
	// indexed tools are named by load_tools, and join Offered once they are loaded.
	indexed []Tool

	session      *core.Session
	window       *window.Window
	conversation *history.Conversation
}

// New returns the tools that a model's session has.
func New(s *core.Session, w *window.Window, conversation *history.Conversation) *Set {
	set := &Set{session: s, window: w, conversation: conversation}
	state, registry := s.Authority(), s.Registry.All()
	for i := range registry {
		operation := &registry[i]
		enabled := operation.Tool == core.OptionalTool && (state.Enables(operation.Kind) || state.Lists(operation.Name))
		if operation.Tool != core.DefaultTool && !enabled {
			continue
		}
		candidate, usable := Tool{Operation: operation, Params: operation.Params()}, isUsable(s, state, operation)
		if usable && operation.Choices != nil {
			candidate.Choices = operation.Choices(s)
			usable = len(candidate.Choices) > 0
		}
		if usable && operation.Fit != nil {
			candidate.Params = operation.Fit(s, candidate.Params)
		}
		if usable {
			set.Offered = append(set.Offered, candidate)
		} else {
			set.denied = append(set.denied, candidate)
		}
	}
	return set
}

// Only returns a set of one tool, whatever the policy says. It is for trying a model out.
func Only(s *core.Session, operation *core.Operation) *Set {
	return &Set{session: s, Offered: []Tool{{Operation: operation, Params: operation.Params()}}}
}

func isUsable(s *core.Session, state *policy.State, operation *core.Operation) bool {
	_, withheld := state.Withholds(operation.Name)
	action := policy.Action{Kind: operation.Kind, Target: operation.Target, ReadOnly: operation.ReadOnly}
	switch {
	case withheld, state.WhollyDenies(operation.Kind), operation.Available != nil && !operation.Available(s):
		return false
	case operation.NotInSandbox && s.Sandbox.IsOpen():
		return false
	case s.ProposeOnly && !operation.Kind.OnPath() && action.Changes():
		// Only a change to files can be kept as a proposal.
		return false
	}
	return operation.Target == "" || state.Decide(action).Effect != policy.Deny
}

// Add offers a tool that no rule has turned on, unless one forbids it. It reports whether the tool is offered.
func (set *Set) Add(name string) bool {
	if set.Offers(name) {
		return true
	}
	operation, err := set.session.Registry.Find(name)
	if err != nil || !isUsable(set.session, set.session.Authority(), operation) {
		return false
	}
	set.Offered = append(set.Offered, Tool{Operation: operation, Params: operation.Params()})
	return true
}

// DropAdvanced shortens the list for a small model.
func (set *Set) DropAdvanced() {
	state := set.session.Authority()
	set.Offered = slices.DeleteFunc(set.Offered, func(t Tool) bool { return t.Advanced && !state.Lists(t.Name) })
	for i := range set.Offered {
		set.Offered[i].Params = slices.DeleteFunc(slices.Clone(set.Offered[i].Params), func(p core.Param) bool { return p.Advanced })
	}
}

// Offers reports whether a tool is in the schema.
func (set *Set) Offers(name string) bool { return has(set.Offered, name) }

// Reaches reports whether a tool is offered, or can be loaded.
func (set *Set) Reaches(name string) bool { return set.Offers(name) || has(set.indexed, name) }

// Find returns any tool of the set, denied ones too.
func (set *Set) Find(name string) (Tool, bool) { return find(set.All(), name) }

// All lists the offered tools, then the others.
func (set *Set) All() []Tool { return slices.Concat(set.Offered, set.notOffered()) }

// notOffered lists the tools that are not in the schema.
func (set *Set) notOffered() []Tool {
	return slices.DeleteFunc(slices.Concat(set.indexed, set.denied), func(t Tool) bool { return set.Offers(t.Name) })
}

func has(tools []Tool, name string) bool {
	_, found := find(tools, name)
	return found
}

func find(tools []Tool, name string) (Tool, bool) {
	at := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name })
	if at < 0 {
		return Tool{}, false
	}
	return tools[at], true
}

// Repair gives a call the name and the arguments that it was meant to have.
func (set *Set) Repair(call model.Call) (model.Call, error) {
	repaired, err := reply.Normalise(call, Shapes(set.Offered))
	if err != nil {
		unseen := Shapes(set.notOffered())
		if indexed, ok := find(set.indexed, call.Name); ok && set.hasRoomFor([]Tool{indexed}) {
			// A model that knows a tool's name need not ask for it.
			set.offer(indexed)
			_, err = reply.Normalise(call, Shapes(set.Offered))
		}
		var notUnseen error
		repaired, notUnseen = reply.Normalise(call, unseen)
		if notUnseen != nil {
			return call, err
		}
	}
	call.Name, call.Arguments = repaired.Name, repaired.Arguments
	return call, nil
}

// Identify finds the tool that a call names. No other operation is ever reached.
func (set *Set) Identify(call model.Call) (Tool, error) {
	found, ok := set.Find(call.Name)
	if !ok || !json.Valid([]byte(call.Arguments)) {
		return found, fault.New(fault.Invalid, "There is no such tool, or the arguments are not JSON.")
	}
	// Even a refusal may quote the tool's schema.
	set.taintIfForeign(found)
	return found, nil
}

// Do runs an operation for the model.
func (set *Set) Do(ctx context.Context, name string, args any) (core.Result, error) {
	if written, ok := args.(json.RawMessage); ok && name == LoadTools {
		return set.load(written)
	}
	return set.session.Do(ctx, name, args)
}

// Shapes describes tools to the code that repairs calls.
func Shapes(tools []Tool) (shapes []reply.Tool) {
	for _, tool := range tools {
		shape := reply.Tool{Name: tool.Name, Foreign: tool.isExternal()}
		for _, param := range tool.Params {
			shape.Params = append(shape.Params, replyParam(param))
		}
		shapes = append(shapes, shape)
	}
	return shapes
}

// OutsideRun is the refusal of a tool that acts on the run that calls it, where there is none.
func OutsideRun(name string) error {
	return fault.New(fault.Usage, "%s is a tool for a model in a run.", name).
		WithHint("Start one with: localagent run TASK --profile coordinator")
}
