package agentcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/stop"
	"localagent/core/text"
)

// Chat defines "localagent chat".
func Chat() cmd.Command {
	return cmd.Command{
		Name: "chat", Summary: "Talk with the agent. In the chat, /help lists its commands and keys.", HandlesInterrupts: true,
		Example: "chat\nchat --continue --allow command:test", Run: runChat,
		Flags: slices.Concat(cmd.AgentFlags(), cmd.AuthorityFlags(), []cli.Flag{sandboxFlag(), verifyFlag()}),
	}
}

// chat is a conversation in progress.
type chat struct {
	*cmd.Call
	// lifetime outlasts each turn's context, which Ctrl+C ends.
	lifetime context.Context
	// spec is for the next message. Its Agent is nil when that has to be opened again.
	spec    engine.RunSpec
	log     chatLog
	leaving bool
	// sharedWith has what went with each run's message, for /rewind.
	sharedWith map[string][]string
	// overhead is nil when it has to be worked out again.
	overhead *agent.Overhead

	// editor is nil where lines cannot be edited. Nothing is then typed during a turn, so the queue stays empty.
	editor *terminal.ChatEditor
	queue  queue
	// putBack goes into the editor's line before the next message is read.
	putBack []string
	// keepsTyped is set unless what was typed in earlier chats could not be read.
	keepsTyped bool
}

// chatLog is the result of a chat. A person has seen all of it already.
type chatLog struct {
	Conversation string         `json:"conversation"`
	Turns        []cmd.Envelope `json:"turns"`
}

func (chatLog) Text() string { return "" }

func runChat(ctx context.Context, c *cmd.Call) (core.Result, error) {
	// The stop also ends a chat that is waiting for a message.
	ctx, release := stop.Watch(ctx, c.Session.Data)
	defer release()
	ch := &chat{Call: c, lifetime: ctx, log: chatLog{Turns: []cmd.Envelope{}}, sharedWith: map[string][]string{}}
	ch.queue.engine, ch.queue.show = c.Engine(), func([]string) {}
	if err := ch.step(ch.begin); err != nil {
		return nil, err
	}
	err := ch.converse()
	if len(ch.spec.History.Messages) > 0 {
		ch.log.Conversation = ch.spec.History.ID
		if c.Streams.Interactive() && err == nil {
			ch.warnOfWaitingWork(ctx)
			c.Streams.Err.Line(terminal.Dim, "To go on from here: localagent chat --continue")
		}
	}
	return ch.log, err
}

// step does one thing that Ctrl+C or Escape may cancel. The person can type meanwhile.
func (ch *chat) step(do func(context.Context) error) error {
	ctx, release := ch.Interruptible(ch.lifetime)
	defer release()
	if ch.editor != nil {
		defer ch.editor.Listen(terminal.Listener{Message: ch.queue.add, Interrupt: release, Leave: func() { ch.queue.add("/exit") }})()
	}
	defer ch.Progress.Settle()
	return do(ctx)
}

func (ch *chat) begin(ctx context.Context) (err error) {
	ch.spec, err = prepare(ctx, ch.Call)
	if err != nil {
		return err
	}
	ch.spec.KeepsSandbox = ch.spec.Sandbox
	if err := ch.connect(ctx); err != nil || !ch.Streams.Interactive() {
		return err
	}
	client, root := ch.spec.Agent.Client, ch.Session.Project.Root
	ch.Streams.Err.Line(terminal.Dim, fmt.Sprintf("%s on %s, in %s. /help for commands; Ctrl+D leaves.", client.Model, client.Label, root))
	if len(ch.spec.History.Messages) > 0 {
		ch.whereWeStopped(ctx).Show(ch.Streams)
	}
	return nil
}

// connect opens the agent if need be. The agent fetches its key later, with the
// context that it was opened in, so that one ends early only if this step does.
func (ch *chat) connect(step context.Context) (err error) {
	if ch.spec.Agent != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ch.lifetime)
	defer context.AfterFunc(step, cancel)()
	ch.overhead = nil
	ch.spec.Agent, err = ch.Engine().Connect(ctx, ch.spec)
	return err
}

