package modelserver

import (
	"fmt"
	"net/http"
)

// anthropic is the Messages API.
type anthropic struct{}

func (anthropic) failure(status int, message string) object {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusUnauthorized:
		kind = "authentication_error"
	case status == http.StatusNotFound:
		kind = "not_found_error"
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case status == 529:
		kind = "overloaded_error"
	case status >= 500:
		kind = "api_error"
	}
	return object{"type": "error", "error": object{"type": kind, "message": message}}
}

func (a anthropic) overflow(window int) (int, object) {
	return http.StatusBadRequest, a.failure(http.StatusBadRequest, fmt.Sprintf("prompt is too long: %d tokens > %d maximum", window+1, window))
}

// noTools is llama.cpp's answer on this endpoint: Anthropic's own models all take tools.
func (anthropic) noTools(model string) (int, object) { return completions{}.noTools(model) }

func (anthropic) content(out *stream, reply Reply) {
	out.namedEvent("message_start", object{"message": object{
		"id": fmt.Sprint("msg_", out.number), "type": "message", "role": "assistant", "model": out.model, "content": []object{},
		"usage": object{"input_tokens": out.promptTokens, "output_tokens": 0},
	}})
	out.namedEvent("ping", object{})
	index := 0
	block := func(opening object, deltaType, field, text string) {
		out.namedEvent("content_block_start", object{"index": index, "content_block": opening})
		for piece := range out.tokens(text) {
			out.namedEvent("content_block_delta", object{"index": index, "delta": object{"type": deltaType, field: piece}})
		}
		if field == "thinking" {
			out.namedEvent("content_block_delta", object{"index": index, "delta": object{"type": "signature_delta", "signature": "c2lnbmVk"}})
		}
		out.namedEvent("content_block_stop", object{"index": index})
		index++
	}
	if reply.Think != "" {
		block(object{"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", reply.Think)
	}
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", reply.Text)
	}
	for i, call := range reply.Calls {
		block(object{"type": "tool_use", "id": out.callID(i), "name": call.Name, "input": object{}},
			"input_json_delta", "partial_json", call.Arguments)
	}
}

func (anthropic) end(out *stream, reply Reply) {
	out.namedEvent("message_delta", object{
		"delta": object{"stop_reason": endReason(reply, "end_turn", "tool_use", "max_tokens")},
		"usage": object{"output_tokens": out.replyTokens},
	})
	out.namedEvent("message_stop", object{})
}
