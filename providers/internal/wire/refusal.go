package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// Refusal is a server's error response. Its text must not be shown until the transport has removed the key.
type Refusal struct {
	// Status is the HTTP status, or the one that a failure within a stream names.
	Status int
	// Kind is the server's own type and code.
	Kind    string
	Message string
	// Window is the context size, where the server gives it a field.
	Window int
	// RetryDelay is the wait that Gemini asks for in the body, such as "21s".
	RetryDelay string
}

func (*Refusal) Error() string { return "the server refused the request" }

// ParseRefusal reads an error body in any of the servers' shapes.
func ParseRefusal(status int, body []byte) *Refusal {
	refusal := &Refusal{Status: status}
	body = bytes.TrimSpace(body)
	var value any
	if json.Unmarshal(body, &value) == nil {
		refusal.readFields(value)
	}
	if refusal.Message == "" && !bytes.HasPrefix(body, []byte("<")) {
		refusal.Message = string(body)
	}
	return refusal
}

func (r *Refusal) readFields(value any) {
	switch value := value.(type) {
	case string:
		r.Message = cmp.Or(r.Message, value)
	case []any:
		if len(value) > 0 {
			r.readFields(value[0])
		}
	case map[string]any:
		for _, key := range [...]string{"message", "error", "detail"} {
			r.readFields(value[key])
		}
		for _, key := range [...]string{"type", "code", "status"} {
			switch field := value[key].(type) {
			case string:
				r.Kind += " " + field
			case float64:
				if r.Status == 0 && field >= 400 && field < 600 {
					r.Status = int(field)
				}
			}
		}
		if window, ok := value["n_ctx"].(float64); ok && window > 0 && window < 1<<30 {
			r.Window = int(window)
		}
		details, _ := value["details"].([]any)
		for _, detail := range details {
			fields, _ := detail.(map[string]any)
			if delay, ok := fields["retryDelay"].(string); ok {
				r.RetryDelay = delay
			}
		}
		// OpenRouter keeps its type of error here, and the words of the provider behind it.
		if metadata, ok := value["metadata"].(map[string]any); ok {
			if kind, ok := metadata["error_type"].(string); ok {
				r.Kind += " " + kind
			}
			if metadata["flagged_input"] != nil {
				r.Kind += " flagged"
			}
			if raw, ok := metadata["raw"].(string); ok {
				r.Message += ": " + raw
			}
		}
	}
}

// Mentions reports whether the server used one of the lower-case phrases.
func (r *Refusal) Mentions(phrases ...string) bool {
	said := strings.ToLower(r.Kind + " " + r.Message)
	for _, phrase := range phrases {
		if strings.Contains(said, phrase) {
			return true
		}
	}
	return false
}

// Overflow reports whether the request was longer than the context window.
func (r *Refusal) Overflow() bool {
	return r.Status != 429 && (r.Mentions("exceed_context_size", "context_length_exceeded", "prompt is too long", "prompt too long",
		"maximum context length", "maximum model length", "context overflow",
		"prompt exceeds max length", "input is too long", "context exceeded") ||
		r.Mentions("context length", "context size", "context window", "context limit", "input token count") &&
			r.Mentions("exceed", "overflow", "greater than", "longer than", "too long", "too large"))
}

// NamedWindow is the context size that the server named, or 0.
func (r *Refusal) NamedWindow() int {
	if r.Window > 0 {
		return r.Window
	}
	said := strings.ToLower(r.Message)
	for _, lead := range [...]string{
		"context length is", "context length of", "model length of", "context size (",
		"context length (", "context window of", "tokens allowed", "n_ctx:", "tokens >",
	} {
		_, rest, _ := strings.Cut(said, lead)
		rest = strings.TrimLeft(strings.TrimPrefix(rest, " only"), " (")
		digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789,"))]
		if window, err := strconv.Atoi(strings.ReplaceAll(digits, ",", "")); err == nil {
			return window
		}
	}
	return 0
}

