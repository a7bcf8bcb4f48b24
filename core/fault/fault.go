// Package fault is the product's one error type: what happened, and what to do
// next. It never prints and never exits.
package fault

import (
	"context"
	"errors"
	"fmt"
)

// Code names a kind of failure. Scripts read it, so a spelling never changes.
type Code string

// The codes, grouped by the exit status that they lead to.
const (
	Failed   Code = "failed"
	NotFound Code = "not_found"
	NoMatch  Code = "no_match"
	Invalid  Code = "invalid_input"
	TooLarge Code = "too_large"
	Stale    Code = "stale"
	Conflict Code = "conflict"
	Damaged  Code = "damaged"
	// CommandFailed is a project command that ran and did not succeed.
	CommandFailed Code = "command_failed"

	Usage  Code = "usage"
	Config Code = "configuration"

	Denied            Code = "denied"
	NeedsConfirmation Code = "needs_confirmation"
	// Declined is a person's no.
	Declined Code = "declined"

	ModelUnavailable   Code = "unavailable"
	ModelMisconfigured Code = "invalid_configuration"
	ModelTimeout       Code = "timeout"
	ModelAborted       Code = "aborted"
	ModelRequestFailed Code = "request_failed"

	Limit     Code = "limit"
	Stopped   Code = "stopped"
	Cancelled Code = "cancelled"
)

// Error is a failure that a person, a script or a model can act on.
type Error struct {
	Code Code `json:"code"`
	// Message says what happened and why, in whole sentences.
	Message string `json:"message"`
	// Hint is the next step.
	Hint string `json:"hint"`
	// Bound says which limit was reached, where the code is Limit and a caller may need to know.
	Bound Bound `json:"-"`
	// Line is where a mistake is in a file, counted from 1. The message then starts with PATH:LINE.
	Line int `json:"-"`

	cause error
}

// New makes an error. A %w verb keeps its operand as the cause.
func New(code Code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), cause: cause}
}

// Bound names a limit of a run, so that no caller has to read it from a message.
type Bound string

// The bounds. The agent's guards add one for each flaw in a reply.
const (
	StepBound     Bound = "steps"
	ProgressBound Bound = "progress"
	TokenBound    Bound = "tokens"
	TimeBound     Bound = "time"
	ContextBound  Bound = "context"
	SchemaBound   Bound = "schema"
)

// Reached makes the error for a limit that has been reached.
func Reached(bound Bound, format string, args ...any) *Error {
	err := New(Limit, format, args...)
	err.Bound = bound
	return err
}

// Within prefixes an error's message, and keeps its code and its hint.
func Within(err error, format string, args ...any) *Error {
	cause := From(err)
	return New(cause.Code, "%s %w", fmt.Sprintf(format, args...), err).WithHint("%s", cause.Hint)
}

// WithHint returns a copy of e that names the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// From gives any non-nil error a code.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if errors.Is(err, context.Canceled) {
		return &Error{Code: Cancelled, Message: "Cancelled.", cause: err}
	}
	return &Error{Code: Failed, Message: err.Error(), cause: err}
}

// Is reports whether err has one of the codes.
func Is(err error, codes ...Code) bool {
	if err == nil {
		return false
	}
	actual := From(err).Code
	for _, code := range codes {
		if actual == code {
			return true
		}
	}
	return false
}
