package repair

import (
	"cmp"
	"context"
	"slices"
	"time"

	"localagent/core"
	"localagent/core/agent/receipt"
	"localagent/core/agent/toolset"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/core/notable"
	"localagent/core/trial"
	"localagent/core/workspace"
)

// candidate is other lines for a place. They are nil if the reply held none.
type candidate struct {
	place *place
	lines []string
}

// judge tries candidates in the sandbox, each on the same files.
type judge struct {
	session *core.Session
	command string
	limit   time.Duration

	// whole is how the command fails on those files, and start their mark.
	whole trial.Report
	start workspace.Mark
	// filter picks one failing test, if the runner can. focused is how that one fails, or else whole.
	filter  string
	focused trial.Report

	seen    map[string]bool
	closest *miss
}

// miss is a candidate that ran and did not win.
type miss struct {
	candidate
	report trial.Report
	// nearness is higher for a try that got further.
	nearness int
}

// newJudge works quietly, since the output of every run would bury the progress, and asks nothing.
func newJudge(s *core.Session, command string, failed trial.Report) judge {
	quiet := *s
	quiet.Observe, quiet.Seen, quiet.Confirmer = nil, nil, core.Unattended{}
	return judge{session: &quiet, command: command, limit: LimitAfter(failed), whole: failed}
}

// focus sees the failure in the sandbox, and narrows it to one test where that fails alone too.
func (j *judge) focus(ctx context.Context) (err error) {
	j.filter, j.seen, j.closest = "", map[string]bool{}, nil
	defer func() { j.start = j.session.Sandbox.Mark() }()
	if len(j.whole.Failing) > 0 {
		filter := j.whole.Failing[0].Filter()
		alone, err := RunWithin(ctx, j.session, j.command, filter, j.limit)
		if err == nil && len(alone.Failing) > 0 && !alone.Misleading {
			j.filter, j.focused = filter, alone
			return nil
		}
	}
	// A first build there may be slower than any in the project, so this run has only the command's own limit.
	here, err := RunWithin(ctx, j.session, j.command, "", 0)
	if err == nil && (here.Passed || here.Misleading || here.Broken != j.whole.Broken || breaks(j.whole, here)) {
		return ErrNoUse
	}
	j.whole, j.focused, j.limit = here, here, LimitAfter(here)
	return err
}

// try leaves the candidate in the sandbox only if it wins or advances.
func (j *judge) try(ctx context.Context, c candidate) (outcome receipt.AttemptOutcome, err error) {
	if c.lines == nil {
		return receipt.Unusable, nil
	}
	code := c.place.code(c.lines)
	switch key := c.place.key() + code; {
	case code == c.place.code(c.place.lines()):
		return receipt.Unchanged, nil
	case j.seen[key]:
		return receipt.Duplicate, nil
	default:
		j.seen[key] = true
	}
	outcome, err = j.run(ctx, c)
	if outcome != receipt.Won && outcome != receipt.Advanced {
		err = cmp.Or(err, j.session.Sandbox.Restore(j.start))
	}
	return outcome, err
}

func (j *judge) run(ctx context.Context, c candidate) (receipt.AttemptOutcome, error) {
	switch edited, err := j.apply(ctx, c); {
	case fault.Is(err, fault.Denied, fault.NeedsConfirmation, fault.NoMatch, fault.Stale, fault.NotFound):
		return receipt.Refused, nil
	case fault.Is(err, fault.Invalid), err == nil && edited.Unparsable:
		return receipt.Unusable, nil
	case err != nil:
		return "", err
	}
	if j.filter != "" {
		alone, err := RunWithin(ctx, j.session, j.command, j.filter, j.limit)
		if err != nil || !alone.Passed {
			j.remember(c, alone, j.nearnessOf(alone))
			return receipt.Failed, err
		}
	}
	whole, err := RunWithin(ctx, j.session, j.command, "", j.limit)
	switch {
	case err != nil:
		return "", err
	// Code that ends the runner early, skips tests or rewrites them has mended nothing.
	case whole.Passed && whole.Ran < j.whole.Ran && !whole.Truncated, slices.ContainsFunc(j.session.Sandbox.Since(j.start), j.rewritesTests):
		return receipt.Evaded, nil
	case whole.Passed:
		return receipt.Won, nil
	case advances(j.whole, whole):
		j.whole, j.limit = whole, LimitAfter(whole)
		return receipt.Advanced, nil
	case j.filter == "" && !breaks(j.whole, whole):
		j.remember(c, whole, j.nearnessOf(whole))
		return receipt.Failed, nil
	case j.filter == "":
		j.remember(c, whole, worse)
	default:
		j.remember(c, whole, mendsOne)
	}
	return receipt.Broke, nil
}

// rewritesTests leaves out the files that a run of the tests adds, such as a report.
func (j *judge) rewritesTests(name string) bool {
	return notable.DecidesTests(name) && j.session.Project.Original().HasFile(name)
}

func (j *judge) apply(ctx context.Context, c candidate) (*changeset.Outcome, error) {
	edit := c.place.source.Replace(c.place.Lines, c.lines)
	return core.Do[*changeset.Outcome](ctx, j.session, toolset.Edit, map[string]any{"path": edit.Path, "old": edit.Old, "new": edit.New})
}

// breaks reports whether a test fails now that did not before.
func breaks(before, now trial.Report) bool {
	return len(before.Failing) > 0 && slices.ContainsFunc(now.Failing, func(t trial.Test) bool { return !slices.Contains(before.Failing, t) })
}

// advances reports whether fewer tests fail and no others, or the code has come to compile.
func advances(before, now trial.Report) bool {
	if len(now.Failing) == 0 || now.TimedOut {
		return false
	}
	return before.Broken || len(now.Failing) < len(before.Failing) && !breaks(before, now) && now.Ran >= before.Ran
}

// How near a miss came.
const (
	worse = iota
	sameFailure
	otherFailure
	mendsOne
)

func (j *judge) nearnessOf(report trial.Report) int {
	switch {
	case report.TimedOut, report.Broken && !j.focused.Broken:
		return worse
	case report.Gist == j.focused.Gist:
		return sameFailure
	}
	return otherFailure
}

func (j *judge) remember(c candidate, report trial.Report, nearness int) {
	if j.closest == nil || nearness > j.closest.nearness {
		j.closest = &miss{c, report, nearness}
	}
}

// lesson is the best miss at a place, if it changed how the command fails.
func (j *judge) lesson(p *place) *miss {
	if j.closest == nil || j.closest.place != p || j.closest.nearness < otherFailure {
		return nil
	}
	return j.closest
}

// leaveClosest puts the best miss into the sandbox, with its verdict if there is still time for one.
func (j *judge) leaveClosest(ctx context.Context) bool {
	if j.closest == nil {
		return false
	}
	if _, err := j.apply(context.WithoutCancel(ctx), j.closest.candidate); err != nil {
		return false
	}
	if ctx.Err() == nil && !j.closest.report.TimedOut {
		_, _ = RunWithin(ctx, j.session, j.command, j.filter, j.limit) // without this run, the verdict is not_checked
	}
	return true
}
