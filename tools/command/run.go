package command

import (
	"cmp"
	"context"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/mask"
	"localagent/core/process"
	"localagent/core/process/fence"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/changes"
)

type runArgs struct {
	Name   string `json:"name"`
	Filter string `json:"filter,omitempty" for:"large" help:"only the tests of this file or name"`
	Folder string `json:"folder,omitempty" for:"large" is:"path" help:"only the package in this folder"`
}

// invocation is one command on its way through the pipeline.
type invocation struct {
	session *core.Session
	plan    *core.Plan
	action  policy.Action
	*definition
	// each holds one definition for each package that is to run, and folders names them. The first is the definition above.
	each    []*definition
	folders []string
	// partial is set when the name alone would run more. alsoCovers counts the other packages that a grant would cover.
	partial    bool
	alsoCovers int
	scripts    []script
	recorder   *changes.Recorder
	fence      *fence.Fence
	// paused is nil unless the command can be held up by a question.
	paused func() time.Duration
	args   runArgs
	// runner is nil unless only some tests are to run.
	runner *runner
	// check names the project command that this is, if it is one.
	check string
	// undefined is why there is no definition. It is reported only after the
	// decision, so that a denial comes first.
	undefined error
}

func describeRun(_ context.Context, s *core.Session, args runArgs) (*core.Plan, error) {
	name, err := knownName(args.Name)
	if err != nil {
		return nil, err
	}
	if args.Filter != "" && name != test {
		return nil, fault.New(fault.Invalid, "Only the test command takes a filter.").WithHint("Run %s without one.", name)
	}
	v := resolve(s, runArgs{name, strings.TrimSpace(args.Filter), args.Folder})
	return v.planned(v.action), nil
}

func (v *invocation) planned(actions ...policy.Action) *core.Plan {
	v.plan = &core.Plan{Actions: actions, Prepare: v.prepare, Recheck: v.recheck, Execute: v.execute}
	v.plan.Continues = v.session.Sandbox.IsOpen() && v.session.Sandbox.Confirmed == v.action
	return v.plan
}

func (v *invocation) prepare(ctx context.Context, pm core.Permit) (_ *core.Preview, err error) {
	if v.undefined != nil {
		return nil, v.undefined
	}
	for _, d := range append([]*definition{v.definition}, v.each...) {
		_, err := process.FindIn(d.program(), v.session.Project.Root, v.session.Project.Dir())
		if err == nil {
			err = provideGradleScript(d.argv)
		}
		if err != nil && d.folder != "" {
			return nil, fault.Within(err, "In %s:", d.folder)
		} else if err != nil {
			return nil, err
		}
	}
	v.fence, err = v.confine(ctx)
	if err != nil {
		return nil, err
	}
	shown := v.preview()
	switch {
	case v.action.Contained:
		return nil, nil // nobody is asked, and the call itself is shown
	case v.session.Sandbox.IsOpen():
		shown.Details = append(shown.Details, "It runs in the sandbox's copy of the project.")
		v.showFence(shown)
		return shown, nil
	}
	v.recorder, err = changes.NewRecorder(ctx, v.session, v.fence)
	if err != nil {
		return nil, err
	}
	if risk, mustAsk := v.recorder.Risk(); risk != "" {
		shown.Warnings, v.plan.AlwaysConfirm = []string{risk}, mustAsk
	}
	if unsaved := v.session.Project.Buffers().Unsaved(pm); unsaved != nil {
		shown.Unsaved = unsaved
		shown.Warnings = append(shown.Warnings,
			"The command sees the files on disk, without the unsaved edits to "+strings.Join(unsaved, ", ")+". Save first.")
		// Under a grant, a run would otherwise judge its own edits by files that lack them.
		v.plan.AlwaysConfirm = v.plan.AlwaysConfirm || v.session.Run != nil
	}
	v.showFence(shown)
	return shown, nil
}

func (v *invocation) recheck(ctx context.Context, _ core.Permit) error {
	if v.action.Kind == policy.Command && !v.sameAs(resolve(v.session, v.args)) {
		return fault.New(fault.Stale, "Not run: the %s command changed after it was shown.", v.name).WithHint("Ask for it again.")
	}
	now, err := v.confine(ctx)
	if err != nil {
		return err
	}
	if now.Report.Brief() != v.fence.Report.Brief() {
		return fault.New(fault.Stale, "Not run: the command's confinement changed after it was shown.").WithHint("Ask for it again.")
	}
	v.fence = now
	return nil
}

// sameAs reports whether the same programs and scripts would run now.
func (v *invocation) sameAs(now *invocation) bool {
	same := func(a, b *definition) bool { return reflect.DeepEqual(a, b) }
	return now.undefined == nil && slices.EqualFunc(v.each, now.each, same) && slices.Equal(v.scripts, now.scripts) &&
		v.action.Contained == now.action.Contained
}

