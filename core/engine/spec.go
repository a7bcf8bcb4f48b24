package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/agent/repair"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/profile"
	"localagent/core/runstate"
	"localagent/core/store"
	"localagent/policy"
)

// RunSpec is every option of a run, whichever front end starts it.
type RunSpec struct {
	// Session says who works where. If it has a Run, as for a chat's turn or a
	// workflow's step, the task is done in that one.
	Session *core.Session
	agent.Task
	Authority
	SandboxOptions
	// Overrides choose the model, the profile and the limits.
	Overrides agent.Overrides
	// Bare turns the harness's help off, to measure it.
	Bare bool
	// Untrusted says that the task has a stranger's text in it, which sets stored grants aside as a web page does.
	Untrusted bool
	// Conversation is the id, or its start, of one to go on with. Continue alone takes the latest.
	Conversation string
	Continue     bool

	// A client that already holds one of these gives it, and it is not opened or read again.
	Agent   *agent.Agent
	Profile *profile.Profile
	History *history.Conversation
}

// Authority widens or narrows what one run may do.
type Authority struct {
	// Allow confirms each KIND or KIND:TARGET in advance. It must be a person's own word.
	Allow []string
	// ReadOnly denies every edit and command. Preview proposes changes and never applies them.
	ReadOnly, Preview bool
}

func (spec RunSpec) validate() error {
	if len(spec.Text) > agent.MaxTask {
		return store.TooLarge("The task", agent.MaxTask)
	}
	if lowest := min(spec.Overrides.MaxSteps, spec.Overrides.MaxTokens, spec.Overrides.Context); lowest < 0 {
		return fault.New(fault.Usage, "A limit on steps or tokens cannot be %d.", lowest).WithHint("Use 1 or more.")
	}
	if spec.Attempts < 0 || spec.Attempts > repair.MaxAttempts {
		return fault.New(fault.Usage, "There cannot be %d attempts.", spec.Attempts).WithHint("Use 1 to %d.", repair.MaxAttempts)
	}
	if spec.Attempts > 0 && (spec.ReadOnly || spec.Preview || spec.Plan || spec.Bare) {
		return fault.New(fault.Usage, "--attempts tries edits against a command.").WithHint("Use it without --read-only, --preview or --bare.")
	}
	if spec.Verify != "" && (spec.ReadOnly || spec.Preview || spec.Plan) {
		return misusedVerify()
	}
	if spec.Sandbox && (spec.ReadOnly || spec.Preview || spec.Plan && !spec.KeepsSandbox) {
		return fault.New(fault.Usage, "A sandbox is for edits and commands, and changes nothing until its work is applied.").
			WithHint("Use --sandbox without --read-only or --preview.")
	}
	return nil
}

func misusedVerify() error {
	return fault.New(fault.Usage, "--verify runs one command, after edits.").WithHint("Use --verify test, without --read-only or --preview.")
}

// Prepare checks a spec and settles all but its model: what it returns has a
// session of its own that holds the authority, and its conversation. Start does
// this too. A client calls it to fail early, or to use the spec for many turns.
func (e *Engine) Prepare(ctx context.Context, spec RunSpec) (_ RunSpec, err error) {
	if err := spec.validate(); err != nil {
		return spec, err
	}
	if err := agent.Admit(ctx, spec.Session); err != nil {
		return spec, err
	}
	s, err := e.authorize(spec.Session, spec.Authority, spec.Sandbox)
	if err != nil {
		return spec, err
	}
	spec.Session, spec.Authority = s, Authority{}
	if spec.Untrusted {
		s.Run.Taint()
	}
	if spec.Attempts > 0 {
		spec.Verify = cmp.Or(spec.Verify, "test")
	}
	if spec.Verify != "" {
		commands, err := e.Commands(s, spec.Verify)
		if err != nil {
			return spec, err
		} else if len(commands) != 1 {
			return spec, misusedVerify()
		}
		spec.Verify = commands[0].Target
	}
	if spec.History == nil {
		spec.History, err = conversationOf(spec)
	}
	return spec, err
}

// Authorize returns a copy of a session that is in a run and has the authority.
func (e *Engine) Authorize(given *core.Session, authority Authority) (*core.Session, error) {
	return e.authorize(given, authority, false)
}

func (e *Engine) authorize(given *core.Session, authority Authority, inSandbox bool) (*core.Session, error) {
	s := *given
	if authority.ReadOnly {
		s.Narrowing = append(slices.Clip(s.Narrowing), profile.ReadOnly())
	}
	s.ProposeOnly = s.ProposeOnly || authority.Preview
	var grants []policy.Grant
	for _, spec := range authority.Allow {
		parsed, err := e.Grants(&s, spec)
		if fault.Is(err, fault.NotFound) {
			// A script may allow the same commands in every project.
			s.Notice("--allow %s grants nothing: %v", spec, err)
		} else if err != nil {
			return nil, err
		}
		if len(parsed) > 0 && parsed[0].Kind == policy.Web && !inSandbox && lacksWebRule(s.Authority()) {
			s.Notice("--allow %s grants nothing: the web is off, except to a sandbox's commands. "+
				"Turn it on with: localagent policy add confirm web", spec)
		}
		for _, grant := range parsed {
			grant.ID = "--allow"
			grants = append(grants, grant)
		}
	}
	if s.Run == nil {
		s.Run = runstate.New()
	}
	s.Run.Grant(grants...)
	return &s, nil
}

func lacksWebRule(state *policy.State) bool {
	return !state.Enables(policy.Web) && state.WhollyDenies(policy.Web)
}

func conversationOf(spec RunSpec) (*history.Conversation, error) {
	if spec.Conversation == "" && !spec.Continue {
		return history.New(spec.Session.Now()), nil
	}
	id, err := history.Resolve(spec.Session, spec.Conversation)
	if err != nil {
		return nil, err
	}
	return history.Load(spec.Session, id)
}

// Connect returns the spec's agent, which it opens if need be. The agent fetches
// its key later, within ctx.
func (e *Engine) Connect(ctx context.Context, spec RunSpec) (*agent.Agent, error) {
	if spec.Agent != nil {
		return spec.Agent, nil
	}
	worker, err := e.Open(ctx, spec.Session, spec.Overrides)
	if err != nil {
		return nil, err
	}
	worker.Bare = spec.Bare
	if spec.Profile != nil {
		worker.Profile = spec.Profile
	}
	return worker, nil
}

// withSelection adds the selected lines to a task's text. They are read in the
// model's session, so that the policy and the mask apply.
func withSelection(ctx context.Context, model *core.Session, task agent.Task) (agent.Task, error) {
	first, last := task.Lines[0], task.Lines[1]
	if first == 0 || len(task.Files) == 0 {
		return task, nil
	}
	path := task.Files[0]
	selected, err := core.Do[core.PlainResult](ctx, model, "read_file", map[string]any{"path": path, "start_line": first, "end_line": last})
	if fault.Is(err, fault.Invalid) {
		task.Lines = [2]int{} // the cursor is past the last line
		return task, nil
	} else if err != nil {
		return task, err
	}
	name := model.Project.Named(policy.Read, path).Target
	task.Text += fmt.Sprintf("\n\nThe selection is lines %d to %d of %s:\n%s", first, last, name, selected.Plain())
	return task, nil
}
