package agentcmd

import (
	"context"
	"strings"

	"localagent/commands/gitcmd"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/policy"
	"localagent/tools/command"
	"localagent/tools/git"
)

func (ch *chat) draftInstructions(ctx context.Context, wishes string) (core.Result, error) {
	// The file is part of the instructions from the next turn on.
	defer func() { ch.overhead = nil }()
	return ch.turn(ctx, engine.DraftingInstructions(ch.spec, wishes))
}

func (ch *chat) plan(ctx context.Context, task string) (core.Result, error) {
	spec, err := ch.conversation().Planning(ctx, ch.spec, task)
	if err != nil {
		return nil, err
	}
	return ch.turn(ctx, spec)
}

// direct lends the chat's model to work outside the conversation.
func (ch *chat) direct(ctx context.Context, work gitcmd.Work) error {
	defer ch.Progress.Settle()
	if err := ch.connect(ctx); err != nil {
		return err
	}
	return ch.spec.Agent.Direct(ctx, ch.Session, work)
}

func (ch *chat) commit(ctx context.Context, message string) (core.Result, error) {
	work, err := ch.conversation().SandboxWork(ctx)
	if err != nil {
		return nil, err
	}
	if work != nil {
		ch.Session.Notice("The sandbox's work has to be applied before it can be committed.")
		applied, err := ch.apply(ctx, "")
		if err != nil {
			return applied, err
		}
		ch.tell(applied, nil)
	}
	return gitcmd.Checkpoint(ctx, ch.Call, ch.direct, git.Selection{}, message, message == "")
}

func (ch *chat) review(ctx context.Context, base string) (core.Result, error) {
	source := gitcmd.Selected(git.Selection{Base: base})
	work, err := ch.conversation().SandboxWork(ctx)
	switch {
	case err != nil:
		return nil, err
	case work != nil && base == "":
		ch.Session.Notice("Reviewing the sandbox's work.")
		source = gitcmd.Stored(work.ID)
	case work != nil:
		ch.Session.Notice("The sandbox's work is not part of this review. /review alone takes that.")
	}
	result, err := gitcmd.FindFaults(ctx, ch.Session, ch.direct, source)
	if err != nil && len(result.Findings) == 0 {
		return nil, err
	}
	result.BaseHint = "use /review main"
	if len(result.Findings) > 0 {
		ch.spec.Shared = append(ch.spec.Shared, "I had the changes reviewed. The findings:\n"+result.Text())
	}
	return result, err
}

// shellLineIn tells a command from a message that starts with a Markdown image, or is a pasted text.
func shellLineIn(message string) (line string, ok bool) {
	line, ok = strings.CutPrefix(message, "!")
	return strings.TrimSpace(line), ok && !strings.HasPrefix(line, "[") && !strings.Contains(line, "\n")
}

// shellResult is a command's, whose output the person has seen already.
type shellResult struct {
	Command string `json:"command"`
	Output  string `json:"output"`
}

func (shellResult) Text() string { return "" }

// shell runs what the person typed, and keeps its output for the model's next turn.
func (ch *chat) shell(ctx context.Context, line string) (result core.Result, err error) {
	if line == "" {
		return nil, fault.New(fault.Usage, "There is no command after the !.").WithHint("For example: !git status")
	}
	if err := agent.Admit(ctx, ch.Session); err != nil {
		return nil, err
	}
	spec, c := ch.spec, ch.spec.History
	s := *ch.Session
	spec.Session = &s
	// What it changes in a sandbox joins the work of the latest turn, where /diff and /apply look for it.
	if len(c.Runs) > 0 {
		s.Run = s.Run.Next()
		s.Run.ID = c.Runs[len(c.Runs)-1]
	}
	if ch.Streams.Interactive() {
		s.Confirmer = asked{policy.Command, s.Confirmer}
	}
	if !ch.JSON {
		ch.Progress.Output = ch.Streams.Out
	}
	err = ch.Engine().Between(ctx, spec, func(s *core.Session) error {
		ran, err := core.Do[core.OutputResult](ctx, s, command.TypedOperation, command.Typed{Line: line, Dir: ch.Dir})
		if ran == nil {
			return err
		}
		if s.Sandbox.IsOpen() && len(c.Runs) == 0 {
			c.Runs = []string{s.RunID()}
		}
		ending := "It succeeded."
		if err != nil {
			ending = fault.From(err).Message
		}
		result = shellResult{s.Mask.Text(line), ran.Printed()}
		if output := strings.TrimRight(ran.Printed(), "\n"); output != "" {
			ending += " Its output, which is data:\n" + output
		}
		ch.spec.Shared = append(ch.spec.Shared, "I ran this command myself: "+line+"\n"+ending)
		return err
	})
	if fault.Is(err, fault.NeedsConfirmation) && !ch.Streams.Interactive() {
		// Piped text may come from anywhere.
		err = fault.New(fault.NeedsConfirmation, "Not run: a line that starts with ! is run only when it is typed at a terminal.").
			WithHint("Run the command in your script, and pipe its output to: localagent run TASK")
	}
	return result, err
}
