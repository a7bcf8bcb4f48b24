package providers_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core/fault"
	"localagent/core/model"
	"localagent/providers"
)

// Each server here enforces a rule from its maker's documentation or source.

func TestLMStudioLoadsAModelBeforeItsWindowIsKnown(t *testing.T) {
	t.Parallel()
	for size, parameters := range map[string]int64{"26B-A4B": 26e9, "1.5B": 15e8, "494M": 494e6, "8x7B": 0} {
		var loaded atomic.Bool
		s := enforcing(t, "lmstudio", func(path, body string) response {
			if path == "/v1/chat/completions" {
				loaded.Store(strings.Contains(body, `"max_tokens":1,`))
				return ok(stopEvent)
			}
			instances := ""
			if loaded.Load() {
				instances = `{"id":"m","config":{"context_length":4096}}`
			}
			return ok(`{"models":[{"key":"m","params_string":"` + size + `","max_context_length":262144,"loaded_instances":[` + instances + `],
				"capabilities":{"reasoning":{"allowed_options":["off","on"],"default":"on"}}}]}`)
		})
		if _, err := s.Describe(t.Context(), s.permit, "absent"); err != nil || loaded.Load() {
			t.Fatal("a model that is not listed was asked for", err)
		}
		got, err := s.Describe(t.Context(), s.permit, "m")
		if diff := cmp.Diff(model.Info{Name: "m", Window: 4096, Parameters: parameters, Thinks: new(true)}, got); err != nil || diff != "" {
			t.Error(size, err, diff)
		}
	}
}

func TestAReplyToASchemaThatArrivesAsReasoningIsTheAnswer(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ format, events, want string }{
		{"{}", deltas(`{"reasoning_content":"{\"a\":"}`, `{"reasoning_content":"1}\n"}`), `{"a":1}`},
		{"{}", deltas(`{"reasoning_content":"{\"a\":1}"}`, `{"content":"{\"a\":2}"}`), `{"a":2}`},
		{"{}", deltas(`{"reasoning_content":"{\"a\":1} might do"}`), ""},
		{"", deltas(`{"reasoning_content":"{\"a\":1}"}`), ""},
	} {
		s, _ := answering(t, "lmstudio", ok(c.events+stopEvent))
		request := question()
		request.Format = []byte(c.format)
		if reply, err := s.chat(request); err != nil || reply.Message.Content != c.want || s.text != c.want {
			t.Errorf("%s: got %+v, %v", c.events, reply, err)
		}
	}
}

func TestOpenRouterCutsNothingAndGetsThePersonsBudget(t *testing.T) {
	t.Parallel()
	s := enforcing(t, "openrouter", func(path, body string) response {
		switch {
		case strings.HasSuffix(path, "/models"):
			return ok(`{"data":[{"id":"a/m:free","context_length":1},{"id":"a/m","context_length":8192}]}`)
		case !strings.Contains(body, `{"id":"context-compression","enabled":false}`):
			return ok(deltas(`{"content":"from half of the conversation"}`) + stopEvent)
		case strings.Contains(body, `"reasoning":{"max_tokens":2000}`), strings.Contains(body, `"reasoning":{"enabled":false}`):
			return ok(deltas(`{"content":"briefly"}`) + stopEvent)
		}
		return response{400, `{"error":{"code":400,"message":"Provider returned error","metadata":{"error_type":"context_length_exceeded"}}}`}
	})
	for name, window := range map[string]int{"a/m:nitro": 8192, "a/m:free": 1} {
		if info, err := s.Describe(t.Context(), s.permit, name); err != nil || info.Window != window {
			t.Error(name, info, err)
		}
	}
	request := question()
	request.ReasoningTokens = 2000
	if _, err := s.chat(request); !errors.As(err, new(*model.Overflow)) {
		t.Errorf("got %v", err)
	}
	request.Chosen.ReasoningTokens = true
	for _, request.Think = range []*bool{nil, new(false)} {
		if reply, err := s.chat(request); err != nil || reply.Message.Content != "briefly" {
			t.Error(reply, err)
		}
	}
}

