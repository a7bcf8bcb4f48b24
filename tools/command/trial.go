package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/trial"
	"localagent/core/workspace"
	"localagent/policy"
	"localagent/tools/changes"
)

// describeTrials asks once about a command, for this run of it and for all those on a repair's candidates.
func describeTrials(_ context.Context, s *core.Session, args trial.Start) (*core.Plan, error) {
	name, err := knownName(args.Command)
	if err != nil {
		return nil, err
	}
	v := resolve(s, runArgs{Name: name})
	// The model gets no freedom in this sandbox, so it needs no consent of its own. A rule can still deny it.
	plan := v.planned(v.action, policy.Action{Kind: policy.Sandbox, Target: workspace.OpenTarget, Contained: true})
	plan.Prepare = func(ctx context.Context, pm core.Permit) (*core.Preview, error) {
		shown, err := v.prepare(ctx, pm)
		if shown == nil || err != nil {
			return shown, err
		}
		shown.Details = append(shown.Details, fmt.Sprintf(
			"If it fails, it runs again in a private copy, on up to %d changes that the model writes. You review only the one that passes.",
			args.Attempts))
		if !v.staysInFence() && !s.Sandbox.IsOpen() && !hasLeaveToEdit(s) {
			shown.Warnings = append(shown.Warnings, "The model's code then runs before you have seen it.")
			shown.Hint = "Agree to that with --allow write or --sandbox, beside --allow command:" + name
			plan.AlwaysConfirm = true
		}
		return shown, nil
	}
	plan.Execute = func(ctx context.Context, pm core.Permit) (core.Result, error) {
		wasOpen := s.Sandbox.IsOpen()
		result, failure := v.execute(ctx, pm)
		if !fault.Is(failure, fault.CommandFailed) {
			return result, failure
		}
		if err := changes.OpenForTrials(ctx, s, pm, name); err != nil {
			return result, err
		}
		s.Sandbox.Confirmed, s.Sandbox.OnlyGranted = v.action, !wasOpen && !v.staysInFence() && !plan.AlwaysConfirm
		return result, failure
	}
	return plan, nil
}

func (v *invocation) staysInFence() bool {
	return v.fence.Report.Whole() && !slices.ContainsFunc(v.each, (*definition).reachesOut)
}

// hasLeaveToEdit reports whether the person has agreed to some edits that they have not seen.
func hasLeaveToEdit(s *core.Session) bool {
	state := s.Authority()
	return state.Decide(policy.Action{Kind: policy.Write, Target: "file"}).Effect == policy.Allow ||
		slices.ContainsFunc(state.RunGrants, func(g policy.Grant) bool { return g.Kind == policy.Write })
}

// ReachesOut reports whether a project command asks for the network, credentials or more places to write.
func ReachesOut(s *core.Session, name string) bool {
	return slices.ContainsFunc(resolve(s, runArgs{Name: name}).each, (*definition).reachesOut)
}

// Report is the outcome for a repair.
func (o *outcome) Report() trial.Report {
	report := trial.Report{Passed: o.ExitCode == 0, TimedOut: o.TimedOut || o.interrupted, Seconds: o.Seconds, Misleading: o.wrongCode != ""}
	report.Ran, report.Truncated = testsRun(o.Argv, o.Output), o.Truncated
	if !report.Passed {
		// Of several packages, the first that fails is mended first.
		parts := append(slices.Clone(o.failed), o)
		output := parts[0].relativeOutput()
		report.Failure = failures(output)
		for _, part := range parts[:max(len(parts)-1, 1)] {
			report.Failing = append(report.Failing, failingTests(part.relativeOutput(), part.dir)...)
		}
		report.Broken = len(report.Failing) == 0 && compileError().MatchString(output)
		report.Gist = cmp.Or(gist(output), o.Name+" "+o.ending()+".")
	}
	return report
}

// testsRun is a count that can be compared between a run that failed and one that passed, or 0.
func testsRun(argv []string, output string) (count int) {
	// The other runners, such as go test, Gradle and a quiet Maven, give a count only when something fails.
	counting := []string{"pytest", "unittest discover", "cargo test", "ctest", "vitest", "jest", "mocha", "node --test"}
	own := runnerOf(argv)
	if own == nil && isPackageManager(argv[0]) {
		counting = []string{"vitest", "jest", "mocha", "node --test"}
	} else if own == nil || !slices.Contains(counting, own.words) {
		return 0
	}
	for _, r := range runners() {
		if slices.Contains(counting, r.words) && (own == nil || r.words == own.words) {
			count = max(count, r.count(output))
		}
	}
	return count
}
