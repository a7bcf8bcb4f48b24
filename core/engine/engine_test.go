package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/settings"
	"localagent/core/testbed"
	"localagent/core/trail"
	"localagent/policy"
)

// toucher is a model that calls touch once, and then repeats what the person last said.
type toucher struct{ model.Provider }

func (toucher) Host() string { return "localhost" }

func (toucher) Describe(context.Context, core.Permit, string) (model.Info, error) {
	return model.Info{Tools: new(true), Window: 32768}, nil
}

func (toucher) Chat(_ context.Context, _ core.Permit, request model.Request, _ func(model.Delta)) (model.Reply, error) {
	reply := model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "1", Name: "touch", Arguments: "{}"}}}
	for _, message := range request.Messages {
		switch message.Role {
		case model.Tool:
			reply.Calls = nil
		case model.User:
			reply.Content = message.Content
		}
	}
	return model.Reply{Message: reply}, nil
}

// rig is an engine, and a session whose one tool needs a confirmation.
type rig struct {
	*engine.Engine
	t       *testing.T
	session *core.Session
	person  *testbed.Person
	// inside is what touch does.
	inside func(*core.Session)
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, inside: func(*core.Session) {}}
	spec := core.Spec{Name: "touch", Tool: core.DefaultTool, Kind: policy.Write}
	touch := core.Define(spec, func(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
		return core.Simple(policy.Write, "a.txt", func(context.Context, core.Permit) (core.Result, error) {
			r.inside(s)
			return core.Done{Message: "touched"}, nil
		}).Asking("Touch?"), nil
	})
	r.session, r.person = testbed.Session(t, append(model.Operations(), touch), nil)
	r.Engine = &engine.Engine{
		Open: func(context.Context, *core.Session, agent.Overrides) (*agent.Agent, error) {
			return agent.New(&model.Client{Provider: toucher{}, Label: "test", Model: "toucher"}, settings.Settings{}), nil
		},
		Grants: func(s *core.Session, kind string) ([]policy.Grant, error) {
			return []policy.Grant{{Kind: policy.Kind(kind), Project: s.Project.Place().Root}}, nil
		},
		Commands: func(*core.Session, string) ([]policy.Action, error) { return make([]policy.Action, 2), nil },
	}
	return r
}

func (r *rig) spec(task string, allow ...string) engine.RunSpec {
	return engine.RunSpec{Session: r.session, Bare: true, Task: agent.Task{Text: task}, Authority: engine.Authority{Allow: allow}}
}

func (r *rig) start(spec engine.RunSpec) engine.RunID {
	r.t.Helper()
	id, err := r.Start(r.t.Context(), spec)
	if err != nil {
		r.t.Fatal(err)
	}
	return id
}

// question waits for a run's first question.
func (r *rig) question(id engine.RunID) *engine.Question {
	r.t.Helper()
	for event, err := range r.Events(r.t.Context(), id, 0) {
		if err != nil || event.Ended != nil {
			r.t.Fatalf("no question was asked: %v, %+v", err, event.Ended)
		}
		if event.Question != nil {
			return event.Question
		}
	}
	return nil
}

func (r *rig) answer(q *engine.Question, choice core.Choice) error {
	return r.Answer(r.t.Context(), q.ID, engine.Answer{Answer: core.Answer{Choice: choice}, Digest: q.Digest})
}

func (r *rig) events(id engine.RunID, after engine.Seq) (all []engine.Event) {
	r.t.Helper()
	for event, err := range r.Events(r.t.Context(), id, after) {
		if err != nil {
			r.t.Fatal(err)
		}
		all = append(all, event)
	}
	return all
}

func (r *rig) ending(id engine.RunID) *engine.Ending {
	all := r.events(id, 0)
	return all[len(all)-1].Ended
}

func TestEventsAreInOrderAndReplayAfterAnyOfThem(t *testing.T) {
	r := newRig(t)
	id := r.start(r.spec("first"))
	if err := r.answer(r.question(id), core.Once); err != nil {
		t.Fatal(err)
	}
	all := r.events(id, 0)
	var story []string
	for i, event := range all {
		switch {
		case event.Seq != engine.Seq(i+1):
			t.Errorf("event %d has the number %d", i+1, event.Seq)
		case event.Started != nil:
			story = append(story, event.Started.Model)
		case event.Question != nil:
			story = append(story, event.Question.Request.Preview.Question)
		case event.Closed != nil:
			story = append(story, "closed")
		case event.Ended != nil:
			story = append(story, event.Ended.Outcome.Receipt.Ended)
		case event.Progress.Tool != "":
			story = append(story, string(event.Progress.Type))
		}
		if replayed := r.events(id, event.Seq); !slices.Equal(replayed, all[i+1:]) {
			t.Errorf("after %d came %v", event.Seq, replayed)
		}
	}
	if got := strings.Join(story, " "); got != "toucher tool_call Touch? closed tool_result answered" {
		t.Error(got)
	}
}

