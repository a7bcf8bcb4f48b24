package link

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core"
	"localagent/policy"
)

// Endpoint is a server that speaks streamable HTTP.
type Endpoint struct {
	// Action is what the permit must cover.
	Action  policy.Action
	URL     *url.URL
	Headers map[string]string
}

// ErrUnauthorised is a server's refusal of our credentials, or of their absence.
var ErrUnauthorised = errors.New("it refused access")

// Dial connects to a server, until life ends or the link is closed. ctx bounds the handshake.
func Dial(ctx, life context.Context, p core.Permit, endpoint Endpoint) (*Link, error) {
	if err := p.Require(endpoint.Action.Kind, endpoint.Action.Target); err != nil {
		return nil, err
	}
	return open(ctx, func() (*Link, sdk.Transport, error) {
		dialer := &net.Dialer{Timeout: 15 * time.Second}
		sender := &http.Transport{
			ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second, MaxResponseHeaderBytes: 256 << 10,
			DialContext: dialer.DialContext, Proxy: http.ProxyFromEnvironment,
		}
		if policy.OnThisMachine(endpoint.URL.Hostname()) {
			sender.Proxy, dialer.Control = nil, onlyLoopback
		}
		l := newLink(life)
		l.ended = sender.CloseIdleConnections
		l.awaitExit = func() {
			if l.Alive() && l.session != nil {
				defer time.AfterFunc(shutdownTimeout, func() { l.end(errors.New("it was closed")) }).Stop()
				_ = l.session.Close()
			}
		}
		// Nothing is sent or awaited between requests, when there is no permit.
		return l, &sdk.StreamableClientTransport{
			Endpoint: endpoint.URL.String(), DisableStandaloneSSE: true, MaxRetries: 2,
			HTTPClient: &http.Client{Transport: originTransport{l, endpoint, sender}},
		}, nil
	})
}

// onlyLoopback connects to "localhost" without looking it up in DNS.
func onlyLoopback(_, address string, _ syscall.RawConn) error {
	if host, _, _ := net.SplitHostPort(address); !policy.OnThisMachine(host) {
		return errors.New("the name leads away from this machine")
	}
	return nil
}

// originTransport sends requests, with their headers, to one origin only.
type originTransport struct {
	link     *Link
	endpoint Endpoint
	sender   http.RoundTripper
}

func (c originTransport) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	ctx, sent := c.link.sending()
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	defer sent()
	// The library's errors quote the address, which may hold a secret; the link's cause does not.
	defer func() {
		if err != nil && ctx.Err() == nil {
			c.link.end(err)
		}
	}()
	if own := c.endpoint.URL; request.URL.Scheme != own.Scheme || request.URL.Host != own.Host {
		return nil, fmt.Errorf("it redirects to %.100s://%.100s, and nothing is sent there", request.URL.Scheme, request.URL.Host)
	}
	request = request.Clone(ctx)
	request.Header.Set("User-Agent", "localagent")
	for name, value := range c.endpoint.Headers {
		request.Header.Set(name, value)
	}
	response, err := c.sender.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		_ = response.Body.Close()
		return nil, fmt.Errorf("%w (HTTP %d)", ErrUnauthorised, response.StatusCode)
	}
	c.link.gotBadRequest.Store(response.StatusCode == http.StatusBadRequest)
	response.Body = meteredReader{response.Body, c.link}
	return response, nil
}
