package wire

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"time"

	"localagent/core"
	"localagent/policy"
)

const maxAddresses = 6

// Network resolves and dials. Its zero value uses the system; tests replace its parts.
type Network struct {
	Resolve func(ctx context.Context, protocol, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, protocol, address string) (net.Conn, error)
	// Timeout replaces the time limit of an exchange.
	Timeout time.Duration
}

// Route is a host's resolved addresses. They are dialled directly, so DNS cannot give another between
// the decision and the connection.
type Route struct {
	// Private is the address, as a policy's target, when it is not public and the
	// host is only a name for it.
	Private   string
	addresses []netip.Addr
}

func (n Network) patience() time.Duration { return cmp.Or(n.Timeout, timeLimit) }

// Routes looks a host up. If it has public addresses they make the only route;
// otherwise each private one makes its own.
func (n Network) Routes(ctx context.Context, p core.Permit, host string) ([]Route, error) {
	// Even a DNS lookup reveals the name to the domain's owner.
	if err := p.Require(policy.Web, host); err != nil {
		return nil, err
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return []Route{{addresses: []netip.Addr{address}}}, nil
	}
	// A rule can name localhost, so it is never looked up in DNS.
	if host == "localhost" {
		return []Route{{addresses: []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}}}, nil
	}
	if n.Resolve == nil {
		n.Resolve = net.DefaultResolver.LookupNetIP
	}
	limited, cancel := context.WithTimeout(ctx, n.patience())
	defer cancel()
	found, err := n.Resolve(limited, "ip", host)
	if err != nil || len(found) == 0 {
		return nil, describeError(ctx, host, &net.DNSError{Name: host})
	}
	var public []netip.Addr
	var private []Route
	for _, address := range found {
		address = address.Unmap().WithZone("")
		if policy.Public(address) {
			public = append(public, address)
		} else {
			private = append(private, Route{address.String(), []netip.Addr{address}})
		}
	}
	if public == nil {
		return private[:min(len(private), maxAddresses)], nil
	}
	// The other family comes second, since a network often has one of the two broken.
	if other := slices.IndexFunc(public, func(a netip.Addr) bool { return a.Is4() != public[0].Is4() }); other > 1 {
		public[1], public[other] = public[other], public[1]
	}
	return []Route{{addresses: public[:min(len(public), maxAddresses)]}}, nil
}

// Choose takes the first private route that the policy does not deny, or else the first of all.
// A name often has an address of each family, and a rule names one.
func Choose(routes []Route, s *core.Session) Route {
	state := s.Authority()
	open := func(r Route) bool {
		return state.Decide(policy.Action{Kind: policy.Web, Target: r.Private}).Effect != policy.Deny
	}
	return routes[max(slices.IndexFunc(routes, open), 0)]
}

func (n Network) dial(ctx context.Context, protocol, address string) (net.Conn, error) {
	if n.Dial != nil {
		return n.Dial(ctx, protocol, address)
	}
	const eachAddress = 5 * time.Second
	return (&net.Dialer{Timeout: eachAddress}).DialContext(ctx, protocol, address)
}

func (n Network) along(route Route) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, protocol, hostPort string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(hostPort)
		var first error
		for _, address := range route.addresses {
			connection, err := n.dial(ctx, protocol, net.JoinHostPort(address.String(), port))
			if err == nil {
				return connection, nil
			}
			first = cmp.Or(first, err)
		}
		return nil, cmp.Or(first, net.ErrClosed)
	}
}
