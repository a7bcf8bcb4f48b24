package backend

import (
	"cmp"

	"localagent/core"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/policy"
)

const (
	// A window that the client sets costs memory whether or not it is filled.
	chosenWindow = 16 << 10
	// When a server does not say, an overflow corrects these guesses.
	guessedLocalWindow  = 32 << 10
	guessedRemoteWindow = 128 << 10
)

// learnWindow sizes the window and its parts: as the person set them, else as the model's own settings do.
func (m *Model) learnWindow(s *core.Session) error {
	size := m.windowSize(s)
	w := window.New(size, cmp.Or(m.Settings.MaxTokens, min(m.info.Own.MaxTokens, size/2)))
	wanted := m.Settings.MaxTokens
	if m.thinking.expected {
		w.AllowReasoning(m.Settings.ThinkingTokens)
		if m.Settings.ThinkingTokens > 0 {
			wanted = max(wanted, w.Reply) + m.Settings.ThinkingTokens
		}
	}
	switch {
	case m.info.MaxOutput > 0 && wanted > m.info.MaxOutput:
		return fault.New(fault.Config, "%s writes at most %d tokens at a time, and not %d.", m.Client.Model, m.info.MaxOutput, wanted).
			WithHint("Lower --max-tokens, or the setting max_tokens or thinking_tokens.")
	case wanted > w.Output():
		return fault.New(fault.Config, "A reply of %d tokens leaves no room for the task in the context of %d tokens that %s has.",
			wanted, size, m.Client.Model).WithHint("Raise the context, or keep max_tokens and thinking_tokens to %d together.", w.Output())
	}
	m.Window, m.toldLimits = w, false
	return nil
}

func (m *Model) windowSize(s *core.Session) int {
	most, set := m.info.Window, m.Settings.Context
	switch {
	case set > most && most > 0:
		s.Notice("%s holds %d tokens, so that is the context, and not %d.", m.Client.Model, most, set)
		return most
	case set > 0:
		return set
	case m.info.SetsWindow:
		size := cmp.Or(m.info.Own.Window, m.chosenSize())
		return min(size, cmp.Or(most, size))
	case most > 0:
		return most
	case policy.OnThisMachine(m.Client.Provider.Host()):
		return guessedLocalWindow
	}
	return guessedRemoteWindow
}

// chosenSize grows the usual window by what reasoning and long replies take of it.
func (m *Model) chosenSize() int {
	size := chosenWindow
	if m.thinking.expected {
		size += cmp.Or(m.Settings.ThinkingTokens, chosenWindow)
	}
	if reply := cmp.Or(m.Settings.MaxTokens, m.info.Own.MaxTokens); reply > chosenWindow/2 {
		size += reply
	}
	return size
}

// tellOfLoweredLimits is for a window that turned out smaller than it seemed, or a model that turned out to reason.
func (m *Model) tellOfLoweredLimits(s *core.Session) {
	lowered := m.Window.Reply < m.Settings.MaxTokens || m.thinking.expected && m.Window.Reasoning < m.Settings.ThinkingTokens
	if lowered && !m.toldLimits {
		m.toldLimits = true
		s.Notice("%s holds %d tokens, which leaves only %d for a reply and its reasoning.",
			m.Client.Model, m.Window.Size, m.Window.Reply+m.Window.Reasoning)
	}
}
