// Package agent is the loop between a model and the pipeline. A model's words
// carry no authority here: each call goes through core.Session.Do, and the
// receipt is built from what the executor did.
package agent

import (
	"cmp"
	"context"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/profile"
	"localagent/core/seen"
	"localagent/core/settings"
	"localagent/core/trail"
	"localagent/policy"
)

// The limits of a run, unless the settings or flags give others.
const (
	defaultSteps   = 25
	defaultTimeout = time.Hour
	// MaxTask is the longest task, in bytes.
	MaxTask = 1 << 20
)

// Agent is a model with its settings. It can take any number of turns.
type Agent struct {
	Client   *model.Client
	Settings settings.Settings
	// Bare turns the harness's help off, to measure it: native calls only,
	// with no repair, correction, outline or attached files.
	Bare bool
	// Profile narrows every turn, and TokenLimit bounds each. Next opens the model
	// to use when this one's server has failed. All three may be zero.
	Profile    *profile.Profile
	TokenLimit int
	Next       func(ctx context.Context, s *core.Session, failure error) (*Agent, error)

	// Open opens the model of a profile that work is delegated to. It may be nil.
	Open Opener
	// Auto has the model pick, for each turn, a profile to work under within Profile.
	// KeepsModel is set when the person named the model, which that profile then cannot replace.
	Auto, KeepsModel bool

	// What was learnt about the model, on the first turn.
	window, replyTokens int
	setsWindow, small   bool
	mode                toolMode
	// density is how many real tokens there are to an estimated one.
	density float64
}

// Task is one thing to do.
type Task struct {
	Text string
	// Files are attached to the task, as are those that its text names.
	Files []string
	// Lines, if set, are the first and last that the person selected in the first of Files.
	Lines [2]int
	// Verify names a project command that must pass in the end.
	Verify string
	// Plan asks for steps, files and risks, and allows reading only.
	Plan bool
	// Todo offers the to-do list, also where no profile or rule turns it on.
	Todo bool
}

// ReadOnly is the narrowing that leaves a session nothing but reading.
func ReadOnly() policy.Layer {
	layer := policy.Layer{Name: "--read-only", ReadOnlyMCP: true}
	for _, kind := range []policy.Kind{policy.Write, policy.Delete, policy.Command, policy.GitCheckpoint,
		policy.MemoryWrite, policy.MemorySuggest, policy.Automation, policy.Exec} {
		layer.Rules = append(layer.Rules, policy.Rule{ID: "read-only", Kind: kind, Effect: policy.Deny, Reason: "This run is read-only."})
	}
	return layer
}

// Admit says why no run can start, before any model server is looked for.
func Admit(ctx context.Context, s *core.Session) error {
	if state := s.Authority(); state.Approved && !state.Stopped && state.Broken == "" {
		return nil
	}
	// The pipeline words the refusal, and records it.
	_, err := s.Do(ctx, outlineOperation, struct{}{})
	return err
}

// Run takes one turn of a conversation. The session must have a Run. Once the
// model has been asked, there is an outcome even beside an error.
func (a *Agent) Run(ctx context.Context, s *core.Session, conversation *history.Conversation, task Task) (*Outcome, error) {
	if task.Text = strings.TrimSpace(task.Text); task.Text == "" {
		return nil, fault.New(fault.Usage, "The task is empty.").WithHint(`Say what to do: localagent run "make the failing test pass"`)
	}
	s, recorder := trail.Begin(a.Profile.Narrow(s), trail.Opening{Task: task.Text, Conversation: conversation.ID, Model: a.Client.Model})
	conversation.Seen = cmp.Or(conversation.Seen, &seen.Files{})
	person := *s
	if task.Plan {
		person.Narrowing = append([]policy.Layer{ReadOnly()}, s.Narrowing...)
	}
	t := &turn{Agent: a, person: &person, role: a.Profile, limits: a.limits(), conversation: conversation, task: task, started: time.Now()}
	if s.Agent != "" {
		t.inherited = len(s.Run.Deeds().Changes)
	}
	ctx, stopClock := t.timed(ctx)
	defer stopClock()
	t.inheritSources()
	if a.Auto {
		if err := t.chooseProfile(ctx); err != nil {
			recorder.End("", "", nil, err)
			return nil, err
		}
		// The profile that was picked may allow less time.
		ctx, stopClock = t.timed(ctx)
		defer stopClock()
	}
	ctx = context.WithValue(ctx, turnKey{}, t)
	if err := t.begin(ctx); err != nil {
		recorder.End("", "", nil, err)
		return nil, err
	}
	err := t.loop(ctx)
	// A model that goes round in circles after an unanswered question is not what has to be mended.
	if t.unconfirmed != nil && (err == nil || fault.Is(err, fault.Limit) && ctx.Err() == nil) {
		err = t.unconfirmed
	}
	if err != nil {
		err = s.Masked(err)
	}
	outcome := t.outcome(err)
	t.checkSources(outcome)
	recorder.End(outcome.Receipt.Ended, outcome.Answer, outcome.Receipt, err)
	conversation.Edited = conversation.Edited || t.applied() > 0
	conversation.Turns = append(conversation.Turns, t.summary(outcome.Receipt))
	t.dropForgottenNotes(ctx)
	if err := conversation.Save(s); err != nil {
		s.Notice("The conversation was not stored: %v", err)
	}
	return outcome, err
}

func (a *Agent) limits() profile.Limits {
	return profile.Limits{Steps: cmp.Or(a.Settings.MaxSteps, defaultSteps), Time: cmp.Or(a.Settings.Timeout, defaultTimeout.String()), Tokens: a.TokenLimit}
}

// timed starts a clock for the turn's time limit, and gives the model the person's
// session as it then is.
func (t *turn) timed(ctx context.Context) (_ context.Context, stop func()) {
	ctx, clock := startClock(ctx, t.limits.Duration(), t.person.Confirmer)
	t.person.Confirmer = clock
	t.model = t.person.As(core.FromModel)
	t.model.Seen = t.conversation.Seen
	return ctx, clock.stop
}
