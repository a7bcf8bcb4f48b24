package backend

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"localagent/core/agent/internal/reply"
	"localagent/core/agent/toolset"
	"localagent/core/model"
)

// HasSlots reports whether the server says how many replies it writes at once, as llama.cpp does.
func (m *Model) HasSlots() bool { return m.info.Slots > 0 }

func (m *Model) continuesReplies() bool { return m.info.Continues && !m.thinking.expected }

// Sample gets up to request.Samples replies from one reading of the request, as far as the server has slots. Where
// a model goes on from the start of a reply, that is lead and then the fence of a code block. Each text starts at its fence.
func (c *Caller) Sample(ctx context.Context, request model.Request, lead, fence string) ([]model.Sample, error) {
	request.Samples, request.Messages = max(min(request.Samples, c.info.Slots), 1), slices.Clone(request.Messages)
	if c.continuesReplies() {
		request.Messages = append(request.Messages, model.Message{Role: model.Assistant, Content: lead + fence})
	} else {
		// Such a model words the reply itself, so it needs more room, and the stop string could match too early.
		const wording = 200
		request.Messages[len(request.Messages)-1].Content += strings.TrimRight("\n\n"+lead, "\n")
		fence, request.Stop, request.MaxTokens = "", "", min(request.MaxTokens+wording, c.Window.Reply)
	}
	got, err := c.chat(ctx, c.Session, request, func(model.Delta) {})
	if err != nil {
		return nil, err
	}
	samples := append([]model.Sample{{Text: got.Message.Content, CutOff: got.CutOff}}, got.Others...)
	for i, sample := range samples {
		// Some servers send the opening back, and under some templates a model starts afresh.
		text := strings.TrimPrefix(sample.Text, lead)
		if fence == "" || strings.Contains(text, "</think>") {
			text, _ = reply.SplitReasoning(text)
		}
		if !strings.HasPrefix(strings.TrimSpace(text), "```") {
			text = fence + text
		}
		samples[i].Text = text
	}
	c.chargeBudget(request, got, c.Session.Mask.Text(samples[0].Text))
	return samples, nil
}

// Choose has the model pick one of some options, and gives -1 if it picks none. The request must end
// with the question, which has the options as Lettered words them.
func (c *Caller) Choose(ctx context.Context, request model.Request, options int) (int, error) {
	const choiceTokens = 16
	var letters []string
	for i := range options {
		letters = append(letters, letter(i))
	}
	request.MaxTokens, request.Temperature = min(request.MaxTokens, choiceTokens), new(0.0)
	if c.continuesReplies() {
		// Under a schema, a model that is not let start as it likes may fall to reasoning.
		request.Messages, request.Stop = append(slices.Clip(request.Messages), model.Message{Role: model.Assistant, Content: "("}), ")"
	} else {
		request.Format = json.RawMessage(toolset.OneOf(letters...))
	}
	answer, err := c.Ask(ctx, request)
	answer = strings.TrimLeft(answer, " \n\"(")
	return slices.IndexFunc(letters, func(l string) bool { return answer == l[1:2] || strings.HasPrefix(answer, l[1:]) }), err
}

// Lettered words options as "(A) this, (B) that, or (C) another". A small model picks among such
// letters far better than among names.
func Lettered(options ...string) string {
	var lettered []string
	for i, option := range options {
		lettered = append(lettered, letter(i)+" "+option)
	}
	last := len(lettered) - 1
	return strings.Join(lettered[:last], ", ") + ", or " + lettered[last]
}

func letter(i int) string { return "(" + string(rune('A'+i)) + ")" }
