package core

import (
	"context"

	"localagent/policy"
)

// Confirmer puts a question to a person. It shows all text escaped.
type Confirmer interface {
	Confirm(context.Context, Request) (Answer, error)
}

// Request is one question.
type Request struct {
	Operation string
	Origin    Origin
	// Asked are the actions that need the answer.
	Asked   []Decided
	Preview Preview
	// Grantable is set when ForRun and Always may be offered, and Pickable when
	// the answer may take only some of the preview's files and hunks.
	Grantable, Pickable bool
	// Lasting is set when a plain yes holds for the whole run.
	Lasting bool
	// Sandboxable is set when InSandbox and AlwaysInSandbox are offered, before any other choice.
	Sandboxable bool
}

// Decided is an action with the policy's decision on it.
type Decided struct {
	policy.Action
	policy.Decision
}

// Choice is how a question was answered. The audit log records it.
type Choice string

// The choices.
const (
	Once   Choice = "once"
	ForRun Choice = "run"
	Always Choice = "always"
	No     Choice = "no"
	// InSandbox has the run go on in a sandbox, where the operation starts again.
	// AlwaysInSandbox also remembers that for the project.
	InSandbox       Choice = "sandbox"
	AlwaysInSandbox Choice = "always_sandbox"
	// Unanswered means that there was nobody to ask, or that a review was put off.
	Unanswered Choice = "unanswered"

	byFlag  Choice = "flag"
	earlier Choice = "earlier"
)

// Answer is a person's reply.
type Answer struct {
	Choice Choice
	// Reason goes back to the model with a no.
	Reason string
	// Picks, when not nil, holds the only files to take, by their diff.File.Path.
	Picks map[string]Pick
}

// Pick is what to take of one file. Its zero value takes all of it.
type Pick struct {
	// Hunks are positions in the file's diff.
	Hunks []int
	// Text is the file as the person edited it.
	Text *string
}

// Unattended is the Confirmer for when there is nobody to ask. It never waits.
type Unattended struct{}

// Confirm leaves the question unanswered.
func (Unattended) Confirm(context.Context, Request) (Answer, error) {
	return Answer{Choice: Unanswered}, nil
}
