package trail

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/mask"
	"localagent/core/model"
	"localagent/core/runstate"
	"localagent/core/testbed"
	"localagent/policy"
)

type sayArgs struct {
	Kind policy.Kind `json:"kind"`
	Path string      `json:"path"`
}

func session(t testing.TB) (*core.Session, *testbed.Person) {
	say := core.Define(core.Spec{Name: "say"}, func(_ context.Context, _ *core.Session, args sayArgs) (*core.Plan, error) {
		return core.Simple(args.Kind, args.Path, func(context.Context, core.Permit) (core.Result, error) {
			return core.Done{Message: "said " + args.Path}, nil
		}), nil
	})
	s, person := testbed.Session(t, []core.Operation{say}, nil)
	s.Run = runstate.New()
	return s, person
}

func say(s *core.Session, kind, path string) {
	args, _ := json.Marshal(sayArgs{policy.Kind(kind), path})
	_, _ = s.As(core.FromModel).Do(context.Background(), "say", json.RawMessage(args))
}

func story(t *testing.T, s *core.Session) *Story {
	t.Helper()
	run, err := Find(s, "")
	if err != nil {
		t.Fatal(err)
	}
	story, err := run.Read(s)
	if err != nil {
		t.Fatal(err)
	}
	return story
}

func outline(s *Story) []string {
	lines := []string{s.Status}
	for _, item := range s.Items {
		words := []string{item.Kind, item.Subject(), item.Status}
		for _, d := range item.Decisions {
			words = append(words, d.Rule)
		}
		for _, q := range item.Questions {
			words = append(words, q.Verdict(), q.Reason)
		}
		if item.Agent != nil {
			words = append(words, "["+strings.Join(outline(item.Agent), "; ")+"]")
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return lines
}

func want(t *testing.T, s *core.Session, lines ...string) {
	t.Helper()
	if diff := cmp.Diff(lines, outline(story(t, s))); diff != "" {
		t.Error(diff)
	}
}

func TestAStoryCanBeReadWhileItsQuestionIsOpen(t *testing.T) {
	s, person := session(t)
	s, recorder := Begin(s, Opening{Task: "task", Conversation: "c1"})
	person.Reply = func(core.Request) core.Answer {
		want(t, s, "asking", "call a ok builtin:read", "call .env denied credential-file", "call b asking builtin:write no answer")
		return core.Answer{Choice: core.No, Reason: "not b"}
	}
	say(s, "read", "a")
	say(s, "read", ".env")
	say(s, "write", "b")
	recorder.Skipped(model.Call{Name: "nothing", Arguments: `{"cut`}, "There is no such tool.")
	recorder.End("", "", nil, fault.New(fault.Limit, "Too long."))
	s.Notice("after the end")
	want(t, s, "limit", "call a ok builtin:read", "call .env denied credential-file", "call b declined builtin:write no not b", "call skipped")
}

func TestAKilledWorkflowIsInterruptedAndCanBeResumed(t *testing.T) {
	plain, _ := session(t)
	s, recorder := Begin(plain, Opening{Workflow: "w"})
	s.Emit(core.Event{Type: core.EventStep, Step: "one", Status: Running})
	want(t, s, "running", "step running")
	recorder.file.close()
	if err := s.Data.Write(recorder.file.name, []byte(stored(t, s)+`{"type":"notice","text":"half a li`)); err != nil {
		t.Fatal(err)
	}
	want(t, s, "interrupted", "step interrupted")

	s, recorder = Begin(plain, Opening{Workflow: "w"})
	s.Emit(core.Event{Type: core.EventStep, Step: "one", Status: Running})
	within, agent := Begin(s, Opening{Task: "a private task", Conversation: "c1"})
	say(within, "read", "a")
	agent.End("answered", "", nil, nil)
	recorder.Trace(core.Event{Type: core.EventStep, Step: "one", Status: "succeeded"})
	recorder.End("succeeded", "", nil, nil)
	want(t, s, "succeeded", "step interrupted", "notice", "step succeeded", "agent [answered; call a ok builtin:read]")

	if err := Delete(s, "", "c1"); err != nil {
		t.Fatal(err)
	}
	want(t, s, "succeeded", "step interrupted", "notice", "step succeeded", "agent [deleted]")
	if entries, _ := s.Data.List(Folder(s)); len(entries) != 1 || strings.Contains(stored(t, s), "private") {
		t.Errorf("left: %v, with %s", entries, stored(t, s))
	}
}

func stored(t *testing.T, s *core.Session) string {
	names, _ := Files(s, "", "")
	raw, err := s.Data.Read(names[0])
	if err != nil {
		t.Fatal(err)
	}
	return string(raw)
}

func TestDelegatesWorkingAtOnceKeepTheirOwnCalls(t *testing.T) {
	s, _ := session(t)
	s, recorder := Begin(s, Opening{Conversation: "c1"})
	var delegates sync.WaitGroup
	for _, name := range []string{"a", "b"} {
		own, delegate := Begin(s, Opening{Task: name, Conversation: "c" + name})
		delegates.Go(func() {
			say(own, "read", name)
			delegate.End("answered", "", nil, nil)
		})
	}
	delegates.Wait()
	recorder.End("answered", "", nil, nil)
	want(t, s, "answered", "agent [answered; call a ok builtin:read]", "agent [answered; call b ok builtin:read]")
}

func TestNoFieldStoresACredential(t *testing.T) {
	const secret = `hunter2"hunter2`
	s, person := session(t)
	s.Mask = mask.New(secret)
	person.Reply = func(core.Request) core.Answer { return core.Answer{Choice: core.No, Reason: secret} }
	s, recorder := Begin(s, Opening{Task: strings.Repeat("x", maxTextLength/2-5) + secret + strings.Repeat("é", maxTextLength), Conversation: "c1", Model: secret})
	say(s, "model", "localhost")
	say(s, "automation", secret)
	say(s, "memory.read", secret)
	s.Notice("%s", secret)
	recorder.Reply(secret, secret, model.Usage{})
	recorder.Skipped(model.Call{Name: secret, Arguments: `{"hunter2\"hunter2": ["\u0068unter2\"hunter2"]}`}, secret)
	recorder.End("", secret, map[string]string{"path": secret}, fault.New(fault.Failed, "%s", secret).WithHint("%s", secret))
	if text := stored(t, s); strings.Contains(text, "unte") || !utf8.ValidString(text) || len(text) > 2*maxTextLength {
		t.Errorf("the trail holds %s", text)
	}
}

func TestATrailFollowsAReplacementAndStaysDeleted(t *testing.T) {
	s, _ := session(t)
	s, recorder := Begin(s, Opening{Task: "a forgotten note", Conversation: "c1"})
	if err := s.Data.Amend(recorder.file.name, []byte(strings.Replace(stored(t, s), "a forgotten note", "gone", 1))); err != nil {
		t.Fatal(err)
	}
	say(s, "read", "a")
	if want(t, s, "running", "call a ok builtin:read"); story(t, s).Task != "gone" {
		t.Error("the note is back")
	}
	if err := s.Data.Remove(recorder.file.name); err != nil {
		t.Fatal(err)
	}
	recorder.End("answered", "", nil, nil)
	if entries, _ := s.Data.List(Folder(s)); len(entries) != 0 {
		t.Errorf("left: %v", entries)
	}
}

func TestAFullTrailSaysSoAndStillEnds(t *testing.T) {
	s, _ := session(t)
	s, recorder := Begin(s, Opening{Conversation: "c1"})
	recorder.file.written = maxTrailBytes
	s.Notice("the last")
	say(s, "read", "a")
	recorder.End("answered", "", nil, nil)
	if want(t, s, "answered", "notice", "notice"); !strings.Contains(stored(t, s), "The trail is full") {
		t.Error(stored(t, s))
	}
}

func TestARunGoesOnWithoutATrailThatCannotBeWritten(t *testing.T) {
	s, _ := session(t)
	var said string
	s.Observe = func(event core.Event) { said = event.Text }
	if err := os.WriteFile(s.Data.Path(Folder(s)), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s, recorder := Begin(s, Opening{Conversation: "c1"})
	say(s, "read", "a")
	if recorder.End("answered", "", nil, nil); !strings.Contains(said, "leaves no trail") {
		t.Errorf("the person was told %q", said)
	}
}

func TestANewerTrailIsRefused(t *testing.T) {
	if _, err := parseStory("t", []byte(`{"type":"start","version":2,"opening":[]}`)); !fault.Is(err, fault.Config) {
		t.Error(err)
	}
}

// BenchmarkTrail is all that a run of three turns and three reads pays for its trail.
func BenchmarkTrail(b *testing.B) {
	s, _ := session(b)
	decided := []core.Decided{{Action: policy.Action{Kind: policy.Read, Target: "a.go"}, Decision: policy.Decision{Effect: policy.Allow, Rule: "builtin:read"}}}
	result := core.Done{Message: strings.Repeat("\treturn sum / float64(len(values))\n", 100)}
	pass := func(recorder *Recorder, origin core.Origin, call *core.Call, result core.Result) {
		for _, stage := range []core.Stage{core.StageStarted, core.StageDecided, core.StageFinished} {
			recorder.follow(&core.Trace{Call: call, Origin: origin, Stage: stage, Decided: decided, Result: result})
		}
	}
	for b.Loop() {
		s.Run = runstate.New()
		_, recorder := Begin(s, Opening{Task: "task", Conversation: "c1"})
		for range 3 {
			pass(recorder, core.FromCLI, &core.Call{Name: chatOperation}, nil)
			recorder.Reply("m", "I will read it.", model.Usage{PromptTokens: 500, ReplyTokens: 20})
			pass(recorder, core.FromModel, &core.Call{Name: "read_file", Args: json.RawMessage(`{"path":"a.go"}`)}, result)
		}
		recorder.End("answered", "Done.", s.Run.Effects(), nil)
	}
}
