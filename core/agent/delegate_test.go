package agent

import (
	"context"
	"slices"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/agent/backend"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/profile"
	"localagent/core/runstate"
	"localagent/core/settings"
	"localagent/core/testbed"
	"localagent/policy"
)

// playedModel claims a host and connects to nothing. A line of its script is an
// answer, or a tool's name with its arguments.
type playedModel struct {
	host     string
	script   []string
	requests []model.Request
	// before runs at each request.
	before func(context.Context) error
}

func (m *playedModel) Host() string { return m.host }

func (m *playedModel) Describe(context.Context, core.Permit, string) (model.Info, error) {
	return model.Info{}, nil
}

func (m *playedModel) Models(context.Context, core.Permit) ([]model.Info, error) { return nil, nil }

func (m *playedModel) Chat(ctx context.Context, _ core.Permit, request model.Request, _ func(model.Delta)) (model.Reply, error) {
	if m.before != nil {
		if err := m.before(ctx); err != nil {
			return model.Reply{}, err
		}
	}
	line := m.script[len(m.requests)]
	m.requests = append(m.requests, request)
	reply := model.Reply{Message: model.Message{Content: line}, Usage: model.Usage{PromptTokens: 90, ReplyTokens: 10}}
	if name, arguments, isCall := strings.Cut(line, " {"); isCall {
		reply.Message = model.Message{Calls: []model.Call{{ID: "c", Name: name, Arguments: "{" + arguments}}}
	}
	return reply, nil
}

const toExpert = `delegate {"profile":"expert","task":"Think."}`

// team is a coordinator on one model, who can hand work to an expert on another.
func team(t *testing.T, parent, child *playedModel) (*Agent, *core.Session, *testbed.Person) {
	s, person := testbed.Session(t, slices.Concat(Operations(), model.Operations(), []core.Operation{
		inertTool("browse", core.DefaultTool, policy.Web), inertTool("build", core.DefaultTool, policy.Command),
	}), nil)
	s.Run = runstate.New()
	testbed.WriteFiles(t, s.Data.Path(""), map[string]string{
		"profiles/lead.toml":   "tools = ['default', 'delegate']",
		"profiles/expert.toml": "description = 'Thinks.'\nprovider = 'other'",
		"policy.toml":          "[[rule]]\nkind = 'web'\neffect = 'allow'",
	})
	lead, err := profile.Load(s, "lead")
	if err != nil {
		t.Fatal(err)
	}
	open := func(context.Context, *core.Session, Overrides) (*Agent, error) {
		return New(&model.Client{Provider: child}, settings.Settings{}), nil
	}
	return &Agent{Model: backend.Model{Client: &model.Client{Provider: parent}}, Profile: lead, Open: open}, s, person
}

func work(ctx context.Context, a *Agent, s *core.Session) (*Outcome, error) {
	return a.Run(ctx, s, history.New(s.Now()), Task{Text: "Work."})
}

func TestASubAgentsServerElsewhereGetsNothingWithoutAYes(t *testing.T) {
	for choice, requests := range map[core.Choice]int{core.Once: 1, core.No: 0, core.Unanswered: 0} {
		child := &playedModel{host: "far.test", script: []string{"Thought."}}
		a, s, person := team(t, &playedModel{host: "localhost", script: []string{toExpert, "Fine."}}, child)
		person.Reply = func(core.Request) core.Answer { return core.Answer{Choice: choice} }
		outcome, err := work(t.Context(), a, s)
		if outcome.Answer != "Fine." || len(child.requests) != requests || fault.Is(err, fault.NeedsConfirmation) != (choice == core.Unanswered) {
			t.Errorf("After %s: %q, %d requests, %v", choice, outcome.Answer, len(child.requests), err)
		}
		if asked := person.Asked(); len(asked) != 1 || asked[0].Preview.Question != "The sub-agent expert asks: Use the model at far.test?" {
			t.Errorf("The questions were: %+v", asked)
		}
	}
}

