package suite

import (
	"fmt"
	"strings"

	"localagent/core/agent/retrieval"
)

// Fault is the edit that puts a bug into the person's own project.
type Fault = retrieval.Replacement

// The kinds of task that are made from a project.
const (
	Mutation = "mutation"
	PastFix  = "past-fix"
)

// FromFault is the task of finding and mending a fault. Every third is held out.
func FromFault(number int, kind, subject string, bug Fault) *Task {
	task := &Task{
		Name: fmt.Sprintf("%s-%d", kind, number), Kind: kind, Split: Tuning, Fault: &bug,
		Prompt: strings.TrimSpace(subject + "\n\nMake the failing tests pass, without changing them."),
	}
	if number%3 == 0 {
		task.Split = HeldOut
	}
	return task
}
