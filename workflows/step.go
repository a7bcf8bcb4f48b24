package workflows

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/agent/budget"
	"localagent/core/effects"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/profile"
	"localagent/core/settings"
	"localagent/core/stop"
	"localagent/policy"
)

// perform runs a step with its retries, and notes how it ended. The step is left
// as running only when its state could not be written.
func (r *runner) perform(ctx context.Context, i int) (err error) {
	step, noted := r.workflow.Steps[i], &r.record.Steps[i]
	// Each step has its own effects, under the run's id and with its grants.
	r.session.Run = r.session.Run.Next()
	r.session.Run.ID = r.record.ID
	s, note := r.observed(noted)
	var got output
	for try := 0; ; try++ {
		noted.Status, noted.Error = running, nil
		noted.Tries++
		if err := r.record.save(r.person); err != nil {
			return err
		}
		if try == 0 {
			r.emitStep(i, "")
		} else {
			r.emitStep(i, fmt.Sprintf(", try %d of %d", try+1, step.Retries+1))
		}
		got, err = r.try(ctx, s, i, step.Checkpoint && try == 0)
		refused := fault.Is(err, fault.Denied, fault.Declined) || len(s.Run.Effects().Refusals) > 0
		if statusAfter(err) != failed || refused || try == step.Retries || r.overBudget(step) != nil {
			break
		}
	}
	note()
	noted.Output, noted.Truncated = truncateMiddle(s.Mask.Text(got.text))
	if err := s.Data.Write(outputFile(s, r.record.ID, i), []byte(noted.Output)); err != nil {
		return err
	}
	noted.Status = statusAfter(err)
	if err != nil {
		noted.Error = masked(s, err)
	}
	r.emitStep(i, fmt.Sprintf(" (%.1fs)", noted.Seconds))
	return err
}

// observed returns the session for a step, and a function that brings its record
// up to date. The record follows each change and command, in case of a crash.
func (r *runner) observed(noted *stepRecord) (*core.Session, func()) {
	s, earlier := *r.session, noted.Effects
	earlier.Refusals = nil // what was refused before a resume is asked for again
	note := func() {
		noted.Effects = effects.Join(earlier, s.Run.Effects().WithoutSandboxSteps())
		r.record.Tainted, r.record.InCommand = s.Run.Tainted(), false
	}
	s.Observe = func(event core.Event) {
		if event.Type == core.EventCall || event.Type == core.EventResult {
			changes, wasInCommand, tainted := len(noted.Changes), r.record.InCommand, r.record.Tainted
			note()
			r.record.InCommand = event.Type == core.EventCall && event.Tool == commandTool
			if len(noted.Changes) != changes || r.record.InCommand != wasInCommand || r.record.Tainted != tainted {
				_ = r.record.save(r.person) // the save at the step's end reports a failure
			}
		}
		r.person.Emit(event)
	}
	return &s, note
}

// try is one attempt, within the step's time and what is left of the run's.
func (r *runner) try(ctx context.Context, s *core.Session, i int, checkpoint bool) (got output, err error) {
	step, noted := r.workflow.Steps[i], &r.record.Steps[i]
	limits := r.remaining().Within(profile.Limits{Time: step.Timeout})
	timed, s, finish := budget.WithTimeLimit(ctx, s, limits.Duration())
	if checkpoint {
		_, err = useTool(timed, s, "git_checkpoint",
			map[string]any{"message": fmt.Sprintf("Checkpoint before %s in the workflow %s", step.ID, r.record.Name)})
	}
	switch {
	case err != nil && !fault.Is(err, fault.NoMatch): // with nothing to commit, HEAD is the checkpoint
	case step.Tool != "":
		got, err = r.runTool(timed, s, step)
	case step.Agent != "":
		got, err = r.runAgent(timed, s, step, noted, limits)
	default:
		_, err = s.Do(timed, questionOperation, question{step.ID, s.Mask.Text(fill(step.Confirm, r.value))})
		got, err = confirmOutput(step, err)
	}
	timedOut := timed.Err() != nil
	spent := finish().Round(time.Millisecond).Seconds()
	noted.Seconds, r.record.Used.Seconds = sum(noted.Seconds, spent), sum(r.record.Used.Seconds, spent)
	if ended := stop.Ended(ctx); err != nil && ended != nil {
		return got, ended
	}
	if timeout, _ := settings.ParseTimeout(step.Timeout); err != nil && timedOut {
		err = fault.New(fault.Limit, "It did not finish in %s.", cmp.Or(timeout, limits.Duration())).WithHint("Raise its timeout.")
	}
	if err = step.Expect.check(got, err, r.value); err != nil && got.text == "" {
		got.text = err.Error()
	}
	return got, err
}

func sum(a, b float64) float64 { return math.Round((a+b)*1000) / 1000 }

