package lsp

import (
	"context"
	"fmt"
	"os"
	"strings"

	"go.lsp.dev/protocol"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/profile"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/lsp/internal/location"
	"localagent/policy"
)

// run is the command line's run, with the person's place in the editor added to the task.
func (j *job) run(ctx context.Context, args arguments) (core.Result, error) {
	s := j.session
	switch {
	case strings.TrimSpace(args.Task) == "":
		return nil, fault.New(fault.Usage, "The task is empty.").WithHint(`Say what to do: {"task": "make the failing test pass"}`)
	case len(args.Task) > agent.MaxTask:
		return nil, store.TooLarge("The task", agent.MaxTask)
	}
	if err := agent.Admit(ctx, s); err != nil {
		return nil, err
	}
	if s.Run = core.NewRun(); args.ReadOnly {
		s.Narrowing = append(s.Narrowing, profile.ReadOnly())
	}
	conversation, err := j.conversation(args.Conversation)
	if err != nil {
		return nil, err
	}
	worker, err := j.Open(ctx, s, agent.Wish{Profile: args.Profile})
	if err != nil {
		return nil, err
	}
	task, err := taskOf(ctx, worker.Profile.Narrow(s).As(core.FromModel), args)
	if err != nil {
		return nil, err
	}
	j.mu.Lock()
	j.lastRun = status{Provider: worker.Client.Label, Model: worker.Client.Model}
	j.mu.Unlock()
	j.wake()
	outcome, err := worker.Run(ctx, s, conversation, task)
	if outcome == nil {
		return nil, err
	}
	if j.stream == "" && ctx.Err() == nil {
		j.showAnswer(ctx, outcome)
	}
	return outcome, err
}

func taskOf(ctx context.Context, model *core.Session, args arguments) (agent.Task, error) {
	task := agent.Task{Text: args.Task}
	path, isFile := location.Here.Path(args.URI)
	if info, err := os.Stat(path); !isFile || err == nil && info.IsDir() {
		return task, nil
	}
	if task.Files = []string{path}; args.Range == nil {
		return task, nil
	}
	// The selection is read as the model would read it, so the policy and the mask apply.
	first, last := linesOf(*args.Range)
	selected, err := core.Do[core.PlainResult](ctx, model, "read_file", object{"path": path, "start_line": first + 1, "end_line": last + 1})
	if fault.Is(err, fault.Invalid) {
		return task, nil // the cursor is past the last line
	} else if err != nil {
		return task, err
	}
	task.Lines = [2]int{first + 1, last + 1}
	task.Text += fmt.Sprintf("\n\nThe selection is lines %d to %d of %s:\n%s", first+1, last+1, model.Project.Named(policy.Read, path).Target, selected.Plain())
	return task, nil
}

// linesOf leaves out a last line that a range only touches.
func linesOf(r protocol.Range) (first, last int) {
	first, last = int(r.Start.Line), int(r.End.Line)
	if last > first && r.End.Character == 0 {
		last--
	}
	return min(first, last), max(first, last)
}

func (j *job) conversation(id string) (*history.Conversation, error) {
	if id == "" {
		return history.New(j.session.Now()), nil
	}
	id, err := history.Resolve(j.session, id)
	if err != nil {
		return nil, err
	}
	return history.Load(j.session, id)
}

// showAnswer opens a long answer as plain text: Markdown could load images.
func (j *job) showAnswer(ctx context.Context, outcome *agent.Outcome) {
	const longestMessage = 600
	answer, receipt := outcome.Answer, outcome.Receipt.Text()
	if len(answer) > longestMessage && j.client.showsDocuments && j.showText(ctx, "answer.txt", answer+"\n") == nil {
		answer = ""
	}
	j.show(protocol.MessageTypeInfo, answer+"\n\n"+receipt)
}

// showText opens a text from the data folder, where it stays until the server ends.
func (j *job) showText(ctx context.Context, name, content string) error {
	// A new name each time, since an editor would show the buffer that it already has.
	name = j.session.Project.Stored("shown/" + store.NewID(3) + "-" + name)
	if err := j.Data.WriteUnsynced(name, []byte(text.Escape(content))); err != nil {
		return err
	}
	j.mu.Lock()
	j.shownFiles = append(j.shownFiles, name)
	j.mu.Unlock()
	var answer struct{ Success bool }
	params := object{"uri": location.Here.URI(j.Data.Path(name)), "takeFocus": true}
	if err := j.call(ctx, "window/showDocument", params, &answer); err != nil || !answer.Success {
		return fault.New(fault.Failed, "The editor did not open %s.", j.Data.Path(name)).WithHint("Open it by hand.")
	}
	return nil
}
