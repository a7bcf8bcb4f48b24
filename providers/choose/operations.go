package choose

import (
	"cmp"
	"context"
	"fmt"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/present"
	"localagent/core/runstate"
	"localagent/core/settings"
	"localagent/policy"
	"localagent/providers"
)

// Choice names a server and a model. What it leaves out comes from the settings.
type Choice struct {
	Model    string `json:"model,omitempty" help:"the model's name"`
	Provider string `json:"provider,omitempty" help:"a preset such as ollama or openai, or a name from the settings"`
	BaseURL  string `json:"base_url,omitempty" help:"the server's address"`
	Context  int    `json:"context,omitempty" help:"the context window, in tokens"`
	ToolMode string `json:"tool_mode,omitempty" help:"how the model calls tools: auto, native, json or text"`
}

// Overrides is the choice as an agent.Opener takes it.
func (c Choice) Overrides() agent.Overrides {
	return agent.Overrides{
		Provider: c.Provider, BaseURL: c.BaseURL, Model: c.Model, Tuning: settings.Tuning{Context: c.Context, ToolMode: c.ToolMode},
	}
}

// Operations returns model.list, model.use, model.pull and model.check. Each
// request that they make to a server goes through the pipeline by itself.
func Operations(chooser func(context.Context) Chooser) []core.Operation {
	type action func(Chooser, context.Context, core.Permit, *core.Session, Choice) (core.Result, error)
	define := func(name, summary string, kind policy.Kind, target string, do action) core.Operation {
		return core.Define(core.Spec{Name: name, Summary: summary}, func(_ context.Context, s *core.Session, choice Choice) (*core.Plan, error) {
			// Within a run, one yes to a remote host covers all the requests.
			running := *s
			running.Run = cmp.Or(s.Run, runstate.New())
			return core.Simple(kind, target, func(ctx context.Context, p core.Permit) (core.Result, error) {
				return do(chooser(ctx), ctx, p, &running, choice)
			}), nil
		})
	}
	return []core.Operation{
		define("model.list", "List the server's models.", policy.Status, "models", Chooser.list),
		define("model.use", "Choose the model, and its provider, from now on.", policy.StateWrite, settings.Target, Chooser.use),
		define("model.pull", "Have Ollama download a model.", policy.StateWrite, "models", Chooser.pull),
		define("model.check", "Test that the model answers and can call a tool.", policy.Status, "models", Chooser.check),
	}
}

// Listing is the result of model.list.
type Listing struct {
	Provider string       `json:"provider"`
	Address  string       `json:"address"`
	Current  string       `json:"current"`
	Models   []model.Info `json:"models"`
}

func (l Listing) Text() string {
	var rows [][]string
	for _, info := range l.Models {
		row := []string{"  " + info.Name, "", ""}
		if isNamed(info, l.Current) {
			row[0] = "* " + info.Name
		}
		if info.Size >= 1e9 {
			row[1] = fmt.Sprintf("%.1f GB", float64(info.Size)/1e9)
		} else if info.Size > 0 {
			row[1] = fmt.Sprintf("%d MB", info.Size/1e6)
		}
		if info.Window > 0 {
			row[2] = fmt.Sprintf("%d tokens", info.Window)
		}
		rows = append(rows, row)
	}
	return present.Table(rows)
}

func isNamed(info model.Info, name string) bool {
	return info.Name == name || info.Name == name+":latest"
}

func (c Chooser) list(ctx context.Context, _ core.Permit, s *core.Session, choice Choice) (core.Result, error) {
	configured, err := settings.Load(s.Data)
	if err != nil {
		return nil, err
	}
	choice.place(configured)
	client, err := c.Client(ctx, s, configured, choice.Overrides())
	if err != nil {
		return nil, err
	}
	models, err := client.Models(ctx, s)
	if err != nil {
		return nil, err
	}
	if len(models) == 0 {
		none := noModels(client)
		s.Notice("%s %s", none.Message, none.Hint)
	}
	return Listing{client.Label, client.Address, client.Model, append([]model.Info{}, models...)}, nil
}

func (c Chooser) pull(ctx context.Context, _ core.Permit, s *core.Session, choice Choice) (core.Result, error) {
	if choice.Model == "" {
		return nil, fault.New(fault.Usage, "No model was named.").WithHint("For example: localagent model pull %s", SuggestedModel)
	}
	configured, err := settings.Load(s.Data)
	if err != nil {
		return nil, err
	}
	if choice.Provider+configured.Provider == "" {
		choice.Provider = "ollama"
	}
	client, err := c.Client(ctx, s, configured, choice.Overrides())
	if err != nil {
		return nil, err
	}
	puller, ok := client.Provider.(providers.Puller)
	if !ok {
		return nil, fault.New(fault.Usage, "%s cannot download models; only Ollama can.", client.Label).
			WithHint("Use that server's own tools, or run: localagent model pull %s --provider ollama", choice.Model)
	}
	err = client.Download(ctx, s, func(ctx context.Context, p core.Permit) error {
		return puller.Pull(ctx, p, choice.Model, func(progress providers.PullProgress) {
			s.Emit(core.Event{Type: core.EventProgress, Text: progress.Status, Done: progress.Completed, Total: progress.Total})
		})
	})
	if err != nil {
		return nil, err
	}
	use := choice.Model
	if client.Label != configured.Provider {
		use += " --provider " + client.Label
	}
	return core.Done{Message: fmt.Sprintf("Downloaded %s. To use it: localagent model use %s", choice.Model, use)}, nil
}

type checked struct{ agent.Fitness }

func (c checked) Text() string {
	calls := "no"
	if c.Calls {
		calls = "yes, in " + c.ToolMode + " mode"
	}
	return present.Table([][]string{
		{"Model", c.Model + " on " + c.Provider}, {"Context", fmt.Sprintf("%d tokens", c.Context)},
		{"Tool calls", calls}, {"Took", fmt.Sprintf("%.1fs", c.Seconds)},
	})
}

func (c Chooser) check(ctx context.Context, _ core.Permit, s *core.Session, choice Choice) (core.Result, error) {
	worker, err := c.Open(ctx, s, choice.Overrides())
	if err != nil {
		return nil, err
	}
	fitness, err := worker.Probe(ctx, s)
	if fitness.Context == 0 || err != nil && !fault.Is(err, fault.Failed) {
		return nil, err
	}
	return checked{fitness}, err
}
