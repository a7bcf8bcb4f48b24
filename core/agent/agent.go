// Package agent is the loop between a model and the pipeline: ask, act, repeat,
// within limits. A model's words carry no authority here: each call goes through
// core.Session.Do, and the receipt is built from what the executor did.
//
// The packages below it have one job each. turn.go puts them together, and loop.go runs them.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/agent/backend"
	"localagent/core/agent/briefing"
	"localagent/core/agent/budget"
	"localagent/core/agent/delegation"
	"localagent/core/agent/output"
	"localagent/core/agent/receipt"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/todo"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/picture"
	"localagent/core/profile"
	"localagent/core/settings"
	"localagent/core/trail"
)

// The limits of a run, unless a flag, the settings or a profile give others. Steps are not limited by default.
const (
	defaultTokens  = 5_000_000
	defaultTimeout = time.Hour
	// MaxTask is the longest task, in bytes.
	MaxTask = 1 << 20
)

// Agent is a model with its profile. It can take any number of turns.
type Agent struct {
	backend.Model
	// Profile narrows every turn, and TokenLimit bounds each. Both may be zero.
	Profile    *profile.Profile
	TokenLimit int
	// Open opens the model of a profile that work is delegated to. It may be nil.
	Open Opener
	// Auto has the model pick, for each turn, a profile to work under within Profile.
	// KeepsModel is set when the person named the model, which that profile then cannot replace.
	Auto, KeepsModel bool
}

// New returns an agent for a model.
func New(client *model.Client, configured settings.Settings) *Agent {
	return &Agent{Model: backend.Model{Client: client, Settings: configured}}
}

// Overrides are what a caller wants other than the settings say. Zero values leave them.
type Overrides struct {
	Provider, BaseURL, Model string
	MaxSteps                 int
	Timeout                  string
	settings.Tuning
	Profile string
	// Limits hold on top of the profile's own.
	Limits profile.Limits
}

// Opener turns the settings and overrides into an agent. Front ends are handed
// one, so that they need not know any provider.
type Opener func(context.Context, *core.Session, Overrides) (*Agent, error)

// Task is one thing to do.
type Task struct {
	Text string
	// Input is piped text. It is data, so no file that it names is attached.
	Input string
	// Shared is what the person did since the last turn, such as a command with its output. It is cut to fit.
	Shared []string
	// Files are attached to the task, as are those that its text names.
	Files []string
	// Folder is the person's current one, where a name in Text is looked for first. It may be empty.
	Folder string
	// Images were pasted or piped, and are in no file of the project.
	Images []picture.File
	// Lines, if set, are the first and last that the person selected in the first of Files.
	Lines [2]int
	// Verify names a project command that must pass in the end.
	Verify string
	// OutputSchema, if set, is what the answer must fit.
	OutputSchema *output.Schema
	// Attempts, if set, has any model repair what Verify finds, with up to so many candidates.
	Attempts int
	// Plan asks for steps, files and risks, and allows reading only.
	Plan bool
	// Todo offers the to-do list, also where no profile or rule turns it on.
	Todo bool
	// Inbox, if set, returns the messages that the person has sent since it was last called.
	Inbox func() []string
	// News comes before the task, and says what has become of the model's earlier work.
	News string
	// Finish, if set, runs when the model is done and before the receipt is made. It gets
	// the run's failure, or nil, and returns the one that stands.
	Finish func(context.Context, *core.Session, error) error
}

// Outcome is the result of a run.
type Outcome struct {
	Answer string `json:"answer"`
	// Output is the answer as JSON, if the task has a schema and the answer fits it.
	Output json.RawMessage `json:"output,omitempty"`
	// Changes are the ids of the changes that were applied or are pending.
	Changes      []string        `json:"changes"`
	Receipt      receipt.Receipt `json:"receipt"`
	Run          string          `json:"run"`
	Conversation string          `json:"conversation"`
	Plan         *todo.Plan      `json:"plan,omitempty"`
	Spent        budget.Spent    `json:"-"`
}

func (o *Outcome) Text() string { return o.Answer }

// AddCost counts in an earlier turn of the same run, if there was one.
func (o *Outcome) AddCost(earlier *Outcome) {
	if earlier == nil {
		return
	}
	total := budget.Budget{Spent: o.Spent}
	total.Charge(earlier.Spent)
	o.Spent, o.Receipt.Seconds = total.Spent, o.Receipt.Seconds+earlier.Receipt.Seconds
	o.Receipt.CachedTokens, o.Receipt.Attempts = total.CachedTokens, slices.Concat(earlier.Receipt.Attempts, o.Receipt.Attempts)
	o.Receipt.Steps, o.Receipt.PromptTokens, o.Receipt.ReplyTokens = total.Steps, total.PromptTokens, total.ReplyTokens
}

// Operations returns what a run itself needs. Each run binds its own to-do list and sub-agents.
func Operations() []core.Operation {
	return []core.Operation{todo.Operation(nil), delegation.Operation(nil), retrieval.ImageOperation()}
}

