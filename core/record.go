package core

import (
	"context"
	"slices"

	"localagent/core/audit"
	"localagent/core/fault"
	"localagent/core/stop"
	"localagent/policy"
)

// longestTarget keeps a model from writing what it likes into the log as a path.
const longestTarget = 512

func (p *passage) record(phase audit.Phase) audit.Record {
	s := p.session
	record := audit.Record{
		Time: s.Now().UTC(), Origin: string(s.Origin), Run: s.RunID(), Agent: s.Agent, Project: s.Project.Root,
		Operation: p.operation, Phase: phase, Answer: string(p.answer.Choice), Change: p.preview.Change,
	}
	for _, d := range p.decided {
		target := s.Mask.Text(d.Target)
		record.Actions = append(record.Actions, audit.Action{
			Kind: d.Kind, Target: target[:min(len(target), longestTarget)], Effect: d.Effect, Rule: s.Mask.Text(d.Rule),
		})
	}
	return record
}

func (p *passage) only(kind policy.Kind) bool {
	return !slices.ContainsFunc(p.plan.Actions, func(a policy.Action) bool { return a.Kind != kind })
}

// unasked reports whether this is a front end's look at the product's own records.
// Logging one, even a refused one, would be a change for it to look at again.
func (p *passage) unasked() bool {
	return p.session.Watching && (p.only(policy.StateRead) || p.only(policy.MemoryRead))
}

// recordIntent puts a change of state on the disk before it happens. Engaging
// the stop is the exception: it must not wait for the log, or fail with it.
func (p *passage) recordIntent(ctx context.Context) (int64, error) {
	if !slices.ContainsFunc(p.plan.Actions, policy.Action.Changes) || p.only(policy.StopEngage) {
		return 0, nil
	}
	seq, err := audit.Open(p.session.Data).Append(ctx, p.record(audit.Intent))
	if err != nil {
		return 0, fault.Within(err, "Nothing was done.")
	}
	return seq, nil
}

func (p *passage) recordOutcome(ctx context.Context, intent int64, err error) {
	// Looking at the log would otherwise keep pushing what one looks for out of it.
	if p.only(policy.Status) || p.unasked() {
		return
	}
	record := p.record(audit.Outcome)
	record.Intent, record.Outcome = intent, outcome(ctx, err)
	p.log(ctx, record)
}

// refuse records that actions were not done, and returns err.
func (p *passage) refuse(ctx context.Context, err error, refused ...Decided) error {
	record := p.record(audit.Refusal)
	if record.Outcome = outcome(ctx, err); !p.unasked() {
		p.log(ctx, record)
	}
	for _, d := range refused {
		p.session.Run.noteRefusal(Refusal{Kind: d.Kind, Target: d.Target, Code: fault.Code(record.Outcome), Rule: d.Rule})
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
func (p *passage) log(ctx context.Context, record audit.Record) {
	_, err := audit.Open(p.session.Data).Append(context.WithoutCancel(ctx), record)
	// With nobody listening, the one warning is kept for a session that has somebody.
	if (err == nil || p.session.Observe != nil) && p.session.Data.NewlyFailing("audit", err) {
		p.session.Notice("%v", err)
	}
}
