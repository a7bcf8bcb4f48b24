package modelserver

import (
	"encoding/json"
	"net/http"
	"time"
)

// ollama is Ollama's own API.
type ollama struct{}

func (ollama) failure(_ int, message string) object { return object{"error": message} }

func (ollama) overflow(int) (int, object) {
	return http.StatusBadRequest, object{"error": "the input length exceeds the context length"}
}

func (ollama) noTools(model string) (int, object) {
	return http.StatusBadRequest, object{"error": "registry.ollama.ai/library/" + model + " does not support tools"}
}

func (o ollama) content(out *stream, reply Reply) {
	for piece := range out.tokens(reply.Think) {
		o.message(out, object{"content": "", "thinking": piece})
	}
	for piece := range out.tokens(reply.Text) {
		o.message(out, object{"content": piece})
	}
	for i, call := range reply.Calls {
		// The format has no place for broken JSON, so that goes as a string.
		var arguments any = call.Arguments
		if json.Valid([]byte(call.Arguments)) {
			arguments = json.RawMessage(call.Arguments)
		}
		out.replyTokens += 1 + len(call.Arguments)/tokenRunes
		made := object{"id": out.callID(i), "function": object{"index": i, "name": call.Name, "arguments": arguments}}
		o.message(out, object{"content": "", "tool_calls": []object{made}})
	}
}

func (ollama) end(out *stream, reply Reply) {
	out.line(object{
		"model": out.model, "message": object{"role": "assistant", "content": ""},
		"done": true, "done_reason": endReason(reply, "stop", "stop", "length"),
		"prompt_eval_count": out.promptTokens, "eval_count": out.replyTokens,
		"eval_duration": time.Duration(out.replyTokens) * 20 * time.Millisecond,
	})
}

func (ollama) message(out *stream, message object) {
	message["role"] = "assistant"
	out.line(object{"model": out.model, "message": message, "done": false})
}
