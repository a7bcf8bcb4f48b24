package providers_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"localagent/core/fault"
	"localagent/core/model"
	"localagent/providers"
)

// enforcing opens a provider whose server answers each request by a rule.
func enforcing(t *testing.T, kind string, rule func(path, body string) response) *session {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer := rule(r.URL.Path, string(body))
		w.WriteHeader(answer.status)
		_, _ = io.WriteString(w, answer.body)
	}))
	t.Cleanup(server.Close)
	return open(t, providers.Config{Kind: kind, BaseURL: server.URL + "/v1"})
}

// step asks, and adds the reply and its results to the request.
func (s *session) step(request *model.Request) model.Reply {
	s.t.Helper()
	reply, err := s.chat(*request)
	if err != nil {
		s.t.Fatal(err)
	}
	request.Messages = append(request.Messages, reply.Message)
	for _, call := range reply.Message.Calls {
		request.Messages = append(request.Messages, model.Message{Role: model.Tool, CallID: call.ID, ToolName: call.Name, Content: "ok"})
	}
	return reply
}

func lastBody(server *site) string {
	_, bodies, _ := server.seen()
	return bodies[len(bodies)-1]
}

func TestEachServerGetsItsOwnThinkingSwitchAndRoomForReasoning(t *testing.T) {
	for kind, want := range map[string][2]string{
		"ollama":     {`"think":true`, `"think":false`},
		"llamacpp":   {`"chat_template_kwargs":{"enable_thinking":true,"thinking":true}`, `"enable_thinking":false`},
		"vllm":       {`"enable_thinking":true`, `"enable_thinking":false`},
		"azure":      {`"reasoning_effort":"medium"`, `"reasoning_effort":"none"`},
		"openrouter": {`"reasoning":{"enabled":true}`, `"reasoning":{"enabled":false}`},
		"glm":        {`"thinking":{"type":"enabled"}`, `"thinking":{"type":"disabled"}`},
		"anthropic":  {`"thinking":{"type":"adaptive"}`, `"thinking":{"type":"disabled"}`},
	} {
		s, server := answering(t, kind, refusing(400, "no"))
		request := question()
		request.MaxTokens, request.ReasoningTokens = 100, 2000
		_, _ = s.chat(request)
		if body := lastBody(server); strings.Contains(body, "think") || strings.Contains(body, "reason") || !strings.Contains(body, ":2100") {
			t.Errorf("%s, left to the model: %s", kind, body)
		}
		for i, think := range []bool{true, false} {
			request.Think = &think
			_, _ = s.chat(request)
			if body := lastBody(server); !strings.Contains(body, want[i]) {
				t.Errorf("%s: no %s in %s", kind, want[i], body)
			}
		}
	}
}

func TestOnlyThePersonsBudgetReplacesTheServers(t *testing.T) {
	server := serve(t, map[string][]response{"/props": {recorded(t, "llamacpp-props")}, "/v1/chat/completions": {ok(stopEvent)}})
	s := open(t, providers.Config{Kind: "openai", BaseURL: server.URL})
	if _, err := s.Describe(t.Context(), s.permit, "scripted"); err != nil {
		t.Fatal(err)
	}
	request := question()
	request.ReasoningTokens = 512
	for _, chosen := range []bool{false, true} {
		request.Chosen.ReasoningTokens = chosen
		if _, err := s.chat(request); err != nil || strings.Contains(lastBody(server), `"thinking_budget_tokens":512`) != chosen {
			t.Error(err, lastBody(server))
		}
	}
}

