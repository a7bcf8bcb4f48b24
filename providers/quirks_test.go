package providers_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"localagent/core/fault"
	"localagent/core/model"
	"localagent/providers"
)

const (
	stopEvent = `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n"
	doneEvent = "data: [DONE]\n\n"
)

func deltas(all ...string) (events string) {
	for _, delta := range all {
		events += `data: {"choices":[{"delta":` + delta + "}]}\n\n"
	}
	return events
}

func callDeltas(all ...string) (events string) {
	for _, call := range all {
		events += deltas(`{"tool_calls":[` + call + `]}`)
	}
	return events + stopEvent + doneEvent
}

func TestChatCompletionsQuirks(t *testing.T) {
	hello := deltas(`{"content":"hel"}`, `{"content":"lo"}`) + stopEvent + doneEvent
	long := strings.Repeat("x", 200<<10)
	for name, test := range map[string]struct{ stream, want, reasoning string }{
		"comments":            {stream: ": PROCESSING\n\nevent: chunk\nid: 1\n" + hello, want: "hello"},
		"CRLF and a BOM":      {stream: "\ufeff" + strings.ReplaceAll(hello, "\n", "\r\n"), want: "hello"},
		"no space after data": {stream: strings.ReplaceAll(hello, "data: ", "data:"), want: "hello"},
		"no blank lines":      {stream: strings.ReplaceAll(hello, "\n\n", "\n"), want: "hello"},
		"data on two lines":   {stream: strings.ReplaceAll(hello, `"choices":`, "\"choices\":\ndata: "), want: "hello"},
		"no DONE":             {stream: strings.TrimSpace(strings.TrimSuffix(hello, doneEvent)), want: "hello"},
		"no finish reason":    {stream: strings.Replace(hello, stopEvent, "", 1), want: "hello"},
		"no choices":          {stream: `data: {"choices":[],"prompt_filter_results":[],"usage":null,"error":null}` + "\n\n" + hello, want: "hello"},
		"a long event":        {stream: deltas(`{"content":"`+long+`"}`) + doneEvent, want: long},
		"content in parts":    {stream: deltas(`{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`) + doneEvent, want: "ab"},
		"a refusal":           {stream: deltas(`{"content":null,"refusal":"No."}`) + doneEvent, want: "No."},
		"not streamed": {
			stream: "{\n" + `"choices":[{"message":{"content":"hi","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}}]` + "\n}", want: "hi<f {}>",
		},
		"reasoning in either field, or both": {
			stream: deltas(`{"reasoning":"a"}`, `{"reasoning_content":"b"}`, `{"reasoning":"c","reasoning_content":"c"}`) + hello, want: "hello", reasoning: "abc",
		},
		"think tags are left": {stream: deltas(`{"content":"hm</think>ok"}`) + doneEvent, want: "hm</think>ok"},
		"interleaved calls": {stream: callDeltas(
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}}`, `{"index":1,"id":"b","function":{"name":"g","arguments":"{"}}`,
			`{"index":0,"function":{"arguments":":1}"}}`, `{"index":1,"function":{"arguments":"}"}}`), want: `<f {"x":1}><g {}>`},
		"no index": {stream: callDeltas(
			`{"id":"a","function":{"name":"f","arguments":"{"}}`, `{"function":{"arguments":"}"}}`, `{"id":"b","function":{"name":"f","arguments":"{}"}}`), want: `<f {}><f {}>`},
		"no index or id": {stream: callDeltas(
			`{"function":{"name":"f","arguments":"{\"x\":\"}\"}"}},{"function":{"name":"f","arguments":"{\"x\":2}"}}`, `{"function":{"name":"g"}}`), want: `<f {"x":"}"}><f {"x":2}><g {}>`},
		"one index for all": {stream: callDeltas(
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}`, `{"index":0,"id":"b","function":{"name":"f","arguments":""}}`,
			`{"index":0,"function":{"arguments":"{\"x\":2}"}}`), want: `<f {}><f {"x":2}>`},
		"one id for all": {stream: callDeltas(
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}`, `{"index":1,"id":"a","function":{"name":"g","arguments":"{}"}}`), want: `<f {}><g {}>`},
		"id and name in every piece": {stream: callDeltas(
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\":"}}`, `{"index":0,"id":"a","function":{"name":"f","arguments":"{}}"}}`), want: `<f {"x":{}}>`},
		"a name in pieces": {stream: callDeltas(
			`{"index":3,"id":"a","function":{"name":"read_"}}`, `{"index":3,"function":{"name":"file","arguments":null}}`), want: `<read_file {}>`},
		"empty arguments":        {stream: callDeltas(`{"index":0,"function":{"name":"f","arguments":""}}`), want: `<f {}>`},
		"arguments as an object": {stream: callDeltas(`{"function":{"name":"f","arguments":{"z":"\u003c\\u003c","a":1}}}`), want: `<f {"z":"<\\u003c","a":1}>`},
		"a finish reason after each call": {
			stream: deltas(`{"tool_calls":[{"index":0,"function":{"name":"f"}}]}`) + stopEvent + callDeltas(`{"index":1,"function":{"name":"g"}}`), want: `<f {}><g {}>`,
		},
		"cut off before the arguments": {
			stream: deltas(`{"tool_calls":[{"function":{"name":"f"}}]}`) + strings.Replace(stopEvent, "stop", "length", 1), want: `<f > (cut off)`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := answering(t, "openai", ok(test.stream))
			reply, err := s.chat(question())
			if err != nil || summary(reply) != test.want || s.reasoning != test.reasoning {
				t.Fatalf("got %.200q with reasoning %q, %v", summary(reply), s.reasoning, err)
			}
			ids := map[string]bool{"": true}
			for _, call := range reply.Message.Calls {
				if ids[call.ID] {
					t.Fatalf("ids are not unique: %+v", reply.Message.Calls)
				}
				ids[call.ID] = true
			}
		})
	}
}