// execute records what the command changed however it ended.
func (v *invocation) execute(ctx context.Context, pm core.Permit) (core.Result, error) {
	if v.session.Sandbox.IsOpen() {
		return v.executeInSandbox(ctx, pm)
	}
	var result *outcome
	var err error
	unsaved := v.session.Project.Buffers().Unsaved(pm)
	writes, notRun := v.recorder.Record(ctx, pm, changes.Command{
		Name: v.name, Action: v.action, Fence: v.fence, Repeatable: !v.needs.Network && len(v.needs.Writable) == 0,
		Run: func(f *fence.Fence) string {
			result, err = v.run(ctx, pm, f)
			if result != nil && result.ExitCode != 0 {
				return result.Output
			}
			return ""
		},
	})
	if result == nil || notRun != nil {
		return nil, cmp.Or(notRun, err)
	}
	// A credential file that the command made may not have been in the project until now.
	v.session.Mask.Refresh(mask.Everywhere)
	result.Output = v.session.Mask.Text(result.Output)
	result.Unsaved, result.Writes = unsaved, writes
	note := v.noteOf(result)
	if unsaved != nil {
		note.Doubt = "did not see the unsaved edits"
	} else if result.interrupted {
		note.Doubt = "was stopped"
	}
	v.session.Note(note)
	if unsaved != nil && fault.Is(err, fault.CommandFailed) {
		why := fault.From(err)
		err = fault.New(why.Code, "%s", why.Message).
			WithHint("%s It did not see the unsaved edits to %s.", why.Hint, strings.Join(unsaved, ", "))
	}
	return result, err
}

func (v *invocation) noteOf(result *outcome) effects.CommandNote {
	return effects.CommandNote{
		Name: v.name, Argv: result.Argv, ExitCode: result.ExitCode, TimedOut: result.TimedOut, Seconds: result.Seconds,
		Confinement: &result.Confinement, Writes: result.Writes, Check: v.check, Filter: v.args.Filter,
		Folders: v.folders, Partial: v.partial,
	}
}

func (v *invocation) runOne(ctx context.Context, pm core.Permit, f *fence.Fence) (*outcome, error) {
	s := v.session
	output := &capture{emit: func(text string) { s.Emit(core.Event{Type: core.EventOutput, Text: text, Command: v.name}) }}
	output.secrets = s.Mask
	decoder := text.NewStream(output.add)
	finish, err := v.watchAuthority()
	if err != nil {
		return nil, err
	}
	defer finish()
	exit, err := process.Run(ctx, pm, process.Spec{
		Action: v.action, Argv: append([]string{v.program()}, v.argv[1:]...), Dir: v.workingFolder(), Subfolder: v.dir,
		Files: s.Project.Dir(), Env: v.environment(), Timeout: v.timeout,
		Stdout: decoder, Combined: true, Fence: f, Paused: v.paused,
	})
	if !exit.Started {
		return nil, err
	}
	decoder.Flush()
	output.endLine()
	result := &outcome{
		Name: v.name, Argv: v.argv, ExitCode: exit.Code, TimedOut: exit.TimedOut, Seconds: math.Round(exit.Duration.Seconds()*100) / 100,
		Folders: v.folders, Confinement: v.fence.Report, root: v.workingFolder(), dir: v.dir, interrupted: err != nil,
	}
	if v.name == effects.Shell {
		result.Argv = append(slices.Clone(v.argv[:len(v.argv)-1]), s.Mask.Text(v.argv[len(v.argv)-1]))
	}
	kept, truncated := output.text()
	result.Output, result.Truncated = s.Mask.Text(kept), truncated
	v.countTests(result, kept)
	if result.ExitCode == 0 {
		// Receipts and scripts go by the status, so it must not say that all is well.
		result.Reason = cmp.Or(result.Reason, v.failureDespiteSuccess(kept))
		if result.Reason != "" || exit.TimedOut || err != nil {
			result.ExitCode = 1
		}
	}
	switch {
	case err != nil:
		return result, err
	case exit.TimedOut && v.name == effects.Shell:
		result.fenced = "It was ended after " + formatDuration(v.timeout) + ". Give it more seconds if it needs them."
		return result, fault.New(fault.CommandFailed, "The command did not finish in %s, and was ended.", formatDuration(v.timeout))
	case result.ExitCode != 0 && v.name == effects.Shell:
		return result, fault.New(fault.CommandFailed, "The command failed with exit status %d.", result.ExitCode)
	case exit.TimedOut && v.action.Kind == policy.Exec:
		return result, fault.New(fault.CommandFailed, "%s did not finish in %s, and was ended.", v.argv[0], formatDuration(v.timeout)).
			WithHint("Define it as a command, with a timeout of its own, in %s.", overridesFile)
	case exit.TimedOut:
		return result, fault.New(fault.CommandFailed, "The %s command%s did not finish in %s, and was ended.",
			v.name, result.where(), formatDuration(v.timeout)).
			WithHint("If it needs longer, raise its timeout in %s.", overridesFile)
	case result.ExitCode != 0:
		cause, hint := v.blameFence(kept)
		result.fenced = cause
		return result, fault.New(fault.CommandFailed, "The %s command failed%s.", v.name, result.where()).
			WithHint("%s", cmp.Or(hint, "Its output says why."))
	}
	return result, nil
}

func (v *invocation) environment() []string {
	env := []string{
		"PYTHONUNBUFFERED=1",
		// Python trusts its cache by size and whole seconds, and so misses a quick edit.
		"PYTHONDONTWRITEBYTECODE=1",
		"npm_config_update_notifier=false",
	}
	// On Windows, Python writes to a pipe in the ANSI code page, and fails on any character that this lacks.
	if os.Getenv("PYTHONIOENCODING") == "" {
		env = append(env, "PYTHONIOENCODING=utf-8")
	}
	if v.session.Sandbox.IsOpen() {
		env = append(env, sandboxEnvironment(v.session, v.dir)...)
	}
	if v.name == effects.Shell || v.name == test && isPackageManager(v.argv[0]) {
		env = append(env, "CI=true") // or some test runners watch for ever
	}
	return slices.Concat(env, v.env, v.neededVariables())
}
