package evalcmd

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/eval/results"
	"localagent/commands/internal/eval/suite"
	"localagent/core/agent"
	"localagent/core/agent/backend"
	"localagent/core/fault"
	"localagent/core/settings"
)

// An evaluation has limits of its own, so that figures from two machines can be compared.
const (
	evalSteps   = 12
	evalTimeout = "10m"
	maxRepeats  = 100
)

func evalRunFlags() []cli.Flag {
	return slices.Concat(
		[]cli.Flag{&cli.StringSliceFlag{Name: "model", Usage: "a model's `NAME`; repeatable"}},
		slices.DeleteFunc(cmd.ModelFlags(), func(flag cli.Flag) bool { return flag.Names()[0] == "model" }),
		taskFlags(),
		projectFlags(),
		[]cli.Flag{
			&cli.IntFlag{Name: "repeat", Base: 10, Usage: "try each task `N` times"},
			&cli.BoolFlag{Name: "bare", Usage: "turn off the harness's repairs and corrections, to measure them"},
			&cli.IntFlag{Name: "max-steps", Base: 10, Usage: fmt.Sprintf("the most requests in one attempt; %d by default", evalSteps)},
			&cli.IntFlag{Name: "max-tokens", Base: 10, Usage: "the longest reply, in `TOKENS`"},
			cmd.ThinkingFlag(),
			&cli.StringFlag{Name: "timeout", Usage: "the longest `TIME` for one attempt; " + evalTimeout + " by default"},
			&cli.StringFlag{Name: "name", Usage: "store the results under `NAME`; the date and time by default"},
			&cli.BoolFlag{Name: "resume", Usage: "go on with the evaluation of that --name, or the latest, as it was set up"},
			unconfinedFlag(),
			cmd.AllowFlag(),
		})
}

func evalName(c *cmd.Call) (string, error) {
	if c.Flags.IsSet("name") {
		return results.TidyName(c.Flags.String("name"))
	}
	if !c.Flags.Bool("resume") {
		return c.Session.Now().Format("20060102-150405"), nil
	}
	names, err := results.Names(c.Session.Data)
	if len(names) == 0 {
		return "", cmp.Or(err, error(fault.New(fault.NotFound, "There is no evaluation to resume.").
			WithHint("Start one with: localagent eval run")))
	}
	return names[len(names)-1], nil
}

// applySetupFlags lays the flags over a setup.
func applySetupFlags(c *cmd.Call, setup results.Setup) (results.Setup, error) {
	for name, value := range map[string]*string{
		"provider": &setup.Provider, "base-url": &setup.BaseURL, "tool-mode": &setup.ToolMode, "timeout": &setup.Timeout,
		"thinking": &setup.Thinking,
	} {
		*value = cmp.Or(c.Flags.String(name), *value)
	}
	for name, value := range map[string]*int{
		"context": &setup.Context, "max-tokens": &setup.MaxTokens, "max-steps": &setup.MaxSteps, "repeat": &setup.Repeat,
	} {
		if c.Flags.IsSet(name) && c.Flags.Int(name) < 1 {
			return setup, fault.New(fault.Usage, "--%s cannot be %d.", name, c.Flags.Int(name)).WithHint("Use 1 or more.")
		}
		*value = cmp.Or(c.Flags.Int(name), *value)
	}
	if setup.Repeat > maxRepeats {
		return setup, fault.New(fault.Usage, "--repeat cannot be %d.", setup.Repeat).
			WithHint("Use at most %d. More tasks tell more than more repeats.", maxRepeats)
	}
	if c.Flags.IsSet("bare") {
		setup.Bare = c.Flags.Bool("bare")
	}
	if c.Flags.IsSet("model") {
		setup.Models = nil
	}
	for _, name := range c.Flags.StringSlice("model") {
		if name == "" {
			return setup, fault.New(fault.Usage, "--model is empty.").WithHint("Give it a value, or leave it out.")
		}
		if !slices.Contains(setup.Models, name) {
			setup.Models = append(setup.Models, name)
		}
	}
	return setup, applyTaskFlags(c, &setup.Choice)
}

