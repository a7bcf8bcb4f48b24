package console

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/diff"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/mask"
	"localagent/core/model"
	"localagent/core/settings"
	"localagent/core/testbed"
	"localagent/policy"
)

// toucher calls touch for a message that says so, and otherwise answers once it is let through.
type toucher struct {
	model.Provider
	arrived, released chan struct{}
}

func (toucher) Host() string { return "localhost" }

func (toucher) Describe(context.Context, core.Permit, string) (model.Info, error) {
	return model.Info{Tools: new(true), Window: 32768}, nil
}

func (m toucher) Chat(_ context.Context, _ core.Permit, request model.Request, _ func(model.Delta)) (model.Reply, error) {
	switch last := request.Messages[len(request.Messages)-1]; {
	case last.Role == model.User && strings.HasSuffix(last.Content, "touch"):
		return model.Reply{Message: model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "1", Name: "touch", Arguments: "{}"}}}}, nil
	case strings.HasSuffix(last.Content, "slowly"):
		m.arrived <- struct{}{}
		<-m.released
	}
	return model.Reply{Message: model.Message{Role: model.Assistant, Content: "Done."}}, nil
}

type rig struct {
	*Console
	t       *testing.T
	model   toucher
	changed chan struct{}
	// touched gets the files of each touch that is executed.
	touched chan []string
}

func newRig(t *testing.T, authority engine.Authority) *rig {
	r := &rig{t: t, changed: make(chan struct{}, 1), touched: make(chan []string, 8)}
	r.model = toucher{arrived: make(chan struct{}), released: make(chan struct{})}
	spec := core.Spec{Name: "touch", Tool: core.DefaultTool, Kind: policy.Write}
	touch := core.Define(spec, func(context.Context, *core.Session, struct{}) (*core.Plan, error) {
		files := []string{"a", "b"}
		plan := core.Simple(policy.Write, "a", func(context.Context, core.Permit) (core.Result, error) {
			r.touched <- files
			return core.Done{Message: "touched"}, nil
		})
		plan.Preview = core.Preview{Question: "Touch?", Files: []diff.File{{Path: "a"}, {Path: "b"}}}
		plan.Amend = func(_ context.Context, _ core.Permit, picks map[string]core.Pick) error {
			files = slices.Sorted(maps.Keys(picks))
			return nil
		}
		return plan, nil
	})
	s, _ := testbed.Session(t, append(model.Operations(), touch), nil)
	e := &engine.Engine{Open: func(context.Context, *core.Session, agent.Overrides) (*agent.Agent, error) {
		return agent.New(&model.Client{Provider: r.model, Label: "test", Model: "toucher"}, settings.Settings{}), nil
	}}
	r.Console = New(t.Context(), e, engine.RunSpec{Session: s, Bare: true, Authority: authority})
	r.Changed = func() {
		select {
		case r.changed <- struct{}{}:
		default:
		}
	}
	t.Cleanup(r.Wait)
	return r
}

func (r *rig) say(id, message string) string {
	r.t.Helper()
	id, err := r.Say(id, message, Ask)
	if err != nil {
		r.t.Fatal(err)
	}
	return id
}

func (r *rig) until(holds func() bool) {
	r.t.Helper()
	for deadline := time.After(2 * time.Minute); !holds(); {
		select {
		case <-r.changed:
		case <-deadline:
			r.t.Fatalf("it never came: %+v", r.chats[0].State)
		}
	}
}

func (r *rig) question() *Question {
	r.t.Helper()
	r.until(func() bool { return len(r.Questions()) > 0 })
	return r.Questions()[0]
}

func (r *rig) ended(id string) State {
	r.t.Helper()
	r.until(func() bool { return !r.State(id).Working })
	return r.State(id)
}

func TestAnAnswerIsBoundToWhatWasShownAndUsedOnce(t *testing.T) {
	r := newRig(t, engine.Authority{})
	id := r.say("", "touch")
	q := r.question()
	// A message is never an answer.
	r.say(id, "yes")
	for _, wrong := range []Answer{
		{Question: q.ID, Choice: core.Once},
		{Question: q.ID, Digest: q.Digest + "0", Choice: core.Once},
		{Question: "other", Digest: q.Digest, Choice: core.Once},
		{Question: q.ID, Digest: q.Digest, Choice: "flag"},
		{Question: q.ID, Digest: q.Digest, Choice: core.Once, Omit: []int{0, 1}},
		{Question: q.ID, Digest: q.Digest, Choice: core.Once, Omit: []int{2}},
		{Question: q.ID, Digest: q.Digest, Choice: core.ForRun, Omit: []int{0}},
	} {
		if err := r.Answer(wrong); err == nil {
			t.Fatalf("%+v was taken", wrong)
		}
	}
	yes := Answer{Question: q.ID, Digest: q.Digest, Choice: core.Once, Omit: []int{0}}
	if err := r.Answer(yes); err != nil {
		t.Fatal(err)
	}
	if state := r.ended(id); state.Failure != nil || len(r.touched) != 1 || !slices.Equal(<-r.touched, []string{"b"}) {
		t.Fatalf("%+v", state)
	}

	r.say(id, "touch")
	r.question()
	if err := r.Answer(yes); !fault.Is(err, fault.NotFound) {
		t.Errorf("an answer to the earlier question gave %v", err)
	}
	r.say(id, "too late")
	r.Cancel(id)
	state := r.ended(id)
	if !fault.Is(state.Failure, fault.Cancelled) || len(r.Questions())+len(r.touched) > 0 || !slices.Equal(state.Unread, []string{"too late"}) {
		t.Errorf("after a cancel: %+v", state)
	}
}