func TestAnIDFromAnEarlierTurnIsNotUsedAgain(t *testing.T) {
	s, _ := answering(t, "ollama", ok(`{"message":{"tool_calls":[{"id":"a","function":{"name":"f","arguments":{}}},{"function":{"name":"g"}}]},"done":true}`))
	request := question()
	request.Messages = append(request.Messages, model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "a", Name: "f"}}})
	reply, err := s.chat(request)
	if calls := reply.Message.Calls; err != nil || len(calls[0].ID) != 9 || len(calls[1].ID) != 9 || calls[0].ID == calls[1].ID {
		t.Fatal(calls, err)
	}
}

func TestAFailureAfterA200IsAFailure(t *testing.T) {
	text := deltas(`{"content":"so"}`)
	for name, test := range map[string]struct {
		kind, stream, words string
		code                fault.Code
	}{
		"an error event":      {"openai", text + `data: {"error":{"code":500,"message":"boom"}}` + "\n\n" + doneEvent, "boom", fault.ModelRequestFailed},
		"an error field":      {"openai", text + `error: {"code":500,"message":"boom"}` + "\n\n" + doneEvent, "boom", fault.ModelRequestFailed},
		"an error object":     {"openai", text + `data: {"object":"error","message":"boom"}` + "\n\n", "boom", fault.ModelRequestFailed},
		"in an array":         {"openai", text + "[{\n" + `"error":{"code":400,"message":"boom"}` + "\n}\n]", "boom", fault.ModelRequestFailed},
		"a content filter":    {"openai", text + strings.Replace(stopEvent, "stop", "content_filter", 1), "content_filter", fault.ModelRequestFailed},
		"a named filter":      {"gemini", text + strings.Replace(stopEvent, "stop", "content_filter: RECITATION", 1), "recitation", fault.ModelRequestFailed},
		"given up":            {"openai", text + strings.Replace(stopEvent, "stop", "aborted", 1), "aborted", fault.ModelRequestFailed},
		"out of resources":    {"openai", text + strings.Replace(stopEvent, "stop", "insufficient_system_resource", 1), "resource", fault.ModelRequestFailed},
		"off its schema":      {"anthropic", `data: {"type":"message_delta","delta":{"stop_reason":"schema_enforcement_failed"}}` + "\n\n", "could not parse", fault.ModelRequestFailed},
		"torn after a finish": {"openai", stopEvent + text, "before it was complete", fault.ModelAborted},
		"not JSON":            {"openai", text + "data: oops\n\n" + doneEvent, "unreadable", fault.ModelAborted},
		"a web page":          {"openai", "<!doctype html><title>Hello</title>", "as a model server does", fault.ModelMisconfigured},
		"a web page too":      {"ollama", "<!doctype html><title>Hello</title>", "as a model server does", fault.ModelMisconfigured},
		"an error line":       {"ollama", `{"message":{"content":"so"}}` + "\n" + `{"error":"boom\u001b[2J"}` + "\n", "boom", fault.ModelRequestFailed},
		"overloaded": {"anthropic", `data: {"type":"content_block_delta","delta":{"text":"so"}}` + "\n\n" +
			`data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}` + "\n\n", "Overloaded", fault.ModelUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := answering(t, test.kind, ok(test.stream))
			_, err := s.chat(question())
			wantFault(t, err, test.code, test.words)
			if len(s.notices) > 0 || strings.Contains(err.Error(), "\x1b") {
				t.Fatalf("retried or not escaped: %q, %q", s.notices, err)
			}
		})
	}
}

