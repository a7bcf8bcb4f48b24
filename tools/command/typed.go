package command

import (
	"cmp"
	"context"
	"math"
	"os"
	"runtime"
	"slices"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/mask"
	"localagent/core/process"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

// TypedOperation runs a Typed. Its result is a core.ModelResult.
const TypedOperation = "shell.typed"

// Typed is a line that a person wrote for their own shell.
type Typed struct {
	Line string
	// Dir is the folder that they are in.
	Dir string
}

// describeTyped runs a line as a terminal would, with no fence and no record for undo. In a sandbox it runs as a model's would.
func describeTyped(_ context.Context, s *core.Session, args Typed) (*core.Plan, error) {
	dir := s.Project.Original().Action(policy.Read, args.Dir).Target
	if dir == "." || policy.Outside(dir) {
		dir = ""
	}
	switch {
	case s.Origin != core.FromCLI:
		return nil, fault.New(fault.Denied, "Only a person at the command line can run their own shell.").WithHint("Run it in a terminal.")
	case s.Sandbox.IsOpen() && s.Sandbox.Fenced:
		return planShell(s, shellArgs{Command: args.Line, Seconds: int(maxShellTime.Seconds())}, dir)
	case len(args.Line) > maxShellText:
		return nil, store.TooLarge("The command", maxShellText).WithHint("Write it to a file, and run that.")
	}
	argv, err := inPersonsShell(args.Line, s.Project.Root)
	if err != nil {
		return nil, err
	}
	action := policy.Action{Kind: policy.Command, Target: effects.Shell}
	plan := core.Simple(action.Kind, action.Target, func(ctx context.Context, pm core.Permit) (core.Result, error) {
		return runTyped(ctx, s, pm, process.Spec{Action: action, Argv: argv, Dir: s.Project.Root, Subfolder: dir})
	})
	if s.Sandbox.IsOpen() {
		v := &invocation{session: s, action: action, definition: &definition{name: effects.Shell, argv: argv, dir: dir, timeout: maxShellTime}}
		plan = v.planned(action)
		plan.Recheck = nil // it has no definition that could change
	}
	plan.Actions = append(plan.Actions, forbiddenIn(s, args.Line, "")...)
	return plan, nil
}

// inPersonsShell is the command line that runs a text. Its program is never one of the project.
func inPersonsShell(line, root string) (argv []string, err error) {
	shells, flags := []string{cmp.Or(os.Getenv("SHELL"), "bash"), "sh"}, []string{"-c"}
	if runtime.GOOS == "windows" {
		shells, flags = []string{"pwsh", "powershell"}, []string{"-NoProfile", "-NonInteractive", "-Command"}
	}
	for _, shell := range shells {
		var program string
		program, err = process.Find(shell, root)
		if err == nil {
			return slices.Concat([]string{program}, flags, []string{line}), nil
		}
	}
	return nil, err
}

func runTyped(ctx context.Context, s *core.Session, pm core.Permit, spec process.Spec) (core.Result, error) {
	output := &capture{secrets: s.Mask, emit: func(text string) { s.Emit(core.Event{Type: core.EventOutput, Text: text}) }}
	decoder := text.NewStream(output.add)
	spec.Stdout, spec.Combined, spec.Env = decoder, true, []string{"PYTHONUNBUFFERED=1", "GIT_TERMINAL_PROMPT=0"}
	exit, err := process.Run(ctx, pm, spec)
	if !exit.Started {
		return nil, err
	}
	decoder.Flush()
	output.endLine()
	kept, truncated := output.text()
	s.Mask.Refresh(mask.Everywhere)
	result := &outcome{
		Name: effects.Shell, ExitCode: exit.Code, Seconds: math.Round(exit.Duration.Seconds()*100) / 100,
		Output: s.Mask.Text(kept), Truncated: truncated, interrupted: err != nil,
	}
	if exit.Code != 0 {
		err = cmp.Or(err, error(fault.New(fault.CommandFailed, "The command failed with exit status %d.", exit.Code)))
	}
	return result, err
}