func TestAMessageThatComesDuringTheLastReplyIsNotLost(t *testing.T) {
	r := newRig(t, engine.Authority{})
	id := r.say("", "answer slowly")
	<-r.model.arrived
	if _, err := r.Say(id, "/undo", Ask); !fault.Is(err, fault.Conflict) {
		t.Errorf("a command during a run gave %v", err)
	}
	r.say(id, "and one more thing")
	close(r.model.released)
	state := r.ended(id)
	stored, err := history.Load(r.base.Session, id)
	told := slices.ContainsFunc(stored.Messages, func(m model.Message) bool { return strings.Contains(m.Content, "one more thing") })
	if err != nil || !told || len(state.Unread) > 0 {
		t.Errorf("%v, %+v, %+v", err, state, stored.Messages)
	}
}

func TestThePageCannotWidenWhatTheCommandLineAllows(t *testing.T) {
	r := newRig(t, engine.Authority{ReadOnly: true})
	for _, mode := range []Mode{Ask, Sandbox, "", "anything"} {
		if _, err := r.Say("", "touch", mode); !fault.Is(err, fault.Usage) {
			t.Errorf("the mode %q gave %v", mode, err)
		}
	}
	if _, err := r.Say("../settings", "touch", ReadOnly); !fault.Is(err, fault.NotFound) {
		t.Errorf("a conversation that is none gave %v", err)
	}
	id, err := r.Say("", "touch", ReadOnly)
	if err != nil {
		t.Fatal(err)
	}
	if state := r.ended(id); len(r.touched) > 0 {
		t.Errorf("it wrote: %+v", state)
	}
}

func TestNoPieceOfASecretIsReadAloud(t *testing.T) {
	const phrase, starred = "correct horse battery staple", "barley**sesame99"
	answer := strings.Repeat("x", maxSpokenLength-len(phrase)/2) + " " + phrase + " and " + starred
	spoken := strings.Join(spokenParts(answer, mask.New(phrase, starred)), " ")
	if strings.Contains(spoken, "battery") || strings.Contains(spoken, "sesame") {
		t.Error(spoken)
	}
}

func TestTheEndOfOneLongLineIsShownLive(t *testing.T) {
	ch := &chat{console: &Console{Streamed: func() {}}}
	ch.observe(core.Event{Type: core.EventText, Text: strings.Repeat("word ", maxLiveLength) + "last"})
	if len(ch.Live) > maxLiveLength || !strings.HasPrefix(ch.Live, "word ") || !strings.HasSuffix(ch.Live, "last") {
		t.Errorf("%d bytes: %.40q", len(ch.Live), ch.Live)
	}
}

func FuzzSpokenPartsAreShortAndLoseNothing(f *testing.F) {
	for _, answer := range []string{"", strings.Repeat("A sentence. ", 200), strings.Repeat("語", 900), strings.Repeat("word ", 500)} {
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		secrets := mask.New()
		if strings.ContainsAny(answer, "`*") || !utf8.ValidString(answer) || secrets.Text(answer) != answer {
			t.Skip("marks and secrets are not read, and a trail holds only valid text")
		}
		parts := spokenParts(answer, secrets)
		squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
		misfit := slices.ContainsFunc(parts, func(part string) bool { return part == "" || len(part) > maxSpokenLength || !utf8.ValidString(part) })
		if misfit || squeezed(strings.Join(parts, "")) != squeezed(answer) {
			t.Errorf("%q became %q", answer, parts)
		}
	})
}

func FuzzBlocksLoseOnlyFencesAndBlankLines(f *testing.F) {
	for _, answer := range []string{"a\n```go\nb\n```\nc", "````\n```\n````\n", "```not a fence```", "```\r\nopen"} {
		f.Add(answer)
	}
	words := func(text string) (kept []string) {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "```") {
				kept = append(kept, line)
			}
		}
		return kept
	}
	f.Fuzz(func(t *testing.T, answer string) {
		var got []string
		for _, block := range Blocks(answer) {
			got = append(got, words(block.Text)...)
		}
		if !slices.Equal(got, words(answer)) {
			t.Errorf("%q became %q", answer, got)
		}
	})
}