func TestAFailureInAStreamIsRetriedUntilTextHasStreamed(t *testing.T) {
	t.Parallel()
	s, _ := answering(t, "anthropic", ok(`data: {"type":"error","error":{"type":"overloaded_error"}}`+"\n\n"), recorded(t, "messages-text"))
	if reply, err := s.chat(question()); err != nil || len(s.notices) != 1 || s.text != reply.Message.Content {
		t.Fatal(reply, err, s.notices)
	}
}

func TestOpaqueFieldsAreSentBack(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	const call = `"id":"a","function":{"name":"f","arguments":"{}"}`
	const onCall = `"function":{"name":"f","arguments":"{}"},` + signature + "}]"
	for name, test := range map[string]struct{ kind, stream, want string }{
		"on the call":            {"gemini", callDeltas("{" + call + "," + signature + "}"), onCall},
		"in a piece of its own":  {"gemini", callDeltas(`{"index":0,`+call+"}", `{"index":1,`+signature+"}"), onCall},
		"in a delta of its own":  {"gemini", deltas(`{"tool_calls":[{`+call+`}]}`, "{"+signature+"}") + doneEvent, onCall},
		"on a message with text": {"gemini", deltas(`{"content":"hi",`+signature+"}") + doneEvent, `"content":"hi",` + signature},
		"reasoning details": {"openrouter", deltas(
			`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]}`, `{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"b"}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"s"},{"type":"reasoning.encrypted","data":"d"}]}`) + doneEvent,
			`"reasoning_details":[{"index":0,"signature":"s","text":"ab","type":"reasoning.text"},{"type":"reasoning.encrypted","data":"d"}]`},
		"signed thinking": {"anthropic", `data: {"type":"content_block_start","content_block":{"type":"thinking"}}` + "\n\n" +
			`data: {"type":"content_block_delta","delta":{"signature":"s"}}` + "\n\n" + `data: {"type":"message_stop"}`,
			`"content":[{"type":"thinking","thinking":"","signature":"s"},`},
	} {
		t.Run(name, func(t *testing.T) {
			s, server := answering(t, test.kind, ok(test.stream))
			request := question()
			for range 2 {
				reply, err := s.chat(request)
				if err != nil {
					t.Fatal(err)
				}
				request.Messages = append(request.Messages, reply.Message)
			}
			if _, bodies, _ := server.seen(); !strings.Contains(bodies[1], test.want) {
				t.Fatal(bodies[1])
			}
		})
	}
}

