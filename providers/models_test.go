package providers_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core/fault"
	"localagent/core/model"
	"localagent/providers"
)

func TestAWindowIsAskedForWhereEachServerKeepsIt(t *testing.T) {
	unknownEndpoint := ok(`{"error":"Unexpected endpoint or method."}`)
	for name, test := range map[string]struct {
		kind   string
		routes map[string][]response
		want   model.Info
		asked  string
	}{
		"vLLM": {"vllm", map[string][]response{"/v1/models": {ok(`{"data":[{"id":"x","max_model_len":1},{"id":"m","max_model_len":900}]}`)}},
			model.Info{Window: 900}, "/v1/models"},
		"OpenRouter": {"openrouter", map[string][]response{"/api/v1/models": {ok(`{"data":[{"id":"m","context_length":900,"supported_parameters":["seed"]}]}`)}},
			model.Info{Window: 900, Tools: new(false), Thinks: new(false)}, "/api/v1/models"},
		"LM Studio": {"lmstudio", map[string][]response{"/api/v1/models": {ok(`{"models":[{"key":"m","max_context_length":9000,
			"loaded_instances":[{"id":"m","config":{"context_length":900}}],"capabilities":{"trained_for_tool_use":true}}]}`)}},
			model.Info{Window: 900, Tools: new(true)}, "/api/v1/models"},
		"LM Studio, which will not load": {"lmstudio", map[string][]response{"/api/v1/models": {ok(`{"models":[{"key":"m","max_context_length":9000}]}`)}},
			model.Info{}, "/api/v1/models /v1/chat/completions"},
		"an older LM Studio, unannounced": {"openai", map[string][]response{
			"/props": {unknownEndpoint}, "/api/v1/models": {unknownEndpoint}, "/v1/models": {ok(`{"data":[{"id":"m","owned_by":"organization_owner"}]}`)},
			"/api/v0/models": {ok(`{"data":[{"id":"m","loaded_context_length":900,"capabilities":["tool_use"]}]}`)},
		}, model.Info{Window: 900, Tools: new(true)}, "/props /v1/models /api/v1/models /api/v0/models"},
		"a llama.cpp router": {"llamacpp", map[string][]response{"/props": {ok(`{"role":"router"}`)}, "/props?model=m": {recorded(t, "llamacpp-props")}},
			model.Info{Window: 512, Tools: new(false), Vision: new(false), Continues: true, Slots: 1}, "/props /props?model=m /v1/models"},
		"llama.cpp with a thinking template": {"llamacpp", map[string][]response{
			"/props": {ok(`{"default_generation_settings":{"n_ctx":900,"params":{"n_predict":70}},"chat_template":"{% if enable_thinking %}"}`)},
		}, model.Info{Window: 900, Thinks: new(true), Own: model.OwnSettings{MaxTokens: 70}}, "/props /v1/models"},
		"a Modelfile": {"ollama", map[string][]response{"/api/show": {
			ok(`{"capabilities":["thinking"],"parameters":"num_ctx      1.048576e+06\nnum_predict  -1\ntemperature  0.6"}`),
		}}, model.Info{
			SetsWindow: true, Continues: true, Tools: new(false), Thinks: new(true), Vision: new(false),
			Own: model.OwnSettings{Window: 1 << 20, Temperature: true},
		}, "/api/show"},
		"Anthropic": {"anthropic", map[string][]response{
			"/v1/models/m": {ok(`{"max_input_tokens":900,"max_tokens":90,"capabilities":{"thinking":{"supported":true}}}`)},
		}, model.Info{Window: 900, MaxOutput: 90, Thinks: new(true)}, "/v1/models/m"},
		"a server that will not say": {"openai", map[string][]response{"/props": {ok("<html>")}, "/v1/models": {{500, ""}}}, model.Info{}, "/props /v1/models"},
		"a service that cannot say":  {"gemini", nil, model.Info{}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, test.routes)
			s := open(t, providers.Config{Kind: test.kind, BaseURL: server.URL})
			got, err := s.Describe(t.Context(), s.permit, "m")
			test.want.Name = "m"
			asked, _, _ := server.seen()
			if diff := cmp.Diff(test.want, got); err != nil || diff != "" || strings.Join(asked, " ") != test.asked {
				t.Fatal(err, diff, asked)
			}
		})
	}
}

