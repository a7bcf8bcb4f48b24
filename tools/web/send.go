package web

import (
	"context"

	"localagent/core"
	"localagent/policy"
	"localagent/tools/internal/wire"
)

// privateRequest is a request whose host name resolved to a private address.
type privateRequest struct {
	request wire.Request
	route   wire.Route
}

type reply struct{ wire.Response }

func (reply) Text() string { return "" }

// send makes a request that the pipeline has cleared for its host. A private
// address behind the host goes through the pipeline again, as a target of its own.
func (c client) send(ctx context.Context, s *core.Session, p core.Permit, request wire.Request) (wire.Response, error) {
	routes, err := c.network.Routes(ctx, p, request.URL.Hostname())
	if err != nil {
		return wire.Response{}, err
	}
	if routes[0].Private == "" {
		return c.network.Send(ctx, p, routes[0], request)
	}
	asker := *s
	if s.Yes == fetchOperation || s.Yes == searchOperation {
		asker.Yes = privateOperation
	}
	result, err := asker.Do(ctx, privateOperation, privateRequest{request, wire.Choose(routes, s)})
	if err != nil {
		return wire.Response{}, err
	}
	return result.(reply).Response, nil
}

func (c client) private(_ context.Context, _ *core.Session, d privateRequest) (*core.Plan, error) {
	return core.Simple(policy.Web, d.route.Private, func(ctx context.Context, p core.Permit) (core.Result, error) {
		response, err := c.network.Send(ctx, p, d.route, d.request)
		return reply{response}, err
	}).Asking("Connect to the private address "+d.route.Private+"?", d.request.URL.String(), "leads to "+d.route.Private), nil
}