func TestASettingThatIsRefusedByNameIsDroppedAndRemembered(t *testing.T) {
	refusal := func(message string) response {
		return response{http.StatusBadRequest, `{"error":{"message":"` + message + `"}}`}
	}
	s, server := answering(t, "openai",
		refusal("Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
		refusal("Unsupported value: 'temperature' does not support 0 with this model."),
		refusal("Unrecognized request argument supplied: stream_options"), ok(stopEvent))
	request := question()
	request.MaxTokens, request.Temperature = 99, new(0.0)
	_, first := s.chat(request)
	_, second := s.chat(request)
	_, bodies, _ := server.seen()
	if err := errors.Join(first, second); err != nil || len(bodies) != 5 ||
		!strings.Contains(bodies[0], `"stream_options":{"include_usage":true},"max_tokens":99,"temperature":0,`) ||
		!strings.Contains(bodies[4], `"stream":true,"max_completion_tokens":99,"tools"`) {
		t.Fatal(err, bodies)
	}

	s, server = answering(t, "openai", refusal("unsupported: max_tokens, max_completion_tokens, temperature, stream_options"))
	_, err := s.chat(request)
	if asked, _, _ := server.seen(); !fault.Is(err, fault.ModelRequestFailed) || len(asked) != 4 {
		t.Fatal(err, asked)
	}
}

func TestOllamaIsToldTheWindowAndNeverToTruncate(t *testing.T) {
	s, server := answering(t, "ollama", recorded(t, "ollama-text"))
	request := question()
	request.Window, request.MaxTokens = 8192, 99
	request.Messages = append(request.Messages,
		model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "a", Name: "f", Arguments: `{"z": 1, "a": 2}`}}},
		model.Message{Role: model.Tool, CallID: "a", ToolName: "f", Content: "ok"})
	if _, err := s.chat(request); err != nil {
		t.Fatal(err)
	}
	_, bodies, _ := server.seen()
	for _, want := range []string{`"truncate":false,"shift":false,"options":{"num_ctx":8192,"num_predict":99}`, `"arguments":{"z":1,"a":2}`, `"tool_name":"f"`} {
		if !strings.Contains(bodies[1], want) {
			t.Errorf("no %s in %s", want, bodies[1])
		}
	}
}

// repeating sends one piece until the client goes away.
func repeating(t *testing.T, opening, piece string, pause time.Duration) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for _, err := w.Write([]byte(opening)); err == nil; _, err = w.Write([]byte(piece)) {
			w.(http.Flusher).Flush()
			time.Sleep(pause)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnEndlessStreamIsRefused(t *testing.T) {
	filler := strings.Repeat("x", 64<<10)
	for name, piece := range map[string]string{
		"text":      deltas(`{"content":"` + filler + `"}`),
		"reasoning": deltas(`{"reasoning":"` + filler + `"}`),
		"arguments": deltas(`{"tool_calls":[{"index":0,"function":{"arguments":"` + filler + `"}}]}`),
		"calls":     deltas(`{"tool_calls":[{"function":{"name":"f","arguments":"{}"}}]}`),
		"one line":  filler,
		"one event": "data: [" + filler + "\n",
		"comments":  ":" + filler + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, providers.Config{Kind: "openai", BaseURL: repeating(t, "", piece, 0)})
			_, err := s.Chat(t.Context(), s.permit, question(), nil)
			wantFault(t, err, fault.ModelRequestFailed, "refused")
		})
	}
}

func TestKeepAlivesNeitherStartNorFeedTheStallLimit(t *testing.T) {
	config := providers.Config{Kind: "openai", FirstToken: 200 * time.Millisecond, Stall: 30 * time.Millisecond}
	for opening, words := range map[string]string{deltas(`{"role":"assistant"}`): "did not begin", deltas(`{"content":"a"}`): "stalled"} {
		config.BaseURL = repeating(t, opening, ": ping\n\n", 5*time.Millisecond)
		_, err := open(t, config).chat(question())
		wantFault(t, err, fault.ModelTimeout, words)
	}
}

func TestAWholeReplyIsAnAnswerThoughTheStreamStaysOpen(t *testing.T) {
	for _, ending := range []string{doneEvent, stopEvent} {
		address := repeating(t, deltas(`{"content":"a"}`)+ending, ": ping\n\n", 5*time.Millisecond)
		reply, err := open(t, providers.Config{Kind: "openai", BaseURL: address, Stall: 200 * time.Millisecond}).chat(question())
		if err != nil || summary(reply) != "a" {
			t.Fatal(reply, err)
		}
	}
}
