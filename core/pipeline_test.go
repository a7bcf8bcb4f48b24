package core_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core"
	"localagent/core/audit"
	"localagent/core/fault"
	"localagent/core/runstate"
	"localagent/core/testbed"
	"localagent/policy"
)

// rig is a session with one operation, "touch", that needs a write.
type rig struct {
	*core.Session
	person   *testbed.Person
	executed int
	insists  bool
	inside   func(context.Context, core.Permit) error
	prepare  func(core.Permit)
}

func newRig(t *testing.T) *rig {
	type args struct {
		Path string `json:"path"`
	}
	r := &rig{}
	touch := core.Define(core.Spec{Name: "touch"}, func(_ context.Context, s *core.Session, a args) (plan *core.Plan, _ error) {
		return &core.Plan{
			Actions: []policy.Action{s.Project.Action(policy.Read, a.Path), s.Project.Action(policy.Write, a.Path)},
			Prepare: func(_ context.Context, p core.Permit) (*core.Preview, error) {
				if r.prepare != nil {
					r.prepare(p)
				}
				plan.AlwaysConfirm = r.insists
				return &core.Preview{Question: "Touch?"}, nil
			},
			Execute: func(ctx context.Context, p core.Permit) (core.Result, error) {
				if r.executed++; r.inside != nil {
					return nil, r.inside(ctx, p)
				}
				return core.Done{}, nil
			},
		}, nil
	})
	r.Session, r.person = testbed.Session(t, []core.Operation{touch}, map[string]string{"dir/a": ""})
	r.Run = runstate.New()
	return r
}

func (r *rig) touch(t *testing.T, path string) error {
	_, err := r.Do(t.Context(), "touch", map[string]any{"path": path})
	return err
}

func (r *rig) store(t *testing.T, name, content string) {
	testbed.WriteFiles(t, r.Data.Path(""), map[string]string{name: content})
}

func (r *rig) phases(t *testing.T) (phases []string) {
	records, err := audit.Open(r.Data).Records(t.Context(), audit.Query{})
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records {
		phases = append(phases, strings.TrimSpace(string(record.Phase)+" "+record.Answer+" "+record.Outcome))
	}
	return phases
}

func TestTheIntentIsOnDiskBeforeTheEffect(t *testing.T) {
	r := newRig(t)
	var during []string
	r.inside = func(context.Context, core.Permit) error { during = r.phases(t); return nil }
	if err := r.touch(t, "a"); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([][]string{{"intent once"}, {"intent once", "outcome once ok"}}, [][]string{during, r.phases(t)}); diff != "" {
		t.Error(diff)
	}
}

func TestAPermitCoversOnlyItsActionsAndOnlyWhileTheyRun(t *testing.T) {
	r := newRig(t)
	var kept core.Permit
	r.prepare = func(p core.Permit) {
		if p.Covers(policy.Write, "a") || !p.Covers(policy.Read, "a") {
			t.Error("the preview's permit is not for reading only")
		}
	}
	r.inside = func(_ context.Context, p core.Permit) error {
		if kept = p; !p.Covers(policy.Write, "a") || p.Covers(policy.Write, "b") || p.Covers(policy.Delete, "a") || p.Covers(policy.Read, ".env") {
			t.Error("the permit does not match the actions")
		}
		return nil
	}
	if err := r.touch(t, "a"); err != nil || r.executed != 1 {
		t.Fatal(err, r.executed)
	}
	if kept.Covers(policy.Write, "a") || kept.Covers(policy.Read, "a") || (core.Permit{}).Covers(policy.Read, "a") {
		t.Error("a spent or empty permit covers something")
	}
}

func TestWhatChangesWhileAPromptIsOpenIsNoticed(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*testing.T, *rig)
		want      fault.Code
	}{
		"the stop": {func(t *testing.T, r *rig) { r.store(t, "stop.toml", "engaged = true") }, fault.Stopped},
		"a rule":   {func(t *testing.T, r *rig) { r.store(t, "policy.toml", "[[rule]]\nkind='write'\neffect='deny'") }, fault.Denied},
		"approval": {func(_ *testing.T, r *rig) { _ = r.Data.RemoveFolder("projects") }, fault.Denied},
		"the log":  {func(t *testing.T, r *rig) { r.store(t, "audit", "in the way") }, fault.Failed},
		"a link": {func(t *testing.T, r *rig) {
			dir := filepath.Join(r.Project.Root, "dir")
			if err := os.Rename(dir, dir+"2"); err != nil {
				t.Fatal(err)
			}
			_ = os.Symlink("dir2", dir) // Wine reports success and makes nothing
			if _, err := os.Readlink(dir); err != nil {
				t.Skip("no links here:", err)
			}
		}, fault.Stale},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.person.Reply = func(core.Request) core.Answer { c.meanwhile(t, r); return core.Answer{Choice: core.Once} }
			if err := r.touch(t, "dir/a"); !fault.Is(err, c.want) || r.executed > 0 {
				t.Errorf("%v; executed %d times", err, r.executed)
			}
		})
	}
}

func TestAnAnswerReachesAsFarAsItSays(t *testing.T) {
	// The questions are counted for a, a again, b, and a in another run.
	for choice, want := range map[core.Choice]int{core.Once: 4, core.ForRun: 2, core.Always: 2} {
		r := newRig(t)
		r.person.Reply = func(core.Request) core.Answer { return core.Answer{Choice: choice} }
		for i, path := range []string{"a", "a", "b", "a"} {
			if i == 3 {
				r.Run = runstate.New()
			}
			if err := r.touch(t, path); err != nil {
				t.Fatal(err)
			}
		}
		if got := len(r.person.Asked()); got != want {
			t.Errorf("%s: asked %d times, want %d", choice, got, want)
		}
	}
}

