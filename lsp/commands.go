package lsp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/core/location"
	"localagent/core/picture"
)

// arguments are those of all the commands. Each says which it takes.
type arguments struct {
	URI, Stream                                string
	Task, Conversation, Profile                string
	Range                                      *protocol.Range
	ReadOnly, Preview, Plan, Todo, Sandbox     bool
	Verify, Provider, Model, ToolMode, Timeout string
	Thinking                                   string
	MaxSteps, MaxTokens, Context, Attempts     int
	Files                                      []string
	Cursor                                     *protocol.Position
	Images                                     []picture.File
	Old, New, Content                          *string
	ID, Token, Run, Name, Message, Reason      string
	Inputs                                     json.RawMessage
}

type command struct {
	name, title string
	// takes names its arguments besides uri and stream.
	takes string
	long  bool
	run   func(*job, context.Context, arguments) (core.Result, error)
}

const (
	prefix      = "localagent."
	stopCommand = "stop"
	// runArguments leave out --allow and --base-url: an editor confirms only by answering, and names no server.
	runArguments = "task range cursor files images conversation profile readOnly preview plan todo sandbox verify attempts " +
		"provider model context toolMode thinking maxSteps maxTokens timeout"
)

func commands() []command {
	return []command{
		{"run", "Working", runArguments, true, (*job).run},
		{"propose", "Proposing", "old new content", false, (*job).propose},
		{"apply", "Applying", "id token", false, (*job).apply},
		{"reject", "Rejecting", "id", false, (*job).reject},
		{"undo", "Undoing", "id run", false, (*job).undo},
		{"redo", "Redoing", "id run", false, (*job).redo},
		{"finish", "Finishing", "id", false, (*job).finish},
		{"showDiff", "Comparing", "id", false, (*job).showDiff},
		{"runCommand", "Running", "name", true, (*job).runCommand},
		{"checkpoint", "Making a checkpoint", "message", true, (*job).checkpoint},
		{"runWorkflow", "Running the workflow", "name inputs", true, (*job).runWorkflow},
		{stopCommand, "Stopping", "reason", false, nil},
	}
}

func commandNames() (names []string) {
	for _, c := range commands() {
		names = append(names, prefix+c.name)
	}
	return names
}

type executeParams struct {
	Command       string
	Arguments     []json.RawMessage
	WorkDoneToken json.RawMessage
}

func (s *server) executeCommand(ctx context.Context, params executeParams) (any, error) {
	at := slices.Index(commandNames(), params.Command)
	if at < 0 {
		return nil, fault.New(fault.Usage, "There is no command %.100q.", params.Command).
			WithHint("%s", fault.Suggest(params.Command, commandNames()))
	}
	c := commands()[at]
	args, err := c.decode(params.Arguments)
	if err != nil {
		return nil, err
	}
	if c.name == stopCommand {
		return s.engage(ctx, object{"reason": args.Reason})
	}
	shown := &progress{server: s, title: strings.TrimSpace(c.title + " " + args.Name), token: params.WorkDoneToken, long: c.long}
	return s.work(ctx, s.folderOfChange(ctx, args.ID, args.URI), args.Stream, shown, func(ctx context.Context, j *job) (core.Result, error) {
		s.Recover(ctx, j.session)
		if err := j.approve(ctx); err != nil {
			return nil, err
		}
		return c.run(j, ctx, args)
	})
}

func (c command) decode(given []json.RawMessage) (args arguments, err error) {
	if len(given) == 0 || isEmpty(given[0]) {
		return args, nil
	}
	takes := strings.Fields(c.takes + " uri stream")
	var fields map[string]json.RawMessage
	if len(given) > 1 || json.Unmarshal(given[0], &fields) != nil {
		return args, fault.New(fault.Usage, "%s%s takes one object as its argument.", prefix, c.name).
			WithHint("It may have: %s.", strings.Join(takes, ", "))
	}
	for name := range fields {
		if !slices.Contains(takes, name) {
			return args, fault.New(fault.Usage, "%s%s has no argument %.100q.", prefix, c.name, name).WithHint("%s", fault.Suggest(name, takes))
		}
	}
	if err := json.Unmarshal(given[0], &args); err != nil {
		return args, fault.New(fault.Usage, "An argument of %s%s has the wrong type: %v.", prefix, c.name, err).
			WithHint("See docs/reference/lsp.md.")
	}
	return args, nil
}

func (j *job) propose(ctx context.Context, args arguments) (core.Result, error) {
	path, ok := location.Here.Path(args.URI)
	if !ok {
		return nil, fault.New(fault.Usage, "A proposal needs the URI of a file.").WithHint("Send {uri, old, new} or {uri, content}.")
	}
	return j.session.Do(ctx, "change.propose", object{"path": path, "old": args.Old, "new": args.New, "content": args.Content})
}

func (j *job) apply(ctx context.Context, args arguments) (core.Result, error) {
	j.confirmToken = j.cache.redeem(args.Token)
	return j.showResult(j.session.Do(ctx, "change.apply", object{"id": args.ID}))
}

func (j *job) reject(ctx context.Context, args arguments) (core.Result, error) {
	return j.showResult(j.session.Do(ctx, "change.reject", object{"id": args.ID}))
}

func (j *job) undo(ctx context.Context, args arguments) (core.Result, error) {
	return j.showResult(j.session.Do(ctx, "change.undo", object{"id": args.ID, "run": args.Run}))
}

func (j *job) redo(ctx context.Context, args arguments) (core.Result, error) {
	return j.showResult(j.session.Do(ctx, "change.redo", object{"id": args.ID, "run": args.Run}))
}

func (j *job) finish(ctx context.Context, args arguments) (core.Result, error) {
	return j.showResult(j.session.Do(ctx, changeset.Finish, args.ID))
}

func (j *job) runCommand(ctx context.Context, args arguments) (core.Result, error) {
	return j.showResult(j.session.Do(ctx, "run_command", object{"name": args.Name}))
}

func (j *job) checkpoint(ctx context.Context, args arguments) (core.Result, error) {
	return j.showResult(j.session.Do(ctx, "git_checkpoint", object{"message": args.Message}))
}

func (j *job) runWorkflow(ctx context.Context, args arguments) (core.Result, error) {
	if isEmpty(args.Inputs) {
		args.Inputs = nil
	}
	return j.showResult(j.session.Do(ctx, "workflow.run", object{"name": args.Name, "inputs": args.Inputs}))
}
