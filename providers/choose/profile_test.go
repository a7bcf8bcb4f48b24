package choose

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/runstate"
	"localagent/core/settings"
	"localagent/core/testbed"
	"localagent/policy"
)

// standIn is a provider that connects to nothing. Its name says how it behaves.
type standIn struct {
	name    string
	reached *[]string
}

func (p standIn) Host() string {
	if strings.HasPrefix(p.name, "remote") {
		return p.name + ".test"
	}
	return "localhost"
}

func (p standIn) Describe(context.Context, core.Permit, string) (model.Info, error) {
	if *p.reached = append(*p.reached, p.name); strings.HasSuffix(p.name, "down") {
		return model.Info{}, fault.New(fault.ModelUnavailable, "%s is down.", p.name)
	}
	return model.Info{}, nil
}

func (p standIn) Models(ctx context.Context, permit core.Permit) ([]model.Info, error) {
	_, err := p.Describe(ctx, permit, "")
	return []model.Info{{Name: "only"}}, err
}

func (p standIn) Chat(context.Context, core.Permit, model.Request, func(model.Delta)) (model.Reply, error) {
	if strings.HasSuffix(p.name, "failing") {
		return model.Reply{}, fault.New(fault.ModelAborted, "%s broke off.", p.name)
	}
	return model.Reply{Message: model.Message{Role: model.Assistant, Content: p.name}}, nil
}

func TestAFallbackNeverLeavesThisMachineUnasked(t *testing.T) {
	for _, c := range []struct {
		name, chain string
		answer      core.Choice
		// ends is the provider that answers, or the failure's code.
		ends, reached string
		questions     int
	}{
		{"in order", "down failing local other", core.No, "local", "down failing local", 0},
		{"all fail", "down failing", core.No, "aborted", "down failing", 0},
		{"a yes holds for the run", "failing remote", core.Once, "remote", "failing remote", 1},
		{"also before the first request", "down remote", core.Once, "remote", "down remote", 1},
		{"a no keeps the failure", "down remote", core.No, "unavailable", "down", 1},
		{"a no passes to the next", "failing remote local", core.No, "local", "failing local", 1},
		{"nobody to ask", "failing remote", core.Unanswered, "needs_confirmation", "failing", 1},
		{"already away", "remote-failing remote", core.No, "remote", "remote-failing remote", 0},
		{"back and away again", "remote-failing failing remote", core.No, "aborted", "remote-failing failing", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, person := testbed.Session(t, model.Operations(), nil)
			person.Reply = func(core.Request) core.Answer { return core.Answer{Choice: c.answer} }
			s.Run = runstate.New(policy.Grant{Kind: policy.Model, Project: s.Project.Place().Root})
			names := strings.Fields(c.chain)
			text := "provider = '" + names[0] + "'\n"
			for _, name := range names[1:] {
				text += "[[fallbacks]]\nprovider = '" + name + "'\n"
			}
			testbed.WriteFiles(t, s.Data.Path("profiles"), map[string]string{"p.toml": text})
			var reached []string
			connect := func(_ context.Context, _ *core.Session, _ settings.Settings, overrides agent.Overrides) (*model.Client, error) {
				return &model.Client{Provider: standIn{overrides.Provider, &reached}, Label: overrides.Provider}, nil
			}
			var outcome *agent.Outcome
			worker, err := withProfile(t.Context(), s, connect, settings.Settings{}, agent.Overrides{Profile: "p"})
			if err == nil {
				outcome, err = worker.Run(t.Context(), s, history.New(s.Now()), agent.Task{Text: "hello"})
			}
			if err != nil {
				outcome = &agent.Outcome{Answer: string(fault.From(err).Code)}
			}
			got := []any{outcome.Answer, strings.Join(slices.Compact(reached), " "), len(person.Asked())}
			if diff := cmp.Diff([]any{c.ends, c.reached, c.questions}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
