package openai

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"localagent/core/model"
	"localagent/providers/internal/wire"
)

type chunk struct {
	Object  string          `json:"object"`
	Error   json.RawMessage `json:"error"`
	Choices []struct {
		Index int   `json:"index"`
		Delta delta `json:"delta"`
		// Message takes the place of Delta when a server does not stream.
		Message      *delta          `json:"message"`
		FinishReason string          `json:"finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage struct {
		PromptTokens int `json:"prompt_tokens"`
		ReplyTokens  int `json:"completion_tokens"`
		Details      struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"completion_tokens_details"`
		Prompt struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Timings struct {
		Milliseconds float64 `json:"predicted_ms"`
		Cached       int     `json:"cache_n"`
		Drafted      int     `json:"draft_n"`
	} `json:"timings"`
}

type delta struct {
	Content          textContent `json:"content"`
	Refusal          textContent `json:"refusal"`
	Reasoning        textContent `json:"reasoning"`
	ReasoningContent textContent `json:"reasoning_content"`
	Calls            []callDelta `json:"tool_calls"`
	opaque
}

// textContent is a string, or a list of parts of which the text counts.
type textContent string

func (p *textContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(p))
	}
	var parts []struct {
		Text string `json:"text"`
	}
	if data[0] != '[' {
		return nil
	}
	err := json.Unmarshal(data, &parts)
	var joined strings.Builder
	for _, part := range parts {
		joined.WriteString(part.Text)
	}
	*p = textContent(joined.String())
	return err
}

// reader is the state of one stream.
type reader struct {
	dialect        *Dialect
	reply          *wire.Reply
	calls          calls
	details        reasoningDetails
	extra          json.RawMessage
	finished       bool
	othersFinished int
}

// read fills the reply from a stream, and succeeds only if the server ended it.
func (d *Dialect) read(source wire.Source, reply *wire.Reply) error {
	r := reader{dialect: d, reply: reply, calls: calls{reply: reply}}
	for events := wire.NewEvents(source); ; {
		data, err := events.Next()
		if err != nil && !r.finished {
			return err
		}
		if err != nil || string(data) == "[DONE]" {
			reply.Opaque = opaque{r.extra, r.details.all()}.pack()
			if r.details.all() == nil {
				reply.ReturnReasoning()
			}
			return nil
		}
		wasFinished, size := r.finished, reply.Size()
		err = r.take(data)
		source.Progress(reply.Size())
		if err = cmp.Or(err, reply.Check()); err != nil {
			return err
		}
		if r.finished && r.othersFinished+1 >= reply.Samples && (!wasFinished || reply.Size() > size || reply.Samples > 1) {
			source.Ending()
		}
	}
}

func (r *reader) take(data []byte) error {
	if data[0] == '[' {
		return wire.ParseRefusal(0, data)
	}
	var piece chunk
	if json.Unmarshal(data, &piece) != nil {
		return wire.ErrForeign
	}
	if wire.Present(piece.Error) || piece.Object == "error" {
		return wire.ParseRefusal(0, data)
	}
	usage := &r.reply.Usage
	usage.PromptTokens = cmp.Or(piece.Usage.PromptTokens, usage.PromptTokens)
	usage.CachedTokens = cmp.Or(piece.Usage.Prompt.Cached, piece.Timings.Cached, usage.CachedTokens)
	usage.Drafted = cmp.Or(piece.Timings.Drafted, usage.Drafted)
	if r.reply.Samples > 1 {
		usage.ReplyTokens += piece.Usage.ReplyTokens // llama.cpp counts each sample by itself
	} else {
		usage.ReplyTokens = cmp.Or(piece.Usage.ReplyTokens, usage.ReplyTokens)
	}
	usage.Generating = cmp.Or(time.Duration(piece.Timings.Milliseconds*float64(time.Millisecond)), usage.Generating)
	r.reply.Reasoned = r.reply.Reasoned || piece.Usage.Details.Reasoning > 0
	if len(piece.Choices) == 0 {
		return nil
	}
	choice := piece.Choices[0]
	if wire.Present(choice.Error) {
		return wire.ParseRefusal(0, choice.Error)
	}
	if choice.Index > 0 && choice.Index < r.reply.Samples {
		r.addOther(choice.Index-1, string(choice.Delta.Content), choice.FinishReason)
		return nil
	}
	if choice.Message != nil && r.reply.Size() == 0 {
		choice.Delta, r.finished = *choice.Message, true
	}
	size := r.reply.Size()
	// Some servers send a finish reason after each call, so later output cancels it.
	r.add(choice.Delta)
	if r.reply.Size() > size && choice.Message == nil {
		r.finished = false
	}
	return r.finish(strings.ToLower(choice.FinishReason))
}

// addOther takes a piece of a further sample. One that never ends counts as cut off.
func (r *reader) addOther(at int, text, finishReason string) {
	for len(r.reply.Others) <= at {
		r.reply.Others = append(r.reply.Others, model.Sample{CutOff: true})
	}
	r.reply.Count(len(text))
	r.reply.Others[at].Text += text
	if finishReason != "" {
		r.reply.Others[at].CutOff = finishReason != "stop"
		r.othersFinished++
	}
}

func (r *reader) add(d delta) {
	r.reply.Write(string(d.Content+d.Refusal), string(cmp.Or(d.ReasoningContent, d.Reasoning)))
	if d.Reasoning != "" || d.ReasoningContent != "" {
		r.dialect.shortReasoningField = d.ReasoningContent == ""
	}
	for _, piece := range d.Calls {
		r.calls.add(piece)
	}
	for _, detail := range d.Details {
		r.reply.Count(r.details.add(detail))
	}
	if wire.Present(d.Extra) {
		r.extra = d.Extra
		if last := r.calls.last; last != nil && last.Opaque == nil {
			last.Opaque, r.extra = opaque{Extra: d.Extra}.pack(), nil
		}
	}
}

func (r *reader) finish(reason string) error {
	switch {
	case reason == "":
		return nil
	case reason == "length", reason == "max_tokens", reason == "model_length", reason == "model_context_window_exceeded":
		r.reply.CutOff = true
	// Gemini names the filter too: "content_filter: RECITATION".
	case strings.HasPrefix(reason, "content_filter"), reason == "sensitive",
		strings.HasPrefix(reason, "abort"), reason == "insufficient_system_resource",
		strings.HasSuffix(reason, "error"), strings.Contains(reason, "malformed_function_call"):
		return &wire.Refusal{Message: "the reply ended with the reason " + reason}
	}
	r.finished = true
	return nil
}
