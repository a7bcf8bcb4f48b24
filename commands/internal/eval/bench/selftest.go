package bench

import (
	"context"
	"fmt"

	"localagent/commands/internal/eval/results"
	"localagent/commands/internal/eval/suite"
)

// Proof says whether a task tells right from wrong.
type Proof struct {
	Task string `json:"task"`
	// Status is passed, failed or skipped.
	Status results.Status `json:"status"`
	Why    string         `json:"why,omitempty"`
	// Nothing and Wrong are how doing nothing, and the wrong script, failed.
	Nothing results.Failure `json:"nothing,omitempty"`
	Wrong   results.Failure `json:"wrong,omitempty"`
}

// Prove plays a task's right script, no script and its wrong script.
func (b *Bench) Prove(ctx context.Context, task *suite.Task) (Proof, error) {
	proof := Proof{Task: task.Name, Status: results.Failed}
	if task.Right == nil {
		proof.Status, proof.Why = results.Skipped, "it has no reference solution"
		return proof, nil
	}
	right, err := b.Play(ctx, task, *task.Right)
	switch {
	case err != nil:
		return proof, err
	case right.Status == results.Skipped:
		proof.Status, proof.Why = right.Status, right.Why
		return proof, nil
	case right.Status != results.Passed:
		proof.Why = fmt.Sprintf("The right script fails (%s). %s", right.Failure, right.Why)
		return proof, nil
	}
	nothing, err := b.Play(ctx, task, suite.Script{})
	if err != nil {
		return proof, err
	}
	proof.Nothing = nothing.Failure
	if nothing.Status != results.Failed {
		proof.Why = "Doing nothing passes."
		return proof, nil
	}
	if task.Wrong != nil {
		wrong, err := b.Play(ctx, task, *task.Wrong)
		if err != nil {
			return proof, err
		}
		proof.Wrong = wrong.Failure
		if wrong.Status != results.Failed {
			proof.Why = "The wrong script passes."
			return proof, nil
		}
	}
	proof.Status = results.Passed
	return proof, nil
}
