package agentcmd

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/demo"
	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/agent/receipt"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/project"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/policy"
	"localagent/providers"
)

const demoTask = "make the failing test pass"

// Demo defines "localagent demo".
func Demo() cmd.Command {
	return cmd.Command{
		Name: "demo", Summary: "Fix, test and undo a small broken project in a temporary folder.", Standalone: true,
		Example: "demo\ndemo --provider mock",
		Flags: append(cmd.ModelFlags(),
			&cli.StringFlag{Name: "check", Usage: "test the demo's own `FILE`; the demo uses this where Go is not installed"}),
		Run: runDemo,
	}
}

type demoResult struct {
	// Provider and Model made the fix. RealModel is false for the mock.
	Provider  string           `json:"provider"`
	Model     string           `json:"model"`
	RealModel bool             `json:"real_model"`
	Fixed     bool             `json:"fixed"`
	Restored  bool             `json:"restored"`
	Verified  bool             `json:"verified"`
	Receipt   *receipt.Receipt `json:"receipt"`
}

func (r demoResult) Text() string {
	if !r.Verified {
		return ""
	}
	by := "the mock provider, which is a script and no model"
	if r.RealModel {
		by = r.Model + " on " + r.Provider
	}
	return "\nFixed by " + by + "; tested, undone byte for byte, and verified.\n" +
		"Next, in a project of your own:\n  localagent project approve .\n  localagent run \"" + demoTask + "\""
}

func runDemo(ctx context.Context, c *cmd.Call) (core.Result, error) {
	if c.Flags.IsSet("check") {
		return core.Done{Message: "ok"}, demo.Check(c.Flags.String("check"))
	}
	stage, err := demo.Build()
	if err != nil {
		return nil, err
	}
	defer stage.Remove()
	data, err := store.At(stage.Data)
	if err == nil {
		err = c.OpenSessionIn(data, stage.Project)
	}
	if err != nil {
		return nil, err
	}
	// The temporary folder may lie inside some repository, which is not ours to touch.
	c.Session.Project, err = project.At(data, stage.Project)
	if err != nil {
		return nil, err
	}
	defer c.Session.Project.Close()
	if !c.Streams.Interactive() || c.Yes {
		c.Session.Confirmer = demoConfirmer{c}
	}
	show := &demoShow{Call: c, stage: stage}
	return &show.result, show.play(ctx)
}

type demoShow struct {
	*cmd.Call
	stage  *demo.Stage
	result demoResult
}

func (d *demoShow) heading(format string, args ...any) {
	d.Progress.Settle()
	d.Streams.Err.Print(terminal.Bold, "\n"+fmt.Sprintf(format, args...)+"\n")
}

// step runs an operation that the demo itself has announced, so it is not asked about.
func (d *demoShow) step(ctx context.Context, operation string, args map[string]any) error {
	announced := *d.Session
	announced.Yes = operation
	result, err := announced.Do(ctx, operation, args)
	d.Progress.Settle()
	if result != nil {
		d.Streams.Err.Block(terminal.Plain, result.Text())
	}
	return err
}

func (d *demoShow) play(ctx context.Context) error {
	d.Progress.Output = d.Streams.Err
	d.heading("1. A project with a failing test, in a temporary folder. None of your files or settings are used.")
	if err := d.step(ctx, "project.approve", nil); err != nil {
		return err
	}
	before := d.stage.Files()
	if err := d.step(ctx, "run_command", map[string]any{"name": "test"}); !fault.Is(err, fault.CommandFailed) {
		return cmp.Or(err, error(fault.New(fault.Failed, "The broken project's test did not fail.")))
	}
	if err := d.fix(ctx); err != nil {
		return err
	}
	d.heading("3. localagent change undo")
	if err := d.undo(ctx); err != nil {
		return err
	}
	d.result.Restored = maps.Equal(before, d.stage.Files())
	if !d.result.Restored {
		return fault.New(fault.Failed, "The undo did not restore every byte.").WithHint("Please report this.")
	}
	d.heading("4. localagent audit verify")
	err := d.step(ctx, "audit.verify", nil)
	d.result.Verified = err == nil
	return err
}

// fix lets a real model try first. If there is none, or it fails, the mock takes over.
func (d *demoShow) fix(ctx context.Context) error {
	d.heading("2. localagent run %q --verify test", demoTask)
	if err := d.CheckLimits(); err != nil {
		return err
	}
	if overrides := d.Overrides(); overrides.Provider != "mock" {
		overrides.MaxSteps, overrides.Timeout = 10, "10m"
		worker, err := d.Engine().Connect(ctx, engine.RunSpec{Session: d.Session, Overrides: overrides})
		if err == nil {
			d.result.RealModel = true
			err = d.attempt(ctx, worker,
				fmt.Sprintf("The model is %s, on %s at %s.", worker.Client.Model, worker.Client.Label, worker.Client.Address))
		}
		if err == nil || fault.Is(err, fault.Cancelled, fault.Usage, fault.Config, fault.Declined) {
			return err
		}
		d.Session.Notice("%v", err)
		if err := d.undo(ctx); err != nil {
			return err
		}
	}
	d.result.RealModel = false
	mock := &model.Client{Provider: providers.NewMock(d.stage.Script()), Label: "mock", Model: "mock"}
	return d.attempt(ctx, agent.New(mock, settings.Settings{}),
		"Using the mock provider: a script, and no model. Everything after its proposals is real.")
}

func (d *demoShow) attempt(ctx context.Context, worker *agent.Agent, introduction string) error {
	d.Streams.Err.Line(terminal.Plain, introduction)
	d.Progress.Prose = d.Streams.Err
	outcome, err := d.Engine().
		Run(ctx, engine.RunSpec{Session: d.Session, Agent: worker, Task: agent.Task{Text: demoTask, Verify: "test"}}, nil)
	d.Progress.Settle()
	if outcome == nil {
		return err
	}
	runResult{outcome, true}.Show(d.Streams)
	d.result.Provider, d.result.Model, d.result.Receipt, d.result.Fixed = worker.Client.Label,
		worker.Client.Model, &outcome.Receipt, err == nil
	return err
}

func (d *demoShow) undo(ctx context.Context) error {
	if d.result.Receipt == nil || !d.result.Receipt.Changed {
		return nil
	}
	return d.step(ctx, "change.undo", map[string]any{"run": d.result.Receipt.Run})
}

// demoConfirmer answers the demo's questions when nobody else can. It agrees to
// what happens in the temporary project, and never to a model on another machine.
type demoConfirmer struct{ *cmd.Call }

func (u demoConfirmer) Confirm(_ context.Context, request core.Request) (core.Answer, error) {
	if request.Asked[0].Kind == policy.Model {
		return core.Answer{Choice: core.Unanswered}, nil
	}
	u.Progress.Settle()
	u.Streams.Err.Preview(request.Preview)
	u.Streams.Err.Line(terminal.Cyan, "? "+request.Preview.Question+" Yes (the demo answers for you)")
	return core.Answer{Choice: core.Once}, nil
}