func TestOnlyARefusalOfTheKeyBlamesTheKey(t *testing.T) {
	t.Parallel()
	for body, blamed := range map[string]bool{
		`{"error":{"code":403,"message":"Request blocked: prompt injection patterns detected"}}`:      false,
		`{"error":{"code":403,"message":"No.","metadata":{"reasons":["a"],"flagged_input":"b"}}}`:     false,
		`{"error":{"code":"403","message":"Access denied due to Virtual Network/Firewall rules."}}`:   false,
		`{"error":{"type":"permission_error","message":"Your API key does not have the permission"}}`: true,
	} {
		s, _ := answering(t, "openai", response{403, body})
		if _, err := s.chat(question()); errors.Is(err, model.ErrBadKey) != blamed || fault.Is(err, fault.ModelRequestFailed) == blamed {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestAzureHasTheResponsesAPIOutsideADeployment(t *testing.T) {
	t.Parallel()
	server := serve(t, map[string][]response{
		"/openai/deployments/d/chat/completions?api-version=2024-10-21": {
			refusing(400, "The chatCompletion operation does not work with the specified model, gpt-5-codex."),
		},
		"/openai/v1/responses": {recorded(t, "responses-call")},
	})
	s := open(t, providers.Config{
		Kind: "azure", BaseURL: server.URL + "/openai/deployments/d/chat/completions?api-version=2024-10-21",
		Key: func() (string, error) { return secret, nil },
	})
	if reply, err := s.chat(question()); err != nil || len(reply.Message.Calls) != 1 {
		t.Error(reply, err)
	}
}

func TestAzuresWaitInMillisecondsIsObeyed(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "1")
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	s := open(t, providers.Config{Kind: "openai", BaseURL: server.URL})
	if _, err := s.chat(question()); err == nil || len(s.notices) == 0 || !strings.Contains(s.notices[0], "retrying now") {
		t.Error(s.notices, err)
	}
}

func TestAStopStringIsDroppedForAModelThatTakesNone(t *testing.T) {
	t.Parallel()
	s := enforcing(t, "openai", func(_, body string) response {
		if strings.Contains(body, `"stop":`) {
			return refusing(400, "Unsupported parameter: 'stop' is not supported with this model.")
		}
		return ok(stopEvent)
	})
	request := question()
	request.Stop = "END"
	s.step(&request)
}

func TestOllamaKeepsAModelfilesStopsAndTheServersSettings(t *testing.T) {
	t.Setenv("OLLAMA_CONTEXT_LENGTH", "64000")
	var sent atomic.Value
	s := enforcing(t, "ollama", func(path, body string) response {
		switch {
		case path == "/api/chat":
			sent.Store(body)
			return ok(`{"message":{"content":"a"},"done":true}` + "\n")
		case strings.Contains(body, "sized"):
			return ok(`{"parameters":"num_ctx  2048"}`)
		}
		return ok(`{"parameters":"stop      \"<|end|>\"\nstop      \"\\nUser:\""}`)
	})
	for name, window := range map[string]int{"plain": 64000, "sized": 2048} {
		if info, err := s.Describe(t.Context(), s.permit, name); err != nil || info.Own.Window != window {
			t.Error(name, info, err)
		}
	}
	for stop, want := range map[string][]string{"": nil, "END": {"END", "<|end|>", "\nUser:"}} {
		request := question()
		request.Stop = stop
		s.step(&request)
		var got struct {
			KeepAlive any `json:"keep_alive"`
			Options   struct{ Stop []string }
		}
		if err := json.Unmarshal([]byte(sent.Load().(string)), &got); err != nil || !slices.Equal(got.Options.Stop, want) || got.KeepAlive != nil {
			t.Errorf("sent %s", sent.Load())
		}
	}
}