// NoTools reports whether the model or server cannot take tools at all.
func (r *Refusal) NoTools() bool {
	return r.Mentions("not support tool", "not support function", "doesn't support tool", "requires --jinja", "enable-auto-tool-choice",
		"that support tool use", "tools is not supported", "tools are not supported", "'tools' is not supported", "tool use is not supported",
		"tool calling is not supported", "function calling is not", "unsupported param: tools", "argument supplied: tools")
}

// NoImages reports whether the model or server cannot take images at all.
func (r *Refusal) NoImages() bool {
	return r.Mentions("image input is not supported", "not support image", "that support image input", "image_url is only supported",
		"not a multimodal model", "not support multimodal", "at most 0 image", "unknown variant `image_url`", "required for image input",
		"not support vision", "content must be a string")
}

// BadCall reports whether the server could not parse a call that the model wrote.
func (r *Refusal) BadCall() bool {
	return r.Mentions("parsing tool call", "parse tool call", "tool call parsing", "failed to parse input at pos", "tool_use_failed",
		"malformed_function_call", "xml syntax error", "invalid diff:", "does not match the expected peg", "schema_enforcement_failed")
}

// BadGrammar reports whether the server could not compile one schema. It may well
// manage the next.
func (r *Refusal) BadGrammar() bool {
	return r.Mentions("grammar", "schema conversion failed", "initialize samplers",
		"invalid json schema in format", "required for format", "create sampling context")
}

// BadFormat reports whether the server cannot enforce the requested reply format.
func (r *Refusal) BadFormat() bool {
	return r.BadGrammar() ||
		r.Invalid() && r.Mentions("schema", "response_format", "json_object", "json mode", "output_config", "output format")
}

// StaleReasoning reports whether the server refused signed reasoning that it was sent back.
func (r *Refusal) StaleReasoning() bool {
	return r.Invalid() && (r.Mentions("invalid_encrypted_content", "without its required following item") ||
		r.Mentions("thinking") && r.Mentions("signature", "redacted_thinking", "different conversation"))
}

// Invalid reports whether the server found fault with the request's fields.
func (r *Refusal) Invalid() bool { return r.Status == 400 || r.Status == 422 }

// Loading reports whether the server is still loading its model.
func (r *Refusal) Loading() bool { return r.Status == 503 && r.Mentions("loading") }

// UnknownModel reports whether the server has no model of the name that was asked for.
func (r *Refusal) UnknownModel() bool {
	return r.Mentions("model_not_found", "deploymentnotfound", "unknown model", "invalid model", "not a valid model", "no models loaded") ||
		r.Status < 500 && r.Mentions("model") && r.Mentions("not found", "not_found", "does not exist")
}

// BadKey reports whether the server did not accept the key, or wants one.
func (r *Refusal) BadKey() bool {
	// A filter, a firewall or a region also gives 403, and another key would not help.
	forbidsKey := r.Status == 403 && !r.Mentions("flagged", "moderation", "guardrail", "request blocked", "firewall", "region")
	return r.Status == 401 || forbidsKey || r.Mentions("authentication_error", "api key not valid", "pass a valid api key")
}

// OutOfCredit reports whether the account has run out of credit, so that a retry would not help.
func (r *Refusal) OutOfCredit() bool {
	return r.Status == 402 || r.Mentions("insufficient_quota", "insufficient balance", "credit balance")
}

// Transient reports whether the same request may succeed a little later.
func (r *Refusal) Transient() bool {
	if r.Overflow() || r.NoTools() || r.NoImages() || r.BadCall() || r.BadGrammar() || r.OutOfCredit() || r.UnknownModel() {
		return false
	}
	return r.Status == 408 || r.Status == 429 || r.Status >= 500 && r.Status != 501 ||
		r.Status == 0 && r.Mentions("overloaded", "rate_limit", "server_error", "api_error")
}
