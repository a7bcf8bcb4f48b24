// Package openai speaks Chat Completions, in the dialects of the many servers
// that offer it. It never takes an unfinished stream for an answer.
package openai

import (
	"context"
	"errors"
	"sync"

	"localagent/core"
	"localagent/core/model"
	"localagent/providers/internal/transport"
	"localagent/providers/internal/wire"
)

// Provider is one Chat Completions server.
type Provider struct {
	client  *transport.Client
	dialect Dialect
	// By model name: the Dialect that refusals have taught, and the model.Info.
	learnt, described sync.Map
}

// New makes a provider without connecting.
func New(client *transport.Client, dialect Dialect) *Provider {
	return &Provider{client: client, dialect: dialect}
}

// Host is the server's name or address.
func (o *Provider) Host() string { return o.client.Host() }

// Chat streams one reply. If the server refuses an optional setting by name,
// the request is sent again without it.
func (o *Provider) Chat(ctx context.Context, p core.Permit, request model.Request, stream func(model.Delta)) (model.Reply, error) {
	dialect := o.dialect
	if learnt, ok := o.learnt.Load(request.Model); ok {
		dialect = learnt.(Dialect)
	}
	tried, passing := make(map[Dialect]bool), false
	usual := dialect.Hold
	for {
		var reply *wire.Reply
		err := o.client.Stream(ctx, p, transport.Request{
			Path: "/chat/completions", Body: encode(request, dialect), Model: request.Model, Retry: transport.WhilePassing, Notify: stream,
			Pauses: dialect.HoldsCalls && len(request.Tools) > 0,
		}, func(body *transport.Body) error {
			reply = wire.NewReply(request, stream)
			return read(body, reply)
		})
		if err == nil {
			if passing {
				dialect.Hold = usual
			}
			o.learnt.Store(request.Model, dialect)
			return reply.Finish(), nil
		}
		refusal, refused := errors.AsType[*wire.Refusal](err)
		if !refused || reply.Begun() {
			return model.Reply{}, err
		}
		tried[dialect] = true
		next := dialect.adjustedFor(refusal, request)
		if tried[next] {
			return model.Reply{}, err
		}
		if next.Hold != dialect.Hold {
			passing = passing || refusal.BadGrammar()
			wire.SayLoosened(stream)
		}
		dialect = next
	}
}
