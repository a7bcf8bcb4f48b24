package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"localagent/core/text"
	"localagent/providers/internal/wire"
)

type event struct {
	Type    string          `json:"type"`
	Error   json.RawMessage `json:"error"`
	Index   int             `json:"index"`
	Block   block           `json:"content_block"`
	Usage   usage           `json:"usage"`
	Message struct {
		Usage usage `json:"usage"`
	} `json:"message"`
	Delta struct {
		Text       string `json:"text"`
		Thinking   string `json:"thinking"`
		Signature  string `json:"signature"`
		Arguments  string `json:"partial_json"`
		StopReason string `json:"stop_reason"`
	} `json:"delta"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

// openBlock is a block whose content is still arriving.
type openBlock struct {
	block
	call                *wire.Call
	thinking, signature strings.Builder
}

// reader is the state of one stream.
type reader struct {
	reply    *wire.Reply
	blocks   []*openBlock
	byIndex  map[int]*openBlock
	finished bool
}

// read fills the reply from a stream, and succeeds only if the server ended it.
func read(source wire.Source, reply *wire.Reply) error {
	r := reader{reply: reply, byIndex: make(map[int]*openBlock)}
	for events := wire.NewEvents(source); ; {
		data, err := events.Next()
		if err != nil && r.finished {
			break
		}
		if err != nil {
			return err
		}
		var next event
		if json.Unmarshal(data, &next) != nil {
			return wire.ErrForeign
		}
		if wire.Present(next.Error) {
			return wire.ParseRefusal(0, data)
		}
		if next.Type == "message_stop" {
			break
		}
		err = r.take(next, len(data))
		source.Progress(reply.Size())
		if err = cmp.Or(err, reply.Check()); err != nil {
			return err
		}
		if next.Delta.StopReason != "" {
			source.Ending()
		}
	}
	r.close()
	return nil
}

func (r *reader) take(next event, size int) error {
	switch next.Type {
	case "message_start":
		r.count(next.Message.Usage)
	case "content_block_start":
		open := &openBlock{block: next.Block}
		r.blocks, r.byIndex[next.Index] = append(r.blocks, open), open
		if open.Type == "tool_use" {
			open.call = r.reply.AddCall()
			open.call.ID, open.call.Name = open.ID, open.Name
		}
		r.reply.Count(size)
		r.reply.Write(open.Text, "")
	case "content_block_delta":
		r.reply.Write(next.Delta.Text, next.Delta.Thinking)
		if open := r.byIndex[next.Index]; open != nil && open.call != nil {
			r.reply.WriteArguments(open.call, next.Delta.Arguments)
		} else if open != nil {
			open.thinking.WriteString(next.Delta.Thinking)
			open.signature.WriteString(next.Delta.Signature)
			r.reply.Count(len(next.Delta.Signature))
		}
	case "message_delta":
		r.count(next.Usage)
		reason := next.Delta.StopReason
		if reason == "refusal" || reason == "schema_enforcement_failed" {
			return &wire.Refusal{Message: "the reply ended with the reason " + reason}
		}
		r.finished = r.finished || reason != ""
		r.reply.CutOff = r.reply.CutOff || reason == "max_tokens" || reason == "model_context_window_exceeded"
	}
	return nil
}

func (r *reader) count(used usage) {
	total := &r.reply.Usage
	total.PromptTokens = max(total.PromptTokens, used.Input+used.CacheRead+used.CacheWrite)
	total.ReplyTokens = max(total.ReplyTokens, used.Output)
}

// close takes arguments that came whole, and keeps the reasoning that is signed.
func (r *reader) close() {
	var kept opaque
	for _, open := range r.blocks {
		switch {
		case open.call != nil && !open.call.HasArguments() && wire.Present(open.Input) && string(open.Input) != "{}":
			r.reply.WriteArguments(open.call, string(open.Input))
		case open.Type == "thinking" && open.signature.Len() > 0:
			kept.Thinking = append(kept.Thinking, block{Type: open.Type, Thinking: new(open.thinking.String()), Signature: open.signature.String()})
		case open.Type == "redacted_thinking":
			kept.Thinking = append(kept.Thinking, block{Type: open.Type, Data: open.Data})
		}
	}
	if kept.Thinking != nil {
		r.reply.Reasoned = true
		r.reply.Opaque, _ = text.JSON(kept) // Strings alone cannot fail to encode.
	}
}