func TestOnlyAnAnswerToWhatWasShownCounts(t *testing.T) {
	r, touched := newRig(t), 0
	r.inside = func(*core.Session) { touched++ }
	id := r.start(r.spec("task"))
	q := r.question(id)
	stale := *q
	stale.Digest = strings.Repeat("0", len(q.Digest))
	if err := r.answer(&stale, core.Once); !fault.Is(err, fault.Stale) {
		t.Errorf("a stale digest gave %v", err)
	}
	for _, choice := range []core.Choice{"", "flag", "earlier"} {
		if err := r.answer(q, choice); !fault.Is(err, fault.Usage) {
			t.Errorf("%q gave %v", choice, err)
		}
	}
	if err := r.answer(q, core.No); err != nil {
		t.Errorf("the question did not stay open: %v", err)
	}
	if err := r.answer(q, core.Once); !fault.Is(err, fault.NotFound) {
		t.Errorf("a second answer gave %v", err)
	}
	if refusals := r.ending(id).Outcome.Receipt.Refusals; touched != 0 || len(refusals) != 1 {
		t.Errorf("touched %d times, refusals %v", touched, refusals)
	}
}

func TestCancellingOneRunWithdrawsItsQuestionAndLeavesTheOther(t *testing.T) {
	r := newRig(t)
	first, second := r.start(r.spec("first")), r.start(r.spec("second"))
	withdrawn, open := r.question(first), r.question(second)
	if err := r.Cancel(t.Context(), first); err != nil {
		t.Fatal(err)
	}
	if err := r.ending(first).Err; !fault.Is(err, fault.Cancelled) {
		t.Errorf("the cancelled run ended with %v", err)
	}
	if err := r.answer(withdrawn, core.Once); !fault.Is(err, fault.NotFound) {
		t.Errorf("a withdrawn question gave %v", err)
	}
	if err := r.answer(open, core.Once); err != nil {
		t.Fatal(err)
	}
	if ending := r.ending(second); ending.Err != nil || ending.Outcome.Answer != "second" || ending.Outcome.Run != string(second) {
		t.Errorf("the other run ended with %v, %+v", ending.Err, ending.Outcome)
	}
}

func TestAConversationTakesOneTurnAtATimeAndLosesNone(t *testing.T) {
	r := newRig(t)
	first := r.start(r.spec("first"))
	if err := r.answer(r.question(first), core.Once); err != nil {
		t.Fatal(err)
	}
	conversation := r.ending(first).Outcome.Conversation
	// Each of these reads the conversation now, as a process of its own would.
	var turns []engine.RunSpec
	for _, task := range []string{"refused", "second", "third"} {
		spec := r.spec(task)
		spec.Conversation = conversation
		spec, err := r.Prepare(t.Context(), spec)
		if err != nil {
			t.Fatal(err)
		}
		turns = append(turns, spec)
	}
	release, err := turns[0].History.Claim(turns[0].Session)
	if err != nil {
		t.Fatal(err)
	}
	if err := r.ending(r.start(turns[0])).Err; !fault.Is(err, fault.Conflict) {
		t.Errorf("a turn beside another ended with %v", err)
	}
	release()
	r.ending(r.start(turns[1]))
	r.ending(r.start(turns[2]))
	if stored, err := history.Load(turns[2].Session, conversation); err != nil || len(stored.Turns) != 3 {
		t.Errorf("the conversation has %+v, %v", stored.Turns, err)
	}
}

func TestAMessageReachesTheModelOfARunUnderWay(t *testing.T) {
	r := newRig(t)
	id := r.start(r.spec("task"))
	q := r.question(id)
	if err := r.Send(t.Context(), id, " "); !fault.Is(err, fault.Usage) {
		t.Errorf("an empty message gave %v", err)
	}
	if err := errors.Join(r.Send(t.Context(), id, "use tabs"), r.answer(q, core.Once)); err != nil {
		t.Fatal(err)
	}
	if ending := r.ending(id); !strings.Contains(ending.Outcome.Answer, "use tabs") || ending.Unread != nil {
		t.Errorf("the model last read %q, and %q was unread", ending.Outcome.Answer, ending.Unread)
	}
	if err := r.Send(t.Context(), id, "late"); !fault.Is(err, fault.Conflict) {
		t.Errorf("a message after the end gave %v", err)
	}
}

func TestAMessageThatTheModelNeverReadIsHandedBack(t *testing.T) {
	r := newRig(t)
	opening := make(chan struct{})
	r.Open = func(context.Context, *core.Session, agent.Overrides) (*agent.Agent, error) {
		<-opening
		return nil, errors.New("no server")
	}
	id := r.start(r.spec("task"))
	err := r.Send(t.Context(), id, "use tabs")
	close(opening)
	if ending := r.ending(id); err != nil || !slices.Equal(ending.Unread, []string{"use tabs"}) {
		t.Errorf("got %v, %+v", err, ending)
	}
}

