package agentcmd

import (
	"cmp"
	"context"
	"fmt"

	"localagent/commands/helpcmd"
	"localagent/core"
	"localagent/core/engine"
	"localagent/core/present"
	"localagent/providers/choose"
)

// slashCommands are the engine's, and those that only a terminal has.
func slashCommands() []engine.SlashCommand {
	return append(engine.SlashCommands(), []engine.SlashCommand{
		{Name: "/rewind", Args: "[TURN]", Summary: "Take the files and the conversation back to before a turn."},
		{Name: "/review", Args: "[REF]", Summary: "Look for faults in the changes, with those committed since REF."},
		{Name: "/commit", Args: "[MESSAGE]", Summary: "Commit all changes, by default with a drafted message."},
		{Name: "/context", Summary: "Show what fills the model's context."},
		{Name: "/model", Args: "[NAME]", Summary: "List the models, or use another for this chat."},
		{Name: "/new", Summary: "Start a new conversation."},
		{Name: "/resume", Args: "[ID]", Summary: "Go on with an earlier conversation."},
		{Name: "/exit", Summary: "Leave."},
	}...)
}

func slashNames() (names []string) {
	for _, command := range slashCommands() {
		names = append(names, command.Name)
	}
	return names
}

func (ch *chat) slash(ctx context.Context, name, argument string) (core.Result, error) {
	name = cmp.Or(map[string]string{"/quit": "/exit", "/bye": "/exit", "/clear": "/new"}[name], name)
	if err := engine.CheckSlash(slashCommands(), name, argument); err != nil {
		return nil, err
	}
	return map[string]func(context.Context, string) (core.Result, error){
		"/diff": ch.diff, "/apply": ch.apply, "/undo": ch.undo, "/plan": ch.plan, "/init": ch.draftInstructions, "/compact": ch.compact,
		"/help": ch.help, "/rewind": ch.rewind, "/review": ch.review, "/commit": ch.commit, "/context": ch.showContext,
		"/model": ch.useModel, "/new": ch.startAfresh, "/resume": ch.resume, "/exit": ch.exit,
	}[name](ctx, argument)
}

func (ch *chat) help(context.Context, string) (core.Result, error) {
	return helpcmd.Page{Help: present.Table(append(engine.SlashHelp(slashCommands()),
		[]string{"@PATH", "Give the model a file. Tab completes it."},
		[]string{"!COMMAND", "Run it in your shell. The model gets its output with your next message."},
		[]string{"Enter", "Send. During a turn, the model reads the message at its next step."},
		[]string{"Up, Ctrl+R", "Recall or search earlier messages."},
		[]string{"Ctrl+J", "Add a line break, shown as ^J. A paste is one message."},
		[]string{"Esc, Ctrl+C", "Interrupt the turn. Between turns, Ctrl+C clears the line."},
		[]string{"Ctrl+D", "Leave."},
	))}, nil
}

func (ch *chat) exit(context.Context, string) (core.Result, error) {
	ch.leaving = true
	return nil, nil
}

func (ch *chat) diff(ctx context.Context, _ string) (last core.Result, err error) {
	shown, err := ch.conversation().Diff(ctx)
	for _, result := range shown {
		if last != nil {
			ch.tell(last, nil)
		}
		last = result
	}
	return last, err
}

func (ch *chat) apply(ctx context.Context, _ string) (core.Result, error) {
	return ch.conversation().Apply(ctx)
}

func (ch *chat) undo(ctx context.Context, _ string) (core.Result, error) {
	return ch.conversation().Undo(ctx)
}

func (ch *chat) useModel(ctx context.Context, name string) (core.Result, error) {
	if err := ch.connect(ctx); err != nil {
		return nil, err
	}
	client := *ch.spec.Agent.Client
	if name == "" {
		models, err := client.Models(ctx, ch.Session)
		if err != nil {
			return nil, err
		}
		ch.Session.Notice("This chat uses %s on %s.", client.Model, client.Label)
		return choose.Listing{Provider: client.Label, Address: client.Address, Current: client.Model, Models: models}, nil
	}
	client.Model = name
	if err := choose.Offered(ctx, ch.Session, &client); err != nil {
		return nil, err
	}
	ch.spec.Agent, ch.spec.Overrides.Model = nil, name
	return core.Done{Message: fmt.Sprintf("This chat uses %s now. To keep it: localagent model use %s", name, name)}, nil
}

func (ch *chat) compact(ctx context.Context, _ string) (core.Result, error) {
	if err := ch.connect(ctx); err != nil {
		return nil, err
	}
	return ch.conversation().Compact(ctx, ch.spec.Agent)
}
