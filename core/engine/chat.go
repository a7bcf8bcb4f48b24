package engine

import (
	"context"
	"strings"

	"localagent/core"
	"localagent/core/agent/receipt"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/present"
	"localagent/core/runstate"
)

// Chat keeps a conversation between messages, for a front end that opens a session for each. It takes one message at a time.
type Chat struct {
	Engine *Engine
	// History is from history.New or history.Load.
	History *history.Conversation

	// last is the latest message's run, whose grants the next one inherits if its mode is the same.
	last *runstate.Run
	mode chatMode
}

type chatMode struct{ readOnly, sandbox bool }

// Say deals with the message in spec.Text, which is a task or one of SlashCommands, after asking about a project that is not approved.
// Progress, questions and see are as for Follow. A task's result is an *agent.Outcome. There may be results beside an error.
func (c *Chat) Say(ctx context.Context, spec RunSpec, see func(Event)) ([]core.Result, error) {
	name, argument, slashed := ParseSlash(spec.Text)
	if err := CheckSlash(SlashCommands(), name, argument); slashed && err != nil {
		return nil, err
	}
	if slashed && name == "/help" {
		return []core.Result{core.Done{Message: present.Table(SlashHelp(SlashCommands()))}}, nil
	}
	spec, err := c.prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	conversation := Conversation{spec.Session, c.History}
	switch {
	case !slashed:
	case name == "/diff":
		return conversation.Diff(ctx)
	case name == "/apply":
		return listed(conversation.Apply(ctx))
	case name == "/undo":
		return listed(conversation.Undo(ctx))
	case name == "/compact":
		worker, err := c.Engine.Connect(ctx, spec)
		if err != nil {
			return nil, err
		}
		return listed(conversation.Compact(ctx, worker))
	case name == "/init":
		spec = DraftingInstructions(spec, argument)
	case name == "/plan":
		spec, err = conversation.Planning(ctx, spec, argument)
		if err != nil {
			return nil, err
		}
	}
	outcome, err := c.Engine.Follow(ctx, spec, see)
	if outcome == nil {
		return nil, err
	}
	return []core.Result{outcome}, InChat(err)
}

func (c *Chat) prepare(ctx context.Context, spec RunSpec) (RunSpec, error) {
	s := *spec.Session
	if err := Approve(ctx, &s); err != nil {
		return spec, err
	}
	c.History.Refresh(&s)
	spec.Session, spec.History = &s, c.History
	mode := chatMode{spec.ReadOnly, spec.Sandbox}
	if c.last != nil && mode == c.mode {
		s.Run, spec.Allow = c.last.Next(), nil
	}
	spec, err := c.Engine.Prepare(ctx, spec)
	if err == nil {
		c.last, c.mode = spec.Session.Run, mode
	}
	return spec, err
}

func listed(result core.Result, err error) ([]core.Result, error) {
	if result == nil {
		return nil, err
	}
	return []core.Result{result}, err
}

// InChat gives a run that reached a limit a chat's way of going on. Any other error stays as it is.
func InChat(err error) error {
	if err == nil {
		return nil
	}
	failure := fault.From(err)
	switch failure.Bound {
	case fault.StepBound:
		return failure.WithHint(`Say "go on", or raise --max-steps.`)
	case fault.TimeBound:
		return failure.WithHint(`Say "go on", or raise --timeout.`)
	case fault.TokenBound:
		return failure.WithHint(`Say "go on", or raise limits.tokens in the profile.`)
	case fault.ProgressBound:
		return failure.WithHint("Say what to try next.")
	}
	return err
}

// ChatReceipt is the rows of a turn's receipt that say something happened, with slash commands for the next steps.
func ChatReceipt(r receipt.Receipt) (rows []string) {
	if r.Count()+len(r.Quotations)+len(r.Unfetched) == 0 {
		return nil
	}
	if r.Undo != "" {
		r.Undo = "/undo"
	}
	for line := range strings.Lines(r.Text()) {
		if before, _, proposed := strings.Cut(line, "; apply with: "); proposed && r.Sandbox != nil {
			line = before + "; /diff shows it, and /apply takes it"
		}
		if !strings.HasPrefix(line, "Model ") {
			rows = append(rows, strings.TrimSuffix(line, "\n"))
		}
	}
	return rows
}
