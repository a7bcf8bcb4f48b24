package proxy

import (
	"context"
	"net/url"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/policy"
	"localagent/tools/internal/wire"
)

const (
	connectOperation = "network.connect"
	privateOperation = "network.private"
)

// Operations are the two decisions that a connection can need.
func Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: connectOperation, Summary: "Let a sandbox connect to a host.", Internal: true}, describeConnect),
		core.Define(core.Spec{
			Name: privateOperation, Summary: "Let a sandbox connect to the private address that a name leads to.", Internal: true,
		}, describePrivate),
	}
}

// destination is the argument of both operations.
type destination struct {
	proxy      *Proxy
	host, port string
	// route is set for a private address.
	route wire.Route
}

// cleared holds the link to a host, or else the private addresses that are all it has.
type cleared struct {
	link    *wire.Link
	private []wire.Route
}

func (cleared) Text() string { return "" }

func (p *Proxy) decide(host, port string) (*wire.Link, error) {
	d := destination{proxy: p, host: host, port: port}
	result, err := core.Do[cleared](p.ctx, p.session, connectOperation, d)
	if err == nil && result.link == nil {
		d.route = wire.Choose(result.private, p.session)
		p.private.Lock()
		result, err = core.Do[cleared](p.ctx, p.session, privateOperation, d)
		p.private.Unlock()
		if fault.Is(err, fault.Denied) {
			err = fault.Within(err, "%s leads to a private address.", host)
		}
	}
	if err != nil {
		return nil, err
	}
	p.session.Note(effects.Host(host))
	return result.link, nil
}

func describeConnect(_ context.Context, _ *core.Session, d destination) (*core.Plan, error) {
	return d.plan(d.host, d.lookUp).Asking("Let the sandbox connect to "+d.shown(d.host)+"?", scope), nil
}

func describePrivate(_ context.Context, _ *core.Session, d destination) (*core.Plan, error) {
	question := "Let the sandbox connect to the private address " + d.shown(d.route.Private) + "?"
	return d.plan(d.route.Private, d.link).Asking(question, d.host+" leads to "+d.route.Private+".", scope), nil
}

const scope = "A yes holds for this run, on every port. Its commands can then send there whatever they can read."

func (d destination) plan(target string, execute func(context.Context, core.Permit) (core.Result, error)) *core.Plan {
	return &core.Plan{Actions: []policy.Action{connection(target)}, Execute: execute, Lasting: true}
}

func connection(host string) policy.Action {
	return policy.Action{Kind: policy.Web, Target: host, ByProgram: true}
}

func (d destination) shown(host string) string {
	if d.port == "80" || d.port == "443" {
		return host
	}
	return host + ", port " + d.port
}

func (d destination) lookUp(ctx context.Context, pm core.Permit) (core.Result, error) {
	routes, err := d.proxy.network.Routes(ctx, pm, d.host)
	switch {
	case err != nil && ctx.Err() == nil && d.hasUpstream():
		// On a network that requires a proxy, often only the proxy can look names up.
	case err != nil:
		return nil, err
	case routes[0].Private != "":
		return cleared{private: routes}, nil
	default:
		d.route = routes[0]
	}
	return d.link(ctx, pm)
}

func (d destination) hasUpstream() bool {
	secure, _ := d.proxy.upstream(&url.URL{Scheme: "https", Host: d.host})
	plain, _ := d.proxy.upstream(&url.URL{Scheme: "http", Host: d.host})
	return secure != nil || plain != nil
}

func (d destination) link(_ context.Context, pm core.Permit) (core.Result, error) {
	link, err := d.proxy.network.Link(pm, d.host, d.route, d.proxy.upstream)
	return cleared{link: link}, err
}
