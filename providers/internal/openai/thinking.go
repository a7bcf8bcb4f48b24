package openai

import "localagent/core/model"

// Switch is the field by which a server turns reasoning on and off.
type Switch uint8

// The switches.
const (
	// ByEffort is OpenAI's reasoning_effort, which most other servers take too.
	ByEffort Switch = iota
	// ByTemplate passes arguments to the model's chat template, as llama.cpp and vLLM do.
	ByTemplate
	// ByReasoning is OpenRouter's reasoning.enabled.
	ByReasoning
	// ByThinking is Z.ai's thinking.type.
	ByThinking
)

type thinkingFields struct {
	Effort    string          `json:"reasoning_effort,omitempty"`
	Template  map[string]bool `json:"chat_template_kwargs,omitempty"`
	Reasoning struct {
		Enabled *bool `json:"enabled,omitempty"`
		Budget  int   `json:"max_tokens,omitempty"`
	} `json:"reasoning,omitzero"`
	Thinking map[string]string `json:"thinking,omitempty"`
	// llama.cpp and vLLM each read one of these, and ignore the other.
	LlamaBudget int `json:"thinking_budget_tokens,omitempty"`
	VLLMBudget  int `json:"thinking_token_budget,omitempty"`
}

func (d Dialect) thinking(request model.Request) (fields thinkingFields) {
	switch turnsOff := request.Think != nil && !*request.Think; {
	case !request.Chosen.ReasoningTokens, d.noBudget:
	case d.Switch == ByTemplate:
		fields.LlamaBudget, fields.VLLMBudget = request.ReasoningTokens, request.ReasoningTokens
	case d.Switch == ByReasoning && !turnsOff:
		fields.Reasoning.Budget = request.ReasoningTokens
	}
	if d.toolsOrReasoning && len(request.Tools) > 0 && request.Think == nil {
		request.Think = new(false)
	}
	if request.Think == nil || !*request.Think && d.noOffSwitch {
		return fields
	}
	switch on := *request.Think; {
	case d.Switch == ByTemplate:
		// Templates have two names for it.
		fields.Template = map[string]bool{"enable_thinking": on, "thinking": on}
	case d.Switch == ByReasoning:
		fields.Reasoning.Enabled = &on
	case d.Switch == ByThinking && on:
		fields.Thinking = map[string]string{"type": "enabled"}
	case d.Switch == ByThinking:
		fields.Thinking = map[string]string{"type": "disabled"}
	default:
		fields.Effort = d.effort(request)
	}
	return fields
}

// effort is "" where the model's own is to apply.
func (d Dialect) effort(request model.Request) string {
	switch {
	case request.Think == nil, !*request.Think && d.noOffSwitch:
		return ""
	case *request.Think:
		return "medium"
	}
	return "none"
}
