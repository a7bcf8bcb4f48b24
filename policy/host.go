package policy

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/idna"
)

// RulePrivate names the check that keeps the web tools off private addresses.
const RulePrivate = "private-address"

const maxHostLength = 253

// Host normalises a host for use as a target: an address in its shortest form, or a name in lower-case
// ASCII with no final dot.
func Host(host string) (string, error) {
	if address, ok := addressIn(host); ok {
		return address.String(), nil
	}
	if len(host) > 4*maxHostLength {
		return "", errors.New("it is too long")
	}
	name, err := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	name = strings.TrimSuffix(name, ".")
	labels := strings.Split(name, ".")
	wellFormed := !slices.Contains(labels, "") && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
	if err != nil || len(name) > maxHostLength || !wellFormed {
		return "", errors.New("it is no host name")
	}
	// Some resolvers read 2130706433, 0x7f.1 and 0177.0.0.1 as addresses, and some do not.
	last, digits := labels[len(labels)-1], "0123456789"
	if rest, isHex := strings.CutPrefix(last, "0x"); isHex {
		last, digits = rest, digits+"abcdef"
	}
	if _, plain := addressIn(name); !plain && strings.Trim(last, digits) == "" {
		return "", errors.New("an address is written as four decimal numbers")
	}
	return name, nil
}

func addressIn(host string) (netip.Addr, bool) {
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	address, err := netip.ParseAddr(host)
	return address.Unmap(), err == nil && address.Zone() == ""
}

// hostPattern spells a pattern as Host spells the targets that it is to match.
func hostPattern(pattern string) string {
	if host, err := Host(pattern); err == nil {
		return host
	}
	labels := strings.Split(strings.TrimSuffix(pattern, "."), ".")
	for i, label := range labels {
		if spelt, err := Host(label); err == nil {
			labels[i] = spelt
		}
	}
	return strings.Join(labels, ".")
}

// reserved are the ranges that do not lead to the internet, or that tunnel to an unknown place. The
// single address is a cloud provider's service for its virtual machines.
var reserved = sync.OnceValue(func() (ranges []netip.Prefix) {
	for prefix := range strings.FieldsSeq(`0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16
		172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24
		224.0.0.0/3 ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20`) {
		ranges = append(ranges, netip.MustParsePrefix(prefix))
	}
	return ranges
})

// Public reports whether an address is on the internet at large.
func Public(address netip.Addr) bool {
	address = address.Unmap()
	// NAT64 is how a network with only IPv6 reaches IPv4, so the address inside decides.
	if raw := address.As16(); netip.MustParsePrefix("64:ff9b::/96").Contains(address) {
		address = netip.AddrFrom4([4]byte(raw[12:]))
	}
	return address.IsValid() && address.Zone() == "" && !slices.ContainsFunc(reserved(), func(r netip.Prefix) bool {
		return r.Contains(address)
	})
}

// isUnlistedPrivate reports whether a web action targets a private address that none of the user's own
// rules names exactly. Patterns and grants do not count.
func (s *State) isUnlistedPrivate(a Action) bool {
	if a.Kind != Web {
		return false
	}
	host := hostPattern(a.Target)
	if address, isAddress := addressIn(host); host != "localhost" && (!isAddress || Public(address)) {
		return false
	}
	return !slices.ContainsFunc(s.User.Rules, func(r Rule) bool { return r.Kind == Web && hostPattern(r.Target) == host })
}
