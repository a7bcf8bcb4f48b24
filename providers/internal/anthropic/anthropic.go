// Package anthropic speaks Anthropic's Messages API. It never takes an
// unfinished stream for an answer.
package anthropic

import (
	"context"
	"errors"
	"sync"

	"localagent/core"
	"localagent/core/model"
	"localagent/providers/internal/transport"
	"localagent/providers/internal/wire"
)

// Version is the value of the anthropic-version header. The next, 2026-10-21,
// refuses a temperature on every model.
const Version = "2023-06-01"

// Provider is one Messages server.
type Provider struct {
	client *transport.Client
	// By model name: the refused settings, and the model.Info.
	rejected, described sync.Map
	stale               wire.Stale
}

// rejectedOptions are the optional settings that a server has rejected by name.
type rejectedOptions struct {
	temperature, caching, schema bool
	// The generations of Claude spell thinking in different ways, and some cannot turn it off.
	adaptive, disabled, anyOff bool
}

// New makes a provider without connecting.
func New(client *transport.Client) *Provider { return &Provider{client: client} }

// Host is the server's name or address.
func (a *Provider) Host() string { return a.client.Host() }

// Chat streams one reply. If the server refuses an optional setting by name,
// the request is sent again without it.
func (a *Provider) Chat(ctx context.Context, p core.Permit, request model.Request, stream func(model.Delta)) (model.Reply, error) {
	learnt, _ := a.rejected.Load(request.Model)
	without, _ := learnt.(rejectedOptions)
	passing := false
	for {
		var reply *wire.Reply
		request.Messages = a.stale.Strip(request.Messages)
		err := a.client.Stream(ctx, p, transport.Request{
			Path: "/messages", Body: encode(request, without), Model: request.Model, Retry: transport.WhilePassing, Notify: stream,
			// Each argument of a tool call is held back until the model has written all of it.
			Pauses: len(request.Tools) > 0,
		}, func(body *transport.Body) error {
			reply = wire.NewReply(request, stream)
			return read(body, reply)
		})
		if err == nil {
			without.schema = without.schema && !passing
			a.rejected.Store(request.Model, without)
			return reply.Finish(), nil
		}
		refusal, refused := errors.AsType[*wire.Refusal](err)
		if !refused || !refusal.Invalid() || reply.Begun() {
			return model.Reply{}, err
		}
		if refusal.StaleReasoning() && a.stale.Add(request.Messages) {
			continue
		}
		next := without.adjustedFor(refusal, request)
		switch {
		case next == without:
			return model.Reply{}, err
		case next.schema != without.schema:
			passing = refusal.BadGrammar()
			wire.SayLoosened(stream)
		case next.temperature != without.temperature && request.Chosen.Temperature:
			wire.SayDropped(stream, "temperature")
		}
		without = next
	}
}

func (r rejectedOptions) adjustedFor(refusal *wire.Refusal, request model.Request) rejectedOptions {
	switch thinking := thinkingOf(request, r).Type; {
	case request.Temperature != nil && !r.temperature && refusal.Mentions("temperature"):
		r.temperature = true
	case !r.caching && refusal.Mentions("cache_control"):
		r.caching = true
	case thinking == "adaptive" && refusal.Mentions("adaptive"):
		r.adaptive = true
	case thinking == "disabled" && refusal.Mentions("between_tools"):
		r.disabled = true
	case (thinking == "disabled" || thinking == "between_tools") && refusal.Mentions("thinking"):
		r.anyOff = true
	case len(request.Format) > 0 && refusal.BadFormat():
		r.schema = true
	}
	return r
}

type entry struct {
	ID           string `json:"id"`
	Window       int    `json:"max_input_tokens"`
	MaxOutput    int    `json:"max_tokens"`
	Capabilities struct {
		Thinking struct {
			Supported *bool `json:"supported"`
		} `json:"thinking"`
		Images struct {
			Supported *bool `json:"supported"`
		} `json:"image_input"`
	} `json:"capabilities"`
}

// Describe asks about a model once. It is no error if the server gives no details.
func (a *Provider) Describe(ctx context.Context, p core.Permit, name string) (model.Info, error) {
	if known, ok := a.described.Load(name); ok {
		return known.(model.Info), nil
	}
	var found entry
	err := a.client.Fetch(ctx, p, transport.Request{Path: "/models/" + name}, &found)
	if _, answered := errors.AsType[*wire.Refusal](err); err != nil && !answered && !errors.Is(err, wire.ErrForeign) {
		return model.Info{}, err
	}
	info := model.Info{Name: name, Window: found.Window, MaxOutput: found.MaxOutput, Thinks: found.Capabilities.Thinking.Supported}
	info.Vision = found.Capabilities.Images.Supported
	a.described.Store(name, info)
	return info, nil
}

// Models lists what the server offers.
func (a *Provider) Models(ctx context.Context, p core.Permit) ([]model.Info, error) {
	var listing struct {
		Data []entry `json:"data"`
	}
	if err := a.client.Fetch(ctx, p, transport.Request{Path: "/models", Query: "limit=1000"}, &listing); err != nil {
		return nil, err
	}
	if listing.Data == nil {
		return nil, a.client.WrongServerError()
	}
	var models []model.Info
	for _, listed := range listing.Data {
		models = append(models, model.Info{Name: listed.ID, Window: listed.Window})
	}
	return models, nil
}
