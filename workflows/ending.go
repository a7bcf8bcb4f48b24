package workflows

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/runstate"
	"localagent/policy"
)

// The statuses of a rollback.
const (
	notNeeded = "not_needed"
	owed      = "pending"
	done      = "done"
	// unfinished wrote nothing, and can be tried again.
	unfinished = "unfinished"
	// partial undid all that was recorded, which may not be all that happened.
	partial = "partial"
)

type rollback struct {
	Status string `json:"status"`
	// Message is for a person. Error is why it is unfinished.
	Message string       `json:"message,omitempty"`
	Error   *fault.Error `json:"error,omitempty"`
}

func (r *rollback) owed() bool { return r != nil && (r.Status == owed || r.Status == unfinished) }

// end stores how a run ended or came to rest, and rolls it back if that is due.
func (r *record) end(ctx context.Context, s *core.Session, ended status, cause error) error {
	r.Status = ended
	if cause != nil {
		r.Error = masked(s, cause)
	}
	switch resume := "localagent workflow resume " + r.ID; ended {
	case waiting:
		r.Error.Hint = "Go on in a terminal with: " + resume + r.allowHint()
	case paused, interrupted:
		r.Error.Hint = strings.TrimSpace(r.Error.Hint + "\nGo on with: " + resume)
	case failed, cancelled:
		if r.Rollback != nil {
			r.Rollback.Status = owed
		}
	}
	// The verdict is on the disk first, so that a crash cannot lose a rollback.
	if err := r.save(s); err != nil && cause == nil {
		return err
	} else if err != nil {
		s.Notice("%v", err)
	}
	if r.Rollback.owed() {
		_ = r.rollBack(ctx, s) // the record and its error say how it went
	}
	return r.failure()
}

// allowHint is the hint's end that lets a waiting run go on unattended, if a grant can.
func (r *record) allowHint() string {
	for _, step := range r.Steps {
		for _, refusal := range step.Refusals {
			switch {
			case step.Status != waiting, step.Kind == "confirm", refusal.Code != fault.NeedsConfirmation:
			case refusal.Kind == policy.Model:
				// No grant answers for a fallback, and the step's own hint knows which it was.
				return "\n" + step.Error.Hint
			default:
				return fmt.Sprintf("\nWithout a terminal, add: --allow %s:%s", refusal.Kind, refusal.Target)
			}
		}
	}
	return ""
}

// failure is the run's error, which also says when a rollback fell short.
func (r *record) failure() error {
	switch {
	case r.Error == nil:
		return nil
	case r.Rollback.owed(), r.Rollback != nil && r.Rollback.Status == partial:
		return fault.New(r.Error.Code, "%s The rollback could not finish.", r.Error.Message).
			WithHint("See why with: localagent workflow show %s", r.ID)
	}
	return r.Error
}

// rollBack undoes the run's changes. It is the person's own wish, so the
// workflow's profile does not bind it; the policy and the stop do.
func (r *record) rollBack(ctx context.Context, person *core.Session) error {
	ctx, s := context.WithoutCancel(ctx), person.As(core.FromWorkflow)
	s.Run = &runstate.Run{ID: r.ID}
	_, err := s.Do(ctx, "change.rollback", changeset.Rollback{})
	undone := s.Run.Effects().Changes
	for _, change := range undone {
		r.noteChange(change.ID, change.Status)
	}
	r.Rollback = (&rollback{Status: done, Message: "Rolled back " + present.Counted(len(undone), "change") + "."})
	switch {
	case err != nil:
		cause := masked(s, err)
		r.Rollback = &rollback{
			unfinished, fmt.Sprintf("Not rolled back. %s\nOnce that is settled, try again with: localagent workflow cancel %s",
				cause.Message, r.ID), cause,
		}
	case len(r.Unrecorded) > 0:
		r.Rollback.Status = partial
		r.Rollback.Message += fmt.Sprintf(
			" A crash in %s cut a command short, and whatever that had changed is not undone. Find it with: localagent change list",
			strings.Join(r.Unrecorded, ", "))
	case len(undone) == 0:
		r.Rollback.Message = "There was nothing to roll back."
	}
	if slices.ContainsFunc(r.Steps, func(step stepRecord) bool { return len(step.Checkpoints) > 0 }) {
		r.Rollback.Message += " Checkpoints stay in Git's history."
	}
	if err == nil {
		err = r.settleProposals(ctx, person)
	}
	if err := r.save(s); err != nil {
		s.Notice("%v", err)
	}
	return err
}

func (r *record) noteChange(id, status string) {
	for _, step := range r.Steps {
		for i := range step.Changes {
			if step.Changes[i].ID == id {
				step.Changes[i].Status = status
			}
		}
	}
}

// settleProposals deals with the changes that a step kept for want of an answer.
// One that the person has applied since is a tool step's work done; one that is
// still pending is rejected, since the step will propose it again or never.
func (r *record) settleProposals(ctx context.Context, person *core.Session) error {
	for i := range r.Steps {
		step := &r.Steps[i]
		for _, change := range step.Changes {
			if change.Status != "pending" || step.Status == succeeded {
				continue
			}
			result, err := core.Do[*changeset.Outcome](ctx, person, "change.show", map[string]any{"id": change.ID})
			if err == nil && result.Status == "pending" {
				result, err = core.Do[*changeset.Outcome](ctx, person, "change.reject", map[string]any{"id": change.ID})
			}
			if fault.Is(err, fault.NotFound) {
				continue
			} else if err != nil {
				return err
			}
			r.noteChange(change.ID, result.Status)
			if result.Status == "applied" && step.Kind == "tool" && step.Status == waiting {
				step.Status, step.Error, step.Output = succeeded, nil, "Applied change "+change.ID+"."
				if err := person.Data.Write(outputFile(person, r.ID, i), []byte(step.Output)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
