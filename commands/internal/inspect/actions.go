package inspect

import (
	"context"
	"encoding/json"

	"localagent/commands/internal/console"
	"localagent/core/fault"
)

// action is something that the page can have done. Its result is sent as JSON.
type action func(ctx context.Context, body []byte) (any, error)

// actions are by their path. Without a console the page can only engage the stop.
func (s *server) actions() map[string]action {
	all := map[string]action{"/api/stop": func(ctx context.Context, _ []byte) (any, error) {
		// The stop holds even if the browser goes away at once.
		args := arguments{"reason": "Engaged from the page of localagent " + s.command + "."}
		return newRenderer(s.session).session.Do(context.WithoutCancel(ctx), "stop.engage", args)
	}}
	if s.console == nil {
		return all
	}
	all["/api/say"] = withJSON(func(_ context.Context, m message) (any, error) {
		id, err := s.console.Say(m.Conversation, m.Text, m.Mode)
		return message{Conversation: id}, err
	})
	all["/api/cancel"] = withJSON(func(_ context.Context, m message) (any, error) {
		s.console.Cancel(m.Conversation)
		return struct{}{}, nil
	})
	all["/api/answer"] = withJSON(func(_ context.Context, answer console.Answer) (any, error) {
		return struct{}{}, s.console.Answer(answer)
	})
	all["/api/transcribe"] = func(ctx context.Context, audio []byte) (any, error) {
		said, err := s.console.Transcribe(ctx, audio)
		return message{Text: said}, err
	}
	all["/api/speak"] = withJSON(s.speak)
	return all
}

// speech is one part of a run's answer, read aloud.
type speech struct {
	Run   string `json:"run"`
	Part  int    `json:"part"`
	Audio []byte `json:"audio"`
	More  bool   `json:"more"`
}

func (s *server) speak(ctx context.Context, asked speech) (any, error) {
	story, err := newRenderer(s.session).loadStory(ctx, asked.Run)
	if err == nil {
		asked.Audio, asked.More, err = s.console.Speak(ctx, story.Answer, asked.Part)
	}
	return asked, err
}

type message struct {
	Conversation string       `json:"conversation"`
	Text         string       `json:"text,omitempty"`
	Mode         console.Mode `json:"mode,omitempty"`
}

func withJSON[Args any](do func(context.Context, Args) (any, error)) action {
	return func(ctx context.Context, body []byte) (any, error) {
		var args Args
		if err := json.Unmarshal(body, &args); err != nil {
			return nil, fault.New(fault.Usage, "The request cannot be read: %w.", err).WithHint("Reload the page.")
		}
		return do(ctx, args)
	}
}

// composer is what the page needs to know to offer its message box.
type composer struct {
	Modes []console.Mode `json:"modes"`
	// Mode and Working are those of the conversation on the page.
	Mode    console.Mode `json:"mode,omitempty"`
	Working bool         `json:"working,omitempty"`
	// Waiting counts the open questions of all conversations.
	Waiting   int  `json:"waiting,omitempty"`
	Dictation bool `json:"dictation,omitempty"`
	Speech    bool `json:"speech,omitempty"`
}

func (s *server) composer(conversation string) *composer {
	if s.console == nil {
		return nil
	}
	state := s.console.State(conversation)
	c := &composer{Modes: s.console.Modes(), Mode: state.Mode, Working: state.Working, Waiting: len(s.console.Questions())}
	c.Dictation, c.Speech = s.console.Voice()
	return c
}
