package mcpserve

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core"
	"localagent/core/fault"
)

// call is one operation in progress. It runs apart from the request that began
// it, since a question may end that request and the answer come in another.
type call struct {
	tool      tool
	arguments json.RawMessage
	session   *core.Session
	cancel    context.CancelFunc
	// ask is nil when the person cannot be asked, and unasked then says why.
	ask       asker
	unasked   string
	questions chan question
	progress  progress

	done   chan struct{}
	result *mcp.CallToolResult
}

// handle starts or resumes a call, and follows it until it ends or has a question.
func (s *server) handle(ctx context.Context, t tool, request *mcp.CallToolRequest) *mcp.CallToolResult {
	begin := s.start
	if request.Params.RequestState != "" {
		if again := s.waiting.repeat(t, request); again != nil {
			return again
		}
		begin = s.waiting.resume
	}
	c, err := begin(t, request)
	if err != nil {
		return (&call{session: s.session}).report(nil, err)
	}
	defer context.AfterFunc(ctx, c.cancel)()
	ticks := time.NewTicker(progressInterval)
	defer ticks.Stop()
	for {
		select {
		case <-c.done:
			return c.result
		case asked := <-c.questions:
			return s.waiting.admit(c, asked)
		case <-ticks.C:
			c.progress.send(ctx, request)
		}
	}
}

func (s *server) start(t tool, request *mcp.CallToolRequest) (*call, error) {
	select {
	case s.slots <- struct{}{}:
	default:
		return nil, fault.New(fault.Limit, "Not done: %d calls are in progress already.", maxCalls).
			WithHint("Wait for one to end, or cancel one.")
	}
	ctx, cancel := context.WithCancel(s.life)
	session := *s.session
	c := &call{
		tool: t, arguments: argumentsOf(request), session: &session, cancel: cancel, questions: make(chan question), done: make(chan struct{}),
	}
	c.ask, c.unasked = s.askerFor(c, request)
	c.progress.masked = session.Mask.Stream()
	session.Narrowing = append(slices.Clip(session.Narrowing), t.narrowing(s.session))
	session.Confirmer = c
	session.Observe = func(event core.Event) {
		switch event.Type {
		case core.EventOutput:
			c.progress.note(event.Text)
		case core.EventNotice:
			s.session.Emit(event)
		}
	}
	s.running.Go(func() {
		c.result = c.report(c.do(ctx))
		cancel()
		<-s.slots
		close(c.done)
	})
	return c, nil
}

func argumentsOf(request *mcp.CallToolRequest) json.RawMessage {
	if len(request.Params.Arguments) == 0 {
		return json.RawMessage("{}")
	}
	return request.Params.Arguments
}

// do keeps one call's panic from ending the others.
func (c *call) do(ctx context.Context) (result core.Result, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			result, err = nil, fault.New(fault.Failed, "localagent has a bug in %s: %v.", c.tool.name, problem).
				WithHint("Ask the user to report it.")
		}
	}()
	return c.session.Do(ctx, c.tool.operation.Name, c.arguments)
}
