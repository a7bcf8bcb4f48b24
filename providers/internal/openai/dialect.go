package openai

import (
	"localagent/core/model"
	"localagent/providers/internal/wire"
)

// Dialect describes how a server differs from the most common form of the API.
type Dialect struct {
	// MaxCompletionTokens names the token limit as OpenAI's newer models want it.
	MaxCompletionTokens bool
	NoStreamOptions     bool
	// HoldsCalls is set when a tool call is sent only once all of it is written.
	HoldsCalls bool
	Hold       Constraint
	Lookup     Lookup

	// The fields below are learnt from the server's error responses.
	noTemperature bool
	// tooManyTokens is a token limit that the server rejected as too high. The model's own limit then applies.
	tooManyTokens int
	// toolsOrReasoning is set for a model that takes tools only with its reasoning off.
	toolsOrReasoning bool
	// wantsReasoning is set for a server that needs reasoning_content on every earlier reply.
	wantsReasoning bool
}

// Constraint is how strictly a server can enforce a reply's format.
type Constraint uint8

// From the most to the least.
const (
	ToSchema Constraint = iota
	ToAnyObject
	toNothing
)

// adjustedFor adapts the dialect to an error response: it drops the setting that the error names, if the
// request used it, or adds the one that the error asks for.
func (d Dialect) adjustedFor(refusal *wire.Refusal, request model.Request) Dialect {
	names := func(phrases ...string) bool { return refusal.Invalid() && refusal.Mentions(phrases...) }
	switch {
	case !d.NoStreamOptions && names("stream_options", "include_usage"):
		d.NoStreamOptions = true
	case request.Temperature != nil && !d.noTemperature && names("temperature"):
		d.noTemperature = true
	case request.MaxTokens > 0 && names("max_tokens", "max_completion_tokens") && names("supports at most", "less than or equal to"):
		d.tooManyTokens = request.MaxTokens
	case request.MaxTokens > 0 && names("max_completion_tokens") &&
		names("unsupported", "not supported", "unrecognized", "unknown", "not permitted", "not allowed"):
		d.MaxCompletionTokens = !d.MaxCompletionTokens
	case len(request.Tools) > 0 && names("tools with reasoning_effort"):
		d.toolsOrReasoning = true
	case names("reasoning_content"):
		d.wantsReasoning = true
	case len(request.Format) > 0 && refusal.BadFormat():
		d.Hold = min(d.Hold+1, toNothing)
	}
	return d
}
