package mcpserve

import (
	"context"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core"
	"localagent/core/text"
)

const (
	// maxQuestionLength is in bytes. A diff is shown whole or not at all.
	maxQuestionLength = 64 << 10
	maxReasonLength   = 500
	answerTimeout     = time.Hour
	// roundTrips is the first revision in which a server sends no requests.
	roundTrips = "2026-07-28"
)

// answerForm needs more than an "accept", which some clients give by themselves
// to a form with nothing to fill in.
const answerForm = `{"type":"object","properties":{` +
	`"confirm":{"type":"boolean","title":"Do this, once"},` +
	`"reason":{"type":"string","title":"If not, tell the agent why"}},"required":["confirm"]}`

// asker puts a form to the person behind the client. Its result is nil when no
// proper answer came.
type asker func(context.Context, *mcp.ElicitParams) *mcp.ElicitResult

func (s *server) askerFor(c *call, request *mcp.CallToolRequest) (_ asker, whyNot string) {
	switch {
	case s.NoElicitation:
		return nil, "this server does not ask through the client"
	case !showsForms(request):
		return nil, "this client cannot show a question"
	case request.ProtocolVersion() >= roundTrips:
		return c.askByResult, ""
	}
	return func(ctx context.Context, form *mcp.ElicitParams) *mcp.ElicitResult {
		result, _ := request.Session.Elicit(ctx, form)
		return result
	}, ""
}

func showsForms(request *mcp.CallToolRequest) bool {
	can := request.ClientCapabilities()
	return can != nil && can.Elicitation != nil && (can.Elicitation.Form != nil || can.Elicitation.URL == nil)
}

// Confirm makes a call its own core.Confirmer. A yes is for once: nothing that
// comes through a client ever becomes a grant.
func (c *call) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	unanswered := core.Answer{Choice: core.Unanswered}
	if c.ask == nil {
		return unanswered, nil
	}
	message := questionText(c.session, request.Preview)
	switch {
	case len(message) > maxQuestionLength:
		c.unasked = "it is too long to show in a question"
		return unanswered, nil
	case addsHiddenText(request.Preview.Files):
		c.unasked = "it writes a line with a secret, which a question would have to hide"
		return unanswered, nil
	}
	asking, withdraw := context.WithTimeout(ctx, answerTimeout)
	defer withdraw()
	result := c.ask(asking, &mcp.ElicitParams{Mode: "form", Message: message, RequestedSchema: json.RawMessage(answerForm)})
	if ctx.Err() != nil {
		return core.Answer{}, context.Cause(ctx)
	}
	c.unasked = "the question got no proper answer"
	return answerOf(result), nil
}

func answerOf(result *mcp.ElicitResult) core.Answer {
	if result == nil {
		return core.Answer{Choice: core.Unanswered}
	}
	confirmed, answered := result.Content["confirm"].(bool)
	reason, _ := result.Content["reason"].(string)
	switch accepted := result.Action == "accept" && answered; {
	case accepted && confirmed:
		return core.Answer{Choice: core.Once}
	case accepted, result.Action == "decline":
		return core.Answer{Choice: core.No, Reason: text.Head(reason, maxReasonLength)}
	}
	return core.Answer{Choice: core.Unanswered}
}
