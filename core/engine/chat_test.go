package engine_test

import (
	"context"
	"slices"
	"testing"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
)

func TestAChatKeepsItsGrantsUntilItsModeChanges(t *testing.T) {
	r := newRig(t)
	chat := &engine.Chat{Engine: r.Engine, History: history.New(r.session.Now())}
	say := func(authority engine.Authority) (grants int) {
		t.Helper()
		spec := engine.RunSpec{Session: r.session, Task: agent.Task{Text: "/compact"}, Authority: authority}
		r.Open = observing(r.Open, func(s *core.Session) {
			own, _ := s.Run.Grants()
			grants = len(own)
		})
		if _, err := chat.Say(t.Context(), spec, func(engine.Event) {}); err != nil {
			t.Fatal(err)
		}
		return grants
	}
	allowed := engine.Authority{Allow: []string{"write"}}
	got := []int{say(allowed), say(allowed), say(engine.Authority{}), say(engine.Authority{ReadOnly: true}), say(engine.Authority{})}
	if want := []int{1, 1, 1, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("grants at each message: %v, want %v", got, want)
	}
}

func observing(open agent.Opener, see func(*core.Session)) agent.Opener {
	return func(ctx context.Context, s *core.Session, overrides agent.Overrides) (*agent.Agent, error) {
		see(s)
		return open(ctx, s, overrides)
	}
}

func TestAChatRefusesAMistypedCommandAndTakesAPathForATask(t *testing.T) {
	r := newRig(t)
	chat := &engine.Chat{Engine: r.Engine, History: history.New(r.session.Now())}
	for message, refused := range map[string]bool{"/udno": true, "/undo all": true, "/plan": true, "/?": false, "/etc/hosts is odd": false} {
		spec := engine.RunSpec{Session: r.session, Task: agent.Task{Text: message}, Authority: engine.Authority{Allow: []string{"write"}}}
		results, err := chat.Say(t.Context(), spec, func(engine.Event) {})
		if fault.Is(err, fault.Usage) != refused || refused == (len(results) == 1) {
			t.Errorf("%s: %v, %v", message, results, err)
		}
	}
	if turns := chat.History.Turns; len(turns) != 1 || turns[0].Task != "/etc/hosts is odd" {
		t.Errorf("turns: %+v", turns)
	}
}

func TestATranscriptHasWhatThePersonSaw(t *testing.T) {
	c := &history.Conversation{Turns: []history.Turn{{Task: "one\n\nTask: inner"}, {Task: "three"}}}
	c.Add(
		model.Message{Role: model.User, Content: "files\n\nTask: one\n\nTask: inner"},
		model.Message{Role: model.Assistant, Content: "done"},
		model.Message{Role: model.User, Content: "files\n\nTask: killed"},
		model.Message{Role: model.Assistant, Content: "(interrupted)", Harness: true},
		model.Message{Role: model.User, Content: "three"},
	)
	var got []string
	for _, message := range engine.Transcript(c) {
		got = append(got, message.Content)
	}
	if want := []string{"one\n\nTask: inner", "done", "killed", "three"}; !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestACommandsTextMayStartOnTheNextLine(t *testing.T) {
	for message, want := range map[string]string{"/plan\r\ndo it": "/plan|do it", "/PLAN\tdo it": "/plan|do it", "/usr\nis full": ""} {
		got := ""
		if name, argument, ok := engine.ParseSlash(message); ok {
			got = name + "|" + argument
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", message, got, want)
		}
	}
}
