// Package openai speaks Chat Completions, in the dialects of the many servers
// that offer it, and the Responses API to a model that asks for that. It never
// takes an unfinished stream for an answer.
package openai

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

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
	stale             wire.Stale
	// takesTemplateArguments is set once a server of no stated kind has shown itself to be llama.cpp or vLLM.
	takesTemplateArguments atomic.Bool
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
	} else if o.takesTemplateArguments.Load() {
		dialect.Switch = ByTemplate
	}
	tried, passing := make(map[Dialect]bool), false
	usual := dialect.Hold
	for {
		request.Messages = o.stale.Strip(request.Messages)
		reply, err := o.send(ctx, p, request, &dialect, stream)
		if err == nil {
			if passing {
				dialect.Hold = usual
			}
			o.learnt.Store(request.Model, dialect)
			if len(request.Format) > 0 && !reply.CutOff {
				reply.RecoverAnswer()
			}
			return reply.Finish(), nil
		}
		refusal, refused := errors.AsType[*wire.Refusal](err)
		if !refused || reply.Begun() {
			return model.Reply{}, err
		}
		if refusal.StaleReasoning() && o.stale.Add(request.Messages) {
			continue
		}
		tried[dialect] = true
		next := dialect.adjustedFor(refusal, request)
		switch {
		case tried[next]:
			return model.Reply{}, err
		case next.Hold != dialect.Hold:
			passing = passing || refusal.BadGrammar()
			wire.SayLoosened(stream)
		case next.noTemperature != dialect.noTemperature && request.Chosen.Temperature:
			wire.SayDropped(stream, "temperature")
		case next.tooManyTokens != dialect.tooManyTokens && request.Chosen.MaxTokens:
			wire.SayDropped(stream, "limit on a reply")
		case next.noBudget != dialect.noBudget:
			wire.SayDropped(stream, "limit on thinking")
		}
		dialect = next
	}
}

// send notes in the dialect what the reply shows of it.
func (o *Provider) send(
	ctx context.Context, p core.Permit, request model.Request, dialect *Dialect, stream func(model.Delta),
) (reply *wire.Reply, err error) {
	exchange := transport.Request{Model: request.Model, Retry: transport.WhilePassing, Notify: stream}
	parse := readResponse
	if dialect.responses {
		// Nothing is sent while the model reasons.
		exchange.Path, exchange.Body, exchange.Pauses = "/responses", encodeResponse(request, *dialect), true
		if dialect.ResponsesPath != "" {
			exchange.Path, exchange.Whole = dialect.ResponsesPath, true
		}
	} else {
		exchange.Path, exchange.Body, exchange.Pauses = "/chat/completions", encode(request, *dialect), dialect.HoldsCalls && len(request.Tools) > 0
		parse = dialect.read
	}
	err = o.client.Stream(ctx, p, exchange, func(body *transport.Body) error {
		reply = wire.NewReply(request, stream)
		return parse(body, reply)
	})
	return reply, err
}
