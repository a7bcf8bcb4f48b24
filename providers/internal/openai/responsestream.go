package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"localagent/core/text"
	"localagent/providers/internal/wire"
)

type responseEvent struct {
	Type     string          `json:"type"`
	Error    json.RawMessage `json:"error"`
	Index    int             `json:"output_index"`
	Delta    textContent     `json:"delta"`
	Item     item            `json:"item"`
	Response struct {
		Error      json.RawMessage `json:"error"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Output []item `json:"output"`
		Usage  struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		} `json:"usage"`
	} `json:"response"`
}

// responseReader is the state of one stream of the Responses API. Its maps go by an item's place in the output.
type responseReader struct {
	reply *wire.Reply
	calls map[int]*wire.Call
	// written holds the messages whose text has been passed on, and done the items that are complete.
	written, done map[int]bool
	state         responseState
}

// readResponse fills the reply from a stream, and succeeds only if the server ended it.
func readResponse(source wire.Source, reply *wire.Reply) error {
	r := responseReader{reply: reply, calls: map[int]*wire.Call{}, written: map[int]bool{}, done: map[int]bool{}}
	for events := wire.NewEvents(source); ; {
		data, err := events.Next()
		if err != nil {
			return err
		}
		var next responseEvent
		if json.Unmarshal(data, &next) != nil {
			return wire.ErrForeign
		}
		switch {
		case next.Type == "error" || wire.Present(next.Error):
			return wire.ParseRefusal(0, data)
		case next.Type == "response.failed":
			return wire.ParseRefusal(0, next.Response.Error)
		case next.Type == "response.completed" || next.Type == "response.incomplete":
			source.Ending()
			return cmp.Or(r.finish(next), reply.Check())
		}
		r.take(next)
		source.Progress(reply.Size())
		if err := reply.Check(); err != nil {
			return err
		}
	}
}

func (r *responseReader) take(next responseEvent) {
	switch delta := string(next.Delta); strings.TrimPrefix(next.Type, "response.") {
	case "output_text.delta", "refusal.delta":
		if delta != "" {
			r.written[next.Index] = true
			r.reply.Write(delta, "")
		}
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		r.reply.Write("", delta)
	case "output_item.added":
		if next.Item.Type == "function_call" {
			r.call(next.Index, next.Item)
		}
	case "function_call_arguments.delta":
		if call := r.calls[next.Index]; call != nil {
			r.reply.WriteArguments(call, delta)
		}
	case "output_item.done":
		r.complete(next.Index, next.Item)
	}
}

func (r *responseReader) call(index int, from item) *wire.Call {
	if r.calls[index] == nil {
		call := r.reply.AddCall()
		call.ID, call.Name, r.calls[index] = from.CallID, from.Name, call
		r.reply.Count(len(call.ID) + len(call.Name))
	}
	return r.calls[index]
}

// complete takes from a whole item what has not come in pieces.
func (r *responseReader) complete(index int, whole item) {
	if r.done[index] {
		return
	}
	r.done[index] = true
	r.reply.Count(1)
	switch whole.Type {
	case "function_call":
		if call := r.call(index, whole); !call.HasArguments() {
			r.reply.WriteArguments(call, whole.Arguments)
		}
	case "message":
		r.state.Phase = whole.Phase
		if !r.written[index] && whole.Content != nil {
			r.reply.Write(string(*whole.Content), "")
		}
	case "reasoning":
		r.reply.Reasoned = true
		// Without its content, the item names something that the server has not stored.
		if whole.Encrypted != "" {
			kept := item{Type: whole.Type, ID: whole.ID, Summary: json.RawMessage("[]"), Encrypted: whole.Encrypted}
			r.state.Reasoning = append(r.state.Reasoning, kept)
			r.reply.Count(len(kept.ID) + len(kept.Encrypted))
		}
	}
}

func (r *responseReader) finish(last responseEvent) error {
	reason := last.Response.Incomplete.Reason
	if reason != "" && reason != "max_output_tokens" {
		return &wire.Refusal{Message: "the reply ended with the reason " + reason}
	}
	for index, whole := range last.Response.Output {
		r.complete(index, whole)
	}
	r.reply.CutOff = last.Type == "response.incomplete"
	r.reply.Usage.PromptTokens, r.reply.Usage.ReplyTokens = last.Response.Usage.Input, last.Response.Usage.Output
	if r.state.Reasoning != nil || r.state.Phase != "" {
		r.reply.Opaque, _ = text.JSON(r.state) // Strings alone cannot fail to encode.
	}
	return nil
}
