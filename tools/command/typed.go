package command

import (
	"cmp"
	"context"
	"math"
	"os"
	"runtime"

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
	// Dir is the folder that they are in. A sandbox's commands start at the project's root.
	Dir string
}

// describeTyped runs a line as a terminal would, with no fence and no record for undo. In a sandbox it runs as a model's would.
func describeTyped(ctx context.Context, s *core.Session, args Typed) (*core.Plan, error) {
	switch {
	case s.Origin != core.FromCLI:
		return nil, fault.New(fault.Denied, "Only a person at the command line can run their own shell.").WithHint("Run it in a terminal.")
	case s.Sandbox.IsOpen() && s.Sandbox.Fenced:
		return describeShell(ctx, s, shellArgs{Command: args.Line, Seconds: int(maxShellTime.Seconds())})
	case len(args.Line) > maxShellText:
		return nil, store.TooLarge("The command", maxShellText).WithHint("Write it to a file, and run that.")
	}
	argv := append(personsShell(s.Project.Root), args.Line)
	action := policy.Action{Kind: policy.Command, Target: effects.Shell}
	plan := core.Simple(action.Kind, action.Target, func(ctx context.Context, pm core.Permit) (core.Result, error) {
		return runTyped(ctx, s, pm, process.Spec{Action: action, Argv: argv, Dir: args.Dir})
	})
	if s.Sandbox.IsOpen() {
		v := &invocation{session: s, action: action, definition: &definition{name: effects.Shell, argv: argv, timeout: maxShellTime}}
		plan = v.planned(action)
		plan.Recheck = nil // it has no definition that could change
	}
	plan.Actions = append(plan.Actions, forbiddenIn(s, args.Line, "")...)
	return plan, nil
}

// personsShell is the start of the command line that runs a text.
func personsShell(root string) []string {
	shells, flags := []string{os.Getenv("SHELL"), "bash", "sh"}, []string{"-c"}
	if runtime.GOOS == "windows" {
		shells, flags = []string{"pwsh", "powershell"}, []string{"-NoProfile", "-NonInteractive", "-Command"}
	}
	for _, shell := range shells[:len(shells)-1] {
		if program, err := process.Find(shell, root); shell != "" && err == nil {
			return append([]string{program}, flags...)
		}
	}
	return append(shells[len(shells)-1:], flags...)
}

func runTyped(ctx context.Context, s *core.Session, pm core.Permit, spec process.Spec) (core.Result, error) {
	output := &capture{secrets: s.Mask, emit: func(text string) { s.Emit(core.Event{Type: core.EventOutput, Text: text}) }}
	decoder := text.NewStream(output.add)
	// A shell in the project, such as that of a virtual environment, is never the one that is meant.
	program, err := process.Find(spec.Argv[0], s.Project.Root)
	if err != nil {
		return nil, err
	}
	spec.Argv[0], spec.Stdout, spec.Combined, spec.Env = program, decoder, true, []string{"PYTHONUNBUFFERED=1", "GIT_TERMINAL_PROMPT=0"}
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
