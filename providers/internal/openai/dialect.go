package openai

import (
	"slices"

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
	Switch     Switch
	// Compresses is set for a server that drops the middle of a long conversation unless it is told not to.
	Compresses bool
	// ResponsesPath is the whole path of the Responses API, where that does not lie beside Chat Completions.
	ResponsesPath string

	// The fields below are learnt from the server's responses.
	noTemperature, noStop bool
	// tooManyTokens is a token limit that the server rejected as too high. The model's own limit then applies.
	tooManyTokens int
	// toolsOrReasoning is set for a model that takes tools in Chat Completions only with its reasoning off.
	toolsOrReasoning bool
	// wantsReasoning is set for a server that needs reasoning_content on every earlier reply.
	wantsReasoning bool
	// refusesReasoning is set for a server that takes none back.
	refusesReasoning bool
	// shortReasoningField is set for a server whose replies name it reasoning, and not reasoning_content.
	shortReasoningField bool
	// wantsSignatures is set for a model that refuses earlier calls without a signature.
	wantsSignatures       bool
	noOffSwitch, noBudget bool
	// responses is set for a model that has to be asked through the Responses API.
	responses bool
}

// Constraint is how strictly a server can enforce a reply's format.
type Constraint uint8

// From the most to the least.
const (
	ToSchema Constraint = iota
	ToAnyObject
	toNothing
)

func (d Dialect) temperature(request model.Request) *float64 {
	if d.noTemperature {
		return nil
	}
	return request.Temperature
}

func (d Dialect) outputTokens(request model.Request) int {
	if d.tooManyTokens > 0 && request.OutputTokens() >= d.tooManyTokens {
		return 0
	}
	return request.OutputTokens()
}

// adjustedFor adapts the dialect to an error response: it drops the setting that the error names, if the
// request used it, or adds the one that the error asks for.
func (d Dialect) adjustedFor(refusal *wire.Refusal, request model.Request) Dialect {
	names := func(phrases ...string) bool { return refusal.Invalid() && refusal.Mentions(phrases...) }
	unknownField := names("unsupported", "not supported", "unrecognized", "unknown", "not permitted", "not allowed", "extra_forbidden")
	notServed := refusal.Status == 404 || refusal.Status == 405 || refusal.Status == 501
	turnsOff := request.Think != nil && !*request.Think
	sendsReasoning := slices.ContainsFunc(request.Messages, func(m model.Message) bool { return m.Reasoning != "" })
	switch {
	case !d.responses && !d.toolsOrReasoning &&
		refusal.Mentions("/responses", "responses api", "not a chat model", "chatcompletion operation does not work"):
		d.responses, d.toolsOrReasoning = true, len(request.Tools) > 0 && names("tools with reasoning_effort")
	case d.responses && d.toolsOrReasoning && notServed && (request.Think == nil || turnsOff):
		// A gateway may pass on OpenAI's advice, and have no Responses API itself.
		d.responses = false
	case !d.NoStreamOptions && !d.responses && names("stream_options", "include_usage"):
		d.NoStreamOptions = true
	case request.Temperature != nil && !d.noTemperature && names("temperature"):
		d.noTemperature = true
	case request.Stop != "" && !d.noStop && !d.responses && names("stop") && (unknownField || names("not support")):
		d.noStop = true
	case request.MaxTokens > 0 && names("max_tokens", "max_completion_tokens", "max_output_tokens") &&
		names("supports at most", "less than or equal to", "valid range"):
		d.tooManyTokens = request.OutputTokens()
	case request.MaxTokens > 0 && names("max_completion_tokens") && unknownField:
		d.MaxCompletionTokens = !d.MaxCompletionTokens
	case len(request.Tools) > 0 && !d.toolsOrReasoning && request.Think == nil && names("tools with reasoning_effort"):
		d.toolsOrReasoning = true
	case request.Chosen.ReasoningTokens && !d.noBudget && names("thinking_token_budget", "thinking_budget_tokens", "reasoning.max_tokens"):
		d.noBudget = true
	case sendsReasoning && !d.refusesReasoning && unknownField && names("reasoning") && !names("effort"):
		d.refusesReasoning = true
	case names("reasoning_content"):
		d.wantsReasoning = true
	case names("thought_signature"):
		d.wantsSignatures = true
	case turnsOff && !d.noOffSwitch && names("reasoning", "thinking", "chat_template_kwargs"):
		d.noOffSwitch = true
	case len(request.Format) > 0 && refusal.BadFormat():
		d.Hold = min(d.Hold+1, toNothing)
	}
	return d
}
