package core

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"localagent/core/diff"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/policy"
)

// ToolUse says whether a model is offered an operation.
type ToolUse int

// An OptionalTool is offered once a rule names its kind, or a profile lists it.
const (
	NotATool ToolUse = iota
	DefaultTool
	OptionalTool
)

// Spec is what help, the model's schema and the editor know of an operation.
type Spec struct {
	Name    string
	Summary string
	Tool    ToolUse
	// Advanced keeps an optional tool from a small model, unless a profile lists it.
	Advanced bool
	// Kind is a tool's main kind. When that is wholly denied, the tool is hidden.
	Kind policy.Kind
	// Choices lists the values of a tool's first argument. None hides the tool.
	Choices func(*Session) []string
	// Fit, when set, adapts the arguments that a model is offered to the project.
	Fit func(*Session, []Param) []Param
	// Defined lists the actions of Kind that users define themselves, each with
	// the Definition that a grant for it is bound to.
	Defined func(*Session) ([]policy.Action, error)
	// Available, when set, hides a tool that cannot work on this machine.
	Available func(*Session) bool
	// NotInSandbox marks an operation that would look past a sandbox, at the project's own files.
	NotInSandbox bool
	// JoinedBy names the operation that takes all such calls of one reply
	// together, as a Batch, so that they form one change.
	JoinedBy string
	// Internal operations take their arguments from Go code only.
	Internal bool
	// Target, when set, is the only one that a tool has. Denying it hides the tool.
	Target string
	// ReadOnly is as in the action for Target.
	ReadOnly bool
	// Group is set on a foreign tool, whose name, summary and schema someone else
	// wrote. It is the user's name for the source, and stands for the tool in the
	// index. Showing a model anything more taints the run.
	Group string
	// Brings lists the operations that come with this one and that the user's
	// files define. It is asked only when those are wanted.
	Brings func() []Operation
}

// Operation is one thing that the product can do.
type Operation struct {
	Spec
	args reflect.Type
	// schema takes the place of args in an operation from DefineBySchema.
	schema   func() (params []Param, open bool)
	describe func(context.Context, *Session, any) (*Plan, error)
}

// Define makes an operation from the function that describes it. The fields of
// A are its arguments: a json tag names one, omitempty makes it optional, a help
// tag explains it, is:"path" marks a path in the project, and for:"large" keeps
// it from a small model.
//
// describe opens nothing but the product's own records and the project's
// definition files. It only turns arguments into a Plan.
func Define[A any](spec Spec, describe func(context.Context, *Session, A) (*Plan, error)) Operation {
	operation := Operation{Spec: spec, args: reflect.TypeFor[A]()}
	operation.describe = func(ctx context.Context, s *Session, given any) (*Plan, error) {
		args, typed := given.(A)
		if !typed && spec.Internal {
			return nil, fault.New(fault.Usage, "%s cannot be called from outside.", spec.Name)
		}
		if !typed {
			if err := operation.Decode(given, &args); err != nil {
				return nil, err
			}
		}
		return describe(ctx, s, args)
	}
	return operation
}

// DefineBySchema is Define for arguments that a JSON schema describes. Their
// names are checked; their values are for whoever wrote the schema to judge.
func DefineBySchema(
	spec Spec, schema json.RawMessage, describe func(context.Context, *Session, map[string]json.RawMessage) (*Plan, error),
) Operation {
	operation := Operation{Spec: spec, schema: sync.OnceValues(func() ([]Param, bool) { return schemaParams(schema) })}
	operation.describe = func(ctx context.Context, s *Session, given any) (*Plan, error) {
		var args map[string]json.RawMessage
		if err := operation.Decode(given, &args); err != nil {
			return nil, err
		}
		return describe(ctx, s, args)
	}
	return operation
}

// Batch is the argument of an operation that others are JoinedBy.
type Batch struct{ Calls []Call }

// Call is an operation's name with its arguments: a typed value, a map, or JSON.
type Call struct {
	Name string
	Args any
}