// Admit says why no run can start, before any model server is looked for.
func Admit(ctx context.Context, s *core.Session) error {
	if state := s.Authority(); state.Approved && !state.Stopped && state.Broken == "" {
		return nil
	}
	// The pipeline words the refusal, and records it.
	_, err := s.Do(ctx, retrieval.SearchOperation, retrieval.Query{PathsOnly: true})
	return err
}

// Run takes one turn of a conversation. The session must have a Run. Once the
// model has been asked, there is an outcome even beside an error.
func (a *Agent) Run(ctx context.Context, s *core.Session, conversation *history.Conversation, task Task) (*Outcome, error) {
	task.Text = strings.TrimSpace(task.Text)
	if task.Text == "" {
		return nil, fault.New(fault.Usage, "The task is empty.").WithHint(`Say what to do: localagent run "make the failing test pass"`)
	}
	s, recorder := trail.Begin(a.Profile.Narrow(s), trail.Opening{Task: task.Text, Conversation: conversation.ID, Model: a.Client.Model})
	defer recorder.Close()
	t := newTurn(a, s, conversation, task)
	defer t.stopClocks()
	timed, l, err := t.begin(ctx)
	if err != nil {
		recorder.End("", "", nil, err)
		return nil, err
	}
	err = l.run(timed)
	var structured json.RawMessage
	if err == nil && task.OutputSchema != nil {
		structured, err = l.conform(timed, task.OutputSchema)
	}
	if task.Finish != nil {
		err = task.Finish(ctx, t.model.Session, err)
	}
	if err != nil {
		err = s.Masked(err)
	}
	outcome := t.outcome(l.answer, err)
	if structured != nil {
		// The check of quotations may have marked the answer, which would spoil the JSON.
		outcome.Answer, outcome.Output = string(structured), structured
	}
	recorder.End(outcome.Receipt.Ended, outcome.Answer, outcome.Receipt, err)
	t.save(timed, outcome.Receipt)
	return outcome, err
}

// Compact replaces what the model sees of a conversation by a summary, and
// returns the estimated tokens before and after.
func (a *Agent) Compact(ctx context.Context, s *core.Session, conversation *history.Conversation) (before, after int, err error) {
	if len(conversation.Context()) == 0 {
		return 0, 0, nil
	}
	if err := a.Learn(ctx, s); err != nil {
		return 0, 0, err
	}
	before, after, err = compactor(a.caller(s, conversation), "").All(ctx)
	if after == before {
		return before, after, err
	}
	conversation.Seen.Forget()
	return before, after, conversation.Save(s)
}

func (a *Agent) caller(s *core.Session, conversation *history.Conversation) *backend.Caller {
	limits := profile.Limits{
		Steps: a.Settings.MaxSteps, Time: cmp.Or(a.Settings.Timeout, defaultTimeout.String()), Tokens: cmp.Or(a.TokenLimit, defaultTokens),
	}
	return &backend.Caller{Model: &a.Model, Session: s, Budget: &budget.Budget{Limits: limits}, Conversation: conversation}
}

func compactor(c *backend.Caller, task string) window.Compactor {
	return window.Compactor{
		Window: &c.Window, Conversation: c.Conversation, Task: task, Keep: todo.Latest,
		Reminder: func() string { return briefing.SkillsLoaded(c.Conversation) + todo.Reminder(c.Conversation.Todo) },
		Ask: func(ctx context.Context, system, user string, limit int) (string, error) {
			summary, err := c.Ask(ctx, c.Brief(system, user, limit))
			return c.Session.Mask.Text(summary), err
		},
	}
}

// withModel returns an agent for another model on the same server, or with "" for the same.
func (a *Agent) withModel(name string) *Agent {
	other := *a
	other.Next, other.Auto = nil, false
	other.Rename(name)
	return &other
}

// openWorker opens a profile's model as a sub-agent. One that names no server works on this one's.
func (a *Agent) openWorker(ctx context.Context, s *core.Session, p *profile.Profile, limits profile.Limits) (delegation.Worker, error) {
	child := a.withModel(p.Model)
	if p.Provider != "" || len(p.Fallbacks) > 0 {
		if a.Open == nil {
			return nil, fault.New(fault.Config, "The profile %s has a model server of its own, which this run cannot open.", p.Name).
				WithHint("Use another profile.")
		}
		var err error
		child, err = a.Open(ctx, s, Overrides{Profile: p.Name})
		if err != nil {
			return nil, err
		}
	}
	limits = limits.Within(p.Limits)
	child.Profile, child.Bare = p, a.Bare
	child.Settings.MaxSteps, child.Settings.Timeout, child.TokenLimit = limits.Steps, limits.Time, limits.Tokens
	return func(ctx context.Context, s *core.Session, conversation *history.Conversation, task string) (*delegation.Result, error) {
		outcome, err := child.Run(ctx, s, conversation, Task{Text: task})
		if outcome == nil {
			return nil, err
		}
		return &delegation.Result{Answer: outcome.Answer, Receipt: outcome.Receipt, Spent: outcome.Spent}, err
	}, nil
}
