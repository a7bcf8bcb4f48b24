package core

// Tracer reads a session's events to tell of them later. It can change nothing,
// and may be called from any goroutine. Nothing that it is given is masked.
type Tracer interface{ Trace(Event) }

// Stage is a point on an operation's way through the pipeline.
type Stage int

// An operation may be decided more than once, or finish without a decision when
// its arguments are wrong. An answer given in advance comes with no question.
const (
	StageStarted Stage = iota
	StageDecided
	StageAsked
	StageAnswered
	StageFinished
)

// Trace is what is known of an operation at one stage.
type Trace struct {
	// Call is the same pointer at every stage of one execution.
	Call    *Call
	Origin  Origin
	Stage   Stage
	Decided []Decided
	Preview Preview
	Answer  Answer
	Result  Result
	Err     error
}

func (e *execution) trace(trace Trace) {
	trace.Call, trace.Origin = &e.call, e.session.Origin
	e.session.Emit(Event{Type: EventTrace, Trace: &trace})
}
