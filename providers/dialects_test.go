package providers_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core/fault"
	"localagent/core/model"
)

func refusing(status int, message string) response {
	return response{status, fmt.Sprintf(`{"error":{"code":%d,"message":%q}}`, status, message)}
}

// holdOf says what a request holds its reply to.
func holdOf(body string) string {
	switch {
	case strings.Contains(body, `"anyOf"`):
		return "schema"
	case strings.Contains(body, `"json_object"`), strings.Contains(body, `"format":"json"`):
		return "object"
	}
	return "nothing"
}

func TestARefusedSchemaIsLoosenedUntilTheServerAnswers(t *testing.T) {
	stop, samplers := ok(stopEvent), refusing(400, "Failed to initialize samplers: std::exception")
	for name, test := range map[string]struct {
		kind      string
		responses []response
		// want covers two questions, so it shows what was remembered.
		want string
	}{
		"OpenAI takes no union at the root": {"openai", []response{
			refusing(400, `Invalid schema for response_format 'reply': schema must be a JSON Schema of 'type: "object"', got 'type: "None"'.`), stop,
		}, "schema object object"},
		"Gemini takes no empty object": {"gemini", []response{
			refusing(400, "* GenerateContentRequest.generation_config.response_schema.any_of[0].properties: should be non-empty for OBJECT type"), stop,
		}, "schema object object"},
		"LM Studio takes no bare object": {"lmstudio", []response{
			samplers, {400, `{"error":"'response_format.type' must be 'json_schema' or 'text'"}`}, stop,
		}, "schema object nothing schema"},
		"llama.cpp with a template that defeats grammars": {"llamacpp", []response{samplers, samplers, stop}, "schema object nothing schema"},
		"vLLM refuses within the stream": {"vllm", []response{
			ok("data: " + refusing(400, "The provided JSON schema contains features not supported by xgrammar.").body + "\n\n"), stop,
		}, "schema object schema"},
		"Ollama answers 500": {"ollama", []response{
			{500, `{"error":"invalid JSON schema in format"}`}, recorded(t, "ollama-text"),
		}, "schema object schema"},
		"Anthropic takes no open object": {"anthropic", []response{
			refusing(400, "output_config.format.schema: For 'object' type, 'additionalProperties: true' is not supported."), recorded(t, "messages-text"),
		}, "schema nothing nothing"},
		"Anthropic cannot compile one schema": {"anthropic", []response{
			refusing(400, "The compiled grammar is too large."), recorded(t, "messages-text"),
		}, "schema nothing schema"},
	} {
		t.Run(name, func(t *testing.T) {
			s, server := answering(t, test.kind, test.responses...)
			request := question()
			request.Tools, request.Format = nil, json.RawMessage(`{"anyOf":[{"type":"object","properties":{}}]}`)
			for _, notices := range []int{len(test.responses) - 1, 0} {
				if _, err := s.chat(request); err != nil || len(s.notices) != notices {
					t.Fatal(err, s.notices)
				}
			}
			var holds []string
			asked, bodies, _ := server.seen()
			for i, body := range bodies {
				if asked[i] != "/api/show" {
					holds = append(holds, holdOf(body))
				}
			}
			if diff := cmp.Diff(test.want, strings.Join(holds, " ")); diff != "" {
				t.Fatal(diff)
			}
		})
	}
}

func TestLooseningEndsWithTheServersOwnWords(t *testing.T) {
	for kind, want := range map[string]int{"openai": 3, "anthropic": 2, "ollama": 3} {
		s, server := answering(t, kind, refusing(400, "failed to parse grammar"))
		request := question()
		request.Format = json.RawMessage(`{}`)
		_, err := s.chat(request)
		wantFault(t, err, fault.ModelRequestFailed, "failed to parse grammar")
		if asked, _, _ := server.seen(); len(asked) != want {
			t.Errorf("%s was asked %v", kind, asked)
		}
	}
}

func TestARequestIsMendedAsItsRefusalAsks(t *testing.T) {
	forbidden := func(field string) response {
		return response{422, `{"object":"error","message":{"detail":[{"type":"extra_forbidden","loc":["body","` + field + `"],"msg":"Extra inputs are not permitted"}]}}`}
	}
	for name, test := range map[string]struct {
		kind    string
		refusal response
		want    string
	}{
		"tools only without reasoning": {"openai", refusing(400, "Function tools with reasoning_effort are not supported for this model. "+
			"Set reasoning_effort to 'none'."), `"reasoning_effort":"none"`},
		"reasoning on earlier replies": {"openai", refusing(400, "The `reasoning_content` in the thinking mode must be passed back to the API."),
			`"content":"No.","reasoning_content":" "},{"role":"user","content":"Why?"}`},
		"a limit above the model's": {"openai", refusing(400, "max_tokens is too large: 8192. This model supports at most 4096 completion tokens, whereas you provided 8192."),
			`{"include_usage":true},"tools"`},
		"Mistral and stream_options": {"openai", forbidden("stream_options"), `"stream":true,"max_tokens":8192`},
		"Mistral on Azure":           {"azure", forbidden("max_completion_tokens"), `"max_tokens":8192`},
	} {
		t.Run(name, func(t *testing.T) {
			s, server := answering(t, test.kind, test.refusal, ok(stopEvent))
			request := question()
			request.MaxTokens = 8192
			request.Messages = append(request.Messages, model.Message{Role: model.Assistant, Content: "No."}, model.Message{Role: model.User, Content: "Why?"})
			for range 2 {
				if _, err := s.chat(request); err != nil {
					t.Fatal(err)
				}
			}
			if _, bodies, _ := server.seen(); len(bodies) != 3 || strings.Contains(bodies[0], test.want) || !strings.Contains(bodies[1], test.want) || bodies[2] != bodies[1] {
				t.Fatal(bodies)
			}
		})
	}
}

func TestAReplyThatOllamaEndsForRepeatingIsCutOff(t *testing.T) {
	const token = `{"message":{"content":" ha"}}` + "\n"
	s, _ := answering(t, "ollama", ok(strings.Repeat(token, 31)), ok(strings.Repeat(token, 30)))
	if reply, err := s.chat(question()); err != nil || !reply.CutOff {
		t.Fatal(reply, err)
	}
	_, err := s.chat(question())
	wantFault(t, err, fault.ModelAborted, "before it was complete")
}
