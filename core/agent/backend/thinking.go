package backend

import (
	"localagent/core"
	"localagent/core/agent/internal/reply"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/settings"
)

// thinking is what is known of a model's reasoning. Many servers do not say, so replies add to it.
type thinking struct {
	// able is set for a model that can reason, and expected for one that will in this run.
	able, expected bool
}

func (m *Model) learnThinking() error {
	on := m.Settings.Thinking == settings.ThinkingOn
	if on && m.info.Thinks != nil && !*m.info.Thinks {
		return fault.New(fault.Config, "Thinking is on, but the server says that %s cannot think.", m.Client.Model).
			WithHint("Use --thinking auto, or another model.")
	}
	m.thinking.able = on || m.info.Thinks != nil && *m.info.Thinks
	m.thinking.expected = m.thinking.able && !isOff(m.think())
	return nil
}

// think is the switch to send. Under auto a small model does not reason, since it is led through narrow steps.
func (m *Model) think() *bool {
	switch {
	case m.Settings.Thinking == settings.ThinkingOn:
		return new(true)
	case m.Settings.Thinking == settings.ThinkingOff, m.Small && m.thinking.able && !m.Bare:
		return new(false)
	}
	return nil
}

func isOff(think *bool) bool { return think != nil && !*think }

// withThinking fits a request to whether the model reasons, and to the model's own settings.
func (m *Model) withThinking(request model.Request) model.Request {
	request.Think, request.ReasoningTokens = m.think(), m.Window.Reasoning
	request.Chosen = model.Chosen{
		MaxTokens: m.Settings.MaxTokens > 0, ReasoningTokens: m.Settings.ThinkingTokens > 0, Temperature: m.Settings.Temperature != nil,
	}
	if most := m.info.MaxOutput; most > 0 {
		request.MaxTokens = min(request.MaxTokens, most)
		request.ReasoningTokens = min(request.ReasoningTokens, most-request.MaxTokens)
	}
	// Reasoning goes round in circles at a low temperature. Without it, a request for the
	// likeliest answer stands, or a choice among options would be drawn by lot.
	wantsLikeliest := request.Temperature != nil && *request.Temperature == 0
	if m.thinking.expected || m.info.Own.Temperature && !wantsLikeliest {
		request.Temperature = m.Settings.Temperature
	}
	// Servers look for a stop string in the reasoning too.
	if m.thinking.expected {
		request.Stop = ""
	}
	return request
}

// afterReply learns from the reply to sent, which was made from request. If reasoning took the place of
// an answer, it returns the request to try next. No request comes twice, so the tries soon end.
func (m *Model) afterReply(s *core.Session, request, sent model.Request, got model.Reply) (next model.Request, again bool) {
	answer, inTags := reply.SplitReasoning(got.Message.Content)
	if !got.Reasoned && inTags == "" {
		return sent, false
	}
	surprised := !m.thinking.expected
	m.thinking.able = true
	if surprised && (isOff(sent.Think) || !isOff(m.think())) {
		m.thinking.expected = true
		m.Window.AllowReasoning(m.Settings.ThinkingTokens)
		if m.Settings.Thinking == settings.ThinkingOff {
			s.Notice("%s thinks although thinking is off: the model or its server cannot turn it off.", m.Client.Model)
		}
	}
	next = m.withThinking(request)
	switch unanswered := answer == "" && (got.CutOff || len(got.Message.Calls) == 0); {
	case !unanswered, m.Bare:
	case surprised && (got.CutOff || sent.Stop != ""):
		return next, true
	case got.CutOff && len(got.Message.Calls) == 0 && !isOff(sent.Think):
		s.Notice("%s used up its %d tokens on thinking. Asking again without.", m.Client.Model, sent.OutputTokens())
		next.Think = new(false)
		return next, true
	}
	return sent, false
}
