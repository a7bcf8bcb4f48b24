package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/reply"
	"localagent/core/model"
)

// compose gets the text that a constrained call leaves open, an answer or a whole
// file, by a request with no schema and no tools. Small models write far worse
// inside a JSON string.
func (t *turn) compose(ctx context.Context, said utterance) (utterance, error) {
	if t.mode != constrained || len(said.calls) != 1 || said.flaw != "" {
		return said, nil
	}
	var given map[string]any
	_ = json.Unmarshal([]byte(said.calls[0].Arguments), &given)
	switch call := said.calls[0]; {
	case call.Name == answerTool && len(given) == 0:
		return t.composeAnswer(ctx)
	case slices.Contains(changingTools(), call.Name) && len(given) == 1 && argument(call, "path") != "":
		return t.composeFile(ctx, call)
	}
	return said, nil
}

func (t *turn) composeAnswer(ctx context.Context) (said utterance, err error) {
	// Asked to explain a bare no, a small model makes a reason up.
	if t.steer.unexplained && t.applied() == 0 {
		said.text = "You said no, so the change was not made."
		t.person.Emit(core.Event{Type: core.EventText, Text: said.text})
		return said, nil
	}
	order := "answer.md"
	if t.applied() > 0 {
		order = "report.md"
	} else if t.steer.refusal != "" {
		order = "refused.md"
	}
	order = prompt(order, "task", t.opening, "refusal", t.person.Mask.Text(t.steer.refusal))
	err = t.exchange(ctx, t.plainRequest("", order), newDisplay(t.person, false), func(got model.Reply) string {
		if said.text, _ = reply.SplitReasoning(got.Message.Content); got.CutOff {
			said.flaw = cutOff
		}
		return said.text
	})
	return said, err
}

func (t *turn) composeFile(ctx context.Context, call model.Call) (utterance, error) {
	path := t.target(argument(call, "path"))
	if focus, focused := t.steer.focus[path]; focused {
		return t.composePart(ctx, call, path, focus)
	}
	for range 2 {
		if t.person.Project.HasFile(path) && !t.rewritable(path) {
			break
		}
		content, slip, err := t.askForText(ctx, path, t.seen[path])
		if slip != "" || err != nil {
			return utterance{flaw: slip}, err
		}
		// A person or a command may have changed it, which this text would undo.
		if t.outdated(ctx, path) {
			continue
		}
		t.model.Seen.Shown(fenced(path, t.seen[path]))
		if before, seen := t.seen[path]; seen && !t.mayTakeAway() {
			content = spliced(before, content)
		}
		call.Name, call.Arguments = writeOperation, `{"path":`+toJSON(path)+`,"content":`+toJSON(content)+"}"
		return utterance{calls: []model.Call{call}}, nil
	}
	// Written blind, it would lose what it holds. Once read, it can be edited.
	call.Name = readOperation
	return utterance{calls: []model.Call{call}}, nil
}

// askForText gets what is to stand in place of before, asking twice if need be.
func (t *turn) askForText(ctx context.Context, path, before string) (content string, slip flaw, err error) {
	if content, slip, err = t.askOnce(ctx, path, before, true); slip == brokenCall && err == nil {
		return t.askOnce(ctx, path, before, false)
	}
	return content, slip, err
}

func (t *turn) askOnce(ctx context.Context, path, before string, first bool) (content string, slip flaw, err error) {
	request := t.fileRequest(path, before)
	// Told not to, small models explain their code all the same, for as long as they may.
	// The stop would also cut at a block within the file, which prose often has.
	if t.small && first && !reply.IsProse(path) {
		request.Stop = "\n```\n\n"
	}
	err = t.exchange(ctx, request, newDisplay(t.person, true), func(got model.Reply) string {
		text, _ := reply.SplitReasoning(got.Message.Content)
		if content = reply.FileIn(text, path, before, !got.CutOff); content == "" && got.CutOff {
			slip = cutOff
		} else if content == "" && !t.meantEmpty(path, text) {
			slip = brokenCall
		}
		return ""
	})
	return content, slip, err
}

// meantEmpty believes an empty code block only of a new file, and only if the task
// says so or the model has been asked before.
func (t *turn) meantEmpty(path, text string) bool {
	_, exists := t.seen[path]
	return !exists && reply.IsEmptyBlock(text) && (t.steer.tries[path] > 1 || says(t.task.Text, "empty"))
}

func (t *turn) fileRequest(path, content string) (request model.Request) {
	_, exists := t.seen[path]
	fenced, what, where := fenced, path, path
	if _, focused := t.steer.focus[path]; focused {
		fenced, what, where = fencedPart, "part", "this part of "+path
	}
	switch values := []string{"path", path, "what", what, "where", where, "task", t.opening, "failure", t.steer.failure, "wish", t.steer.revision.wish}; {
	case t.steer.revision.path == path:
		request = t.plainRequest(path, fenced(path, t.person.Mask.Text(t.steer.revision.startFrom(content)))+"\n\n"+prompt("revise.md", values...))
	case !exists:
		request = t.plainRequest("", prompt("create.md", values...))
	case t.steer.failure != "":
		request = t.plainRequest(path, fenced(path, content)+"\n\n"+prompt("repair.md", values...))
	default:
		request = t.plainRequest(path, fenced(path, content)+"\n\n"+prompt("rewrite.md", values...))
	}
	// Asked the same way, it would write the same again.
	if t.steer.tries[path]++; t.steer.tries[path] > 1 && t.Settings.Temperature == nil {
		request.Temperature = new(0.7)
	}
	return request
}

// plainRequest tells the conversation without its calls, and with each file as it
// is now. The order shows the file to be rewritten, if there is one, and a small
// model then gets no other that it did not have to follow, since it mixes them up.
func (t *turn) plainRequest(rewritten, order string) model.Request {
	var current []string
	for _, file := range t.shown {
		now := cmp.Or(file.edited, file.text)
		// A file that was too long to show is no shorter for having been read since.
		if content, seen := t.seen[file.path]; seen && !t.partial[file.path] && !file.partial {
			now = fenced(file.path, content)
		}
		if file.path == rewritten || rewritten != "" && t.small && !slices.Contains(t.steer.examples, file.path) {
			now = ""
		}
		current = append(current, file.text+"\n\n", strings.TrimLeft(now+"\n\n", "\n"), file.text, now)
	}
	if t.small && len(t.shown) > 0 && t.outline != "" {
		current = append(current, t.outline+"\n\n", "")
	}
	update := strings.NewReplacer(current...)
	messages := []model.Message{{Role: model.System, Content: strings.Replace(t.instructions, t.charter, prompt("plain.md"), 1)}}
	for _, message := range t.conversation.Context() {
		switch {
		case message.Role == model.Tool && rewritten != "" && (message.ToolName == commandOperation || t.steer.failure != "" || t.steer.revision.path == rewritten):
			// The order has the one failure, or objection, that still holds.
		case message.Role == model.Tool:
			messages = joinTurn(messages, model.User, "Result of "+message.ToolName+":\n"+update.Replace(message.Content))
		case len(message.Calls) == 0:
			messages = joinTurn(messages, message.Role, update.Replace(strings.TrimSuffix(message.Content, "Task: "+t.opening)))
		}
	}
	request := t.steadyRequest()
	request.Messages = joinTurn(messages, model.User, order)
	return request
}
