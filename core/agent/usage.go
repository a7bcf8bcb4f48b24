package agent

import (
	"context"
	"strings"

	"localagent/core"
	"localagent/core/agent/window"
	"localagent/core/history"
	"localagent/core/model"
)

// Overhead is the part of every request that is not the conversation, in estimated tokens.
type Overhead struct{ Instructions, Tools int }

// Overhead works out what the conversation's next turn would be sent besides its messages. It asks the model nothing.
func (a *Agent) Overhead(ctx context.Context, s *core.Session, conversation *history.Conversation) (Overhead, error) {
	scratch := *conversation
	scratch.Seen = nil
	t := newTurn(a, a.Profile.Narrow(s), &scratch, Task{})
	if err := a.Learn(ctx, t.model.Session); err != nil {
		return Overhead{}, err
	}
	session := t.modelSession()
	tools := t.tools(session)
	t.instruct(ctx, session, tools)
	var request model.Request
	a.Dialect.Fill(&request, t.briefing.Instructions, nil, tools)
	instructions := window.Tokens(t.briefing.Instructions)
	return Overhead{instructions, window.RequestTokens(request) - instructions}, nil
}

// shared is what the person did since the last turn, cut to the room that one step's results have.
func (t *turn) shared(s *core.Session) (parts []string) {
	for _, part := range t.task.Shared {
		whole := s.Mask.Text(part)
		clipped := window.Clip(whole, t.model.Window.ResultRoom()/len(t.task.Shared))
		if clipped != whole {
			first, _, _ := strings.Cut(whole, "\n")
			s.Notice("The model gets only the start and end of this, to fit its context: %.80s", first)
		}
		parts = append(parts, clipped)
	}
	return parts
}
