package workflows

import (
	"context"
	"slices"
	"time"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/runstate"
	"localagent/core/store"
	"localagent/policy"
)

type runArgs struct {
	Name   string         `json:"name"`
	Inputs map[string]any `json:"inputs,omitempty" help:"the workflow's inputs, by name"`
	DryRun bool           `json:"dry_run,omitempty" help:"list the steps and the policy's decision on each, and run nothing"`
}

func (e service) describeRun(_ context.Context, s *core.Session, args runArgs) (*core.Plan, error) {
	plan := &core.Plan{Actions: controlActions(store.TidyName(args.Name)),
		Execute: func(ctx context.Context, _ core.Permit) (core.Result, error) {
			if err := agent.Admit(ctx, s); err != nil {
				return nil, err
			}
			w, err := loadWithNotice(s, args.Name)
			if err != nil {
				return nil, err
			}
			inputs, err := w.resolveInputs(args.Inputs)
			if err != nil {
				return nil, err
			}
			if args.DryRun {
				return e.dryRun(ctx, s, w, inputs), nil
			}
			if err := e.findCommands(s, w); err != nil {
				return nil, err
			}
			return e.start(ctx, s, w, inputs)
		}}
	if args.DryRun {
		plan.Actions[0].Kind = policy.StateRead
	}
	return plan, nil
}

func (e service) start(ctx context.Context, s *core.Session, w *workflow, inputs map[string]string) (core.Result, error) {
	prune(s)
	// The id is always new, so that a rollback never reaches the caller's own changes.
	r := &record{ID: runstate.New().ID, location: w.location, Profile: w.Profile, Started: s.Now().UTC(), Inputs: map[string]string{}}
	for _, input := range w.inputs() {
		r.Inputs[input.Name] = s.Mask.Text(inputs[input.Name])
		if r.Inputs[input.Name] != inputs[input.Name] {
			r.Withheld = append(r.Withheld, input.Name)
		}
	}
	for _, step := range w.Steps {
		r.Steps = append(r.Steps, stepRecord{ID: step.ID, Kind: step.kind(), Tool: step.Tool, Status: pending, Effects: effects.Join()})
	}
	if w.Rollback {
		r.Rollback = &rollback{Status: notNeeded}
	}
	unlock, err := s.Data.Lock(ctx, runFile(s, r.ID, "state"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := s.Data.Write(runFile(s, r.ID, "workflow.toml"), []byte(w.text)); err != nil {
		return nil, err
	}
	return e.newRunner(s, w, r, inputs).run(ctx)
}

type resumeArgs struct {
	Run    string         `json:"run,omitempty" help:"the run, or the start of its id; the only unfinished one if left out"`
	Repeat bool           `json:"repeat,omitempty" help:"run an interrupted step again, without being asked"`
	Skip   bool           `json:"skip,omitempty" help:"pass over an interrupted step"`
	Inputs map[string]any `json:"inputs,omitempty" help:"the inputs that held a secret, and so were not stored"`
}

func (e service) describeResume(_ context.Context, s *core.Session, args resumeArgs) (*core.Plan, error) {
	if args.Repeat && args.Skip {
		return nil, fault.New(fault.Usage, "A step cannot be both repeated and skipped.").WithHint("Give one of them.")
	}
	id, err := resolveRun(s, args.Run)
	if err != nil {
		return nil, err
	}
	return &core.Plan{Actions: controlActions(id), Execute: func(ctx context.Context, _ core.Permit) (core.Result, error) {
		if err := agent.Admit(ctx, s); err != nil {
			return nil, err
		}
		// Someone who only looks at a run holds its lock for a moment.
		r, unlock, err := lockRun(ctx, s, id, 300*time.Millisecond)
		if err != nil {
			return nil, err
		}
		defer unlock()
		if r.Status.final() && r.Rollback.owed() {
			_ = r.rollBack(ctx, s) // the record and its error say how it went
			return r, r.failure()
		} else if r.Status.final() {
			return r, fault.New(fault.Conflict, "Run %s is over: it %s.", id, r.Status.phrase()).
				WithHint("Start another with: localagent workflow run %s", r.Name)
		}
		return e.resume(ctx, s, r, args)
	}}, nil
}

func (e service) resume(ctx context.Context, s *core.Session, r *record, args resumeArgs) (core.Result, error) {
	raw, err := s.Data.Read(runFile(s, r.ID, "workflow.toml"))
	if err != nil {
		return nil, damaged(s, r.ID, "workflow.toml")
	}
	w, mistakes := parse(s, r.location, raw, r.Profile)
	if mistakes != nil {
		return nil, store.Joined(mistakes)
	}
	if !slices.EqualFunc(w.Steps, r.Steps, func(a recipeStep, b stepRecord) bool { return a.ID == b.ID }) {
		return nil, damaged(s, r.ID, "workflow.toml")
	}
	inputs, err := r.restoreInputs(s, w, args.Inputs)
	if err != nil {
		return nil, err
	}
	if err := r.settleInterrupted(ctx, s, args); err != nil {
		return r, err
	}
	if err := s.Data.Remove(runFile(s, r.ID, pauseRequest)); err != nil {
		return nil, err
	}
	if err := r.settleProposals(ctx, s); err != nil {
		return nil, err
	}
	return e.newRunner(s, w, r, inputs).run(ctx)
}

// restoreInputs returns the values that the run started with.
func (r *record) restoreInputs(s *core.Session, w *workflow, again map[string]any) (map[string]string, error) {
	given := map[string]any{}
	for name, value := range r.Inputs {
		if !slices.Contains(r.Withheld, name) {
			given[name] = value
		}
	}
	for name, value := range again {
		given[store.TidyName(name)] = value
	}
	inputs, err := w.resolveInputs(given)
	for name, value := range inputs {
		if stored := r.Inputs[name]; value != stored && s.Mask.Text(value) != stored {
			return nil, fault.New(fault.Usage, "A resumed run keeps the input %s that it started with.", name).
				WithHint("If that held a secret, give it again with --input. For another value, start a new run.")
		}
	}
	return inputs, err
}

// settleInterrupted has a person decide about a step whose outcome is unknown.
func (r *record) settleInterrupted(ctx context.Context, s *core.Session, args resumeArgs) error {
	at := slices.IndexFunc(r.Steps, func(step stepRecord) bool { return step.Status == interrupted && step.Kind != "confirm" })
	switch {
	case at < 0 && args.Skip:
		return fault.New(fault.Usage, "Run %s has no interrupted step to skip.", r.ID).WithHint("Resume it without --skip.")
	case at < 0, args.Repeat:
		return nil
	case args.Skip:
		r.Steps[at].Status = skipped
		return nil
	}
	id := r.Steps[at].ID
	_, err := s.Do(ctx, questionOperation,
		question{id, "Run the step " + id + " again?\nIt was interrupted, so it may have done part of its work, or all of it."})
	if fault.Is(err, fault.NeedsConfirmation, fault.Declined) {
		return fault.New(fault.From(err).Code, "Not resumed: the step %s was interrupted, and may have done part of its work.", id).
			WithHint("Add --repeat or --skip to: localagent workflow resume %s\nOr end it with: localagent workflow cancel %s", r.ID, r.ID)
	}
	return err
}