func TestAFloodReachesRunWholeAndIsNotKeptForReplay(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	var sent, got []int
	r.inside = func(s *core.Session) {
		for range 300 {
			sent = append(sent, random.IntN(64<<10))
			s.Emit(core.Event{Type: core.EventOutput, Text: strings.Repeat("x", sent[len(sent)-1])})
			if len(got) != len(sent) {
				t.Error("the run went on before its client had the event")
			}
		}
	}
	r.session.Observe = func(event core.Event) {
		if event.Type == core.EventOutput {
			got = append(got, len(event.Text))
		}
	}
	outcome, err := r.Run(t.Context(), r.spec("task"), nil)
	if err != nil || len(got) == 0 || !slices.Equal(sent, got) || len(r.person.Asked()) != 1 {
		t.Fatalf("got %v, %d of %d events, %d questions", err, len(got), len(sent), len(r.person.Asked()))
	}
	for _, err := range r.Events(t.Context(), engine.RunID(outcome.Run), 0) {
		if !fault.Is(err, fault.TooLarge) {
			t.Fatalf("a replay with a gap gave %v", err)
		}
	}
}

func TestAuthorityHoldsForOneRunOnly(t *testing.T) {
	r, touched := newRig(t), 0
	r.inside = func(*core.Session) { touched++ }
	readOnly, preview := r.spec("task", "write"), r.spec("task", "write")
	readOnly.ReadOnly, preview.Preview = true, true
	for i, test := range []struct {
		spec           engine.RunSpec
		touched, asked int
	}{{readOnly, 0, 0}, {preview, 0, 0}, {r.spec("task", "write"), 1, 0}, {r.spec("task"), 2, 1}} {
		if _, err := r.Run(t.Context(), test.spec, nil); touched != test.touched || len(r.person.Asked()) != test.asked {
			t.Errorf("run %d: %v; touched %d times, asked %d", i, err, touched, len(r.person.Asked()))
		}
	}
}

func TestABadSpecStartsNothing(t *testing.T) {
	r := newRig(t)
	for name, test := range map[string]struct {
		spoil func(*engine.RunSpec)
		want  fault.Code
	}{
		"long task":            {func(s *engine.RunSpec) { s.Text = strings.Repeat("x", agent.MaxTask+1) }, fault.TooLarge},
		"negative steps":       {func(s *engine.RunSpec) { s.Overrides.MaxSteps = -1 }, fault.Usage},
		"verify, read-only":    {func(s *engine.RunSpec) { s.Verify, s.ReadOnly = "test", true }, fault.Usage},
		"verify two commands":  {func(s *engine.RunSpec) { s.Verify = "*" }, fault.Usage},
		"unknown conversation": {func(s *engine.RunSpec) { s.Conversation = "c0" }, fault.NotFound},
	} {
		spec := r.spec("task")
		test.spoil(&spec)
		if _, err := r.Start(t.Context(), spec); !fault.Is(err, test.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAPanicEndsItsRunAsAFailure(t *testing.T) {
	r := newRig(t)
	r.inside = func(*core.Session) { panic("broken tool") }
	if _, err := r.Run(t.Context(), r.spec("task"), nil); !strings.Contains(fmt.Sprint(err), "broken tool") {
		t.Error(err)
	}
	stored, err := trail.Find(r.session, "")
	if err != nil {
		t.Fatal(err)
	}
	if story, err := stored.Read(r.session); err != nil || story.Status != trail.Interrupted {
		t.Errorf("its trail is %+v, %v", story, err)
	}
}

func TestOnlyTheLatestEndedRunsAreKept(t *testing.T) {
	r := newRig(t)
	waiting := r.start(r.spec("waits"))
	var ids []engine.RunID
	for range 12 {
		ids = append(ids, r.start(r.spec("task", "write")))
		r.ending(ids[len(ids)-1])
	}
	if err := r.Cancel(t.Context(), ids[0]); !fault.Is(err, fault.NotFound) {
		t.Errorf("the oldest run gave %v", err)
	}
	if err := r.answer(r.question(waiting), core.Once); err != nil || r.ending(waiting).Err != nil {
		t.Errorf("a run under way was forgotten: %v", err)
	}
}

func TestAWorkflowIsWatchedAsOneRun(t *testing.T) {
	r := newRig(t)
	var seen []string
	r.Watch = func(*core.Session) func(engine.Event) {
		return func(event engine.Event) {
			seen = append(seen, fmt.Sprint(event.Question != nil, event.Closed != nil, event.Ended != nil))
		}
	}
	step := r.spec("touch it")
	watched, ended := r.WatchWorkflow(r.session.As(core.FromWorkflow))
	step.Session = watched
	_, err := r.Run(t.Context(), step, nil)
	ended(err)
	if want := []string{"true false false", "false true false", "false false true"}; !slices.Equal(seen, want) {
		t.Errorf("question, closed and ended: %q", seen)
	}
}