// remaining is what is left of the workflow's limits.
func (r *runner) remaining() (left profile.Limits) {
	limits, used := r.workflow.Limits, r.record.Used
	if limits.Steps > 0 {
		left.Steps = max(limits.Steps-used.Steps, 1)
	}
	if limits.Tokens > 0 {
		left.Tokens = max(limits.Tokens-used.Tokens, 1)
	}
	if limits.Duration() > 0 {
		left.Time = (max(limits.Duration()-time.Duration(used.Seconds*float64(time.Second)), 0) + time.Millisecond).String()
	}
	return left
}

func (r *runner) runTool(ctx context.Context, s *core.Session, step recipeStep) (output, error) {
	for _, reference := range references(step.Args) {
		if noted, field := r.referencedStep(reference); noted != nil && noted.Truncated && field == "output" {
			return output{}, fault.New(fault.TooLarge, "The output of %s was cut, so it is not passed to a tool.", noted.ID).
				WithHint("Have that step give less.")
		}
	}
	operation, err := s.Registry.Find(step.Tool)
	if err != nil {
		return output{}, err
	}
	result, err := useTool(ctx, s, step.Tool, fillArgs(operation, step.Args, r.value))
	if !fault.Is(err, fault.NeedsConfirmation) {
		r.record.Used.Steps++
	}
	return outputOf(result, err), err
}

func useTool(ctx context.Context, s *core.Session, name string, args map[string]any) (core.Result, error) {
	shown, _ := json.Marshal(mapTexts(args, s.Mask.Text))
	s.Emit(core.Event{Type: core.EventCall, Tool: name, Args: shown})
	result, err := s.Do(ctx, name, args)
	event := core.Event{Type: core.EventResult, Tool: name}
	if err != nil {
		event.Error = masked(s, err)
	}
	s.Emit(event)
	return result, err
}

func (r *runner) runAgent(ctx context.Context, s *core.Session, step recipeStep, noted *stepRecord, limits profile.Limits) (output, error) {
	schema, err := step.schema()
	if err != nil {
		return output{}, err
	}
	task := agent.Task{
		Text: fill(step.Agent, r.value), Verify: step.Verify, Attempts: step.Attempts, Todo: step.Todo, Plan: step.Plan, OutputSchema: schema,
	}
	if len(task.Text) > agent.MaxTask {
		return output{}, fault.New(fault.TooLarge, "The filled-in task is longer than %d MiB.", agent.MaxTask>>20).
			WithHint("Use fewer placeholders in it.")
	}
	for _, name := range step.Files {
		task.Files = append(task.Files, fill(name, r.value))
	}
	// The agent keeps time as well. Giving it a little more leaves the wording to the step.
	if limits.Time != "" {
		limits.Time = (limits.Duration() + time.Second).String()
	}
	own := r.workflow.profiles[r.workflow.Profile]
	overrides := r.overrides()
	overrides.Profile, overrides.Limits = cmp.Or(step.Profile, own.Name), limits.Within(own.Limits)
	outcome, err := r.engine.Run(ctx, engine.RunSpec{
		Session: s, Task: task, Overrides: overrides, Authority: engine.Authority{ReadOnly: step.ReadOnly, Preview: step.Preview},
		SandboxOptions: engine.SandboxOptions{Sandbox: step.Sandbox},
		// What binds is the profile that was read, and perhaps approved, at the start.
		Profile: r.workflow.profiles[overrides.Profile],
	}, nil)
	if outcome == nil {
		return output{}, err
	}
	r.record.Used.Steps += outcome.Receipt.Steps
	r.record.Used.Tokens += outcome.Spent.Tokens()
	noted.Conversation = outcome.Conversation
	return output{outcome.Answer, outcome.Answer}, err
}

// question is put to a person: its first line, with the others as details.
type question struct{ step, text string }

func describeQuestion(_ context.Context, _ *core.Session, q question) (*core.Plan, error) {
	plan := core.Simple(policy.StateRead, "step "+q.step, func(context.Context, core.Permit) (core.Result, error) { return nil, nil })
	plan.AlwaysConfirm = true
	lines := strings.Split(q.text, "\n")
	return plan.Asking(cmp.Or(lines[0], "Go on?"), lines[1:]...), nil
}

func confirmOutput(step recipeStep, err error) (output, error) {
	switch {
	case err == nil:
		return output{text: "yes"}, nil
	case fault.Is(err, fault.Declined):
		return output{text: "no"}, fault.New(fault.Declined, "The answer was no.")
	case fault.Is(err, fault.NeedsConfirmation):
		return output{}, fault.New(fault.NeedsConfirmation, "The step %s has a question, and there is no terminal to ask in.", step.ID)
	}
	return output{}, err
}
