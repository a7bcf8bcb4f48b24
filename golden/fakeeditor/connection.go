// Package fakeeditor is an editor for tests and benchmarks: it has real buffers and
// speaks LSP over a pair of pipes. It never imports the server, so that it cannot
// share its mistakes.
package fakeeditor

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"strings"
	"time"
)

// Object is a JSON object.
type Object = map[string]any

// Message is any JSON-RPC message.
type Message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *Error          `json:"error"`
}

// Error is a failure, with the product's own account of it.
type Error struct {
	Code    int
	Message string
	Data    struct {
		Code, Message, Hint string
		Result              json.RawMessage
	}
}

// timeout only bounds a test that has gone wrong.
const timeout = 60 * time.Second

func (e *Editor) listen(from io.Reader) {
	defer e.update(func() { e.gone = true })
	reader := bufio.NewReader(from)
	for {
		header, err := textproto.NewReader(reader).ReadMIMEHeader()
		if err != nil {
			return
		}
		length, _ := strconv.Atoi(header.Get("Content-Length"))
		body := make([]byte, length)
		var m Message
		if _, err := io.ReadFull(reader, body); err != nil || json.Unmarshal(body, &m) != nil {
			return
		}
		e.update(func() {
			if m.Method == "" {
				e.answers[string(m.ID)] = append(e.answers[string(m.ID)], m)
			} else {
				e.heard = append(e.heard, m)
			}
		})
		if m.Method != "" && m.ID != nil {
			go func() { e.write(Object{"id": m.ID, "result": e.serve(m)}) }()
		}
	}
}

func (e *Editor) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	close(e.changed)
	e.changed = make(chan struct{})
}

// Await waits until something holds. It looks again after every message.
func (e *Editor) Await(what string, holds func() bool) {
	e.t.Helper()
	deadline := time.NewTimer(timeout)
	defer deadline.Stop()
	for {
		e.mu.Lock()
		changed, gone := e.changed, e.gone
		e.mu.Unlock()
		if holds() {
			return
		} else if gone {
			e.t.Fatalf("The server went away before %s.", what)
		}
		select {
		case <-changed:
		case <-deadline.C:
			heard := e.Heard("")
			e.t.Fatalf("Still waiting for %s. Last heard:\n%s", what, strings.Join(heard[max(0, len(heard)-30):], "\n"))
		}
	}
}

// Raw writes bytes to the server as they are.
func (e *Editor) Raw(data string) {
	e.writing.Lock()
	defer e.writing.Unlock()
	_, _ = io.WriteString(e.to, data)
}

func (e *Editor) write(message Object) {
	message["jsonrpc"] = "2.0"
	body, _ := json.Marshal(message)
	e.Raw(fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body))
}

// Notify sends a notification.
func (e *Editor) Notify(method string, params any) {
	e.write(Object{"method": method, "params": params})
}

// Send starts a request, and returns its id.
func (e *Editor) Send(method string, params any) int64 {
	id := e.lastID.Add(1)
	e.write(Object{"id": id, "method": method, "params": params})
	return id
}

// Answer waits for the next answer with an id, which may be "null".
func (e *Editor) Answer(id any) (answer Message) {
	e.t.Helper()
	key := fmt.Sprint(id)
	e.Await("an answer to "+key, func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		waiting := e.answers[key]
		delete(e.answers, key)
		if len(waiting) > 1 {
			e.answers[key] = waiting[1:]
		}
		if len(waiting) > 0 {
			answer = waiting[0]
		}
		return len(waiting) > 0
	})
	return answer
}

// Request makes a request that must succeed, and fills result, which may be nil.
func (e *Editor) Request(method string, params, result any) {
	e.t.Helper()
	answer := e.Answer(e.Send(method, params))
	if answer.Error != nil {
		e.t.Fatalf("%s %v: %s", method, params, answer.Error.Message)
	}
	if result != nil {
		if err := json.Unmarshal(answer.Result, result); err != nil {
			e.t.Fatalf("%s: %v in %s", method, err, answer.Result)
		}
	}
}

// Heard is the parameters of each message so far with a method, or of all for "".
func (e *Editor) Heard(method string) (params []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, m := range e.heard {
		if method == "" {
			params = append(params, m.Method+" "+string(m.Params))
		} else if m.Method == method {
			params = append(params, string(m.Params))
		}
	}
	return params
}

// Said is all that was sent with a method, as one text.
func (e *Editor) Said(method string) string { return strings.Join(e.Heard(method), "\n") }

// AwaitSaid waits for a message with a method that holds some words.
func (e *Editor) AwaitSaid(method, words string) {
	e.t.Helper()
	e.Await(method+" with "+words, func() bool { return strings.Contains(e.Said(method), words) })
}