func TestOnlyLocalChatModelsAreListed(t *testing.T) {
	for _, test := range []struct {
		kind    string
		listing response
		want    string
	}{
		{"ollama", recorded(t, "ollama-tags"), "smollm2-tools:135m smollm2:1.7b smollm2:135m"},
		{"llamacpp", recorded(t, "llamacpp-models"), "smollm2"},
		{"ollama", ok(`{"models":[]}`), ""},
		{"vllm", ok(`{"object":"list","data":null}`), ""},
		{"ollama", ok(`{"models":[{"name":"a:cloud"},{"name":"b","remote_host":"h"},{"name":"c","details":{"family":"nomic-bert"}},
			{"name":"d","capabilities":["embedding"]},{"name":"e"}]}`), "e"},
		{"lmstudio", ok(`{"data":[{"id":"text-embedding-nomic"},{"id":"b","type":"embeddings"},{"id":"c","capabilities":{"vision":true}}]}`), "c"},
	} {
		server := serve(t, map[string][]response{"/api/tags": {test.listing}, "/v1/models": {test.listing}})
		s := open(t, providers.Config{Kind: test.kind, BaseURL: server.URL})
		models, err := s.Models(t.Context(), s.permit)
		var names []string
		for _, listed := range models {
			names = append(names, listed.Name)
		}
		if err != nil || strings.Join(names, " ") != test.want {
			t.Errorf("got %q, %v; want %q", names, err, test.want)
		}
	}
}

func TestAnotherWebServerIsNotTakenForAModelServer(t *testing.T) {
	for _, page := range []response{ok("<html></html>"), ok(""), ok("{}"), ok("[]"), ok("null"), ok(`{"data":[{"id":1}],"models":3}`), {404, "no"}, {401, ""}, {302, ""}} {
		server := serve(t, map[string][]response{"/api/tags": {page}, "/v1/models": {page}})
		for _, kind := range []string{"ollama", "llamacpp"} {
			s := open(t, providers.Config{Kind: kind, BaseURL: server.URL})
			_, err := s.Models(t.Context(), s.permit)
			wantFault(t, err, fault.ModelMisconfigured, "")
		}
	}
}

func TestPullReportsProgressAndSucceedsOnlyAtTheEnd(t *testing.T) {
	pull := func(address, name string) (reports []providers.PullProgress, err error) {
		s := open(t, providers.Config{Kind: "ollama", BaseURL: address})
		err = s.Provider.(providers.Puller).Pull(t.Context(), s.permit, name, func(report providers.PullProgress) { reports = append(reports, report) })
		return reports, err
	}
	reports, err := pull(scripted(t, "say hi").URL, "m")
	if err != nil || len(reports) != 5 || reports[2].Completed*2 != reports[2].Total || reports[4].Status != "success" {
		t.Fatal(reports, err)
	}
	const begun = `{"status":"pulling manifest"}` + "\n"
	server := serve(t, map[string][]response{"/api/pull": {
		ok(begun), ok(begun + `{"error":"pull model manifest: file does not exist"}`), ok(begun + `{"error":"no space left on device"}`),
	}})
	_, err = pull(server.URL, "m")
	wantFault(t, err, fault.ModelAborted, "before it was complete")
	_, err = pull(server.URL, "m")
	wantFault(t, err, fault.ModelMisconfigured, "library has no model")
	_, err = pull(server.URL, "m")
	wantFault(t, err, fault.ModelRequestFailed, "no space")
	_, err = pull(server.URL, "m:cloud")
	wantFault(t, err, fault.ModelMisconfigured, "local only")
}
