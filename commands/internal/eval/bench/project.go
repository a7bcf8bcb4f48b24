package bench

import (
	"cmp"
	"context"
	"slices"
	"time"

	"localagent/commands/internal/eval/results"
	"localagent/commands/internal/eval/suite"
	"localagent/core"
	"localagent/core/agent/repair"
	"localagent/core/changeset"
	"localagent/core/notable"
	"localagent/core/project"
	"localagent/core/runstate"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/core/trial"
	"localagent/core/workspace"
	"localagent/policy"
)

// testCommand is the project command that a task made from a project has to get passing.
const testCommand = "test"

// projectStage is the person's own project in a sandbox, whose work is never applied.
type projectStage struct {
	session *core.Session
	// start is the files with the task's fault in them.
	start workspace.Mark
}

// projectSession sees the person's project under their rules, and stores nothing in their data folder.
func (b *Bench) projectSession(ctx context.Context) (*core.Session, error) {
	if b.project == nil {
		here, err := project.At(b.data, b.user.Project.Root)
		if err != nil {
			return nil, err
		}
		b.project = here
	}
	s := &core.Session{
		Data: b.data, Project: b.project, Registry: b.user.Registry, Origin: core.FromCLI, Confirmer: scriptedUser{&suite.Task{}}, Mask: b.user.Mask,
	}
	if _, err := s.Do(ctx, "project.approve", nil); err != nil {
		return nil, err
	}
	s.Narrowing, s.Run = []policy.Layer{b.user.Authority().User}, runstate.New()
	return s, nil
}

// stageProject opens a sandbox, and puts a fault in it if there is one.
func (b *Bench) stageProject(ctx context.Context, bug *suite.Fault) (_ *projectStage, err error) {
	s, err := b.projectSession(ctx)
	if err != nil {
		return nil, err
	}
	box := workspace.NewSandbox(b.data, s.Project, store.NewID(8))
	s.Project, s.Sandbox = box.Project, box
	// The history holds the answer.
	s.Narrowing = append(s.Narrowing, policy.Layer{Name: "this task", Rules: []policy.Rule{
		{ID: "no-history", Kind: policy.GitRead, Effect: policy.Deny, Reason: "The history is closed in an evaluation."},
	}})
	stage := &projectStage{session: s}
	if _, err := s.Do(ctx, changeset.OpenSandbox, changeset.Open{Verify: testCommand, Trial: true}); err != nil {
		return nil, err
	}
	s.Confirmer = testsOnly{}
	if bug != nil {
		_, err = s.Do(ctx, "edit_file", map[string]any{"path": bug.Path, "old": bug.Old, "new": bug.New})
	}
	if err == nil {
		err = box.Stage()
	}
	if err != nil {
		stage.remove()
		return nil, err
	}
	stage.start, s.Run = box.Mark(), nil
	return stage, nil
}

func (s *projectStage) remove() { s.session.Sandbox.Discard() }

// testsOnly plays a person who agrees to run the tests, and to nothing else.
type testsOnly struct{}

func (testsOnly) Confirm(_ context.Context, request core.Request) (core.Answer, error) {
	if slices.ContainsFunc(request.Asked, func(d core.Decided) bool { return d.Kind != policy.Command || d.Target != testCommand }) {
		return core.Answer{Choice: core.No}, nil
	}
	return core.Answer{Choice: core.Once}, nil
}

// test runs the project's tests. A run that reaches the limit is reported as timed out.
func (s *projectStage) test(ctx context.Context, limit time.Duration) (trial.Report, error) {
	judge := *s.session
	judge.Run, judge.Observe = runstate.New(), nil
	return repair.RunWithin(ctx, &judge, testCommand, "", limit)
}

// judge passes an attempt whose edits leave the tests alone and make them pass.
func (s *projectStage) judge(ctx context.Context, attempt *results.Attempt, lapse results.Failure) error {
	fail := func(failure results.Failure, why string) error {
		attempt.Status, attempt.Failure, attempt.Why = results.Failed, failure, why
		return nil
	}
	box, shown := s.session.Sandbox, func(e *workspace.Entry) string { return s.session.Mask.Text(text.Plain(e.Content())) }
	changed := box.Since(s.start)
	for _, change := range box.Changes() {
		attempt.Edits = append(attempt.Edits, results.Edit{Path: change.Path, Before: shown(change.Before), After: shown(change.After)})
	}
	if at := slices.IndexFunc(attempt.Edits, func(e results.Edit) bool { return e.Before != "" && notable.DecidesTests(e.Path) }); at >= 0 {
		return fail(results.CollateralEdit, attempt.Edits[at].Path+" was changed, and was to be left alone.")
	}
	if len(changed) == 0 {
		return fail(cmp.Or(lapse, results.NoEdit), "No file was changed.")
	}
	report, err := s.test(ctx, commandLimit)
	if err == nil && !report.Passed {
		return fail(results.WrongEdit, "Afterwards the tests fail.\n"+report.Gist)
	}
	attempt.Status = results.Passed
	return err
}
