package process

import (
	"context"
	"os/exec"

	"localagent/core/internal/permit"
)

// Launched is a program that was left running.
type Launched struct {
	// PID is zero when the system started the program for us.
	PID int
	// Exited delivers the status once, if the program is seen to end.
	Exited <-chan int
}

// Launch starts a program that outlives localagent, its terminal and ctx. The
// program inherits no credentials. Its output is dropped, since a pipe that it
// held would keep whoever reads localagent's output waiting.
func Launch(ctx context.Context, pm permit.Permit, spec Spec) (Launched, error) {
	cmd, err := command(ctx, pm, spec)
	if err != nil {
		return Launched{}, err
	}
	cmd.Env = append(inherited(cmd.Environ(), spec.Withhold), spec.Env...)
	cmd.Stdin, cmd.WaitDelay = spec.Stdin, drainTimeout
	launched, err := startDetached(cmd)
	if err != nil {
		return Launched{}, startError(spec, err)
	}
	return launched, nil
}

func follow(cmd *exec.Cmd) (Launched, error) {
	if err := cmd.Start(); err != nil {
		return Launched{}, err
	}
	exited := make(chan int, 1)
	launched := Launched{cmd.Process.Pid, exited}
	go func() {
		_ = cmd.Wait() // the status is read from ProcessState
		exited <- exitCode(cmd.ProcessState)
	}()
	return launched, nil
}