func TestWhatEitherAgentReadsFromTheWebEndsStoredGrantsForBoth(t *testing.T) {
	for name, c := range map[string]struct {
		parent, child []string
		questions     int
	}{
		"neither reads": {[]string{toExpert, "build {}", "Fine."}, []string{"build {}", "Fine."}, 0},
		"downwards":     {[]string{"browse {}", toExpert, "Fine."}, []string{"build {}", "Fine."}, 1},
		"upwards":       {[]string{toExpert, "build {}", "Fine."}, []string{"browse {}", "Fine."}, 1},
	} {
		a, s, person := team(t, &playedModel{host: "localhost", script: c.parent}, &playedModel{host: "localhost", script: c.child})
		s.Run = s.Run.Under("r1", []policy.Grant{{Kind: policy.Command, Project: s.Project.Place().Root}}, false)
		if _, err := work(t.Context(), a, s); err != nil || len(person.Asked()) != c.questions {
			t.Errorf("%s: %d questions, %v", name, len(person.Asked()), err)
		}
	}
}

func TestTheStopAndACancellationEndASubAgentAndItsParent(t *testing.T) {
	for _, code := range []fault.Code{fault.Stopped, fault.Cancelled} {
		parent, child := &playedModel{host: "localhost", script: []string{toExpert}}, &playedModel{host: "localhost"}
		a, s, _ := team(t, parent, child)
		ctx, cancel := context.WithCancel(t.Context())
		child.before = func(ctx context.Context) error {
			if code == fault.Cancelled {
				cancel()
			} else if err := s.Data.Write("stop.toml", []byte("engaged = true\n")); err != nil {
				return err
			}
			<-ctx.Done()
			return ctx.Err()
		}
		outcome, err := work(ctx, a, s)
		if cancel(); !fault.Is(err, code) || outcome.Receipt.Agents[0].Ended != string(code) {
			t.Errorf("%s: %v, %+v", code, err, outcome.Receipt.Agents)
		}
	}
}

func TestASubAgentSpendsItsParentsTokens(t *testing.T) {
	child := &playedModel{host: "localhost", script: []string{"browse {}", "build {}", "Never said."}}
	a, s, _ := team(t, &playedModel{host: "localhost", script: []string{toExpert}}, child)
	a.TokenLimit = 300
	outcome, err := work(t.Context(), a, s)
	if !fault.Is(err, fault.Limit) || len(child.requests) != 2 || outcome.Spent.Tokens() != 300 || outcome.Receipt.PromptTokens != 270 {
		t.Errorf("%v after %d requests and %d tokens", err, len(child.requests), outcome.Spent.Tokens())
	}
}

func TestTokensAreLimitedByDefault(t *testing.T) {
	a, s, _ := team(t, &playedModel{host: "localhost"}, nil)
	spending := a.caller(s, history.New(s.Now())).Budget
	spending.Estimated = defaultTokens - 1
	if left, err := spending.Spare(); err != nil || left.Steps != 0 || left.Tokens != 1 {
		t.Errorf("a sub-agent gets %+v, %v", left, err)
	}
	spending.Estimated++
	if err := spending.Step(); err == nil || fault.From(err).Bound != fault.TokenBound {
		t.Errorf("at the limit: %v", err)
	}
}

func TestASubAgentThatMakesNoProgressEndsAndItsParentGoesOn(t *testing.T) {
	child := &playedModel{host: "localhost"}
	for _, letter := range "abcdefghijklmnopqrstuvwxyz" {
		child.script = append(child.script, "unknown_"+string(letter)+" {}")
	}
	a, s, _ := team(t, &playedModel{host: "localhost", script: []string{toExpert, "It is stuck."}}, child)
	outcome, err := work(t.Context(), a, s)
	if err != nil || len(child.requests) != 12 || outcome.Receipt.Agents[0].Ended != string(fault.Limit) {
		t.Errorf("%v after %d requests: %+v", err, len(child.requests), outcome.Receipt.Agents)
	}
}
