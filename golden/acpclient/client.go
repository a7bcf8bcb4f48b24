// Package acpclient is an editor that speaks the Agent Client Protocol to the real binary. It writes its
// own JSON, so that it can send what no library would, and it works on the test's goroutine alone.
package acpclient

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Object is a JSON object.
type Object = map[string]any

// Message is anything that the agent sends.
type Message struct {
	ID             any
	Method         string
	Params, Result Object
	Error          struct {
		Code    int
		Message string
		Data    struct{ Code string }
	}
}

// Client is the editor.
type Client struct {
	t        testing.TB
	input    io.WriteCloser
	messages chan Message
	lastID   float64
	answers  map[any]Message

	// Session is the one that was opened last.
	Session string
	// Documents are the open ones, by path. With nil, the editor offers no files.
	Documents map[string]string
	// Decide gives the result of a permission request, or nil to leave it open. By default it says yes.
	Decide func(request Object) Object
	// Updates and Questions are all that came, oldest first.
	Updates, Questions []Object
}

// Start runs the agent until the test ends.
func Start(t testing.TB, agent *exec.Cmd, documents map[string]string) *Client {
	c := &Client{t: t, messages: make(chan Message), answers: map[any]Message{}, Documents: documents, Decide: Choose("once")}
	agent.Stderr = os.Stderr
	c.input, _ = agent.StdinPipe()
	output, _ := agent.StdoutPipe()
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(c.messages)
		lines := bufio.NewScanner(output)
		lines.Buffer(nil, 32<<20)
		for lines.Scan() {
			var message Message
			if err := json.Unmarshal(lines.Bytes(), &message); err != nil {
				t.Errorf("%v in %.200s", err, lines.Bytes())
			}
			c.messages <- message
		}
	}()
	t.Cleanup(func() {
		c.Leave()
		if err := agent.Wait(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// Leave closes the agent's input, and waits for its output to end.
func (c *Client) Leave() {
	_ = c.input.Close()
	for {
		if _, open := c.next(); !open {
			return
		}
	}
}

// Choose answers every permission request with one option.
func Choose(option string) func(Object) Object {
	return func(Object) Object { return Object{"outcome": Object{"outcome": "selected", "optionId": option}} }
}

// Raw sends a line as it is.
func (c *Client) Raw(line string) {
	if _, err := io.WriteString(c.input, line+"\n"); err != nil {
		c.t.Fatal(err)
	}
}

func (c *Client) write(message Object) {
	message["jsonrpc"] = "2.0"
	line, _ := json.Marshal(message)
	c.Raw(string(line))
}

// Notify sends a notification.
func (c *Client) Notify(method string, params Object) {
	c.write(Object{"method": method, "params": params})
}

// Send sends a request, and returns its id.
func (c *Client) Send(method string, params Object) any {
	c.lastID++
	c.write(Object{"id": c.lastID, "method": method, "params": params})
	return c.lastID
}

func (c *Client) next() (Message, bool) {
	select {
	case message, open := <-c.messages:
		return message, open
	case <-time.After(3 * time.Minute):
		c.t.Fatalf("the agent is silent after %v", c.Updates)
		return Message{}, false
	}
}

// Until deals with the agent's messages until a condition holds.
func (c *Client) Until(done func() bool) {
	c.t.Helper()
	for !done() {
		message, open := c.next()
		if !open {
			c.t.Fatal("the agent has gone")
		}
		c.handle(message)
	}
}

func (c *Client) handle(message Message) {
	path, _ := message.Params["path"].(string)
	content, isOpen := c.Documents[path]
	switch method := message.Method; {
	case method == "":
		c.answers[message.ID] = message
	case method == "session/update":
		c.Updates = append(c.Updates, message.Params["update"].(Object))
	case method == "session/request_permission":
		c.Questions = append(c.Questions, message.Params)
		if result := c.Decide(message.Params); result != nil {
			c.write(Object{"id": message.ID, "result": result})
		}
	case method == "fs/read_text_file" && isOpen:
		c.write(Object{"id": message.ID, "result": Object{"content": content}})
	case method == "fs/write_text_file" && isOpen:
		c.Documents[path] = message.Params["content"].(string)
		c.write(Object{"id": message.ID, "result": nil})
	case message.ID != nil:
		c.write(Object{"id": message.ID, "error": Object{"code": -32002, "message": "Not open"}})
	}
}

// Wait returns the answer to a request.
func (c *Client) Wait(id any) (answer Message) {
	c.t.Helper()
	c.Until(func() (found bool) {
		answer, found = c.answers[id]
		return found
	})
	delete(c.answers, id)
	return answer
}

// Request returns the result of a request that has to succeed.
func (c *Client) Request(method string, params Object) Object {
	c.t.Helper()
	answer := c.Wait(c.Send(method, params))
	if answer.Error.Code != 0 {
		c.t.Fatalf("%s: %+v", method, answer.Error)
	}
	return answer.Result
}

// Initialise sets the connection up.
func (c *Client) Initialise() Object {
	files := Object{"readTextFile": c.Documents != nil, "writeTextFile": c.Documents != nil}
	return c.Request("initialize", Object{"protocolVersion": 1, "clientCapabilities": Object{"fs": files}})
}

// NewSession opens one in a folder.
func (c *Client) NewSession(dir string, mcpServers ...Object) Object {
	opened := c.Request("session/new", Object{"cwd": dir, "mcpServers": append([]Object{}, mcpServers...)})
	c.Session = opened["sessionId"].(string)
	return opened
}

// Of returns the updates of one kind.
func (c *Client) Of(kind string) (found []Object) {
	for _, update := range c.Updates {
		if update["sessionUpdate"] == kind {
			found = append(found, update)
		}
	}
	return found
}

// Await returns the first update of a kind, once there is one.
func (c *Client) Await(kind string) Object {
	c.Until(func() bool { return c.Of(kind) != nil })
	return c.Of(kind)[0]
}

// Text joins the chunks of one kind.
func (c *Client) Text(kind string) string {
	var joined strings.Builder
	for _, update := range c.Of(kind) {
		joined.WriteString(update["content"].(Object)["text"].(string))
	}
	return joined.String()
}
