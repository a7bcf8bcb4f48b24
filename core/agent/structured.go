package agent

import (
	"cmp"
	"context"
	"encoding/json"

	"localagent/core/agent/dialect"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/output"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/core/model"
)

const (
	// schemaRounds is how often an answer that does not fit its schema goes back to the model.
	schemaRounds = 2
	// longestProblem is in characters. The validator quotes the whole value.
	longestProblem = 500
)

// conform returns the answer as JSON that fits a schema. A correction is asked for without tools,
// since only then can a server hold the reply to the schema.
func (l *loop) conform(ctx context.Context, schema *output.Schema) (json.RawMessage, error) {
	m := l.model
	for round := 0; ; round++ {
		// It is checked as the script will get it.
		valid, err := schema.Check(l.session.Mask.Text(l.answer))
		if err == nil {
			l.answer = string(valid)
			return valid, nil
		}
		problem := window.Shorten(err.Error(), longestProblem)
		if round == schemaRounds {
			return nil, fault.Reached(fault.SchemaBound, "The answer does not fit the output schema: %s.", problem).
				WithHint("Simplify the schema, describe its fields, or use a larger model.")
		}
		if err := m.Budget.Step(); err != nil {
			return nil, err
		}
		l.session.Notice("The answer does not fit the output schema: %s. Asking again.", problem)
		correction := prompts.Get("misfit.md", "problem", problem, "schema", string(schema.JSON))
		m.Conversation.CloseTurn()
		l.say(model.Message{Role: model.User, Content: correction, Harness: true})
		if err := l.fit(ctx); err != nil {
			return nil, err
		}
		request := m.Request()
		request.Format = schema.JSON
		request.Messages = dialect.WithoutTools(l.briefing.Instructions, m.Conversation.Context())
		l.answer, err = m.Ask(ctx, request)
		if err != nil {
			return nil, err
		}
		l.say(model.Message{Role: model.Assistant, Content: cmp.Or(l.answer, "(no answer)")})
	}
}