// Plan is an operation, described and not yet done.
type Plan struct {
	Actions []policy.Action
	// Preview is shown if someone is asked, when there is no Prepare.
	Preview Preview
	// Prepare works out what to show, under a permit for reading only. It runs
	// whenever nothing was denied, whether or not anyone will be asked.
	Prepare func(context.Context, Permit) (*Preview, error)
	// Amend narrows the plan to what the person picked at the prompt.
	Amend func(context.Context, Permit, map[string]Pick) error
	// Declined runs when the person says no, or chooses a sandbox instead.
	Declined func(context.Context, Answer) error
	// Recheck runs after a prompt, which may have stayed open for an hour.
	Recheck func(context.Context, Permit) error
	Execute func(context.Context, Permit) (Result, error)
	// NamesOnly marks a read that opens no file, and so need not wait for a search for secrets.
	NamesOnly bool
	// Lasting makes one yes hold for the run, as for a model's host.
	Lasting bool
	// Proposes ends the plan after Prepare, with the preview's Kept as its result.
	Proposes bool
	// Resumes marks an internal operation that finishes what was confirmed before
	// a crash, or rolls its own run back. It is not asked about again, but a deny still stops it.
	Resumes bool
	// Continues marks more of what was just confirmed: a redirect within one site,
	// or another part of a fetched page. Nobody is asked, but a deny still stops it.
	Continues bool
	// AlwaysConfirm puts the plan to a person even where a rule or a grant allows it.
	// Prepare may set it, for a reason that only reading brings to light.
	AlwaysConfirm bool
}

// Simple is the plan of an operation with one action and nothing to preview.
func Simple(kind policy.Kind, target string, execute func(context.Context, Permit) (Result, error)) *Plan {
	return &Plan{Actions: []policy.Action{{Kind: kind, Target: target}}, Execute: execute}
}

// Asking gives a plan a preview that takes no reading to make.
func (p *Plan) Asking(question string, details ...string) *Plan {
	p.Preview = Preview{Question: question, Details: details}
	return p
}

// Preview is what a person sees before deciding.
type Preview struct {
	// Question is short: "Apply this change?"
	Question string      `json:"question"`
	Details  []string    `json:"details,omitempty"`
	Warnings []string    `json:"warnings,omitempty"`
	Files    []diff.File `json:"files,omitempty"`
	// Change is the id of the stored change that is shown.
	Change string `json:"change,omitempty"`
	// Review is set when that change is a sandbox's work. A no then drops it, unless it gives a reason.
	Review *effects.Review `json:"review,omitempty"`
	// Unsaved are the open documents whose edits a command would not see, so that an editor can offer to save them.
	Unsaved []string `json:"-"`
	// Kept is the result when the plan goes no further, because nobody can be
	// asked or the session only proposes. Hint then says how to go on.
	Kept Result `json:"-"`
	Hint string `json:"-"`
	// Proposed returns a file's text as the change would leave it, for editing.
	Proposed func(path string) (string, error) `json:"-"`
}

// Result is what an operation returns. It is marshalled for scripts. A failed
// operation may return a result beside its error.
// Text is plain and unescaped.
type Result interface{ Text() string }

// ModelResult is a result that has other words for a model than for a person.
type ModelResult interface {
	Result
	ForModel() string
}

// DiffResult is a result with diffs, which are shown after its text.
type DiffResult interface {
	Result
	Diffs() []diff.File
}

// PlainResult is a result that wraps content, such as a file's lines. Plain is that content alone.
type PlainResult interface {
	Result
	Plain() string
}

// OutputResult is the result of a program that ran. Printed is all that it wrote, masked.
type OutputResult interface {
	Result
	Printed() string
}

// Done is the result of an operation that has only a sentence to say.
type Done struct {
	Message string `json:"message"`
}

func (d Done) Text() string { return d.Message }

// Registry is every operation of the product, in the order of registration.
type Registry []Operation

// All adds the operations that the registered ones bring.
func (r Registry) All() Registry {
	all := slices.Clip(r)
	for i := range r {
		if r[i].Brings != nil {
			all = append(all, r[i].Brings()...)
		}
	}
	return all
}

// Find returns the operation with a name.
func (r Registry) Find(name string) (*Operation, error) {
	var names []string
	for i := range r {
		if r[i].Name == name {
			return &r[i], nil
		}
	}
	for _, operation := range r.All() {
		if operation.Name == name {
			return &operation, nil
		}
		if !operation.Internal {
			names = append(names, operation.Name)
		}
	}
	return nil, fault.New(fault.Usage, "There is no operation %q.", name).WithHint("%s", fault.Suggest(name, names))
}
