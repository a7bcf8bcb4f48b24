package process

import (
	"context"
	"os"
	"time"

	"localagent/core/internal/permit"
)

// Attach runs a program that the person chose, such as their editor, on their
// terminal and with their whole environment. A stream that the Spec leaves nil
// is localagent's own. What the program leaves running is left alone, since an
// editor's window outlives the command that opened it.
func Attach(ctx context.Context, pm permit.Permit, spec Spec) (Exit, error) {
	cmd, err := command(ctx, pm, spec)
	if err != nil {
		return Exit{}, err
	}
	cmd.Env = append(cmd.Environ(), spec.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = spec.Stdin, spec.Stdout, spec.Stderr, drainTimeout
	if cmd.Stdin == nil {
		cmd.Stdin = os.Stdin
	}
	if cmd.Stdout == nil {
		cmd.Stdout = os.Stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = os.Stderr
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return Exit{}, startError(spec, err)
	}
	defer context.AfterFunc(ctx, func() { terminate(cmd.Process) })()
	_ = cmd.Wait() // the status is read from ProcessState
	return Exit{Started: true, Code: exitCode(cmd.ProcessState), Duration: time.Since(began)}, context.Cause(ctx)
}
