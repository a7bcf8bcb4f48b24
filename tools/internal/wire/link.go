package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/proxy"

	"localagent/core"
	"localagent/core/fault"
	"localagent/policy"
)

// Link carries any number of connections to one host that the pipeline has cleared.
// Unlike the permit that it was made with, it stays valid until it is dropped.
type Link struct {
	network   Network
	host      string
	route     Route
	upstream  Upstream
	transport *http.Transport
}

// Upstream gives the user's own proxy for an address, or nil for none.
type Upstream func(*url.URL) (*url.URL, error)

// Link needs a permit for the host, or for the route's address if that is private.
// With a zero route, the host can be reached only through the user's proxy.
func (n Network) Link(p core.Permit, host string, route Route, upstream Upstream) (*Link, error) {
	if err := p.Require(policy.Web, cmp.Or(route.Private, host)); err != nil {
		return nil, err
	}
	l := &Link{network: n, host: host, route: route, upstream: upstream}
	l.transport = &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return l.via(r.URL.Scheme, r.URL.Port()) },
		DialContext: func(ctx context.Context, protocol, address string) (net.Conn, error) {
			if name, _, _ := net.SplitHostPort(address); name == host {
				return n.along(route)(ctx, protocol, address)
			}
			return n.dial(ctx, protocol, address)
		},
		DisableCompression: true, MaxResponseHeaderBytes: maxHeader, MaxIdleConnsPerHost: 16,
	}
	return l, nil
}

func (l *Link) address(port string) string {
	address := net.JoinHostPort(l.host, port)
	if port == "" {
		return address[:len(address)-1]
	}
	return address
}

func (l *Link) via(scheme, port string) (*url.URL, error) {
	via, err := l.upstream(&url.URL{Scheme: scheme, Host: l.address(port)})
	if err == nil && via == nil && l.route.addresses == nil {
		err = &net.DNSError{Name: l.host}
	}
	return via, err
}

// RoundTrip sends a request to the link's host, whichever one its URL names.
func (l *Link) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Host = l.address(request.URL.Port())
	response, err := l.transport.RoundTrip(request)
	return response, describeError(request.Context(), l.host, err)
}

// Close ends the connections that RoundTrip has kept.
func (l *Link) Close() { l.transport.CloseIdleConnections() }

// Dial connects to a port of the link's host.
func (l *Link) Dial(ctx context.Context, port string) (net.Conn, error) {
	limited, cancel := context.WithTimeout(ctx, l.network.patience())
	defer cancel()
	var connection net.Conn
	via, err := l.via("https", port)
	switch {
	case err != nil:
	case via == nil:
		connection, err = l.network.along(l.route)(limited, "tcp", l.address(port))
	default:
		connection, err = l.network.tunnel(limited, via, l.address(port))
		if err != nil && ctx.Err() == nil {
			err = fault.New(fault.Failed, "%s could not be reached through your proxy, %s: %v.", l.host, via.Host, err).
				WithHint("Check HTTPS_PROXY and NO_PROXY.")
		}
	}
	return connection, describeError(ctx, l.host, err)
}

// dialer lets the SOCKS client dial as a Network does.
type dialer struct{ Network }

func (d dialer) Dial(protocol, address string) (net.Conn, error) {
	return d.dial(context.Background(), protocol, address)
}

// tunnel asks the user's proxy for a connection. It gives the name, since such a proxy has rules of its own about names.
func (n Network) tunnel(ctx context.Context, via *url.URL, address string) (net.Conn, error) {
	if via.Scheme != "http" && via.Scheme != "https" {
		socks, err := proxy.FromURL(via, dialer{n})
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
	}
	port := cmp.Or(via.Port(), map[string]string{"http": "80", "https": "443"}[via.Scheme])
	raw, err := n.dial(ctx, "tcp", net.JoinHostPort(via.Hostname(), port))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = raw.SetDeadline(time.Now()) })()
	connection := raw
	if via.Scheme == "https" {
		connection = tls.Client(raw, &tls.Config{ServerName: via.Hostname()})
	}
	if err := askToConnect(connection, via.User, address); err != nil {
		_ = connection.Close()
		return nil, err
	}
	return connection, nil
}

func askToConnect(connection net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(connection); err != nil {
		return err
	}
	header := bufio.NewReader(byteByByte{io.LimitReader(connection, maxHeader)})
	response, err := http.ReadResponse(header, request) //nolint:bodyclose // the body is the tunnel itself
	if err != nil {
		return fault.New(fault.Failed, "it did not answer in HTTP")
	}
	if response.StatusCode/100 != 2 {
		return fault.New(fault.Failed, "it answered %d (%s)", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// byteByByte keeps a buffered reader from taking the first bytes of a server that speaks first.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }
