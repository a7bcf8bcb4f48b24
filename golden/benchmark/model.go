package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

type object = map[string]any

// toolCall is one step that the model asks for.
type toolCall struct {
	name string
	args object
}

// model answers at once and in one piece, in Chat Completions or Responses, so
// that a time is the agent's own.
type model struct {
	*httptest.Server
	mutex sync.Mutex
	take  take
}

// take is one play of a script: its calls, and then the answer "done".
type take struct {
	calls    []toolCall
	requests int
	firstAt  time.Time
	// firstSize is the first request's size, and last is the last request.
	firstSize int
	last      []byte
}

func startModel() *model {
	m := &model{}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		listed := object{"id": modelName, "object": "model", "max_model_len": modelWindow}
		_ = json.NewEncoder(w).Encode(object{"object": "list", "data": []object{listed}})
	})
	routes.Handle("POST /v1/chat/completions", m.answer(completion))
	routes.Handle("POST /v1/responses", m.answer(response))
	m.Server = httptest.NewServer(routes)
	return m
}

// cue starts a new take, and returns the one before.
func (m *model) cue(calls []toolCall) take {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	before := m.take
	m.take = take{calls: calls}
	return before
}

func (m *model) answer(dialect func(out io.Writer, id string, call *toolCall)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
		_, _ = body.ReadFrom(r.Body)
		var reply bytes.Buffer
		number, call := m.next(body.Bytes())
		dialect(&reply, fmt.Sprint("step", number), call)
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Content-Length", fmt.Sprint(reply.Len()))
		_, _ = w.Write(reply.Bytes())
	}
}

func (m *model) next(body []byte) (number int, call *toolCall) {
	now := time.Now()
	// Some agents also ask for a title, with no tools. That is no step of the task.
	if !bytes.Contains(body, []byte(`"tools":[{`)) {
		return 0, nil
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	t := &m.take
	if t.requests == 0 {
		t.firstAt, t.firstSize = now, len(body)
	}
	if t.requests < len(t.calls) {
		call = &t.calls[t.requests]
	}
	t.requests, t.last = t.requests+1, body
	return t.requests, call
}

func encoded(value any) string {
	raw, _ := json.Marshal(value) // Only maps, strings and numbers get here.
	return string(raw)
}

func completion(out io.Writer, id string, call *toolCall) {
	chunk := func(delta object, finish, usage any) {
		fmt.Fprintf(out, "data: %s\n\n", encoded(object{
			"id": id, "object": "chat.completion.chunk", "created": 1, "model": modelName, "usage": usage,
			"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
		}))
	}
	delta, finish := object{"role": "assistant", "content": "done"}, "stop"
	if call != nil {
		function := object{"name": call.name, "arguments": encoded(call.args)}
		delta, finish = object{
			"role": "assistant", "tool_calls": []object{{"index": 0, "id": id, "type": "function", "function": function}},
		}, "tool_calls"
	}
	chunk(delta, nil, nil)
	chunk(object{}, finish, object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2})
	fmt.Fprint(out, "data: [DONE]\n\n")
}

func response(out io.Writer, id string, call *toolCall) {
	event := func(kind, key string, value object) {
		fmt.Fprintf(out, "event: %s\ndata: %s\n\n", kind, encoded(object{"type": kind, key: value}))
	}
	item := object{"type": "message", "id": id, "role": "assistant", "content": []object{{"type": "output_text", "text": "done"}}}
	if call != nil {
		item = object{"type": "function_call", "call_id": id, "name": call.name, "arguments": encoded(call.args)}
	}
	event("response.created", "response", object{"id": id})
	event("response.output_item.done", "item", item)
	event("response.completed", "response", object{"id": id})
}
