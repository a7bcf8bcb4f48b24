package workflows

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/mask"
	"localagent/core/model"
	"localagent/core/settings"
	"localagent/core/testbed"
	"localagent/policy"
)

type actArgs struct {
	Do    string `json:"do"`
	Text  string `json:"text,omitempty"`
	Count int    `json:"count,omitempty"`
}

// bench is a session with one operation, act, which does as its argument says.
type bench struct {
	*core.Session
	t      *testing.T
	person *testbed.Person
	acts   []actArgs
	opened []agent.Overrides
}

func newBench(t *testing.T, workflow string) *bench {
	b := &bench{t: t}
	act := core.Define(core.Spec{Name: "act"}, func(_ context.Context, _ *core.Session, args actArgs) (*core.Plan, error) {
		kind := map[string]policy.Kind{"denied": policy.Exec, "ask": policy.Automation, "web": policy.Web}[args.Do]
		if kind == "" {
			kind = policy.StateRead
		}
		return core.Simple(kind, "x", func(ctx context.Context, _ core.Permit) (core.Result, error) { return b.act(ctx, args) }), nil
	})
	open := func(_ context.Context, _ *core.Session, overrides agent.Overrides) (*agent.Agent, error) {
		b.opened = append(b.opened, overrides)
		return agent.New(&model.Client{Provider: parrot{}, Model: "m"}, settings.Settings{}), nil
	}
	grants := func(s *core.Session, spec string) ([]policy.Grant, error) {
		return []policy.Grant{{Kind: policy.Kind(spec), Project: s.Project.Place().Root}}, nil
	}
	operations := Operations(&engine.Engine{Open: open, Grants: grants}, func() agent.Overrides { return agent.Overrides{} })
	b.Session, b.person = testbed.Session(t, append(append(operations, model.Operations()...), act), nil)
	b.write("workflows/w.toml", workflow)
	return b
}

func (b *bench) write(name, text string) {
	testbed.WriteFiles(b.t, b.Data.Path(""), map[string]string{name: text})
}

