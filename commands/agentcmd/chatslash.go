package agentcmd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"localagent/commands/helpcmd"
	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/present"
	"localagent/providers/choose"
)

// slashCommand is something that a person can ask of the chat itself.
type slashCommand struct {
	name, args, summary string
	run                 func(ch *chat, ctx context.Context, argument string) (core.Result, error)
}

func slashCommands() []slashCommand {
	return []slashCommand{
		{"/diff", "", "Show the latest turn's changes, or all the work in the sandbox.", (*chat).diff},
		{"/apply", "", "Apply the work in the sandbox, or what the latest turn proposed.", (*chat).apply},
		{"/undo", "", "Take back the latest turn's changes; again for the turn before.", (*chat).undo},
		{"/rewind", "[TURN]", "Take the files and the conversation back to before a turn.", (*chat).rewind},
		{"/plan", "TASK", "Ask for the steps, files and risks of a task. Nothing is changed.", (*chat).plan},
		{"/review", "[REF]", "Look for faults in the changes, with those committed since REF.", (*chat).review},
		{"/commit", "[MESSAGE]", "Commit all changes, by default with a drafted message.", (*chat).commit},
		{"/init", "[WISHES]", "Have the model draft an AGENTS.md for this project.", (*chat).draftInstructions},
		{"/context", "", "Show what fills the model's context.", (*chat).showContext},
		{"/model", "[NAME]", "List the models, or use another for this chat.", (*chat).useModel},
		{"/compact", "", "Replace the conversation by a summary, to free the context.", (*chat).compact},
		{"/new", "", "Start a new conversation.", (*chat).startAfresh},
		{"/resume", "[ID]", "Go on with an earlier conversation.", (*chat).resume},
		{"/help", "", "Show this.", (*chat).help},
		{"/exit", "", "Leave.", (*chat).exit},
	}
}

func slashNames() (names []string) {
	for _, command := range slashCommands() {
		names = append(names, command.name)
	}
	return names
}

// slashIn tells a command from a message that starts with a path or a comment.
func slashIn(message string) (name, argument string, ok bool) {
	name, argument, _ = strings.Cut(strings.TrimSpace(message), " ")
	word, slashed := strings.CutPrefix(name, "/")
	isWord := word == "?" || !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
	name = strings.ToLower(name)
	takesText := slices.Contains([]string{"/plan", "/commit", "/init"}, name)
	return name, strings.TrimSpace(argument), slashed && isWord && (takesText || !strings.Contains(argument, "\n"))
}

func (ch *chat) slash(ctx context.Context, name, argument string) (core.Result, error) {
	if same, ok := map[string]string{"/": "/help", "/?": "/help", "/quit": "/exit", "/bye": "/exit", "/clear": "/new"}[name]; ok {
		name = same
	}
	commands := slashCommands()
	switch at := slices.IndexFunc(commands, func(command slashCommand) bool { return command.name == name }); {
	case at < 0:
		return nil, fault.New(fault.Usage, "There is no command %.40s.", name).WithHint("%s", fault.Suggest(name, slashNames()))
	case argument != "" && commands[at].args == "":
		return nil, fault.New(fault.Usage, "%s takes nothing after it.", name).WithHint("See the commands with /help")
	default:
		return commands[at].run(ch, ctx, argument)
	}
}

func (ch *chat) help(context.Context, string) (core.Result, error) {
	var rows [][]string
	for _, command := range slashCommands() {
		rows = append(rows, []string{strings.TrimSpace(command.name + " " + command.args), command.summary})
	}
	return helpcmd.Page{Help: present.Table(append(rows,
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

// latestChanges returns those of the last turn that has any with one of the statuses, oldest first.
func (ch *chat) latestChanges(ctx context.Context, statuses ...string) ([]changeset.Summary, error) {
	if len(ch.spec.History.Runs) == 0 {
		return nil, nil
	}
	listed, err := core.Do[changeset.Listing](ctx, ch.Session, "change.list", nil)
	if err != nil {
		return nil, err
	}
	byRun := map[string][]changeset.Summary{}
	for _, change := range slices.Backward(listed.Changes) {
		if slices.Contains(statuses, change.Status) {
			byRun[change.Run] = append(byRun[change.Run], change)
		}
	}
	for _, run := range slices.Backward(ch.spec.History.Runs) {
		if len(byRun[run]) > 0 {
			return byRun[run], nil
		}
	}
	return nil, nil
}

func (ch *chat) diff(ctx context.Context, _ string) (result core.Result, err error) {
	latest, err := ch.latestChanges(ctx, "applied", "pending")
	if err == nil && len(latest) == 0 {
		return core.Done{Message: "This conversation has no change to show."}, nil
	}
	for i, change := range latest {
		result, err = ch.Session.Do(ctx, "change.show", map[string]any{"id": change.ID})
		if err != nil || i == len(latest)-1 {
			break
		}
		ch.tell(result, nil)
	}
	return result, err
}

func (ch *chat) apply(ctx context.Context, _ string) (core.Result, error) {
	latest, err := ch.latestChanges(ctx, "pending")
	if err != nil {
		return nil, err
	} else if len(latest) == 0 {
		return core.Done{Message: "This conversation has no change to apply."}, nil
	}
	// The change stays its own turn's, for /undo to find.
	s := *ch.Session
	s.Run, s.ProposeOnly = s.Run.Next(), false
	s.Run.ID = latest[0].Run
	return s.Do(ctx, "change.apply", map[string]any{"id": latest[0].ID})
}

func (ch *chat) undo(ctx context.Context, _ string) (core.Result, error) {
	latest, err := ch.latestChanges(ctx, "applied")
	if err != nil {
		return nil, err
	} else if len(latest) == 0 {
		return core.Done{Message: "This conversation has no change to undo."}, nil
	}
	result, err := core.Do[*changeset.Outcome](ctx, ch.Session, "change.undo", map[string]any{"run": latest[0].Run})
	if err != nil {
		return nil, err
	}
	// Otherwise the model would go on editing text that is no longer there.
	var paths []string
	for _, file := range result.Files {
		paths = append(paths, file.Path)
	}
	ch.spec.History.CloseTurn()
	note := fmt.Sprintf("I undid your last edits to %.500s. Read a file again before you edit it.", strings.Join(paths, ", "))
	ch.spec.History.Add(model.Message{Role: model.User, Content: ch.Session.Mask.Text(note), Harness: true},
		model.Message{Role: model.Assistant, Content: "Understood.", Harness: true})
	return result, ch.spec.History.Save(ch.Session)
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
	switch before, after, err := ch.spec.Agent.Compact(ctx, ch.Session, ch.spec.History); {
	case err != nil:
		return nil, err
	case after < before:
		return core.Done{Message: fmt.Sprintf("Compacted from about %d tokens to %d.", before, after)}, nil
	}
	return core.Done{Message: "The conversation is already as short as its summary would be."}, nil
}
