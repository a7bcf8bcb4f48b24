// Package wire holds what the wire formats share: putting a reply together from
// its pieces, and the shape of tools and their arguments. It never connects.
package wire

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"localagent/core/fault"
	"localagent/core/model"
)

const (
	maxReplyBytes = 4 << 20
	maxCalls      = 256
	// idLength suits Mistral's templates, which take nine letters or digits only.
	idLength = 9
)

// Reply gathers a streamed answer.
type Reply struct {
	CutOff, Reasoned bool
	Usage            model.Usage
	Opaque           json.RawMessage
	// Samples is how many replies were asked for, and Others are all but the first.
	Samples int
	Others  []model.Sample

	history []model.Message
	stream  func(model.Delta)
	text    strings.Builder
	// reasoning is kept for ReturnReasoning.
	reasoning        strings.Builder
	returnsReasoning bool
	calls            []*Call
	size             int
	began            time.Time
}

// Call is a tool call whose arguments may still be arriving.
type Call struct {
	ID, Name  string
	Opaque    json.RawMessage
	arguments strings.Builder
	// The arguments' nesting so far, kept so that Whole need not read them again.
	depth            int
	quoted, escaping bool
}

// Complete reports whether the arguments have closed every bracket that they opened.
func (c *Call) Complete() bool { return c.HasArguments() && c.depth <= 0 }

func (c *Call) write(piece string) {
	c.arguments.WriteString(piece)
	for _, b := range []byte(piece) {
		switch {
		case c.escaping:
			c.escaping = false
		case b == '"':
			c.quoted = !c.quoted
		case c.quoted:
			c.escaping = b == '\\'
		case b == '{':
			c.depth++
		case b == '}':
			c.depth--
		}
	}
}

// HasArguments reports whether any part of the arguments has arrived.
func (c *Call) HasArguments() bool { return c.arguments.Len() > 0 }

// NewReply starts the answer to a request. The stream may be nil.
func NewReply(request model.Request, stream func(model.Delta)) *Reply {
	return &Reply{history: request.Messages, stream: stream, Samples: request.Samples}
}

// ReturnReasoning has the reasoning put beside the reply's calls, for a server that wants it back as plain text.
func (r *Reply) ReturnReasoning() { r.returnsReasoning = true }

// RecoverAnswer takes the reasoning for the text, if the reply is nothing but reasoning that is one JSON
// object. LM Studio holds the reasoning of some models to a reply's schema, and then ends the reply.
func (r *Reply) RecoverAnswer() {
	answer := strings.TrimSpace(r.reasoning.String())
	if strings.TrimSpace(r.text.String()) == "" && len(r.calls) == 0 && strings.HasPrefix(answer, "{") && json.Valid([]byte(answer)) {
		r.reasoning.Reset()
		r.Reasoned = false
		r.Write(answer, "")
	}
}

// Write adds text and reasoning, and passes them on.
func (r *Reply) Write(text, reasoning string) {
	if text == "" && reasoning == "" {
		return
	}
	r.Count(len(text) + len(reasoning))
	r.text.WriteString(text)
	r.reasoning.WriteString(reasoning)
	if r.stream != nil {
		r.stream(model.Delta{Text: text, Reasoning: reasoning})
	}
}

// AddCall starts another tool call.
func (r *Reply) AddCall() *Call {
	r.Count(1)
	r.calls = append(r.calls, new(Call))
	return r.calls[len(r.calls)-1]
}

// WriteArguments adds a piece of a call's arguments.
func (r *Reply) WriteArguments(call *Call, piece string) {
	r.Count(len(piece))
	call.write(piece)
}

// Count records output that is kept elsewhere, so that it counts towards the limit.
func (r *Reply) Count(bytes int) {
	if r.size == 0 {
		r.began = time.Now()
	}
	r.size += bytes
}

// Begun reports whether the model has produced anything. The reply may be nil.
func (r *Reply) Begun() bool { return r != nil && r.size > 0 }

// SayLoosened tells the person that a request is being sent again with a less strict reply format.
func SayLoosened(stream func(model.Delta)) {
	say(stream, "The server refused the form asked of the reply; asking for less.")
}

// SayDropped tells the person that a request is being sent again without a setting of theirs.
func SayDropped(stream func(model.Delta), setting string) {
	say(stream, "The server refused your "+setting+" for this model, so the model's own applies.")
}

func say(stream func(model.Delta), notice string) {
	if stream != nil {
		stream(model.Delta{Notice: notice})
	}
}

// Size grows whenever the model produces something.
func (r *Reply) Size() int { return r.size }

// Check refuses a reply that has outgrown what any model writes on purpose.
func (r *Reply) Check() error {
	if r.size <= maxReplyBytes && len(r.calls) <= maxCalls {
		return nil
	}
	return fault.New(fault.ModelRequestFailed, "The reply was refused: it passed the limit of %d MB or %d tool calls without ending.",
		maxReplyBytes>>20, maxCalls).WithHint("The model is probably repeating itself. Try again, or try another model.")
}

// Finish returns the whole answer, in which every call has an id of its own.
func (r *Reply) Finish() model.Reply {
	if r.Usage.Generating == 0 && r.Usage.ReplyTokens > 0 && r.size > 0 {
		r.Usage.Generating = time.Since(r.began)
	}
	message := model.Message{Role: model.Assistant, Content: r.text.String(), Opaque: r.Opaque}
	taken := map[string]bool{"": true}
	for _, earlier := range r.history {
		for _, call := range earlier.Calls {
			taken[call.ID] = true
		}
	}
	for i, call := range r.calls {
		for taken[call.ID] {
			call.ID = rand.Text()[:idLength]
		}
		taken[call.ID] = true
		arguments := call.arguments.String()
		// Empty arguments mean {}, unless the token limit cut the call off.
		if strings.TrimSpace(arguments) == "" && (!r.CutOff || i < len(r.calls)-1) {
			arguments = "{}"
		}
		message.Calls = append(message.Calls, model.Call{ID: call.ID, Name: call.Name, Arguments: arguments, Opaque: call.Opaque})
	}
	if r.returnsReasoning && len(r.calls) > 0 {
		message.Reasoning = r.reasoning.String()
	}
	reasoned := r.Reasoned || strings.TrimSpace(r.reasoning.String()) != ""
	return model.Reply{Message: message, CutOff: r.CutOff, Reasoned: reasoned, Usage: r.Usage, Others: r.Others}
}
