package steering

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/dialect"
	"localagent/core/agent/editing"
	"localagent/core/agent/guard"
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/internal/reply"
	"localagent/core/agent/toolset"
	"localagent/core/model"
)

// composer gets the text that a call leaves open, by a request with no schema and no tools.
type composer struct{ *Steering }

func (s composer) composeFile(ctx context.Context, call model.Call) (dialect.Reply, error) {
	path := s.Files.Target(arguments.Text(call, "path"))
	made := func(edit model.Call) (dialect.Reply, error) {
		edit.ID, edit.Opaque = call.ID, call.Opaque
		return dialect.Reply{Calls: []model.Call{edit}}, nil
	}
	if definition, focused := s.focus[path]; focused {
		edit, slip, err := s.composePart(ctx, definition)
		if slip == "" && err == nil {
			return made(edit)
		}
		// A part that is to go altogether has no new text, and can only be quoted.
		if s.tries[path] >= mostPartTries {
			delete(s.focus, path)
		}
		return dialect.Reply{Flaw: slip}, err
	}
	for range 2 {
		if s.Session.Project.HasFile(path) && !s.rewritable(path) {
			break
		}
		file := editing.WholeFile{Path: path, Text: s.Files.Text[path], Exists: s.Files.Has(path)}
		content, slip, err := s.askForText(ctx, path, file)
		if slip != "" || err != nil {
			return dialect.Reply{Flaw: slip}, err
		}
		// A person or a command may have changed it, which this text would undo.
		if !s.Files.Outdated(ctx, path) {
			s.Session.Seen.Shown(prompts.File(path, file.Text))
			edit, err := s.callOf(ctx, file, content)
			if err != nil {
				return dialect.Reply{}, err
			}
			return made(edit)
		}
	}
	// Written blind, it would lose what it holds. Once read, it can be edited.
	return made(model.Call{Name: toolset.Read, Arguments: call.Arguments})
}

func (s composer) composePart(ctx context.Context, d editing.Definition) (model.Call, guard.Flaw, error) {
	// An objection of the person's takes more than a new name.
	if r := s.renaming; r.path == d.Path && r.next == d.Text() && s.revision.path != d.Path {
		content, slip, err := s.renamedIn(ctx, d)
		return d.Replace(content), slip, err
	}
	content, slip, err := s.askForText(ctx, d.Path, d)
	if slip != "" || err != nil {
		return model.Call{}, slip, err
	}
	edit, err := s.callOf(ctx, d, content)
	return edit, "", err
}

// callOf keeps what a reply has left out, unless the model says that the task means it to go.
func (s composer) callOf(ctx context.Context, strategy editing.Strategy, content string) (model.Call, error) {
	keeping, dropping := strategy.Call(content, false), strategy.Call(content, true)
	if keeping.Arguments == dropping.Arguments {
		return keeping, nil
	}
	may, err := s.mayDrop(ctx)
	if may {
		return dropping, err
	}
	return keeping, err
}

// askForText asks twice if need be.
func (s composer) askForText(ctx context.Context, path string, strategy editing.Strategy) (string, guard.Flaw, error) {
	content, slip, err := s.askOnce(ctx, path, strategy, true)
	if slip == guard.BrokenCall && err == nil {
		return s.askOnce(ctx, path, strategy, false)
	}
	return content, slip, err
}

func (s composer) askOnce(ctx context.Context, path string, strategy editing.Strategy, first bool) (content string, slip guard.Flaw, err error) {
	request := s.textRequest(path, strategy)
	// Told not to, small models explain their code all the same, for as long as they may.
	// The stop would also cut at a block within the file, which prose often has.
	if s.Model.Small && first && !reply.IsProse(path) {
		request.Stop = "\n```\n\n"
	}
	err = s.Model.Stream(ctx, request, true, func(got model.Reply) string {
		text := dialect.AsWritten(got).Text
		content = reply.FileIn(text, path, strategy.Current(), !got.CutOff)
		if content == "" && got.CutOff {
			slip = guard.CutOff
		} else if content == "" && !s.meantEmpty(path, text) {
			slip = guard.BrokenCall
		}
		return ""
	})
	return content, slip, err
}

