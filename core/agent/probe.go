package agent

import (
	"context"
	"time"

	"localagent/core"
	"localagent/core/agent/briefing"
	"localagent/core/agent/dialect"
	"localagent/core/agent/guard"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/steering"
	"localagent/core/agent/toolset"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
)

// Fitness is what a test call showed about a model.
type Fitness struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Context  int    `json:"context"`
	ToolMode string `json:"tool_mode"`
	// Calls is set when the model made the tool call that it was asked for.
	Calls   bool    `json:"calls_tools"`
	Seconds float64 `json:"seconds"`
}

// Probe asks the model for one tool call, which is not run. It needs no project
// and sends none of its text. A model that only makes the call under a schema
// is remembered as such.
func (a *Agent) Probe(ctx context.Context, s *core.Session) (Fitness, error) {
	started := time.Now()
	if err := a.Learn(ctx, s); err != nil {
		return Fitness{}, err
	}
	calls, err := a.makesCall(ctx, s)
	if err == nil && !calls && a.Dialect == dialect.Native && a.ChoosesDialect() {
		a.Dialect = dialect.JSON
		calls, _ = a.makesCall(ctx, s)
		if calls {
			a.UseJSON(ctx, s)
		} else {
			a.Dialect = dialect.Native
		}
	}
	seconds := time.Since(started).Round(time.Millisecond).Seconds()
	fitness := Fitness{a.Client.Label, a.Client.Model, a.Window.Size, string(a.Dialect), calls, seconds}
	if err == nil && !calls {
		err = fault.New(fault.Failed, "%s answers, but did not make the tool call that it was asked for.", a.Client.Model).
			WithHint("It can still answer questions. For edits, pick a larger model with: localagent model use NAME")
	}
	return fitness, err
}

func (a *Agent) makesCall(ctx context.Context, s *core.Session) (bool, error) {
	operation, err := s.Registry.Find(toolset.Read)
	if err != nil {
		return false, err
	}
	quiet := *s
	quiet.Observe = func(event core.Event) {
		if event.Type != core.EventText && event.Type != core.EventReasoning {
			s.Emit(event)
		}
	}
	brief := &briefing.Briefing{Instructions: prompts.Get("system.md", "assistant", "localagent"), Task: "Read the file notes.txt."}
	caller, tools, files := a.caller(&quiet, history.New(s.Now())), toolset.Only(&quiet, operation), retrieval.New(&quiet, &a.Window)
	l := &loop{session: &quiet, model: caller, tools: tools, briefing: brief, guards: guard.New()}
	l.guide = steering.New(steering.Run{Session: &quiet, Model: caller, Tools: tools, Files: files, Briefing: brief})
	l.say(model.Message{Role: model.User, Content: brief.Task})
	said, err := l.ask(ctx)
	return err == nil && len(said.Calls) > 0 && l.identify(said.Calls[0]).invalid == nil, err
}
