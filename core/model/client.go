package model

import (
	"context"
	"fmt"

	"localagent/core"
	"localagent/policy"
)

// Client is a provider behind the pipeline: each request is decided, recorded,
// and ended by the stop.
type Client struct {
	Provider Provider
	// Label is the provider's name in the settings, and Address where it listens.
	Label, Address string
	// Model is the name of the model to use.
	Model string
}

type exchange struct {
	client *Client
	use    func(context.Context, core.Permit) error
}

// Operations returns the operations that a Client goes through.
func Operations() []core.Operation {
	var operations []core.Operation
	for _, name := range []string{"model.chat", "model.describe", "model.models", "model.download"} {
		operations = append(operations, defineExchange(name, "model", "Your task, and the project text that the model reads,", true))
	}
	return append(operations,
		core.Define(core.Spec{Name: leaveOperation, Internal: true}, describeDeparture),
		defineExchange(embedOperation, "embedding model", "Your notes, passages of the project, and the task or search,", true),
		// A yes to one recording must not also send the task that follows to that host.
		defineExchange(transcribeOperation, "transcription model", "Your recording", false),
		defineExchange(speakOperation, "speech model", "The answers that are read aloud", true),
	)
}

// defineExchange makes an operation that sends something to a model's host. lasting is as in core.Plan.
func defineExchange(name, model, sent string, lasting bool) core.Operation {
	return core.Define(core.Spec{Name: name, Internal: true}, func(_ context.Context, _ *core.Session, e exchange) (*core.Plan, error) {
		host := e.client.Provider.Host()
		plan := core.Simple(policy.Model, host, func(ctx context.Context, p core.Permit) (core.Result, error) {
			return nil, e.use(ctx, p)
		})
		plan.Lasting = lasting
		if !policy.OnThisMachine(host) {
			plan.Preview = core.Preview{
				Question: fmt.Sprintf("Use the %s at %s?", model, host),
				Warnings: []string{fmt.Sprintf("%s will leave this machine for %s.", sent, host)},
			}
		}
		return plan, nil
	})
}

// Chat streams one reply from the client's model.
func (c *Client) Chat(ctx context.Context, s *core.Session, request Request, stream func(Delta)) (reply Reply, err error) {
	request.Model = c.Model
	_, err = s.Do(ctx, "model.chat", exchange{c, func(ctx context.Context, p core.Permit) (err error) {
		s.Emit(core.Event{Type: core.EventWaiting, Text: c.Model})
		defer s.Emit(core.Event{Type: core.EventReplied})
		reply, err = c.Provider.Chat(ctx, p, request, stream)
		return err
	}})
	return reply, err
}

// Describe asks the server about the client's model.
func (c *Client) Describe(ctx context.Context, s *core.Session) (info Info, err error) {
	_, err = s.Do(ctx, "model.describe", exchange{c, func(ctx context.Context, p core.Permit) (err error) {
		info, err = c.Provider.Describe(ctx, p, c.Model)
		return err
	}})
	return info, err
}

// Models lists what the server offers.
func (c *Client) Models(ctx context.Context, s *core.Session) (models []Info, err error) {
	_, err = s.Do(ctx, "model.models", exchange{c, func(ctx context.Context, p core.Permit) (err error) {
		models, err = c.Provider.Models(ctx, p)
		return err
	}})
	return models, err
}

// Download runs a provider's own way of fetching a model.
func (c *Client) Download(ctx context.Context, s *core.Session, pull func(context.Context, core.Permit) error) error {
	_, err := s.Do(ctx, "model.download", exchange{c, pull})
	return err
}