func TestARefusedSwitchIsRespelledOrDroppedButThinkingOnIsNeverGivenUp(t *testing.T) {
	const unsupported = "Unsupported value: 'reasoning_effort' does not support that with this model."
	for name, test := range map[string]struct {
		kind           string
		think          bool
		refused, words string
		// want is in the request that is taken, or is empty if none may be.
		want string
	}{
		"an older Claude": {"anthropic", true, "adaptive", "adaptive thinking is not supported on this model",
			`"max_tokens":1124,"thinking":{"type":"enabled","budget_tokens":1024}`},
		"Claude's other off": {"anthropic", false, "disabled", `To turn thinking off on this model, send "thinking": {"type": "between_tools"}`,
			`"thinking":{"type":"between_tools"}`},
		"a Claude with no off": {"anthropic", false, "thinking", `"thinking.type.disabled" is not supported for this model.`, `"max_tokens":100`},
		"no effort none":       {"openai", false, "reasoning_effort", unsupported, `"max_tokens":100`},
		"no effort at all":     {"openai", true, "reasoning_effort", unsupported, ""},
	} {
		t.Run(name, func(t *testing.T) {
			taken, answer := "", map[string]response{"anthropic": recorded(t, "messages-text"), "openai": ok(stopEvent)}[test.kind]
			s := enforcing(t, test.kind, func(_, body string) response {
				if strings.Contains(body, test.refused) {
					return refusing(400, test.words)
				}
				taken = body
				return answer
			})
			request := question()
			request.MaxTokens, request.Think = 100, &test.think
			_, err := s.chat(request)
			if test.want == "" {
				wantFault(t, err, fault.ModelRequestFailed, "reasoning_effort")
			} else if err != nil || !strings.Contains(taken, test.want) {
				t.Fatal(err, taken)
			}
		})
	}
}

func TestThePersonIsToldOfASettingOfTheirsThatIsDropped(t *testing.T) {
	for _, chosen := range []bool{false, true} {
		s, _ := answering(t, "openai", refusing(400, "'temperature' is not supported"),
			refusing(400, "max_tokens is too large. This model supports at most 4096 completion tokens"), ok(stopEvent))
		request := question()
		request.MaxTokens, request.Temperature, request.Chosen = 9000, new(0.5), model.Chosen{MaxTokens: chosen, Temperature: chosen}
		if _, err := s.chat(request); err != nil || (len(s.notices) == 2) != chosen || (len(s.notices) == 0) == chosen {
			t.Error(err, s.notices)
		}
	}
}

func TestReasoningGoesBackWithItsCallsInTheFieldThatItCameIn(t *testing.T) {
	call := callDeltas(`{"id":"a","function":{"name":"f","arguments":"{}"}}`)
	for field, test := range map[string]struct{ kind, stream string }{
		"reasoning_content": {"llamacpp", deltas(`{"reasoning_content":"my "}`, `{"reasoning_content":"plan"}`) + call},
		"reasoning":         {"vllm", deltas(`{"reasoning":"my plan"}`) + call},
		"thinking":          {"ollama", `{"message":{"thinking":"my plan","tool_calls":[{"function":{"name":"f","arguments":{}}}]},"done":true}` + "\n"},
	} {
		s, server := answering(t, test.kind, ok(test.stream))
		request := question()
		reply := s.step(&request)
		s.step(&request)
		stored, _ := json.Marshal(reply.Message)
		if !reply.Reasoned || !strings.Contains(lastBody(server), `"`+field+`":"my plan"`) || strings.Contains(string(stored), "my plan") {
			t.Errorf("%s: sent %s, stored %s", field, lastBody(server), stored)
		}
	}

	s := enforcing(t, "openai", func(_, body string) response {
		if strings.Contains(body, "my plan") {
			return refusing(400, "'messages.2' : property 'reasoning_content' is unsupported")
		}
		return ok(deltas(`{"reasoning_content":"my plan"}`) + call)
	})
	request := question()
	s.step(&request)
	s.step(&request)
}

// Claude signs a thinking block together with the instructions, the tools and the messages before it.
func TestAClaudeConversationSurvivesCompactionAndAChangeOfTools(t *testing.T) {
	refusals, blocks := 0, 0
	s := enforcing(t, "anthropic", func(_, body string) response {
		var request struct {
			System, Tools json.RawMessage
			Messages      []json.RawMessage
		}
		_ = json.Unmarshal([]byte(body), &request)
		sign := func(before int) string {
			return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s%s%s", request.System, request.Tools, request.Messages[:before])))
		}
		blocks = strings.Count(body, `"signature"`)
		for i, message := range request.Messages {
			if strings.Contains(string(message), `"signature"`) && !strings.Contains(string(message), sign(i)) {
				refusals++
				return refusing(400, "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.")
			}
		}
		return ok(`data: {"type":"content_block_start","content_block":{"type":"thinking"}}
data: {"type":"content_block_delta","delta":{"thinking":"hm","signature":"` + sign(len(request.Messages)) + `"}}
data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"read_file"}}
data: {"type":"message_stop"}`)
	})
	request := question()
	for i, change := range []func(){
		func() {}, func() { request.Messages[1].Content = "A summary." }, func() { request.Tools[0].Description = "Read." },
	} {
		change()
		for range 3 {
			s.step(&request)
		}
		if refusals != i || blocks != 2 {
			t.Fatalf("after change %d: %d refusals, and %d blocks sent back", i, refusals, blocks)
		}
	}
}

