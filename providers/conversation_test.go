package providers_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/testbed"
	"localagent/golden/modelserver"
	"localagent/policy"
	"localagent/providers"
)

// session is a provider with a permit, and a record of what it streamed.
type session struct {
	model.Provider
	t               testing.TB
	permit          core.Permit
	text, reasoning string
	notices         []string
}

func open(t testing.TB, config providers.Config) *session {
	t.Helper()
	provider, err := providers.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return &session{Provider: provider, t: t, permit: testbed.Permit(t, policy.Action{Kind: policy.Model, Target: provider.Host()})}
}

func (s *session) chat(request model.Request) (model.Reply, error) {
	s.text, s.reasoning, s.notices = "", "", nil
	return s.Chat(s.t.Context(), s.permit, request, func(delta model.Delta) {
		s.text += delta.Text
		s.reasoning += delta.Reasoning
		if delta.Notice != "" {
			s.notices = append(s.notices, delta.Notice)
		}
	})
}

func question() model.Request {
	return model.Request{
		Model:    "scripted",
		Messages: []model.Message{{Role: model.System, Content: "Be brief."}, {Role: model.User, Content: "Is a < b && b > c?"}},
		Tools: []model.ToolSchema{{
			Name: "read_file", Description: "Read a file.",
			Parameters: json.RawMessage(`{"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}`),
		}},
	}
}

func scripted(t testing.TB, script string) *modelserver.Server {
	t.Helper()
	replies, err := modelserver.ParseScript(script)
	if err != nil {
		t.Fatal(err)
	}
	server := modelserver.Start(replies)
	t.Cleanup(server.Close)
	return server
}

// eachFormat plays a script to each of the three adapters.
func eachFormat(t *testing.T, config providers.Config, script string, check func(*testing.T, *session, *modelserver.Server)) {
	for _, kind := range []string{"openai", "ollama", "anthropic"} {
		t.Run(kind, func(t *testing.T) {
			server := scripted(t, script)
			config.Kind, config.BaseURL = kind, server.URL
			check(t, open(t, config), server)
		})
	}
}

func wantFault(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want %s", code)
	}
	if got := fault.From(err); got.Code != code || got.Hint == "" || !strings.Contains(got.Message+"\n"+got.Hint, words) {
		t.Fatalf("got %s %q with hint %q; want %s with %q and a hint", got.Code, got.Message, got.Hint, code, words)
	}
}

func TestTextReasoningAndCallsArriveApart(t *testing.T) {
	script := "say Let me look, 世界.\nthink Which file?\n" + `and read_file {"path":"a.txt"}` + "\nand list_files"
	eachFormat(t, providers.Config{}, script, func(t *testing.T, s *session, _ *modelserver.Server) {
		reply, err := s.chat(question())
		want := model.Message{Role: model.Assistant, Content: "Let me look, 世界.", Calls: []model.Call{
			{ID: "call_1_1", Name: "read_file", Arguments: `{"path":"a.txt"}`}, {ID: "call_1_2", Name: "list_files", Arguments: "{}"},
		}}
		if diff := cmp.Diff(want, reply.Message, cmpopts.IgnoreFields(want, "Opaque", "Reasoning")); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		if s.text != want.Content || s.reasoning != "Which file?" || reply.CutOff || reply.Usage.PromptTokens == 0 || reply.Usage.ReplyTokens == 0 {
			t.Fatalf("streamed %q and %q; reply %+v", s.text, s.reasoning, reply)
		}
	})
}

func TestEachRequestOnlyAppendsToTheOneBefore(t *testing.T) {
	script := `call read_file {"path":"<a>"}` + "\nand list_files\nthink so\n" + `call read_file {"path": "torn` + "\nsay\nsay done"
	eachFormat(t, providers.Config{}, script, func(t *testing.T, s *session, server *modelserver.Server) {
		request := question()
		for range 4 {
			reply, err := s.chat(request)
			if err != nil {
				t.Fatal(err)
			}
			request.Messages = append(request.Messages, reply.Message)
			for _, call := range reply.Message.Calls {
				request.Messages = append(request.Messages, model.Message{Role: model.Tool, CallID: call.ID, ToolName: call.Name, Content: "<ok>"})
			}
			if len(reply.Message.Calls) == 0 {
				request.Messages = append(request.Messages, model.Message{Role: model.User, Content: "Go on."})
			}
		}
		var before []byte
		for _, body := range server.Requests() {
			var compact bytes.Buffer
			if err := json.Compact(&compact, body); err != nil || compact.Len() != len(body) || bytes.Contains(body, []byte(`\u003c`)) || bytes.Contains(body, []byte("torn")) {
				t.Fatalf("not plain, compact JSON without the broken arguments: %v: %s", err, body)
			}
			if !bytes.HasPrefix(body, before) {
				t.Fatalf("\n%s\ndoes not begin with\n%s", body, before)
			}
			before = bytes.TrimSuffix(body, []byte("]}"))
		}
	})
}

func TestTheTokenLimitIsReportedAndArgumentsAreLeftAsWritten(t *testing.T) {
	eachFormat(t, providers.Config{}, `call write_file {"content":"ha`+"\nlength", func(t *testing.T, s *session, _ *modelserver.Server) {
		reply, err := s.chat(question())
		if err != nil || !reply.CutOff || reply.Message.Calls[0].Arguments != `{"content":"ha` {
			t.Fatal(reply, err)
		}
	})
}

