package workflows

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/stop"
	"localagent/core/trail"
)

// runner takes a run through its steps. It holds the run's lock.
type runner struct {
	service
	// person started the run, and session is what its steps work in.
	person, session *core.Session
	workflow        *workflow
	record          *record
	inputs          map[string]string
}

func (e service) newRunner(person *core.Session, w *workflow, r *record, inputs map[string]string) *runner {
	return &runner{e, person, e.confine(person, w, r.ID, r.Tainted), w, r, inputs}
}

func (r *runner) run(ctx context.Context) (core.Result, error) {
	record := r.record
	record.Status, record.Error = running, nil
	if err := record.save(r.person); err != nil {
		return nil, err
	}
	r.person.Emit(core.Event{Type: core.EventStep, Run: record.ID, Status: string(running), Total: int64(len(record.Steps)),
		Text: fmt.Sprintf("Workflow %s, run %s", record.Name, record.ID)})
	var recorder *trail.Recorder
	r.person, recorder = trail.Begin(r.person, trail.Opening{Run: record.ID, Workflow: record.Name})
	defer recorder.Close()
	r.session.Tracer = r.person.Tracer
	var tellEnd func(error)
	r.session, tellEnd = r.engine.WatchWorkflow(r.session)
	watched, release := watchForCancel(ctx, r.person, record.ID)
	ended, err := r.steps(watched)
	release()
	err = record.end(ctx, r.person, ended, err)
	tellEnd(err)
	recorder.End(string(record.Status), "", nil, err)
	return record, err
}

// steps runs what is left to run, and returns how the run ends.
func (r *runner) steps(ctx context.Context) (status, error) {
	var last *stepRecord
	var unhandled []*stepRecord
	for i, step := range r.workflow.Steps {
		noted := &r.record.Steps[i]
		if noted.Status != succeeded && noted.Status != failed && noted.Status != skipped {
			if ended, err := r.advance(ctx, i, step.due(last != nil && last.Status == failed)); err != nil {
				return ended, err
			}
		}
		if noted.Status == skipped {
			continue
		}
		if step.When == previousFailed {
			unhandled = slices.DeleteFunc(unhandled, func(other *stepRecord) bool { return other == last })
		}
		last = noted
		if noted.Status == failed {
			unhandled = append(unhandled, noted)
		}
	}
	if len(unhandled) > 0 {
		return failed, fault.Within(unhandled[0].Error, "The step %s failed.", unhandled[0].ID)
	}
	for _, noted := range r.record.Steps {
		if noted.Status != succeeded && slices.Contains(r.workflow.Success, noted.ID) {
			return failed, fault.New(fault.Failed, "The step %s had to pass, and it %s.", noted.ID, noted.Status.phrase()).
				WithHint("See the run with: localagent workflow show %s", r.record.ID)
		}
	}
	if last == nil {
		return failed, fault.New(fault.Failed, "Every step was skipped.").WithHint("See the project's commands with: localagent command list")
	}
	return succeeded, nil
}

// advance runs or skips one step. An error ends the run, with the status given.
func (r *runner) advance(ctx context.Context, i int, due bool) (status, error) {
	step, noted := r.workflow.Steps[i], &r.record.Steps[i]
	if !due || r.lacksCommand(r.session, step, r.value) {
		noted.Status = skipped
		r.emitStep(i, "")
		return "", nil
	}
	if err := stop.Ended(ctx); err != nil {
		return statusAfter(err), err
	}
	if r.person.Data.Exists(runFile(r.person, r.record.ID, pauseRequest)) {
		return paused, fault.New(fault.Cancelled, "The run was paused before the step %s.", step.ID)
	}
	if err := r.overBudget(step); err != nil {
		return failed, err
	}
	err := r.perform(ctx, i)
	if noted.Status == running {
		// The state could not be saved, so no more may happen.
		noted.Status = interrupted
		return interrupted, err
	}
	if fault.Is(err, fault.Limit) {
		if spent := r.overBudget(step); spent != nil {
			return failed, spent
		}
	}
	if noted.Status == succeeded || noted.Status == failed {
		return interrupted, r.record.save(r.person)
	}
	return noted.Status, err
}

// statusAfter is the status that an error leaves a step in.
func statusAfter(err error) status {
	switch {
	case err == nil:
		return succeeded
	case fault.Is(err, fault.Cancelled):
		return cancelled
	case fault.Is(err, fault.Stopped):
		return interrupted
	case fault.Is(err, fault.NeedsConfirmation):
		return waiting
	}
	return failed
}

func (r *runner) overBudget(next recipeStep) error {
	var limit string
	switch limits, used := r.workflow.Limits, r.record.Used; {
	case limits.Steps > 0 && used.Steps >= limits.Steps && next.Confirm == "":
		limit = present.Counted(limits.Steps, "step")
	case limits.Duration() > 0 && used.Seconds >= limits.Duration().Seconds():
		limit = limits.Duration().String()
	case limits.Tokens > 0 && used.Tokens >= limits.Tokens && next.Agent != "":
		limit = present.Counted(limits.Tokens, "token")
	default:
		return nil
	}
	return fault.New(fault.Limit, "The workflow reached its limit of %s.", limit).WithHint("Raise it under [limits].")
}

// value is what a placeholder stands for. The check has made sure that it exists.
func (r *runner) value(reference string) string {
	switch noted, field := r.referencedStep(reference); {
	case noted == nil:
		return r.inputs[field]
	case field == "status":
		return string(noted.Status)
	default:
		return noted.Output
	}
}

// referencedStep returns a placeholder's step, which is nil for an input, and its last word.
func (r *runner) referencedStep(reference string) (*stepRecord, string) {
	words := strings.Split(reference, ".")
	for i := 0; words[0] == "steps" && i < len(r.record.Steps); i++ {
		if r.record.Steps[i].ID == words[1] {
			return &r.record.Steps[i], words[2]
		}
	}
	return nil, words[1]
}

func (r *runner) emitStep(i int, remark string) {
	noted := r.record.Steps[i]
	r.person.Emit(core.Event{
		Type: core.EventStep, Run: r.record.ID, Step: noted.ID, Status: string(noted.Status), Error: noted.Error,
		Done: int64(i + 1), Total: int64(len(r.record.Steps)),
		Text: fmt.Sprintf("[%d/%d] %s: %s%s", i+1, len(r.record.Steps), noted.ID, noted.Status, remark),
	})
}
