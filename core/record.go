package core

import (
	"context"
	"slices"

	"localagent/core/audit"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/stop"
	"localagent/policy"
)

// longestTarget keeps a model from writing what it likes into the log as a path.
const longestTarget = 512

func (e *execution) record(phase audit.Phase) audit.Record {
	s := e.session
	record := audit.Record{
		Time: s.Now().UTC(), Origin: string(s.Origin), Run: s.RunID(), Agent: s.Agent, Project: s.Project.Root,
		Operation: e.call.Name, Phase: phase, Answer: string(e.answer.Choice), Change: e.preview.Change,
	}
	for _, d := range e.decided {
		target := s.Mask.Text(d.Target)
		record.Actions = append(record.Actions, audit.Action{
			Kind: d.Kind, Target: target[:min(len(target), longestTarget)], Effect: d.Effect, Rule: s.Mask.Text(d.Rule),
		})
	}
	return record
}

func (e *execution) only(kind policy.Kind) bool {
	return !slices.ContainsFunc(e.plan.Actions, func(a policy.Action) bool { return a.Kind != kind })
}

// unasked reports whether this is a front end's look at the product's own records.
// Logging one, even a refused one, would be a change for it to look at again.
func (e *execution) unasked() bool {
	return e.session.Watching && (e.only(policy.StateRead) || e.only(policy.MemoryRead))
}

// recordIntent puts a change of state on the disk before it happens. Engaging
// the stop is the exception: it must not wait for the log, or fail with it.
func (e *execution) recordIntent(ctx context.Context) (int64, error) {
	if !slices.ContainsFunc(e.plan.Actions, policy.Action.Changes) || e.only(policy.StopEngage) {
		return 0, nil
	}
	seq, err := audit.Open(e.session.Data).Append(ctx, e.record(audit.Intent))
	if err != nil {
		return 0, fault.Within(err, "Nothing was done.")
	}
	return seq, nil
}

func (e *execution) recordOutcome(ctx context.Context, intent int64, err error) {
	// Looking at the log would otherwise keep pushing what one looks for out of it.
	if e.only(policy.Status) || e.unasked() {
		return
	}
	record := e.record(audit.Outcome)
	record.Intent, record.Outcome = intent, outcome(ctx, err)
	e.log(ctx, record)
}

// refuse records that actions were not done, and returns err.
func (e *execution) refuse(ctx context.Context, err error, refused ...Decided) error {
	record := e.record(audit.Refusal)
	record.Outcome = outcome(ctx, err)
	if !e.unasked() {
		e.log(ctx, record)
	}
	for _, d := range refused {
		e.session.Note(effects.Refusal{Kind: d.Kind, Target: d.Target, Code: fault.Code(record.Outcome), Rule: d.Rule})
	}
	return err
}

func outcome(ctx context.Context, err error) string {
	if err == nil {
		return "ok"
	}
	if ended := stop.Ended(ctx); ended != nil {
		err = ended
	}
	return string(fault.From(err).Code)
}

// log writes a record whose operation cannot be taken back or never happened,
// so a failure is worth a warning only. Cancellation does not skip it.
func (e *execution) log(ctx context.Context, record audit.Record) {
	_, err := audit.Open(e.session.Data).Append(context.WithoutCancel(ctx), record)
	// With nobody listening, the one warning is kept for a session that has somebody.
	if (err == nil || e.session.Observe != nil) && e.session.Data.NewlyFailing("audit", err) {
		e.session.Notice("%v", err)
	}
}

// noteTried reports the desktop actions and MCP calls that were executed, which no tool reports for itself.
func (e *execution) noteTried(err error) {
	for _, action := range e.plan.Actions {
		switch action.Kind {
		case policy.Automation:
			e.session.Note(effects.DesktopNote{ID: action.Target, Failed: err != nil})
		case policy.MCP:
			e.session.Note(effects.MCPNote{Tool: action.Target, ReadOnly: action.ReadOnly, Failed: err != nil})
		}
	}
}
