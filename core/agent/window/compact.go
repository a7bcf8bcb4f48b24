package window

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/internal/prompts"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
)

const removedResult = "[Removed to save space. Call the tool again if you need it.]"

// Compactor shortens what a model sees of a conversation. Each compaction costs
// the server its cache, so it happens late and frees half the room.
type Compactor struct {
	Window       *Window
	Conversation *history.Conversation
	// Task is the text of the present task, which is never cut.
	Task string
	// Keep gives the position of a result that must stay, or -1.
	Keep func([]model.Message) int
	// Ask has the model answer one prompt in at most so many tokens.
	Ask func(ctx context.Context, system, user string, limit int) (string, error)
	// Reminder is added to a summary.
	Reminder func() string
}

// Fit shortens the conversation until a request fits. size estimates the next
// request. older is set when earlier steps were dropped or summarised.
func (c Compactor) Fit(ctx context.Context, size func() int) (older bool, err error) {
	messages := slices.Clone(c.Conversation.Context())
	// The newest step is what the model has not yet seen, so it goes last.
	newest := len(messages) - 1
	for newest > 0 && (messages[newest].Role == model.Tool || messages[newest].Harness) {
		newest--
	}
	fixed := size() - MessageTokens(messages)
	c.dropResults(messages[:newest])
	c.dropEarlierImages(messages)
	c.Conversation.Working = messages
	if newest > 0 && size() > (c.Window.Room()+fixed)/2 {
		summary, err := c.summarise(ctx, messages[:newest])
		if fault.Is(err, fault.Stopped, fault.Cancelled, fault.Limit) {
			return false, err
		}
		// The task ends its message, which is how squeeze knows it.
		task, rest := "Task: "+c.Task, messages[newest:]
		for _, message := range messages[:newest] {
			summary.Images = append(summary.Images, message.Images...)
		}
		if rest[0].Role == model.User {
			summary.Images = append(summary.Images, rest[0].Images...)
			if rest[0].Content != c.Task {
				task = rest[0].Content // with its files and notes
			}
			rest = nil
		}
		summary.Content += "\n\n" + task
		c.Conversation.Working = append([]model.Message{summary}, rest...)
	}
	return newest > 0, c.truncateLargest(size)
}

// All replaces the whole conversation by a summary, if that is shorter. It returns the tokens before and after.
func (c Compactor) All(ctx context.Context) (before, after int, err error) {
	messages := slices.Clone(c.Conversation.Context())
	before = MessageTokens(messages)
	c.dropResults(messages)
	summary, err := c.summarise(ctx, messages)
	shorter := []model.Message{summary, {Role: model.Assistant, Content: "Understood."}}
	if err != nil || MessageTokens(shorter) >= before {
		return before, before, err
	}
	c.Conversation.Working = shorter
	return before, MessageTokens(shorter), nil
}

// truncateLargest cuts what is left, the largest part first, but never the task.
func (c Compactor) truncateLargest(size func() int) error {
	const smallest = 60
	messages := c.Conversation.Working
	for size() > c.Window.Room() {
		largest, rest := 0, ""
		for i, message := range messages {
			if cuttable := strings.TrimSuffix(message.Content, c.Task); len(cuttable) > len(rest) {
				largest, rest = i, cuttable
			}
		}
		if Tokens(rest) <= 2*smallest {
			break
		}
		messages[largest].Content = Clip(rest, Tokens(rest)/2) + messages[largest].Content[len(rest):]
	}
	if size() > c.Window.Room() {
		c.dropResults(messages[:len(messages)-1])
	}
	// The estimate is on the high side, so only a clear excess is refused unsent.
	if size() > c.Window.Size {
		return c.Window.TaskTooLong()
	}
	return nil
}

// dropEarlierImages keeps only the images of the present task, which the model cannot fetch again.
func (c Compactor) dropEarlierImages(messages []model.Message) {
	earlier := false
	for i, message := range slices.Backward(messages) {
		if earlier {
			messages[i] = message.WithoutImages("to save space")
		}
		earlier = earlier || message.Role == model.User && strings.HasSuffix(message.Content, c.Task)
	}
}

func (c Compactor) dropResults(messages []model.Message) {
	const longestArgument = 100
	kept := c.Keep(messages)
	for i := range messages {
		if messages[i].Role == model.Tool && i != kept && len(messages[i].Content) > 4*len(removedResult) {
			messages[i].Content = removedResult
		}
		messages[i].Reasoning, messages[i].Calls = "", slices.Clone(messages[i].Calls)
		for j, call := range messages[i].Calls {
			messages[i].Calls[j].Arguments = arguments.Map(call.Arguments, func(text string) string { return Clip(text, longestArgument) })
		}
	}
}

// summarise folds messages into one. The model's summary comes with a list of
// the calls that it really made, and beside an error the transcript stands in for it.
func (c Compactor) summarise(ctx context.Context, messages []model.Message) (model.Message, error) {
	var transcript, calls []string
	for _, message := range messages {
		if message.Content != "" && message.Content != removedResult {
			transcript = append(transcript, fmt.Sprintf("%s: %s", message.Role, Clip(message.Content, c.Window.Room()/4)))
		}
		for _, call := range message.Calls {
			calls = append(calls, strings.TrimSpace(call.Name+" "+cmp.Or(arguments.Text(call, "path"), arguments.Text(call, "name"))))
			transcript = append(transcript, "assistant calls: "+call.Name+" "+call.Arguments)
		}
	}
	const longestSummary = 512
	told, room := strings.Join(transcript, "\n"), c.Window.Room()
	summary, err := c.Ask(ctx, prompts.Get("summary.md"), Clip(told, room*2/3), longestSummary)
	content := "Summary of the conversation so far:\n" + Clip(cmp.Or(summary, told), room/6)
	if len(calls) > 0 {
		content += "\nCalls made: " + Clip(strings.Join(calls, "; "), room/12)
	}
	return model.Message{Role: model.User, Content: content + c.Reminder()}, err
}