func TestFailuresHaveACodeANextStepAndBoundedRetries(t *testing.T) {
	for _, test := range []struct {
		script, words string
		code          fault.Code
		requests      int
	}{
		{"say half an answer\ncut", "before it was complete", fault.ModelAborted, 1},
		{"call read_file {}\ncut", "before it was complete", fault.ModelAborted, 1},
		{"status 401 who are you", "key", fault.ModelMisconfigured, 1},
		{"status 404 model 'scripted' not found", "model list", fault.ModelMisconfigured, 1},
		{"status 404", "base URL", fault.ModelMisconfigured, 1},
		{"status 400 bad\\nthing", "bad thing", fault.ModelRequestFailed, 1},
		{"status 429 insufficient_quota", "billing", fault.ModelRequestFailed, 1},
		{"status 429 slow down", "slow down", fault.ModelUnavailable, 4},
		{"status 500 out of memory", "out of memory", fault.ModelRequestFailed, 4},
		{"status 503", "unavailable", fault.ModelUnavailable, 4},
		{"status 504", "timed out", fault.ModelTimeout, 4},
	} {
		t.Run(test.script, func(t *testing.T) {
			eachFormat(t, providers.Config{}, test.script, func(t *testing.T, s *session, server *modelserver.Server) {
				_, err := s.chat(question())
				wantFault(t, err, test.code, test.words)
				if got := len(server.Requests()); got != test.requests || len(s.notices) != got-1 {
					t.Fatalf("%d requests and notices %q; want %d requests", got, s.notices, test.requests)
				}
			})
		})
	}
}

func TestAPassingFailureIsRetriedWithTheSameBytes(t *testing.T) {
	eachFormat(t, providers.Config{}, "status 429\nstatus 502\nsay at last", func(t *testing.T, s *session, server *modelserver.Server) {
		reply, err := s.chat(question())
		if sent := server.Requests(); err != nil || reply.Message.Content != "at last" || len(s.notices) != 2 || !bytes.Equal(sent[0], sent[2]) {
			t.Fatal(reply, err, s.notices)
		}
	})
}

func TestWhatTheLoopCanMendIsACauseAndIsNotRetried(t *testing.T) {
	for script, is := range map[string]func(error) bool{
		"overflow":        func(err error) bool { return errors.As(err, new(*model.Overflow)) },
		"notools\nsay hi": func(err error) bool { return errors.As(err, new(*model.NoTools)) },
		"status 500 error parsing tool call: raw='{'": func(err error) bool { return errors.As(err, new(*model.BadCall)) },
	} {
		eachFormat(t, providers.Config{}, script, func(t *testing.T, s *session, server *modelserver.Server) {
			_, err := s.chat(question())
			wantFault(t, err, fault.ModelRequestFailed, "")
			if !is(err) || len(server.Requests()) != 1 {
				t.Fatalf("%q: %v after %d requests", script, err, len(server.Requests()))
			}
		})
	}
}

func TestASchemaKeepsItsKeyOrder(t *testing.T) {
	const schema = `{"type":"object","properties":{"tool":{"type":"string"},"arguments":{"type":"object"}}}`
	eachFormat(t, providers.Config{}, "notools\nsay {}", func(t *testing.T, s *session, server *modelserver.Server) {
		request := question()
		request.Tools, request.Format = nil, json.RawMessage(schema)
		if _, err := s.chat(request); err != nil || !bytes.Contains(server.Requests()[0], []byte(schema)) {
			t.Fatalf("%v: %s", err, server.Requests())
		}
	})
}

func TestSilenceIsATimeout(t *testing.T) {
	eachFormat(t, providers.Config{FirstToken: 150 * time.Millisecond}, "hang", func(t *testing.T, s *session, _ *modelserver.Server) {
		_, err := s.chat(question())
		wantFault(t, err, fault.ModelTimeout, "did not begin to answer within 150ms")
	})
	eachFormat(t, providers.Config{Stall: 50 * time.Millisecond}, "say half\nstall", func(t *testing.T, s *session, _ *modelserver.Server) {
		_, err := s.chat(question())
		wantFault(t, err, fault.ModelTimeout, "stalled")
	})
}

func TestAnEndedContextGivesItsCause(t *testing.T) {
	stopped := fault.New(fault.Stopped, "Stopped.")
	for _, script := range []string{"say half\nstall", "status 503 Loading model"} {
		eachFormat(t, providers.Config{}, script, func(t *testing.T, s *session, _ *modelserver.Server) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			if _, err := s.Chat(ctx, s.permit, question(), func(model.Delta) { cancel(stopped) }); !errors.Is(err, stopped) {
				t.Fatal(err)
			}
		})
	}
}

func TestTheWindowAndTheModelsAreLearnt(t *testing.T) {
	eachFormat(t, providers.Config{}, "window 5000\nsay hi", func(t *testing.T, s *session, _ *modelserver.Server) {
		info, err := s.Describe(t.Context(), s.permit, "other")
		if err != nil || info.Window != 5000 || info.Name != "other" {
			t.Fatal(info, err)
		}
		if models, err := s.Models(t.Context(), s.permit); err != nil || len(models) != 1 || models[0].Name != modelserver.Model {
			t.Fatal(models, err)
		}
	})
}

func BenchmarkOneShortReply(b *testing.B) {
	server := scripted(b, "say Done.")
	for _, kind := range []string{"openai", "ollama", "anthropic"} {
		b.Run(kind, func(b *testing.B) {
			s := open(b, providers.Config{Kind: kind, BaseURL: server.URL})
			for b.Loop() {
				if _, err := s.chat(question()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