func TestANoCarriesItsReasonToTheAskerAndNotToTheLog(t *testing.T) {
	r := newRig(t)
	r.person.Reply = func(core.Request) core.Answer { return core.Answer{Choice: core.No, Reason: "too risky"} }
	if err := r.touch(t, "a"); !fault.Is(err, fault.Declined) || !strings.Contains(err.Error(), "too risky") || r.executed > 0 {
		t.Fatal(err, r.executed)
	}
	if log, _ := r.Data.Read("audit/audit.jsonl"); strings.Contains(string(log), "risky") || !strings.Contains(string(log), `"answer":"no"`) {
		t.Errorf("%s", log)
	}
}

func TestYesConfirmsOnlyItsOwnOperationAndNeverForAModel(t *testing.T) {
	r := newRig(t)
	r.Confirmer, r.Yes = core.Unattended{}, "other"
	if err := r.touch(t, "a"); !fault.Is(err, fault.NeedsConfirmation) {
		t.Error(err)
	}
	if r.Yes = "touch"; r.touch(t, "a") != nil {
		t.Error("--yes did not confirm its own operation")
	}
	if r.Origin = core.FromModel; !fault.Is(r.touch(t, "a"), fault.NeedsConfirmation) {
		t.Error("--yes answered for a model")
	}
}

func TestAGuardedFileIsNotPreviewedBeforeItsReadIsConfirmed(t *testing.T) {
	r := newRig(t)
	r.store(t, "policy.toml", "[[rule]]\nkind='read'\neffect='confirm'")
	r.Confirmer = core.Unattended{}
	r.prepare = func(core.Permit) { t.Error("the preview was built") }
	if err := r.touch(t, "a"); !fault.Is(err, fault.NeedsConfirmation) {
		t.Error(err)
	}
}

func TestTheStopEndsWhatIsRunning(t *testing.T) {
	r := newRig(t)
	r.inside = func(ctx context.Context, _ core.Permit) error {
		r.store(t, "stop.toml", "engaged = true")
		<-ctx.Done()
		return ctx.Err()
	}
	if err := r.touch(t, "a"); !fault.Is(err, fault.Stopped) {
		t.Error(err)
	}
	if diff := cmp.Diff([]string{"intent once", "outcome once stopped"}, r.phases(t)); diff != "" {
		t.Error(diff)
	}
}

func TestWrongArgumentsAreNamed(t *testing.T) {
	r := newRig(t)
	for want, args := range map[string]any{
		`needs the argument "path"`: nil, `no argument "pth"`: map[string]any{"pth": "a"},
		"is a number": map[string]any{"path": 1}, "not a JSON object": []int{1},
	} {
		if _, err := r.Do(t.Context(), "touch", args); !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}

func TestPreparingCanInsistOnAQuestionDespiteAGrant(t *testing.T) {
	r := newRig(t)
	r.Run = runstate.New(policy.Grant{Kind: policy.Write, Project: r.Project.Place().Root})
	for asked, insists := range []bool{false, true} {
		if r.insists = insists; r.touch(t, "a") != nil || len(r.person.Asked()) != asked {
			t.Errorf("insists %t: asked %d times", insists, len(r.person.Asked()))
		}
	}
}

func TestALogThatCannotBeWrittenIsWarnedOfOnceUntilItRecovers(t *testing.T) {
	look := core.Define(core.Spec{Name: "look"}, func(context.Context, *core.Session, struct{}) (*core.Plan, error) {
		return core.Simple(policy.StateRead, "changes", func(context.Context, core.Permit) (core.Result, error) { return core.Done{}, nil }), nil
	})
	s, _ := testbed.Session(t, []core.Operation{look}, nil)
	warnings := 0
	s.Observe = func(event core.Event) {
		if event.Type == core.EventNotice {
			warnings++
		}
	}
	for i, step := range []struct {
		blocked  bool
		warnings int
	}{{true, 1}, {true, 1}, {false, 1}, {true, 2}} {
		if err := os.RemoveAll(s.Data.Path("audit")); err != nil {
			t.Fatal(err)
		}
		if step.blocked {
			testbed.WriteFiles(t, s.Data.Path(""), map[string]string{"audit": "in the way"})
		}
		if _, err := s.Do(t.Context(), "look", nil); err != nil || warnings != step.warnings {
			t.Fatalf("step %d: %d warnings, %v", i, warnings, err)
		}
	}
}

func TestATypedCallGivesItsResultOrNamesTheMismatch(t *testing.T) {
	r, args := newRig(t), map[string]any{"path": "dir/a"}
	if _, err := core.Do[core.Done](t.Context(), r.Session, "touch", args); err != nil {
		t.Error(err)
	}
	if _, err := core.Do[core.DiffResult](t.Context(), r.Session, "touch", args); err == nil || !strings.Contains(err.Error(), "core.Done") {
		t.Errorf("a result of another type gave %v", err)
	}
	if _, err := core.Do[core.Done](t.Context(), r.Session, "touch", map[string]any{"path": "../out"}); !fault.Is(err, fault.Denied) {
		t.Errorf("the operation's own failure became %v", err)
	}
}
