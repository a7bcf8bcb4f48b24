package command

import (
	"cmp"
	"context"
	"math"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process/fence"
)

// run runs each package's command in turn, also after a failure. Together they have one result and make one change.
func (v *invocation) run(ctx context.Context, pm core.Permit, f *fence.Fence) (*outcome, error) {
	if len(v.each) < 2 {
		return v.runOne(ctx, pm, f)
	}
	all := &outcome{Name: v.name, Argv: v.argv, Folders: v.folders, Confinement: v.fence.Report, root: v.workingFolder()}
	output := &capture{emit: func(string) {}}
	var failure error
	for _, d := range v.each {
		heading := "== " + d.folder + ": " + formatArgv(d.argv) + "\n"
		v.session.Emit(core.Event{Type: core.EventOutput, Text: heading, Command: v.name})
		part := *v
		part.definition, part.folders = d, []string{d.folder}
		result, err := part.runOne(ctx, pm, f)
		if result == nil {
			result = &outcome{Name: v.name, Argv: d.argv, Folders: part.folders, ExitCode: 1, Output: err.Error()}
			result.interrupted = ctx.Err() != nil
		}
		output.keep(heading + strings.TrimSuffix(result.Output, "\n") + "\n")
		all.add(result)
		if result.interrupted {
			failure = err
			break
		}
		failure = cmp.Or(failure, err)
	}
	kept, truncated := output.text()
	all.Output, all.Truncated = kept, all.Truncated || truncated
	if len(all.failed) > 1 && fault.Is(failure, fault.CommandFailed) {
		failure = fault.New(fault.CommandFailed, "The %s command failed in %s.", v.name, someOf(all.failedFolders())).
			WithHint("%s", fault.From(failure).Hint)
	}
	return all, failure
}

// add takes in one package's result. The first failure speaks for the whole.
func (o *outcome) add(part *outcome) {
	o.Seconds = math.Round((o.Seconds+part.Seconds)*100) / 100
	o.Truncated, o.interrupted = o.Truncated || part.Truncated, part.interrupted
	if part.ExitCode == 0 {
		return
	}
	if o.failed == nil {
		o.Argv, o.ExitCode, o.TimedOut, o.Reason = part.Argv, part.ExitCode, part.TimedOut, part.Reason
	}
	o.failed = append(o.failed, part)
}

func (o *outcome) failedFolders() (folders []string) {
	for _, part := range o.failed {
		folders = append(folders, part.Folders...)
	}
	return folders
}
