// Package automation is the closed list of desktop actions, with notifications
// and the clipboard. An action is named by its id and takes no arguments. It
// never uses a shell, and never reads a definition from a project or a model.
package automation

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/policy"
)

// Operations is what the package adds to the registry.
func Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "automation.list", Summary: "List the desktop actions, and which are available here."}, list),
		core.Define(core.Spec{
			Name: "run_automation", Summary: "Run one action on the user's desktop.",
			Tool: core.OptionalTool, Kind: policy.Automation, Choices: choices, Defined: defined,
		}, run),
		core.Define(core.Spec{Name: notifyID, Summary: "Show a desktop notification."}, notify),
		core.Define(core.Spec{Name: readID, Summary: "Print the clipboard's text."}, readClipboard),
		core.Define(core.Spec{Name: writeID, Summary: "Put text on the clipboard."}, writeClipboard),
	}
}

// entry is one action of the list.
type entry struct {
	id, description string
	// personal entries come from the user's own file.
	personal bool
	// find says how the action is done on this machine, or why it cannot be.
	find func() (*preparedAction, error)
}

// preparedAction is an action that is ready to be shown and then done.
type preparedAction struct {
	// argv starts with an absolute path. When it is nil, call says what is done instead.
	argv    []string
	call    string
	perform func(context.Context, permittedAction) (core.Result, error)
}

// permittedAction is a permit and the action that it was issued for.
type permittedAction struct {
	permit core.Permit
	action policy.Action
}

func (e *preparedAction) shown() string {
	if e.argv == nil {
		return e.call
	}
	words := slices.Clone(e.argv)
	for i, word := range words {
		switch {
		case strings.ContainsAny(word, "\"\t\r\n"):
			words[i] = strconv.Quote(word)
		case word == "" || strings.Contains(word, " "):
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

func (e *preparedAction) plan(action policy.Action, question string, details ...string) *core.Plan {
	plan := &core.Plan{Actions: []policy.Action{action}, Execute: func(ctx context.Context, pm core.Permit) (core.Result, error) {
		// Starting a program checks the permit, but a direct system call does not, so check it here.
		if err := pm.Require(action.Kind, action.Target); err != nil {
			return nil, err
		}
		return e.perform(ctx, permittedAction{pm, action})
	}}
	return plan.Asking(question, append(details, e.shown())...)
}

func actionFor(id string) policy.Action { return policy.Action{Kind: policy.Automation, Target: id} }

type runArgs struct {
	ID string `json:"id" help:"the action, as automation list names it"`
}

func run(_ context.Context, s *core.Session, args runArgs) (*core.Plan, error) {
	d, id := deskOf(s), strings.ToLower(strings.TrimSpace(args.ID))
	entries := d.shipped()
	isIt := func(e entry) bool { return e.id == id }
	// A mistake in the user's file leaves the shipped actions usable.
	if !slices.ContainsFunc(entries, isIt) {
		personal, err := d.personal()
		if err != nil {
			return nil, err
		}
		entries = append(entries, personal...)
	}
	at := slices.IndexFunc(entries, isIt)
	if at < 0 {
		return nil, fault.New(fault.Usage, "There is no desktop action %.80q.", args.ID).WithHint("%s", fault.Suggest(id, ids(entries)))
	}
	found, err := entries[at].find()
	if err != nil {
		return nil, unavailable(id, err)
	}
	return found.plan(entries[at].action(found), "Run "+id+"?", entries[at].description), nil
}

func unavailable(id string, err error) error {
	return fault.Within(err, "%s is not available here.", id)
}

func ids(entries []entry) (names []string) {
	for _, e := range entries {
		names = append(names, e.id)
	}
	return names
}

// choices lists the actions that are available on this machine. A model is offered only these.
func choices(s *core.Session) []string {
	d, state := deskOf(s), s.Authority()
	personal, _ := d.personal()
	return ids(slices.DeleteFunc(append(d.shipped(), personal...), func(e entry) bool {
		_, err := e.find()
		return err != nil || state.Decide(actionFor(e.id)).Effect == policy.Deny
	}))
}