// planEval returns the run of that name, new or resumed, with its tasks.
func planEval(ctx context.Context, c *cmd.Call, name string) (run *results.Run, tasks []*suite.Task, err error) {
	resumed := results.Exists(c.Session.Data, name)
	switch {
	case resumed && !c.Flags.Bool("resume"):
		return nil, nil, fault.New(fault.Usage, "There is already an evaluation %s.", name).
			WithHint("Go on with it by adding --resume, or choose another --name.")
	case resumed:
		run, err = results.Load(c.Session.Data, name)
		if err != nil {
			return nil, nil, err
		}
	default:
		run = results.New(c.Session.Data, name, c.Session.Now())
		run.Program, run.Machine = cmd.Version().Text(), fmt.Sprintf("%s/%s, %d processors", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
		run.Setup = results.Setup{MaxSteps: evalSteps, Timeout: evalTimeout, Repeat: 1}
	}
	setup, err := applySetupFlags(c, run.Setup)
	if err != nil {
		return nil, nil, err
	}
	tasks, err = setup.Tasks(seeder(ctx, c))
	if err != nil {
		return nil, nil, err
	}
	identified := results.Identify(tasks)
	if what := differs(run, setup, identified); resumed && what != "" {
		return nil, nil, fault.New(fault.Usage, "%s cannot be resumed with %s: the results would not belong together.", name, what).
			WithHint("Leave out what differs, or start anew with another --name.")
	}
	run.Setup, run.Tasks = setup, identified
	return run, tasks, nil
}

// differs names what would make a resumed run measure something else. A server
// may have moved, and repeats may be added.
func differs(run *results.Run, now results.Setup, tasks []results.Task) string {
	switch was := run.Setup; {
	case !slices.Equal(was.Models, now.Models):
		return "other models"
	case was.Bare != now.Bare, was.ToolMode != now.ToolMode:
		return "another --bare or --tool-mode"
	case was.Thinking != now.Thinking:
		return "another --thinking"
	case was.Context != now.Context, was.MaxTokens != now.MaxTokens, was.MaxSteps != now.MaxSteps, was.Timeout != now.Timeout:
		return "other limits"
	case now.Repeat < was.Repeat:
		return "fewer repeats"
	case !slices.Equal(run.Tasks, tasks):
		return "other tasks, or tasks that have been edited"
	}
	return ""
}

// evalWorkers opens each model and asks its server about it, so that a wrong name or
// a denied host shows before hours are spent. It notes in the setup what the settings chose.
func evalWorkers(ctx context.Context, c *cmd.Call, setup *results.Setup) (workers []agent.Agent, err error) {
	if len(setup.Models) == 0 {
		setup.Models = []string{""}
	}
	for i, name := range setup.Models {
		opened, err := c.Engine().Open(ctx, c.Session, agent.Overrides{
			Provider: setup.Provider, BaseURL: setup.BaseURL, Model: name, MaxSteps: setup.MaxSteps, Timeout: setup.Timeout,
			Tuning: settings.Tuning{Context: setup.Context, MaxTokens: setup.MaxTokens, ToolMode: setup.ToolMode, Thinking: setup.Thinking},
		})
		if err != nil {
			return nil, err
		}
		if _, err := opened.Client.Describe(ctx, c.Session); err != nil {
			return nil, err
		}
		setup.Models[i] = opened.Client.Model
		// A profile, a fallback or a language for replies would measure something else.
		workers = append(workers, agent.Agent{Model: backend.Model{
			Client: opened.Client, Bare: setup.Bare,
			Settings: settings.Settings{Tuning: opened.Settings.Tuning, MaxSteps: setup.MaxSteps, Timeout: setup.Timeout},
		}})
	}
	return workers, nil
}
