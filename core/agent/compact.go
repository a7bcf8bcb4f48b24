package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/reply"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/trail"
)

const removedResult = "[Removed to save space. Call the tool again if you need it.]"

// fit makes the next request fit the window. Each compaction costs the server
// its cache, so it happens late and frees half the room.
func (t *turn) fit(ctx context.Context) error {
	size := func() int { return requestTokens(t.request()) }
	if size() <= t.room() {
		return nil
	}
	c := t.conversation
	messages := slices.Clone(c.Context())
	// The newest step is what the model has not yet seen, so it goes last.
	newest := len(messages) - 1
	for newest > 0 && (messages[newest].Role == model.Tool || messages[newest].Harness) {
		newest--
	}
	fixed := size() - messageTokens(messages)
	dropResults(messages[:newest])
	if c.Working = messages; size() > (t.room()+fixed)/2 && newest > 0 {
		opening, err := t.summarised(ctx, messages[:newest])
		if fatal(err) {
			return err
		}
		// The task ends its message, which is how squeeze knows it.
		task, rest := "Task: "+t.opening, messages[newest:]
		if rest[0].Role == model.User {
			if rest[0].Content != t.opening {
				task = rest[0].Content // with its files and notes
			}
			rest = nil
		}
		opening.Content += "\n\n" + task
		c.Working = append([]model.Message{opening}, rest...)
	}
	if newest > 0 {
		t.person.Notice("The conversation was compacted to fit the model's context of %d tokens.", t.window)
	}
	clear(t.guards.called)
	clear(t.attached)
	c.Seen.Forget()
	// What was dropped has to be open to reading again.
	t.steer.files = nil
	return t.squeeze(size)
}

// squeeze cuts what is left, the largest part first, but never the task.
func (t *turn) squeeze(size func() int) error {
	const smallest = 60
	messages := t.conversation.Working
	for size() > t.room() {
		largest, rest := 0, ""
		for i, message := range messages {
			if cuttable := strings.TrimSuffix(message.Content, t.opening); len(cuttable) > len(rest) {
				largest, rest = i, cuttable
			}
		}
		if tokens(rest) <= 2*smallest {
			break
		}
		messages[largest].Content = clip(rest, tokens(rest)/2) + messages[largest].Content[len(rest):]
	}
	if size() > t.room() {
		dropResults(messages[:len(messages)-1])
	}
	// The estimate is on the high side, so only a clear excess is refused unsent.
	if size() > t.window {
		return t.taskTooLong()
	}
	return nil
}

func dropResults(messages []model.Message) {
	const longestArgument = 100
	todo := latestTodo(messages)
	for i := range messages {
		if messages[i].Role == model.Tool && i != todo && len(messages[i].Content) > 4*len(removedResult) {
			messages[i].Content = removedResult
		}
		messages[i].Calls = slices.Clone(messages[i].Calls)
		for j, call := range messages[i].Calls {
			messages[i].Calls[j].Arguments = mapArguments(call.Arguments, func(text string) string { return clip(text, longestArgument) })
		}
	}
}

// summarised folds messages into one. The model's summary comes with a list of
// the calls that it really made, and beside an error the transcript stands in for it.
func (t *turn) summarised(ctx context.Context, messages []model.Message) (model.Message, error) {
	var transcript, calls []string
	for _, message := range messages {
		if message.Content != "" && message.Content != removedResult {
			transcript = append(transcript, fmt.Sprintf("%s: %s", message.Role, clip(message.Content, t.room()/4)))
		}
		for _, call := range message.Calls {
			calls = append(calls, strings.TrimSpace(call.Name+" "+cmp.Or(argument(call, "path"), argument(call, "name"))))
			transcript = append(transcript, "assistant calls: "+signature(call))
		}
	}
	request := t.blankRequest()
	request.MaxTokens = min(t.replyTokens, 512)
	request.Messages = []model.Message{
		{Role: model.System, Content: prompt("summary.md")},
		{Role: model.User, Content: clip(strings.Join(transcript, "\n"), t.room()*2/3)},
	}
	got, err := t.Client.Chat(ctx, t.person, request, func(model.Delta) {})
	t.count(got.Usage)
	summary, _ := reply.SplitReasoning(got.Message.Content)
	trail.Of(t.person).Reply(t.Client.Model, summary, got.Usage)
	content := "Summary of the conversation so far:\n" + clip(cmp.Or(t.person.Mask.Text(summary), strings.Join(transcript, "\n")), t.room()/6)
	if len(calls) > 0 {
		content += "\nCalls made: " + clip(strings.Join(calls, "; "), t.room()/12)
	}
	content += t.skillsLoaded()
	if list := t.conversation.Todo; list.Next() > 0 {
		content += "\n" + todoForModel(list)
	}
	return model.Message{Role: model.User, Content: content}, err
}

// Compact replaces what the model sees of a conversation by a summary, and
// returns the estimated tokens before and after.
func (a *Agent) Compact(ctx context.Context, s *core.Session, conversation *history.Conversation) (before, after int, err error) {
	messages := slices.Clone(conversation.Context())
	if before = messageTokens(messages); len(messages) == 0 {
		return 0, 0, nil
	}
	if err := a.learn(ctx, s); err != nil {
		return before, before, err
	}
	dropResults(messages)
	summary, err := (&turn{Agent: a, person: s, conversation: conversation}).summarised(ctx, messages)
	shorter := []model.Message{summary, {Role: model.Assistant, Content: "Understood."}}
	if err != nil || messageTokens(shorter) >= before {
		return before, before, err
	}
	conversation.Working = shorter
	conversation.Seen.Forget()
	return before, messageTokens(shorter), conversation.Save(s)
}
