package mcpserve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core/fault"
)

// maxWaiting is below maxCalls, since a client need never come back to a question.
const maxWaiting = 32

// formName is the one key of a result's input requests.
const formName = "confirmation"

// question is a form on its way to the client. answer takes one value without blocking.
type question struct {
	form   *mcp.ElicitParams
	answer chan *mcp.ElicitResult
}

// askByResult ends the present request with the form, and waits for the client
// to make the request again with the answer.
func (c *call) askByResult(ctx context.Context, form *mcp.ElicitParams) *mcp.ElicitResult {
	asked := question{form, make(chan *mcp.ElicitResult, 1)}
	select {
	case c.questions <- asked:
	case <-ctx.Done():
		return nil
	}
	select {
	case result := <-asked.answer:
		return result
	case <-ctx.Done():
		return nil
	}
}

// waitingRoom holds the calls whose questions are with the client, oldest first.
type waitingRoom struct {
	mu      sync.Mutex
	waiters []waiter
}

type waiter struct {
	ticket string
	call   *call
	question
}

func (w *waitingRoom) admit(c *call, asked question) *mcp.CallToolResult {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.waiters) == maxWaiting {
		w.waiters[0].answer <- nil
		w.waiters = slices.Delete(w.waiters, 0, 1)
	}
	admitted := waiter{rand.Text(), c, asked}
	w.waiters = append(w.waiters, admitted)
	return admitted.asking()
}

func (w waiter) asking() *mcp.CallToolResult {
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{formName: w.form}, RequestState: w.ticket}
}

// find is the place of the waiter whose call a request makes again, or -1. A client
// may spell the same arguments another way.
func (w *waitingRoom) find(t tool, request *mcp.CallToolRequest) int {
	decoded := func(arguments json.RawMessage) (value any) {
		_ = json.Unmarshal(arguments, &value) // the library has parsed them
		return value
	}
	return slices.IndexFunc(w.waiters, func(each waiter) bool {
		return each.ticket == request.Params.RequestState && each.call.tool.name == t.name &&
			reflect.DeepEqual(decoded(each.call.arguments), decoded(argumentsOf(request)))
	})
}

// repeat asks again, if a request has a ticket and no answer.
func (w *waitingRoom) repeat(t tool, request *mcp.CallToolRequest) *mcp.CallToolResult {
	if request.Params.InputResponses[formName] != nil || !showsForms(request) {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if at := w.find(t, request); at >= 0 {
		return w.waiters[at].asking()
	}
	return nil
}

// resume hands an answer to the call that asked for it. A ticket takes one answer,
// and what goes on is the call that was shown.
func (w *waitingRoom) resume(t tool, request *mcp.CallToolRequest) (*call, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	at := w.find(t, request)
	if at < 0 {
		return nil, fault.New(fault.Stale, "Not done: this answers no open question.").WithHint("Make the call again, without its requestState.")
	}
	found := w.waiters[at]
	w.waiters = slices.Delete(w.waiters, at, at+1)
	result, _ := request.Params.InputResponses[formName].(*mcp.ElicitResult)
	found.answer <- result
	return found.call, nil
}