func (s composer) textRequest(path string, strategy editing.Strategy) model.Request {
	brief, rewritten := editing.Brief{Task: s.Briefing.Task, Failure: s.failure}, path
	if s.revision.path == path {
		brief.Draft, brief.Objection = s.Session.Mask.Text(s.revision.startFrom(strategy.Current())), s.revision.wish
	} else if !s.Files.Has(path) {
		rewritten = ""
	}
	request := s.plainRequest(rewritten, strategy.Prompt(brief))
	// Asked the same way, it would write the same again.
	s.tries[path]++
	if s.tries[path] > 1 && s.Model.Settings.Temperature == nil {
		request.Temperature = new(0.7)
	}
	return request
}

func (s composer) composeAnswer(ctx context.Context) (said dialect.Reply, err error) {
	if s.closing != "" {
		said.Text = s.closing
		s.Session.Emit(core.Event{Type: core.EventText, Text: said.Text})
		return said, nil
	}
	order := "answer.md"
	if s.Tally.Edits() > 0 {
		order = "report.md"
	} else if s.refusal != "" {
		order = "refused.md"
	}
	order = prompts.Get(order, "task", s.Briefing.Task, "refusal", s.Session.Mask.Text(s.refusal))
	err = s.Model.Stream(ctx, s.plainRequest("", order), false, func(got model.Reply) string {
		if said.Text, _ = reply.SplitReasoning(got.Message.Content); got.CutOff {
			said.Flaw = guard.CutOff
		}
		return said.Text
	})
	return said, err
}

// meantEmpty believes an empty code block only of a new file, and only if the model has been asked before.
func (s composer) meantEmpty(path, text string) bool {
	_, exists := s.Files.Text[path]
	return !exists && reply.IsEmptyBlock(text) && s.tries[path] > 1
}

// isToFollow reports whether a file was given with the task, and has not been changed for it.
func (s composer) isToFollow(target string) bool {
	given := slices.Contains(s.named, target) || slices.ContainsFunc(s.Task.Files, func(name string) bool { return s.Files.Target(name) == target })
	return given && !slices.Contains(s.settled, target)
}

// plainRequest tells the conversation without its calls, and with each file as it
// is now. The order shows the file to be rewritten, if there is one, and a small
// model then gets no other that it did not have to follow, since it mixes them up.
func (s composer) plainRequest(rewritten, order string) model.Request {
	var current []string
	for _, file := range s.Files.Shown {
		now := cmp.Or(file.Edited, file.Text)
		// A file that was too long to show is no shorter for having been read since.
		if content, seen := s.Files.Text[file.Path]; seen && !s.Files.Partial[file.Path] && !file.Partial {
			now = prompts.File(file.Path, content)
		}
		if file.Path == rewritten || rewritten != "" && s.Model.Small && !s.isToFollow(file.Path) {
			now = ""
		}
		current = append(current, file.Text+"\n\n", strings.TrimLeft(now+"\n\n", "\n"), file.Text, now)
	}
	if s.Model.Small && len(s.Files.Shown) > 0 && s.Briefing.Map != "" {
		current = append(current, s.Briefing.Map+"\n\n", "")
	}
	update := strings.NewReplacer(current...)
	messages := []model.Message{{Role: model.System, Content: s.Briefing.Plain()}}
	for _, message := range s.Model.Conversation.Context() {
		switch {
		case message.Role == model.Tool && rewritten != "" && (message.ToolName == toolset.RunCommand || s.failure != "" || s.revision.path == rewritten):
			// The order has the one failure, or objection, that still holds.
		case message.Role == model.Tool:
			messages = dialect.JoinTurn(messages, model.User, "Result of "+message.ToolName+":\n"+update.Replace(message.Content))
		case len(message.Calls) == 0:
			messages = dialect.JoinTurn(messages, message.Role, update.Replace(strings.TrimSuffix(message.Content, "Task: "+s.Briefing.Task)), message.Images...)
		}
	}
	request := s.Model.Request()
	steady(&request)
	request.Messages = dialect.JoinTurn(messages, model.User, order)
	return request
}