func (b *bench) act(ctx context.Context, args actArgs) (core.Result, error) {
	b.acts = append(b.acts, args)
	switch {
	case args.Do == "fail", args.Do == "flaky" && len(b.acts) < 3:
		return nil, fault.New(fault.Failed, "It broke.")
	case args.Do == "hang":
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return core.Done{Message: strings.Repeat(args.Text, max(args.Count, 1))}, nil
}

// do returns the run, and how it went in a line: each step's status, then the error's code.
func (b *bench) do(operation string, args map[string]any) (*record, string) {
	result, err := b.Do(b.t.Context(), operation, args)
	r, _ := result.(*record)
	var words []string
	for i := 0; r != nil && i < len(r.Steps); i++ {
		if words = append(words, string(r.Steps[i].Status)); r.Steps[i].Tries > 1 {
			words[i] += fmt.Sprint("*", r.Steps[i].Tries)
		}
	}
	if err != nil {
		words = append(words, "->", string(fault.From(err).Code))
	}
	return r, strings.Join(words, " ")
}

func (b *bench) wants(operation string, args map[string]any, want string) *record {
	b.t.Helper()
	r, got := b.do(operation, args)
	if got != want {
		b.t.Fatalf("%s went: %s\nwant: %s", operation, got, want)
	}
	return r
}

func named() map[string]any { return map[string]any{"name": "w"} }

// parrot answers at once, at a cost of ten tokens.
type parrot struct{ model.Provider }

func (parrot) Host() string { return "localhost" }

func (parrot) Describe(context.Context, core.Permit, string) (model.Info, error) {
	return model.Info{}, nil
}

func (parrot) Chat(context.Context, core.Permit, model.Request, func(model.Delta)) (model.Reply, error) {
	return model.Reply{Message: model.Message{Content: "An answer."}, Usage: model.Usage{PromptTokens: 7, ReplyTokens: 3}}, nil
}

// acting writes steps: each is what act does, then any more keys, with ; between lines.
func acting(steps ...string) (text string) {
	for _, step := range steps {
		do, more, _ := strings.Cut(step, ";")
		text += fmt.Sprintf("[[step]]\ntool = 'act'\nargs = { do = '%s', text = 'one two' }\n%s\n", do, strings.ReplaceAll(more, ";", "\n"))
	}
	return text
}

func TestARunSucceedsWhenNoFailureGoesUnhandled(t *testing.T) {
	const handle, regardless, ask = ";when = 'previous-failed'", ";when = 'always'", "[[step]]\nagent = 'Say.'\n"
	for _, c := range []struct{ name, workflow, want string }{
		{"a handler is skipped", acting("ok", "ok"+handle, "ok"), "succeeded skipped succeeded"},
		{"a failure skips on", acting("fail", "ok", "ok"), "failed skipped skipped -> failed"},
		{"a failure is handled", acting("fail", "ok"+handle, "ok"), "failed succeeded succeeded"},
		{"past a skipped step", acting("fail", "ok", "ok"+handle), "failed skipped succeeded"},
		{"always handles nothing", acting("fail", "ok"+regardless, "ok"+handle), "failed succeeded skipped -> failed"},
		{"a handler fails", acting("fail", "denied"+handle), "failed failed -> denied"},
		{"a handler handles one", acting("fail", "fail"+regardless, "ok"+handle), "failed failed succeeded -> failed"},
		{"a criterion failed", "success = ['a']\n" + acting("fail;id = 'a'", "ok"+handle), "failed succeeded -> failed"},
		{"a criterion was skipped", "success = ['b']\n" + acting("ok", "ok;id = 'b'"+handle), "succeeded skipped -> failed"},
		{"a retry passes", acting("flaky;retries = 3"), "succeeded*3"},
		{"retries run out", acting("fail;retries = 3"), "failed*4 -> failed"},
		{"a denial is not retried", acting("denied;retries = 3"), "failed -> denied"},
		{"nor is a no", acting("ask;retries = 3"), "failed -> declined"},
		{"a no can be handled", "[[step]]\nconfirm = 'Go?'\n" + acting("ok", "ok"+handle), "failed skipped succeeded"},
		{"a timeout is a failure", acting("hang;timeout = '10ms';retries = 1"), "failed*2 -> limit"},
		{"and can be handled", acting("hang;timeout = '10ms'", "ok"+handle), "failed succeeded"},
		{"the run's time cannot", "limits.time = '10ms'\n" + acting("hang", "ok"+handle), "failed pending -> limit"},
		{"tries count as steps", "limits.steps = 3\n" + acting("flaky;retries = 3", "ok"), "succeeded*3 pending -> limit"},
		{"exactly enough steps", "limits.steps = 2\n" + acting("ok", "ok", "ok"+handle), "succeeded succeeded skipped"},
		{"tokens add up", "limits.tokens = 15\n" + ask + ask + ask, "succeeded succeeded pending -> limit"},
		{"expectations met", acting("ok;expect = { contains = 'one', lacks = 'six', matches = '^one t..$' }"), "succeeded"},
		{"contains unmet", acting("ok;expect.contains = 'six'"), "failed -> failed"},
		{"lacks unmet", acting("ok;expect.lacks = 'two'"), "failed -> failed"},
		{"matches unmet", acting("ok;expect.matches = '^two'"), "failed -> failed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBench(t, c.workflow)
			b.person.Reply = func(core.Request) core.Answer { return core.Answer{Choice: core.No} }
			b.wants("workflow.run", named(), c.want)
		})
	}
}

func TestPlaceholdersFillValuesOnlyAndOnce(t *testing.T) {
	b := newBench(t, `
inputs = { text = {}, other = { default = "hidden" }, n = { default = 2 } }
[[step]]
id = "a"
tool = "act"
args = { do = "ok", text = "{{ Inputs.Text }}" }
[[step]]
tool = "act"
args = { do = "ok", text = "{{{steps.a.output}}} {{steps.a.status}} {{.Go}} ${{ env.X }} {{{{inputs.n}}", count = "{{inputs.n}}" }`)
	const odd = `{{inputs.other}}", "do": "fail`
	b.wants("workflow.run", map[string]any{"name": "w", "inputs": map[string]any{"TEXT": odd, "n": " 3"}}, "succeeded succeeded")
	want := []actArgs{{"ok", odd, 0}, {"ok", "{" + odd + "} succeeded {{.Go}} ${{ env.X }} {{inputs.n}}", 3}}
	if diff := cmp.Diff(want, b.acts); diff != "" {
		t.Error(diff)
	}
	for _, inputs := range []string{`{}`, `{"text": "", "n": 1.5}`, `{"text": [], "n": 1}`, `{"text": "", "m": 1}`} {
		b.wants("workflow.run", map[string]any{"name": "w", "inputs": json.RawMessage(inputs)}, "-> usage")
	}
}

