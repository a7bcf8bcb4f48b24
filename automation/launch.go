package automation

import (
	"context"
	"path/filepath"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process"
)

// launch is a program to start, and how to tell that it did its job.
type launch struct {
	argv []string
	// names are the processes that do the real work after a launcher has handed over to them.
	names []string
	// opener marks a program that only forwards a request. That it runs does not show that the action worked.
	opener bool
	// ignoreExitStatus marks a program whose exit status means nothing.
	ignoreExitStatus bool
}

func (d desktop) prepareLaunch(l launch, err error) (*preparedAction, error) {
	if err != nil {
		return nil, err
	}
	return &preparedAction{argv: l.argv, perform: func(ctx context.Context, c permittedAction) (core.Result, error) {
		w := launchWatcher{launch: l, before: snapshotDesktop()}
		started, err := process.Launch(ctx, c.permit, process.Spec{Action: c.action, Argv: l.argv, Dir: d.home})
		if err != nil {
			return c.failure(l.argv, err)
		}
		w.pid = started.PID
		seen, err := w.await(ctx, started.Exited)
		if err != nil {
			return c.failure(l.argv, err)
		}
		seen.ID, seen.Argv = c.action.Target, l.argv
		return seen, nil
	}}, nil
}

const (
	pollInterval = 50 * time.Millisecond
	// launchTimeout is how long a program has to appear. launcherExitGrace is the shorter wait once its
	// launcher has exited and nothing has appeared.
	launchTimeout, launcherExitGrace = 10 * time.Second, 3 * time.Second
)

func (w *launchWatcher) await(ctx context.Context, exited <-chan int) (outcome, error) {
	deadline, nothing := time.Now().Add(launchTimeout), "No window or process of it was seen."
	for {
		select {
		case <-ctx.Done():
			return outcome{}, context.Cause(ctx)
		case status := <-exited:
			if status != 0 && !w.ignoreExitStatus {
				return outcome{}, exitedWith(w.argv[0], status)
			}
			deadline = time.Now().Add(launcherExitGrace)
			nothing = filepath.Base(w.argv[0]) + " has exited, and nothing new was seen. A program that was already open may have taken over."
		case <-time.After(pollInterval):
		}
		now := time.Now()
		overdue := now.After(deadline)
		if seen, found := w.evidence(snapshotDesktop(), now, overdue); found {
			return seen, nil
		}
		// A process that came late still gets its time to settle.
		if overdue && (len(w.since) == 0 || now.After(deadline.Add(2*minProcessAge))) {
			return outcome{Status: unverified, Evidence: nothing}, nil
		}
	}
}

func exitedWith(program string, status int) *fault.Error {
	return fault.New(fault.Failed, "%s exited with status %d.", program, status).WithHint("Run it by hand to see what it says.")
}
