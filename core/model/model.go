// Package model is the vocabulary between the agent loop and model servers. It
// knows no wire format and never connects to anything.
package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"localagent/core/internal/permit"
)

// Provider is one model server. Every method that connects needs a permit for
// the action "model" on Host.
type Provider interface {
	// Host is the policy's target: a name or an address, without a port.
	Host() string
	// Chat streams one reply. A stream that stalls or ends early is an error.
	Chat(ctx context.Context, p permit.Permit, request Request, stream func(Delta)) (Reply, error)
	// Describe asks the server about one model. What it does not say stays zero.
	Describe(ctx context.Context, p permit.Permit, name string) (Info, error)
	// Models lists what the server offers.
	Models(ctx context.Context, p permit.Permit) ([]Info, error)
}

// Role is who speaks in a message.
type Role string

// The roles.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one turn of a conversation.
type Message struct {
	Role    Role   `json:"role"`
	Content string `json:"content"`
	Calls   []Call `json:"calls,omitempty"`
	// Images come before the text of a user's message.
	Images []Image `json:"images,omitempty"`
	// CallID and ToolName say which call a tool message answers.
	CallID   string `json:"call_id,omitempty"`
	ToolName string `json:"tool_name,omitempty"`
	// Failed is set in a tool message whose call failed, was refused or was not run.
	Failed bool `json:"failed,omitempty"`
	// Harness marks what neither the person nor the model said, such as a correction.
	Harness bool `json:"harness,omitempty"`
	// Opaque is what a provider needs to have sent back unchanged.
	Opaque json.RawMessage `json:"opaque,omitempty"`
	// Reasoning led to the message's calls, and is sent back with them. It is never stored.
	Reasoning string `json:"-"`
}

// Call is a model's request to use a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is what the model wrote, which may not be valid JSON.
	Arguments string          `json:"arguments"`
	Opaque    json.RawMessage `json:"opaque,omitempty"`
}

// ToolSchema describes a tool to a model.
type ToolSchema struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Request is one question to a model.
type Request struct {
	Model    string
	Messages []Message
	Tools    []ToolSchema
	// Format is a JSON schema that the reply's text must follow.
	Format json.RawMessage
	// Window is the context size to set, on servers that let a client set it.
	Window int
	// MaxTokens bounds the reply; 0 leaves that to the server. ReasoningTokens come on top of it.
	MaxTokens, ReasoningTokens int
	Temperature                *float64
	// Think turns reasoning on or off, and nil leaves it to the model. It is an error
	// if the server refuses to turn it on, but not if it refuses to turn it off.
	Think *bool
	// Chosen says which of these the person set.
	Chosen Chosen
	// Copies turns off a server's default penalty on repeating the prompt's words.
	Copies bool
	// Stop is text at which the reply may be ended, without that text.
	Stop string
	// Samples, if over 1, asks for so many replies at once. Only a server with Slots takes that.
	Samples int
}

// Chosen marks settings that are the person's own. They are told if a server refuses one,
// and only their ReasoningTokens may replace a budget that the server was started with.
type Chosen struct{ MaxTokens, ReasoningTokens, Temperature bool }

// OutputTokens bounds the reply and its reasoning together, as most servers count them. It is 0 for no bound.
func (r Request) OutputTokens() int {
	if r.MaxTokens == 0 {
		return 0
	}
	return r.MaxTokens + r.ReasoningTokens
}

// Delta is a piece of a reply, or news of the wait for one.
type Delta struct {
	Text, Reasoning string
	// Notice is for the person, such as that a request is being retried.
	Notice string
}

// Reply is a whole answer. Its text holds no reasoning that came in a field
// of its own; think tags in the text are left for the loop.
type Reply struct {
	Message Message
	// CutOff is set when the token limit ended the reply.
	CutOff bool
	// Reasoned is set when the model reasoned apart from its text, even if the server hid that.
	Reasoned bool
	Usage    Usage
	// Others are the further samples that were asked for.
	Others []Sample
}

// Sample is the text of one of several replies to a request.
type Sample struct {
	Text   string
	CutOff bool
}

// Usage is what a request cost. Zero means that the server did not say.
type Usage struct {
	PromptTokens int `json:"prompt_tokens"`
	ReplyTokens  int `json:"reply_tokens"`
	// CachedTokens are those of the prompt that the server had kept from an earlier request.
	CachedTokens int `json:"-"`
	// Drafted is how many tokens the server guessed ahead.
	Drafted int `json:"-"`
	// Generating is the time that the reply's tokens took.
	Generating time.Duration `json:"-"`
}

// Info is what a server says about a model.
type Info struct {
	Name string `json:"name"`
	// Window is the most tokens that a request can hold.
	Window int `json:"window,omitempty"`
	// SetsWindow is true when the client picks the window, up to Window.
	SetsWindow bool `json:"-"`
	// Tools is nil when the server does not say whether the model can call them.
	Tools *bool `json:"tools,omitempty"`
	Size  int64 `json:"size,omitempty"`
	// Parameters is how large the model is, or 0.
	Parameters int64 `json:"parameters,omitempty"`
	// Thinks is nil when the server does not say whether the model can reason before it answers.
	Thinks *bool `json:"-"`
	// Vision is nil when the server does not say whether the model can see images.
	Vision *bool `json:"-"`
	// Continues is set if a last message of the assistant's is the start of the reply.
	Continues bool `json:"-"`
	// Slots is how many replies the server writes at once, or 0.
	Slots int `json:"-"`
	// MaxOutput is the most tokens that a request may ask for, or 0.
	MaxOutput int `json:"-"`
	// Own are the settings that the model was made or served with.
	Own OwnSettings `json:"-"`
}

// OwnSettings are those of a Modelfile or a server's command line. Zero means that there is none.
type OwnSettings struct {
	Window, MaxTokens int
	Temperature       bool
}

// ErrBadKey is the cause of a failure when the provider's key is missing, unusable or rejected.
var ErrBadKey = errors.New("no usable key")

// Overflow is the cause of a failure when the request was too long.
type Overflow struct {
	// Window is the size that the server named, or 0.
	Window int
}

func (o *Overflow) Error() string {
	if o.Window == 0 {
		return "the conversation is longer than the model's context window"
	}
	return fmt.Sprintf("the conversation is longer than the model's context window of %d tokens", o.Window)
}

// NoTools is the cause of a failure when the model or server cannot take tools.
type NoTools struct{}

func (*NoTools) Error() string { return "the model does not support tool calls" }

// BadCall is the cause of a failure when the server could not parse a tool call
// that the model wrote.
type BadCall struct{}

func (*BadCall) Error() string { return "the server could not parse the model's tool call" }
