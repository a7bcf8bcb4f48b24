package repair

import (
	"context"
	"time"

	"localagent/core"
	"localagent/core/agent/toolset"
	"localagent/core/fault"
	"localagent/core/trial"
)

// LimitAfter is how long a command may take on changed code, which may never end, given how long it took before.
func LimitAfter(before trial.Report) time.Duration {
	const slack, times = 20 * time.Second, 4
	if before.TimedOut || before.Broken {
		return 0 // that run says nothing of how long a whole one takes
	}
	return slack + time.Duration(times*before.Seconds*float64(time.Second))
}

// RunWithin runs a project command, and ends it at a limit unless that is 0. Its failure is no error.
func RunWithin(ctx context.Context, s *core.Session, command, filter string, limit time.Duration) (trial.Report, error) {
	timed := ctx
	if limit > 0 {
		var cancel context.CancelFunc
		timed, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	args := map[string]any{"name": command}
	if filter != "" {
		args["filter"] = filter
	}
	result, err := core.Do[trial.Reporter](timed, s, toolset.RunCommand, args)
	switch {
	case ctx.Err() == nil && timed.Err() != nil && err != nil:
		return trial.Report{TimedOut: true, Gist: "The " + command + " command did not end."}, nil
	case result == nil || err != nil && !fault.Is(err, fault.CommandFailed):
		return trial.Report{}, err
	}
	return result.Report(), nil
}