func TestWhatIsStoredIsMaskedAndCapped(t *testing.T) {
	const secret = "correct-horse-battery"
	b := newBench(t, `
[inputs.key]
[[step]]
id = "long"
tool = "act"
args = { do = "ok", text = "{{inputs.key}} ", count = 50000 }
[[step]]
confirm = "Go on?"
[[step]]
tool = "act"
args = { do = "ok", text = "{{steps.long.output}}" }`)
	b.Mask, b.Confirmer = mask.New(secret), core.Unattended{}
	given := map[string]any{"key": secret}
	b.wants("workflow.run", map[string]any{"name": "w", "inputs": given}, "succeeded waiting pending -> needs_confirmation")
	files, _ := filepath.Glob(b.Data.Path(runsFolder(b.Session) + "/*/*"))
	for _, name := range files {
		if raw, _ := os.ReadFile(name); strings.Contains(string(raw), secret) || len(raw) > maxValue {
			t.Errorf("%s has %d bytes, or the secret.", name, len(raw))
		}
	}
	b.Confirmer = b.person
	b.wants("workflow.resume", nil, "-> usage")
	b.wants("workflow.resume", map[string]any{"inputs": map[string]any{"key": "another"}}, "-> usage")
	b.wants("workflow.resume", map[string]any{"inputs": given}, "succeeded succeeded*2 failed -> too_large")
	if len(files) < 3 {
		t.Errorf("Only %v were stored.", files)
	}
}

func TestAResumedRunKeepsItsDefinitionAndItsTaint(t *testing.T) {
	b := newBench(t, acting("web", "ask"))
	b.write("policy.toml", "[[rule]]\nkind = 'web'\neffect = 'allow'")
	b.wants("workflow.approve", map[string]any{"name": "w", "allow": []string{"automation"}}, "")
	b.Confirmer = core.Unattended{}
	first := b.wants("workflow.run", named(), "succeeded waiting -> needs_confirmation")
	b.wants("workflow.resume", nil, "succeeded waiting*2 -> needs_confirmation")
	b.write("workflows/w.toml", acting("fail"))
	b.Confirmer = b.person
	if second := b.wants("workflow.resume", nil, "succeeded succeeded*3"); second.ID != first.ID || len(b.acts) != 2 {
		t.Errorf("Run %s went on as %s, having done %v.", first.ID, second.ID, b.acts)
	}
	b.wants("workflow.resume", map[string]any{"run": first.ID}, "succeeded succeeded*3 -> conflict")
}

func TestOnlyAPersonStartsOrSteersAWorkflow(t *testing.T) {
	b := newBench(t, "[[step]]\nconfirm = 'Go?'")
	b.Confirmer = core.Unattended{}
	b.wants("workflow.run", named(), "waiting -> needs_confirmation")
	for _, b.Origin = range []core.Origin{core.FromModel, core.FromWorkflow} {
		for _, operation := range []string{"run", "new", "save", "revoke"} {
			b.wants("workflow."+operation, named(), "-> denied")
		}
		for _, operation := range []string{"pause", "resume", "cancel"} {
			b.wants("workflow."+operation, nil, "-> denied")
		}
		b.wants("workflow.approve", map[string]any{"name": "w", "allow": []string{"write"}}, "-> denied")
	}
	for _, operation := range b.Registry {
		if operation.Tool != core.NotATool {
			t.Errorf("%s is a tool.", operation.Name)
		}
	}
}

func TestYesNeverAnswersForAStep(t *testing.T) {
	b := newBench(t, acting("ask"))
	b.Confirmer = core.Unattended{}
	for _, b.Yes = range []string{"workflow.run", "act"} {
		b.wants("workflow.run", named(), "waiting -> needs_confirmation")
	}
}

func TestAStepsOwnProfileStaysWithinTheWorkflows(t *testing.T) {
	b := newBench(t, "profile = 'outer'\nlimits.tokens = 100\n[[step]]\nagent = 'a'\n[[step]]\nagent = 'b'\nprofile = 'coder'")
	b.write("profiles/outer.toml", "limits.steps = 4")
	b.wants("workflow.run", named(), "succeeded succeeded")
	if last := b.opened[1]; last.Profile != "coder" || last.Limits.Steps != 4 || last.Limits.Tokens != 90 {
		t.Errorf("The second step asked for %+v.", last)
	}
	b.write("profiles/outer.toml", "deny = ['model']")
	b.write("workflows/w.toml", "profile = 'outer'\n[[step]]\nagent = 'b'\nprofile = 'coder'")
	b.wants("workflow.run", named(), "failed -> denied")
}
