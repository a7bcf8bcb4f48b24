package lsp

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"go.lsp.dev/protocol"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/location"
	"localagent/core/picture"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

// run is the command line's run, with the person's place in the editor added to the task.
func (j *job) run(ctx context.Context, args arguments) (core.Result, error) {
	spec, err := specOf(j.session, args)
	if err != nil {
		return nil, err
	}
	spec, err = j.Engine.Prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	outcome, err := j.Engine.Follow(ctx, spec, func(event engine.Event) { j.follow(spec, event) })
	if outcome == nil {
		return nil, err
	}
	if j.stream == "" && ctx.Err() == nil {
		j.showAnswer(ctx, outcome)
	}
	return outcome, err
}

// runState is the notification localagent/run.
type runState struct {
	Stream       string `json:"stream"`
	Run          string `json:"run"`
	Conversation string `json:"conversation"`
	// State is started, read or ended.
	State string `json:"state"`
	// Turns is how many the conversation has, without one that is under way.
	Turns int `json:"turns"`
	// Messages were sent to the run. The model has just read them or, at the end, never did.
	Messages []string `json:"messages,omitempty"`
}

// follow tells a rich client what it needs to send messages to a run, and to find its conversation again.
// The run waits meanwhile, so its conversation can be read.
func (j *job) follow(spec engine.RunSpec, event engine.Event) {
	state := runState{Stream: j.stream, Run: spec.Session.RunID(), Conversation: spec.History.ID}
	switch {
	case event.Started != nil:
		j.noteModel(*event.Started)
		state.State = "started"
	case event.Read != nil:
		state.State, state.Messages = "read", event.Read.Messages
	case event.Ended != nil:
		state.State, state.Messages = "ended", event.Ended.Unread
	default:
		return
	}
	if j.stream != "" {
		state.Turns = len(spec.History.Turns)
		j.notify("localagent/run", state)
	}
}

func (s *server) sendMessage(ctx context.Context, params struct{ Run, Message string }) (any, error) {
	return nil, s.Engine.Send(ctx, engine.RunID(params.Run), params.Message)
}

func specOf(s *core.Session, args arguments) (engine.RunSpec, error) {
	spec := engine.RunSpec{
		Session: s, Conversation: args.Conversation,
		Task:           agent.Task{Text: args.Task, Verify: args.Verify, Attempts: args.Attempts, Plan: args.Plan, Todo: args.Todo},
		Authority:      engine.Authority{ReadOnly: args.ReadOnly, Preview: args.Preview},
		SandboxOptions: engine.SandboxOptions{Sandbox: args.Sandbox, OffersSandbox: true},
		Overrides: agent.Overrides{
			Profile: args.Profile, Provider: args.Provider, Model: args.Model, MaxSteps: args.MaxSteps, Timeout: args.Timeout,
			Tuning: settings.Tuning{Context: args.Context, MaxTokens: args.MaxTokens, ToolMode: args.ToolMode, Thinking: args.Thinking},
		},
	}
	for i, image := range args.Images {
		spec.Images = append(spec.Images, picture.File{Name: cmp.Or(image.Name, fmt.Sprintf("image %d", i+1)), Data: image.Data})
	}
	if strings.TrimSpace(args.Task) == "" {
		return spec, fault.New(fault.Usage, "The task is empty.").WithHint(`Say what to do: {"task": "make the failing test pass"}`)
	}
	if path, isFile := location.Here.Path(args.URI); isFile && !isFolder(path) {
		spec.Files = []string{path}
		if args.Range != nil {
			first, last := linesOf(*args.Range)
			spec.Lines = [2]int{first + 1, last + 1}
		} else if args.Cursor != nil {
			name := s.Project.Named(policy.Read, path).Target
			spec.Shared = []string{fmt.Sprintf("My cursor is on line %d of %s.", int64(args.Cursor.Line)+1, name)}
		}
	}
	for _, uri := range args.Files {
		path, isFile := location.Here.Path(uri)
		if !isFile {
			return spec, fault.New(fault.Usage, "%.200q in files is not the URI of a file.", uri).WithHint("Send URIs that start with file://")
		}
		spec.Files = append(spec.Files, path)
	}
	return spec, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// linesOf leaves out a last line that a range only touches.
func linesOf(r protocol.Range) (first, last int) {
	first, last = int(r.Start.Line), int(r.End.Line)
	if last > first && r.End.Character == 0 {
		last--
	}
	return min(first, last), max(first, last)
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
