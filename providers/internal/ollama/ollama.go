// Package ollama speaks Ollama's own API. It never sends a prompt to a model
// that the server would forward to the cloud, and never lets one be cut silently.
package ollama

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"localagent/core"
	"localagent/core/model"
	"localagent/providers/internal/transport"
	"localagent/providers/internal/wire"
)

// Provider is one Ollama server.
type Provider struct {
	client *transport.Client
	// shown maps a model's name to its description.
	shown sync.Map
}

// New makes a provider without connecting.
func New(client *transport.Client) *Provider { return &Provider{client: client} }

// Host is the server's name or address.
func (o *Provider) Host() string { return o.client.Host() }

// Chat streams one reply. If the server cannot compile its schema, any JSON is asked for.
func (o *Provider) Chat(ctx context.Context, p core.Permit, request model.Request, stream func(model.Delta)) (model.Reply, error) {
	described, err := o.describe(ctx, p, request.Model, stream)
	if err != nil {
		return model.Reply{}, err
	}
	reply, err := o.chat(ctx, p, request, described.stops, stream)
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok && refusal.BadGrammar() && len(request.Format) > 0 && !reply.Begun() {
		wire.SayLoosened(stream)
		request.Format = json.RawMessage(`"json"`)
		reply, err = o.chat(ctx, p, request, described.stops, stream)
	}
	if err != nil {
		return model.Reply{}, err
	}
	return reply.Finish(), nil
}

func (o *Provider) chat(
	ctx context.Context, p core.Permit, request model.Request, ownStops []string, stream func(model.Delta),
) (reply *wire.Reply, err error) {
	err = o.client.Stream(ctx, p, transport.Request{
		Path: "/api/chat", Body: encode(request, ownStops), Model: request.Model, Retry: transport.WhilePassing, Notify: stream,
		// Ollama sends nothing of a tool call until the model has written all of it.
		Pauses: len(request.Tools) > 0,
	}, func(body *transport.Body) error {
		reply = wire.NewReply(request, stream)
		reply.ReturnReasoning()
		return read(body, reply)
	})
	return reply, err
}

type chatRequest struct {
	Model    string          `json:"model"`
	Stream   bool            `json:"stream"`
	Truncate bool            `json:"truncate"`
	Shift    bool            `json:"shift"`
	Think    *bool           `json:"think,omitempty"`
	Options  options         `json:"options,omitzero"`
	Format   json.RawMessage `json:"format,omitempty"`
	Tools    []wire.Tool     `json:"tools,omitempty"`
	Messages []message       `json:"messages"`
}

type options struct {
	Window        int      `json:"num_ctx,omitempty"`
	MaxTokens     int      `json:"num_predict,omitempty"`
	Temperature   *float64 `json:"temperature,omitempty"`
	RepeatPenalty float64  `json:"repeat_penalty,omitempty"`
	Stop          []string `json:"stop,omitempty"`
}

type message struct {
	Role     model.Role `json:"role"`
	Content  string     `json:"content"`
	Images   [][]byte   `json:"images,omitempty"`
	Thinking string     `json:"thinking,omitempty"`
	Calls    []call     `json:"tool_calls,omitempty"`
	ToolName string     `json:"tool_name,omitempty"`
	CallID   string     `json:"tool_call_id,omitempty"`
}

type call struct {
	ID       string   `json:"id,omitempty"`
	Function function `json:"function"`
}

type function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func encode(request model.Request, ownStops []string) chatRequest {
	messages := make([]message, len(request.Messages))
	for i, turn := range request.Messages {
		messages[i] = message{Role: turn.Role, Content: turn.Content, Thinking: turn.Reasoning, ToolName: turn.ToolName, CallID: turn.CallID}
		for _, image := range turn.Images {
			messages[i].Images = append(messages[i].Images, image.Data)
		}
		for _, made := range turn.Calls {
			messages[i].Calls = append(messages[i].Calls, call{made.ID, function{made.Name, wire.Object(made.Arguments)}})
		}
	}
	return chatRequest{
		Model: request.Model, Stream: true, Format: request.Format, Tools: wire.Tools(request.Tools), Messages: messages,
		Think: request.Think, Options: optionsOf(request, ownStops),
	}
}

func optionsOf(request model.Request, ownStops []string) options {
	chosen := options{request.Window, request.OutputTokens(), request.Temperature, 0, nil}
	if request.Copies {
		chosen.RepeatPenalty = 1
	}
	if request.Stop != "" {
		// A request's list replaces the Modelfile's, without which some models run on past their turn.
		chosen.Stop = append([]string{request.Stop}, ownStops...)
	}
	return chosen
}
