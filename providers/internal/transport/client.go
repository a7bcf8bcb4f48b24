// Package transport is the one HTTP client behind every provider. It never
// connects without a permit, never follows a redirect, and never lets a key
// reach an error or an unencrypted network.
package transport

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"localagent/core/fault"
	"localagent/policy"
)

// Options describe one server.
type Options struct {
	// Name is what messages call the provider.
	Name string
	Base *url.URL
	// Key may be nil. KeyHeader carries it; empty means a bearer token.
	Key       func() (string, error)
	NeedsKey  bool
	KeyEnv    string
	KeyHeader string
	Headers   [][2]string
	// Private keeps connections to this machine and its own network, with no key.
	Private bool
	// StartHint is the next step when nothing answers on this machine.
	StartHint         string
	FirstToken, Stall time.Duration
}

// Client talks to one server, and keeps its connections open between requests.
type Client struct {
	options Options
	network network

	// The rest is settled by prepare, once it is known whether there is a key.
	prepared func() error
	key      string
	sender   http.RoundTripper
}

// New makes a client without connecting or asking for the key.
func New(options Options) *Client {
	c := &Client{options: options, network: systemNetwork()}
	c.prepared = sync.OnceValue(c.prepare)
	return c
}

// Host is the target that a permit must cover.
func (c *Client) Host() string { return c.options.Base.Hostname() }

func (c *Client) prepare() error {
	if c.options.Key != nil && !c.options.Private {
		key, err := c.options.Key()
		if known, ok := errors.AsType[*fault.Error](err); ok {
			return known
		}
		if err != nil {
			return c.keyError(fault.New(fault.ModelMisconfigured, "The key of %s could not be read: %w.", c.options.Name, err))
		}
		c.key = strings.Trim(key, " \t\r\n\"'\ufeff")
	}
	if c.key == "" && c.options.NeedsKey {
		return c.keyError(fault.New(fault.ModelMisconfigured, "The provider %s needs a key, and none is set.", c.options.Name))
	}
	if strings.ContainsFunc(c.key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return c.keyError(fault.New(fault.ModelMisconfigured,
			"The key of %s holds a line break or another character that no key has.", c.options.Name))
	}
	// A bare transport, unlike http.Client, cannot follow a redirect.
	sender := &http.Transport{
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    connectLimit,
		IdleConnTimeout:        90 * time.Second,
		WriteBufferSize:        64 << 10, // so that a request usually leaves in one piece
		MaxResponseHeaderBytes: 256 << 10,
		DisableCompression:     c.options.Base.Scheme == "http",
		DialContext:            c.network.connect,
		Proxy:                  http.ProxyFromEnvironment,
	}
	if allowed := c.addressScope(); allowed != anywhere {
		sender.Proxy, sender.DialContext = nil, c.network.restrictedDialer(allowed)
	}
	c.sender = sender
	return nil
}

func (c *Client) addressScope() addressScope {
	switch {
	case policy.OnThisMachine(c.Host()), c.key != "" && c.options.Base.Scheme != "https":
		return loopback
	case c.options.Private:
		return private
	}
	return anywhere
}

func (c *Client) send(ctx context.Context, request Request, body []byte) (*http.Response, error) {
	address := *c.options.Base
	if request.Root {
		address.Path = strings.TrimSuffix(address.Path, "/v1")
	}
	if request.Whole {
		address.Path, address.RawQuery = "", ""
	}
	address.Path += request.Path
	address.RawQuery = strings.Trim(address.RawQuery+"&"+request.Query, "&")
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	outgoing, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	header := outgoing.Header
	header.Set("User-Agent", "localagent")
	if body != nil {
		header.Set("Content-Type", "application/json")
		// Never sent, but lets net/http resend on an idle connection that the server has just closed.
		header["Idempotency-Key"] = nil
	}
	if upload, ok := request.Body.(Upload); ok {
		header.Set("Content-Type", upload.ContentType)
	}
	for _, extra := range c.options.Headers {
		header.Set(extra[0], extra[1])
	}
	switch {
	case c.key == "":
	case c.options.KeyHeader == "":
		header.Set("Authorization", "Bearer "+c.key)
	default:
		header.Set(c.options.KeyHeader, c.key)
	}
	return c.sender.RoundTrip(outgoing)
}
