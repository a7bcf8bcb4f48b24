// Package commands is the command line. It lists the commands and runs the one
// that is named. Each group of commands has a folder here, and internal/cmd has
// what they share. Logic that an editor would need too belongs elsewhere.
package commands

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"

	"localagent/commands/agentcmd"
	"localagent/commands/internal/cmd"
	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/document"
	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/core/secret"
	"localagent/core/store"
	"localagent/tools/channels/ntfy"
	"localagent/tools/mcp"
)

// Process is what a command gets from the operating system.
type Process struct {
	In, Out, Err *os.File
	// Interrupts delivers Ctrl+C.
	Interrupts <-chan os.Signal
}

// Main runs one command line and returns its exit status.
func Main(ctx context.Context, args []string, process Process) int {
	// Scripts call run often, so save the time of building the other commands.
	if len(args) > 0 && args[0] == "run" {
		return runProgram(ctx, cmd.Command{Members: []cmd.Command{agentcmd.Run()}}, args, process)
	}
	return runProgram(ctx, program(), args, process)
}

func runProgram(ctx context.Context, root cmd.Command, args []string, process Process) int {
	if handled, status := fence.ServeChild(args); handled {
		return status
	}
	if handled, status := secret.ServeChild(args); handled {
		return status
	}
	if handled, status := document.ServeChild(args); handled {
		return status
	}
	prepareRuntime()
	streams := terminal.Open(process.In, process.Out, process.Err)
	c := &cmd.Call{Streams: streams, Interrupts: process.Interrupts, Progress: &terminal.Progress{Streams: streams}}
	c.MCP = &mcp.Client{Data: store.Locate, Passphrase: c.PassphrasePrompt}
	defer c.MCP.Close()
	c.Notifier = &ntfy.Notifier{Observe: c.Progress.Observe}
	defer c.Notifier.Wait()
	c.Registry = operations(c)
	result, err := dispatchSafely(ctx, c, root, args)
	c.Progress.Settle()
	c.Report(result, err)
	if lost := streams.Out.Lost(); lost != nil && err == nil {
		err = fault.New(fault.Failed, "The command was done, but its result could not be written: %w.", lost).
			WithHint("Check the disk's free space.")
		streams.Err.Failure(err)
	}
	return exitStatus(err)
}

// dispatchSafely turns a panic into a failure, so that --json still prints one document.
func dispatchSafely(ctx context.Context, c *cmd.Call, root cmd.Command, args []string) (result core.Result, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			c.Streams.Err.Block(terminal.Dim, string(debug.Stack()))
			err = fault.New(fault.Failed, "localagent has a bug: %s.", fmt.Sprint(problem)).WithHint("Please report it, with the trace above.")
		}
	}()
	return dispatch(ctx, c, root, args)
}

func exitStatus(err error) int {
	if err == nil {
		return 0
	}
	switch fault.From(err).Code {
	case fault.Usage, fault.Config:
		return 2
	case fault.Denied, fault.NeedsConfirmation, fault.Declined:
		return 3
	case fault.ModelUnavailable, fault.ModelMisconfigured, fault.ModelTimeout, fault.ModelAborted, fault.ModelRequestFailed:
		return 4
	case fault.Limit:
		return 5
	case fault.Stopped:
		return 6
	case fault.Cancelled:
		return 130
	}
	return 1
}
