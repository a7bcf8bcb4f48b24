package proxy

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"localagent/policy"
)

// Forwarded lists the servers on this machine's loopback whose address one of the user's rules names. Programs
// do not ask a proxy for loopback, so these have to appear at their own ports.
func (p *Proxy) Forwarded() []netip.AddrPort {
	state := p.session.Authority()
	if !slices.ContainsFunc(state.User.Rules, func(r policy.Rule) bool { return r.Kind == policy.Web && policy.OnThisMachine(r.Target) }) {
		return nil
	}
	four, _ := os.ReadFile("/proc/net/tcp")
	six, _ := os.ReadFile("/proc/net/tcp6")
	return slices.DeleteFunc(loopbackServers(string(four)+string(six)), func(server netip.AddrPort) bool {
		_, open := loopbackTarget(state, server.Addr())
		return !open
	})
}

// loopbackTarget is the name under which an address is decided: its own, or localhost if only that is open.
func loopbackTarget(state *policy.State, address netip.Addr) (host string, open bool) {
	own := state.Decide(connection(address.String()))
	if own.Rule == policy.RulePrivate && slices.Contains(localhost(), address) {
		return "localhost", state.Decide(connection("localhost")).Effect != policy.Deny
	}
	return address.String(), own.Effect != policy.Deny
}

func localhost() []netip.Addr {
	return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
}

// loopbackServers reads Linux's tables of TCP sockets for the listeners that loopback reaches.
func loopbackServers(table string) (servers []netip.AddrPort) {
	const listening = "0A"
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) < 4 || fields[3] != listening {
			continue
		}
		server, ok := parseSocket(fields[1])
		switch address := server.Addr(); {
		case !ok:
		case address.IsLoopback():
			servers = append(servers, server)
		case address == netip.IPv4Unspecified():
			servers = append(servers, netip.AddrPortFrom(localhost()[0], server.Port()))
		case address == netip.IPv6Unspecified():
			servers = append(servers, netip.AddrPortFrom(localhost()[0], server.Port()), netip.AddrPortFrom(localhost()[1], server.Port()))
		}
	}
	slices.SortFunc(servers, netip.AddrPort.Compare)
	return slices.Compact(servers)
}

// parseSocket reads ADDRESS:PORT in hexadecimal, where each 32 bits of the address are in the machine's byte order.
func parseSocket(field string) (netip.AddrPort, bool) {
	digits, portDigits, _ := strings.Cut(field, ":")
	raw, err := hex.DecodeString(digits)
	port, portErr := strconv.ParseUint(portDigits, 16, 16)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	address, ok := netip.AddrFromSlice(raw)
	return netip.AddrPortFrom(address.Unmap(), uint16(port)), ok && err == nil && portErr == nil
}