func TestGeminiTakesCallsThatAnotherModelMade(t *testing.T) {
	s := enforcing(t, "gemini", func(_, body string) response {
		if !strings.Contains(body, `"thought_signature":"skip_thought_signature_validator"`) {
			return refusing(400, "Function call is missing a thought_signature in functionCall parts.")
		}
		return ok(stopEvent)
	})
	request := question()
	request.Messages = append(request.Messages, model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "a", Name: "f"}}})
	s.step(&request)
}

const toolsNeedResponses = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. " +
	"To use function tools, use /v1/responses or set reasoning_effort to 'none'."

func TestTheResponsesAPIIsUsedWhereAModelAsksForIt(t *testing.T) {
	for _, refusal := range []response{
		refusing(404, "This model is only supported in v1/responses and not in v1/chat/completions."), refusing(400, toolsNeedResponses),
	} {
		server := serve(t, map[string][]response{"/v1/chat/completions": {refusal}, "/v1/responses": {recorded(t, "responses-call")}})
		s := open(t, providers.Config{Kind: "openai", BaseURL: server.URL})
		request := question()
		request.MaxTokens, request.Format = 99, []byte(`{"type":"object"}`)
		reply := s.step(&request)
		if summary(reply) != `Let me look.<read_file {"path":"a.txt"}>` || s.reasoning != "Which file?" || !reply.Reasoned || reply.Usage.PromptTokens != 30 {
			t.Fatalf("got %+v", reply)
		}
		s.step(&request)
		if asked, _, _ := server.seen(); !slices.Equal(asked, []string{"/v1/chat/completions", "/v1/responses", "/v1/responses"}) {
			t.Fatal(asked)
		}
		for _, want := range []string{
			`"store":false,"include":["reasoning.encrypted_content"],"max_output_tokens":99,"text":{"format":{"type":"json_schema","name":"reply"`,
			`"tools":[{"type":"function","name":"read_file"`, `"required":["path"]},"strict":false}`,
			`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"sealed"},` +
				`{"type":"message","role":"assistant","content":"Let me look.","phase":"commentary"},` +
				`{"type":"function_call","call_id":"call_1","name":"read_file","arguments":"{\"path\":\"a.txt\"}"},` +
				`{"type":"function_call_output","call_id":"call_1","output":"ok"}]`,
		} {
			if !strings.Contains(lastBody(server), want) {
				t.Errorf("no %s in %s", want, lastBody(server))
			}
		}
	}
}

func TestAGatewayWithoutTheResponsesAPIGetsToolsWithoutReasoning(t *testing.T) {
	s := enforcing(t, "openai", func(path, body string) response {
		if path != "/v1/chat/completions" {
			return response{404, ""}
		} else if !strings.Contains(body, `"reasoning_effort":"none"`) {
			return refusing(400, toolsNeedResponses)
		}
		return ok(stopEvent)
	})
	request := question()
	s.step(&request)
}

func TestAResponseThatDoesNotCompleteIsNoWholeAnswer(t *testing.T) {
	const text = `data: {"type":"response.output_text.delta","delta":"Half"}` + "\n\n"
	for ending, want := range map[string]string{
		``: "before it was complete",
		`{"type":"response.failed","response":{"error":{"code":"x","message":"it broke"}}}`:               "it broke",
		`{"type":"error","code":"x","message":"it broke"}`:                                                "it broke",
		`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`:    "content_filter",
		`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`: "Half (cut off)",
	} {
		server := serve(t, map[string][]response{
			"/v1/chat/completions": {refusing(404, "Use the v1/responses endpoint instead.")}, "/v1/responses": {ok(text + "data: " + ending + "\n\n")},
		})
		reply, err := open(t, providers.Config{Kind: "openai", BaseURL: server.URL}).chat(question())
		if got := fmt.Sprint(summary(reply), err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", ending, got)
		}
	}
}
