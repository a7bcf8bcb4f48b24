package peerserve

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"localagent/core"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/text"
	"localagent/policy"
)

// executor makes a run of each A2A task, and a conversation of each A2A context.
type executor struct {
	// life ends with the server. The library lets a task outlive its request.
	life    context.Context
	engine  *engine.Engine
	spec    engine.RunSpec
	running sync.WaitGroup

	mu sync.Mutex
	// conversations are by the context's id. One is nil while a task is using it.
	conversations map[string]*history.Conversation
}

func newExecutor(life context.Context, e *engine.Engine, spec engine.RunSpec) *executor {
	// A read-only run could otherwise still use the user's notes, web access and MCP servers.
	projectOnly := policy.Layer{Name: "peer serve"}
	for _, kind := range []policy.Kind{policy.MemoryRead, policy.Web, policy.MCP} {
		rule := policy.Rule{ID: "peer-serve", Kind: kind, Effect: policy.Deny, Reason: "A peer's task can only read the project."}
		projectOnly.Rules = append(projectOnly.Rules, rule)
	}
	s := spec.Session.As(core.FromPeer)
	s.Confirmer, s.Narrowing = core.Unattended{}, append(slices.Clip(s.Narrowing), projectOnly)
	spec.Session, spec.ReadOnly, spec.Untrusted = s, true, true
	return &executor{life: life, engine: e, spec: spec, conversations: map[string]*history.Conversation{}}
}

// Execute reports every failure as the task's, since the library would hide an error's words.
func (e *executor) Execute(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		if task.StoredTask == nil && !yield(a2a.NewSubmittedTask(task, task.Message), nil) {
			return
		}
		if !yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateWorking, nil), nil) {
			return
		}
		answer, err := e.run(ctx, task)
		if answer != "" && !yield(a2a.NewArtifactEvent(task, a2a.NewTextPart(answer)), nil) {
			return
		}
		if err == nil {
			yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCompleted, nil), nil)
			return
		}
		failure := e.spec.Session.Masked(err)
		why := a2a.NewMessageForTask(a2a.MessageRoleAgent, task, a2a.NewTextPart(strings.TrimSpace(failure.Message+" "+failure.Hint)))
		yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateFailed, why), nil)
	}
}

// Cancel only reports the new state, upon which the library ends the context of Execute.
func (e *executor) Cancel(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCanceled, nil), nil)
	}
}

func (e *executor) run(ctx context.Context, task *a2asrv.ExecutorContext) (answer string, err error) {
	spec := e.spec
	spec.Text, err = textOf(task.Message)
	if err != nil {
		return "", err
	}
	spec.History, err = e.take(task.ContextID)
	if err != nil {
		return "", err
	}
	defer e.release(task.ContextID, spec.History)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.life, cancel)()
	// The terminal gets one line for a task, since those of several would mingle.
	s := *spec.Session
	s.Observe, spec.Session = nil, &s
	e.spec.Session.Notice("A peer asks: %s", text.Shorten(text.OneLine(s.Mask.Text(spec.Text)), 200, "..."))
	outcome, err := e.engine.Run(ctx, spec, nil)
	if outcome == nil {
		return "", err
	}
	return outcome.Answer, err
}

func textOf(message *a2a.Message) (string, error) {
	var lines []string
	for _, part := range message.Parts {
		if part == nil {
			continue
		}
		content, isText := part.Content.(a2a.Text)
		if !isText {
			return "", fault.New(fault.Invalid, "Only text is taken.").WithHint("Put the whole task in text parts.")
		}
		lines = append(lines, string(content))
	}
	return strings.Join(lines, "\n"), nil
}

// take gives a task its context's conversation, which it must release.
func (e *executor) take(id string) (*history.Conversation, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	conversation, known := e.conversations[id]
	switch {
	case e.life.Err() != nil:
		return nil, context.Cause(e.life)
	case !known:
		conversation = history.New(e.spec.Session.Now())
		conversation.FromPeer = true
	case conversation == nil:
		return nil, fault.New(fault.Conflict, "Another task of this context is under way.").WithHint("Wait for it, or use another context.")
	}
	e.conversations[id] = nil
	e.running.Add(1)
	return conversation, nil
}

func (e *executor) release(id string, conversation *history.Conversation) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.conversations[id] = conversation
	e.running.Done()
}

// wait is for when life has ended. The lock lets a task that is just starting be counted first.
func (e *executor) wait() {
	e.mu.Lock()
	clear(e.conversations)
	e.mu.Unlock()
	e.running.Wait()
}
