package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/policy"
)

// Conversation has what a person can do to a conversation between its turns.
type Conversation struct {
	Session *core.Session
	History *history.Conversation
}

// LatestChanges returns those of the last turn that has any with one of the statuses, oldest first.
func (c Conversation) LatestChanges(ctx context.Context, statuses ...string) ([]changeset.Summary, error) {
	if len(c.History.Runs) == 0 {
		return nil, nil
	}
	listed, err := core.Do[changeset.Listing](ctx, c.Session, "change.list", nil)
	if err != nil {
		return nil, err
	}
	byRun := map[string][]changeset.Summary{}
	for _, change := range slices.Backward(listed.Changes) {
		if slices.Contains(statuses, change.Status) {
			byRun[change.Run] = append(byRun[change.Run], change)
		}
	}
	for _, run := range slices.Backward(c.History.Runs) {
		if len(byRun[run]) > 0 {
			return byRun[run], nil
		}
	}
	return nil, nil
}

// SandboxWork is the pending change that holds the work of the conversation's sandbox, or nil.
func (c Conversation) SandboxWork(ctx context.Context) (*changeset.Outcome, error) {
	pending, err := c.LatestChanges(ctx, "pending")
	if err != nil || len(pending) == 0 {
		return nil, err
	}
	change, err := core.Do[*changeset.Outcome](ctx, c.Session, "change.show", map[string]any{"id": pending[0].ID})
	if err != nil || change.Review == nil {
		return nil, err
	}
	return change, nil
}

// Diff gives a *changeset.Outcome for each of the latest changes, or one result that says there is none.
func (c Conversation) Diff(ctx context.Context) (shown []core.Result, err error) {
	latest, err := c.LatestChanges(ctx, "applied", "pending")
	if err == nil && len(latest) == 0 {
		return []core.Result{core.Done{Message: "This conversation has no change to show."}}, nil
	}
	for _, change := range latest {
		result, err := c.Session.Do(ctx, "change.show", map[string]any{"id": change.ID})
		if err != nil {
			return shown, err
		}
		shown = append(shown, result)
	}
	return shown, err
}

// Apply asks about the work in the sandbox, or what the latest turn proposed.
func (c Conversation) Apply(ctx context.Context) (core.Result, error) {
	latest, err := c.LatestChanges(ctx, "pending")
	if err != nil {
		return nil, err
	} else if len(latest) == 0 {
		return core.Done{Message: "This conversation has no change to apply."}, nil
	}
	// The change stays its own turn's, for Undo to find.
	s := *c.Session
	s.Run, s.ProposeOnly = s.Run.Next(), false
	s.Run.ID = latest[0].Run
	return s.Do(ctx, "change.apply", map[string]any{"id": latest[0].ID})
}

// Undo takes back the latest turn's changes, and tells the model.
func (c Conversation) Undo(ctx context.Context) (core.Result, error) {
	latest, err := c.LatestChanges(ctx, "applied")
	if err != nil {
		return nil, err
	} else if len(latest) == 0 {
		return core.Done{Message: "This conversation has no change to undo."}, nil
	}
	result, err := core.Do[*changeset.Outcome](ctx, c.Session, "change.undo", map[string]any{"run": latest[0].Run})
	if err != nil {
		return nil, err
	}
	// Otherwise the model would go on editing text that is no longer there.
	var paths []string
	for _, file := range result.Files {
		paths = append(paths, file.Path)
	}
	c.History.CloseTurn()
	note := fmt.Sprintf("I undid your last edits to %.500s. Read a file again before you edit it.", strings.Join(paths, ", "))
	c.History.Add(model.Message{Role: model.User, Content: c.Session.Mask.Text(note), Harness: true},
		model.Message{Role: model.Assistant, Content: "Understood.", Harness: true})
	return result, c.History.Save(c.Session)
}

// Compact has a model replace what it sees of the conversation by a summary.
func (c Conversation) Compact(ctx context.Context, worker *agent.Agent) (core.Result, error) {
	switch before, after, err := worker.Compact(ctx, c.Session, c.History); {
	case err != nil:
		return nil, err
	case after < before:
		return core.Done{Message: fmt.Sprintf("Compacted from about %d tokens to %d.", before, after)}, nil
	}
	return core.Done{Message: "The conversation is already as short as its summary would be."}, nil
}

// Planning makes a spec ask for the plan of a task. The model reads the conversation's sandbox, if that holds work.
func (c Conversation) Planning(ctx context.Context, spec RunSpec, task string) (RunSpec, error) {
	if task == "" {
		return spec, fault.New(fault.Usage, "/plan needs a task.").WithHint("For example: /plan move the cache to Redis")
	}
	work, err := c.SandboxWork(ctx)
	spec.Text, spec.Plan, spec.Verify, spec.Attempts = task, true, "", 0
	// A read-only run cannot open it, and reads the project.
	inSandbox := work != nil && c.Session.Authority().Decide(openAction()).Effect != policy.Deny
	spec.Sandbox, spec.KeepsSandbox = inSandbox, inSandbox
	return spec, err
}

// initTask starts with a line that serves as the conversation's title.
const initTask = `Write AGENTS.md for this project.
It tells a coding agent how to work here. First read the README, the build and test files, and a few source files.
If there is an AGENTS.md or a CLAUDE.md already, keep what is still true of it.
In at most 60 lines say what the project is, the exact commands to build, lint, run all tests and run one test, where things are, ` +
	`and the conventions that the code follows. Say only what you have seen, and leave out general advice.`

// DraftingInstructions makes a spec ask for an AGENTS.md.
func DraftingInstructions(spec RunSpec, wishes string) RunSpec {
	spec.Text, spec.Verify, spec.Attempts = strings.TrimSpace(initTask+"\n"+wishes), "", 0
	return spec
}

// Transcript is a conversation as its person saw it: without what the harness said, and with each task apart from what was attached to it.
func Transcript(c *history.Conversation) (messages []model.Message) {
	const label = "\n\nTask: "
	turns := c.Turns
	for _, message := range c.Messages {
		switch {
		case message.Harness:
			continue
		case message.Role != model.User:
		case len(turns) > 0 && (message.Content == turns[0].Task || strings.HasSuffix(message.Content, label+turns[0].Task)):
			message.Content, turns = turns[0].Task, turns[1:]
		case strings.Contains(message.Content, label):
			// A turn that was killed left no record of its task.
			message.Content = message.Content[strings.LastIndex(message.Content, label)+len(label):]
		}
		messages = append(messages, message)
	}
	return messages
}