// converse takes messages until there are no more. A script learns from the
// exit status that one of them failed.
func (ch *chat) converse() error {
	read, done, err := ch.messages()
	if err != nil {
		return err
	}
	defer done()
	var unseen error
	for !ch.leaving {
		message, err := read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		message = strings.TrimSpace(message)
		if message == "" {
			continue
		}
		err = ch.step(func(ctx context.Context) error { return ch.take(ctx, message) })
		switch typed := ch.Streams.InIsTerminal(); {
		case ch.lifetime.Err() != nil:
			return context.Cause(ch.lifetime)
		case fault.Is(err, fault.Stopped), fault.Is(err, fault.Cancelled) && !typed:
			return err
		case fault.Is(err, fault.Cancelled, fault.Declined):
			ch.Streams.Err.Line(terminal.Yellow, "Cancelled.")
		case err != nil:
			ch.Streams.Err.Failure(engine.InChat(err))
			if !typed {
				unseen = fault.New(fault.From(err).Code, "Not every message of the chat succeeded.").WithHint("The causes are above.")
			}
		}
		if err != nil {
			ch.handBackWaiting()
		}
		if ch.Streams.Interactive() && !ch.leaving {
			ch.Streams.Err.Print(terminal.Plain, "\n")
		}
	}
	return unseen
}

// handBackWaiting lets the person look again at what they wrote for a turn that then did not go well.
func (ch *chat) handBackWaiting() {
	for _, message := range ch.queue.take(math.MaxInt) {
		if isCommand(message) {
			ch.Streams.Err.Line(terminal.Yellow, "Not run: "+text.Shorten(message, 200, "..."))
		} else {
			ch.putBack = append(ch.putBack, message)
		}
	}
}

func (ch *chat) take(ctx context.Context, message string) error {
	ch.Session.Run = ch.Session.Run.Next()
	ch.spec.History.Refresh(ch.Session)
	var result core.Result
	var err error
	if name, argument, ok := engine.ParseSlash(message); ok {
		result, err = ch.slash(ctx, name, argument)
	} else if line, ok := shellLineIn(message); ok {
		result, err = ch.shell(ctx, line)
	} else {
		spec := ch.spec
		spec.Text = message
		result, err = ch.turn(ctx, spec)
	}
	ch.tell(result, err)
	return err
}

func isCommand(message string) bool {
	_, _, slashed := engine.ParseSlash(message)
	_, forShell := shellLineIn(message)
	return slashed || forShell
}

// turn gives the model a task. The spec is the chat's own, with what is special to this turn.
func (ch *chat) turn(ctx context.Context, spec engine.RunSpec) (core.Result, error) {
	if err := agent.Admit(ctx, ch.Session); err != nil {
		return nil, err
	}
	if err := ch.connect(ctx); err != nil {
		return nil, err
	}
	spec.Agent = ch.spec.Agent
	defer ch.queue.runEnded()
	result, err := runTurn(ctx, ch.Call, spec, ch.follow)
	ch.spec.Files = nil
	outcome, ok := result.(runResult)
	if !ok {
		// It may hold a mistyped passphrase, or a key that has since been replaced.
		ch.spec.Agent = nil
		return nil, err
	}
	ch.sharedWith[outcome.Run], ch.spec.Shared = spec.Shared, nil
	return turnResult{outcome}, err
}

// follow sees a run's events. The run waits meanwhile, so its conversation can be read.
func (ch *chat) follow(event engine.Event) {
	switch {
	case event.Started != nil:
		ch.queue.runStarted(engine.RunID(ch.Session.RunID()))
	case event.Read != nil:
		ch.Progress.Settle()
		ch.queue.read(len(event.Read.Messages))
		for _, message := range event.Read.Messages {
			ch.sent(message)
		}
	case event.Progress != nil && event.Progress.Type == core.EventWaiting && event.Progress.Agent == "":
		ch.updateMeter()
	}
}

// tell shows a message's result at once, or keeps it for the one JSON document.
func (ch *chat) tell(result core.Result, err error) {
	if !ch.JSON {
		ch.Progress.Settle()
		ch.Show(result)
		return
	}
	entry := cmd.Envelope{OK: err == nil, Result: result}
	if err != nil {
		entry.Error = fault.From(err)
	}
	ch.log.Turns = append(ch.log.Turns, entry)
}

// turnResult shows only the rows of a receipt that say something happened.
type turnResult struct{ runResult }

func (r turnResult) Show(streams *terminal.Streams) {
	if !r.streamed {
		streams.Out.Block(terminal.Plain, r.Answer)
	}
	for _, row := range engine.ChatReceipt(r.Receipt) {
		streams.Err.Block(terminal.Dim, row)
	}
}
