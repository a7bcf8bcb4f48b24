// Package setupcmd has the commands that set localagent up: init, doctor, config, secret and model.
package setupcmd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/settings"
	"localagent/providers/choose"
)

// Init defines "localagent init".
func Init() cmd.Command {
	return cmd.Command{
		Name: "init", Summary: "Find a model, choose names and a language, and test a tool call.", Run: initialise,
		Example: "init\ninit --name Ada --language English --provider ollama --model " + choose.SuggestedModel,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "name", Usage: "your `NAME`"},
			&cli.StringFlag{Name: "assistant-name", Usage: "the assistant's `NAME`"},
			&cli.StringFlag{Name: "language", Usage: "the `LANGUAGE` of replies"},
		}, cmd.ModelFlags(), []cli.Flag{
			&cli.BoolFlag{Name: "no-check", Usage: "do not test a tool call"}, cmd.AllowFlag(),
		}),
	}
}

// wizard is one use of init. It asks only what no flag has answered.
type wizard struct {
	*cmd.Call
	interactive bool
	configured  settings.Settings
	servers     []choose.Server
}

// question is a setting that init asks about.
type question struct{ flag, key, words, current, usual string }

func (w *wizard) questions() []question {
	return []question{
		{"name", "user_name", "Your name (optional):", w.configured.UserName, ""},
		{"assistant-name", "assistant_name", "The assistant's name:", w.configured.AssistantName, "localagent"},
		{"language", "language", "Reply language:", w.configured.Language, "the one I write in"},
	}
}

func initialise(ctx context.Context, c *cmd.Call) (core.Result, error) {
	w := &wizard{Call: c, interactive: c.Streams.Interactive() && !c.Yes}
	choice, err := modelChoice(c)
	if err != nil {
		return nil, err
	}
	w.configured, err = settings.Load(c.Session.Data)
	if err != nil {
		return nil, fault.From(err).WithHint("%s", strings.TrimSpace(fault.From(err).Hint+"\nOpen the file with: localagent config edit"))
	}
	for _, q := range w.questions() {
		if err := (settings.Change{Key: q.key, Value: c.Flags.String(q.flag)}).Check(c.Session.Mask); err != nil {
			return nil, err
		}
	}
	if w.interactive && choice.Provider+choice.BaseURL+choice.Model == "" {
		if err := w.findServers(ctx); err != nil {
			return nil, err
		}
	}
	if err := w.askNames(ctx); err != nil {
		return nil, err
	}
	if w.interactive && choice.Model == "" {
		choice, err = w.pickModel(ctx, choice)
		if err != nil {
			return nil, err
		}
	}
	chosen, err := c.Session.Do(ctx, "model.use", choice)
	if err != nil {
		return nil, err
	}
	return w.finish(ctx, chosen.(choose.Chosen))
}

// askNames stores each answer at once, so that Ctrl+C loses none.
func (w *wizard) askNames(ctx context.Context) error {
	for _, q := range w.questions() {
		for answered := false; !answered; {
			answer, asked := q.current, w.interactive && !w.Flags.IsSet(q.flag)
			var err error
			if w.Flags.IsSet(q.flag) {
				answer = w.Flags.String(q.flag)
			} else if asked {
				answer, err = w.Streams.Input(ctx, q.words, cmp.Or(q.current, q.usual))
				if answer == q.usual && q.current != q.usual {
					answer = ""
				}
			}
			if err == nil && answer != q.current {
				_, err = w.Session.Do(ctx, "config.set", map[string]any{"key": q.key, "value": answer})
			}
			answered = err == nil
			if asked && fault.Is(err, fault.Usage) {
				w.Streams.Err.Failure(err)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

type initialised struct {
	choose.Chosen
	Settings string      `json:"settings"`
	Check    core.Result `json:"check,omitempty"`
	Next     []string    `json:"next"`

	tested bool
}

func (i initialised) Text() string {
	lines := []string{i.Chosen.Text()}
	if i.tested {
		lines = append(lines, "It made the test tool call.")
	}
	lines = append(lines, "The settings are in "+i.Settings, "", "Next, in your project's folder:")
	return strings.Join(lines, "\n") + "\n  " + strings.Join(i.Next, "\n  ")
}

func (w *wizard) finish(ctx context.Context, chosen choose.Chosen) (_ core.Result, err error) {
	result := initialised{Chosen: chosen, Settings: w.Session.Data.Path(settings.File)}
	if !w.Session.Authority().Approved {
		result.Next = []string{"localagent project approve ."}
	}
	result.Next = append(result.Next, "localagent chat", `localagent run "make the failing test pass"`)
	if w.Flags.Bool("no-check") {
		return result, nil
	}
	if w.interactive {
		w.Streams.Err.Line(terminal.Dim, "Testing one tool call. A model can take a minute to load.")
	}
	result.Check, err = w.Session.Do(ctx, "model.check", choose.Choice{Provider: chosen.Provider, Model: chosen.Model})
	if fault.Is(err, fault.Cancelled, fault.Stopped) {
		return chosen, err
	} else if err != nil {
		err = fault.Within(err, "The settings are stored, but the test failed.")
	}
	result.tested = err == nil
	return result, err
}
