// Package process is the one place that starts programs. It never uses a shell,
// starts nothing without a permit, and leaves no process of a Run behind.
package process

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/process/fence"
	"localagent/policy"
)

// Spec is a program to run.
type Spec struct {
	// Action is what the permit must cover.
	Action policy.Action
	Argv   []string
	// Dir is the working folder. A bare program name is never looked up in it
	// or below it; a name with a slash is relative to it.
	Dir string
	// Subfolder, if set, is the folder below Dir that the program starts in. The program is still looked up as above.
	Subfolder string
	// Files, if set, is where this process sees what the program will find in Dir.
	Files string
	// Env adds NAME=VALUE entries, exactly as given, to what is inherited.
	Env []string
	// Withhold names more variables, beside credentials, that are not inherited.
	Withhold func(name string) bool
	// Timeout is zero for none.
	Timeout time.Duration
	// Paused, unless nil, gives the time so far that does not count toward Timeout.
	Paused func() time.Duration
	// Stdin is nil for an input that is already at its end.
	Stdin io.Reader
	// Stdout and Stderr get raw bytes; see text.Stream. A write that fails ends the
	// program, and Run returns its error.
	Stdout, Stderr io.Writer
	// Combined sends both streams to Stdout, in the order they were written.
	Combined bool
	// Fence confines the program under Run. It is nil for no confinement.
	Fence *fence.Fence
}

// Exit is how a program ended.
type Exit struct {
	// Started is false when the program could not be run at all.
	Started bool
	// Code is 128 plus the number of a signal that ended the program.
	Code     int
	TimedOut bool
	Duration time.Duration
}

// Run runs a program to its end, and then ends whatever it left running. A
// failing status and a timeout are no errors. When ctx ends, so does the whole
// tree, and the error is the context's cause.
func Run(ctx context.Context, pm permit.Permit, spec Spec) (Exit, error) {
	cmd, err := command(ctx, pm, spec)
	if err != nil {
		return Exit{}, err
	}
	cmd.Env = append(inherited(cmd.Environ(), spec.Withhold), spec.Env...)
	cmd.Stdin, cmd.WaitDelay = spec.Stdin, drainTimeout
	release, err := spec.Fence.Enclose(cmd)
	if err != nil {
		return Exit{}, err
	}
	defer release()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	output, err := connect(cmd, spec, cancel)
	if err != nil {
		return Exit{}, startError(spec, err)
	}

	// Linux ties a child's death signal to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began := time.Now()
	tree, err := startTree(cmd, spec.Fence.Supervised())
	output.closeWriteEnds()
	if err != nil {
		output.finish()
		return Exit{}, startError(spec, err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the status is read from ProcessState
		close(exited)
	}()
	exit := Exit{Started: true, TimedOut: spec.wait(ctx, began, exited)}
	// A dead process keeps its pipes until the kernel has unmounted its overlays, which syncs the whole disk.
	output.silent.Store(tree.end(exited) && spec.Fence.Supervised())
	exit.Code, exit.Duration = killedCode, time.Since(began)
	select {
	case <-exited:
		exit.Code = exitCode(cmd.ProcessState)
	case <-time.After(time.Second):
		// A process of another user, or one stuck in a driver, cannot be ended.
	}
	output.finish()
	return exit, context.Cause(ctx)
}

// wait returns when the program exits, its time is up or ctx ends.
func (spec Spec) wait(ctx context.Context, began time.Time, exited <-chan struct{}) (timedOut bool) {
	// A pause that begins just before the limit must not make this spin.
	const shortestWait = 50 * time.Millisecond
	var expired <-chan time.Time
	if spec.Timeout > 0 {
		expired = time.After(spec.Timeout)
	}
	for {
		select {
		case <-exited:
			return false
		case <-ctx.Done():
			return false
		case <-expired:
		}
		if spec.Paused == nil {
			return true
		}
		left := spec.Timeout - time.Since(began) + spec.Paused()
		if left <= 0 {
			return true
		}
		expired = time.After(max(left, shortestWait))
	}
}

// killedCode is the status of a program that had to be ended by force.
const killedCode = 137

func command(ctx context.Context, pm permit.Permit, spec Spec) (*exec.Cmd, error) {
	if err := pm.Require(spec.Action.Kind, spec.Action.Target); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if len(spec.Argv) == 0 || spec.Argv[0] == "" {
		return nil, fault.New(fault.Config, "There is no program to run.").WithHint("Name one.")
	}
	path, err := FindIn(spec.Argv[0], spec.Dir, spec.Files)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: path, Args: append([]string{path}, spec.Argv[1:]...), Dir: spec.Dir}
	if spec.Subfolder != "" {
		cmd.Dir = filepath.Join(spec.Dir, filepath.FromSlash(spec.Subfolder))
	}
	return cmd, adapt(cmd)
}

func startError(spec Spec, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fault.New(fault.Failed, "Cannot start %s: %w.", spec.Argv[0], err).
		WithHint("Check that it is a program for this system. " +
			"A script needs its interpreter: name that first, or on a #! line with an LF ending.")
}
