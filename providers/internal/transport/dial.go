package transport

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"localagent/policy"
)

const connectLimit = 15 * time.Second

// addressScope is which addresses a client may connect to.
type addressScope int

const (
	anywhere addressScope = iota
	private
	loopback
)

var errOutOfReach = errors.New("the address is out of reach")

// IsPrivate reports whether an address is loopback, private or link-local.
func IsPrivate(address netip.Addr) bool {
	address = address.Unmap()
	return address.IsLoopback() || address.IsPrivate() || address.IsLinkLocalUnicast()
}

func (r addressScope) includes(address netip.Addr) bool {
	if r == private {
		return IsPrivate(address)
	}
	return address.Unmap().IsLoopback()
}

type dialFunc = func(ctx context.Context, protocol, address string) (net.Conn, error)

// network is the system's resolver and dialler, or a test's.
type network struct {
	resolve func(ctx context.Context, protocol, host string) ([]netip.Addr, error)
	connect dialFunc
}

func systemNetwork() network {
	return network{resolve: net.DefaultResolver.LookupNetIP, connect: (&net.Dialer{Timeout: connectLimit}).DialContext}
}

// restrictedDialer dials only addresses within reach. It dials the address that it checked, so that DNS cannot
// give another in between.
func (n network) restrictedDialer(allowed addressScope) dialFunc {
	return func(ctx context.Context, protocol, hostPort string) (net.Conn, error) {
		host, port, err := net.SplitHostPort(hostPort)
		if err != nil {
			return nil, err
		}
		addresses, err := n.addresses(ctx, host)
		if err != nil {
			return nil, err
		}
		var first error
		for _, address := range addresses {
			if !allowed.includes(address) {
				continue
			}
			connection, err := n.connect(ctx, protocol, net.JoinHostPort(address.Unmap().String(), port))
			if err == nil {
				return connection, nil
			}
			first = cmp.Or(first, err)
		}
		return nil, cmp.Or(first, errOutOfReach)
	}
}

func (n network) addresses(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	// The policy trusts "localhost", so it is never looked up in DNS.
	if policy.OnThisMachine(host) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	addresses, err := n.resolve(ctx, "ip", host)
	// Model servers mostly listen on IPv4 alone.
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	return addresses, err
}
