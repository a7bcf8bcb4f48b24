package wire

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/policy"
)

// Server is one that the user has named, so it may be private, and is reached through the user's proxy.
type Server struct {
	// Action is what the permit must cover.
	Action policy.Action
	URL    *url.URL
	// Bearer, unless it is empty, is sent with every request.
	Bearer string
	// Allowed, if set, is asked before and after each request, for a permit that is held for long.
	Allowed func() error
}

// Client sends requests to one server's origin, for as long as its permit is valid. It follows no
// redirect, and reads at most MaxBody of a response. Its errors do not quote the address, which may hold a secret.
type Client struct{ *http.Client }

// ErrRefused is the cause of an error for the status 401, and of one for 403 from Post.
var ErrRefused = errors.New("refused access")

// Client returns a client for the server. Call CloseIdleConnections when it is no longer needed.
func (s Server) Client(p core.Permit) Client {
	sender := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxHeader}
	return Client{&http.Client{
		Transport:     serverTransport{sender, s, p},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Post sends plain text, and returns the response's status.
func (c Client) Post(ctx context.Context, address, text string) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(text))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	_ = response.Body.Close()
	if response.StatusCode == http.StatusForbidden {
		return 0, refusal(request.URL, response.StatusCode)
	}
	return response.StatusCode, nil
}

// Dated is a Client that learns the server's time from its first response.
type Dated struct {
	Client
	once  sync.Once
	first time.Time
}

// Do sends a request.
func (d *Dated) Do(request *http.Request) (*http.Response, error) {
	response, err := d.Client.Do(request)
	if err == nil {
		d.once.Do(func() { d.first, _ = http.ParseTime(response.Header.Get("Date")) })
	}
	return response, err
}

// First is the time of the first response, to the second. It is the present time for a server that gave none.
func (d *Dated) First() time.Time { return cmp.Or(d.first, time.Now()) }

func refusal(address *url.URL, status int) error {
	return fault.New(fault.Config, "%s %w (HTTP %d).", address.Hostname(), ErrRefused, status).
		WithHint("Check its token, which is stored with: localagent secret set NAME")
}

type serverTransport struct {
	*http.Transport
	server Server
	permit core.Permit
}

func (t serverTransport) allowed() error {
	if err := t.permit.Require(t.server.Action.Kind, t.server.Action.Target); err != nil || t.server.Allowed == nil {
		return err
	}
	return t.server.Allowed()
}

func (t serverTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	own := t.server.URL
	if err := t.allowed(); err != nil {
		return nil, err
	}
	if origin(request.URL) != origin(own) {
		return nil, fault.New(fault.Config, "%s points to %.100q, and nothing is sent there.", origin(own), origin(request.URL)).
			WithHint("If that is where it is, add it again with that address.")
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "localagent")
	if t.server.Bearer != "" {
		request.Header.Set("Authorization", "Bearer "+t.server.Bearer)
	}
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, describeWithHint(request.Context(), own.Hostname(), err, checkConnection)
	}
	err = t.allowed()
	if response.StatusCode == http.StatusUnauthorized {
		err = refusal(own, response.StatusCode)
	}
	if err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	response.Body = limitedBody{http.MaxBytesReader(nil, response.Body, MaxBody), own.Hostname()}
	return response, nil
}

func origin(address *url.URL) string {
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	return address.Scheme + "://" + strings.ToLower(address.Hostname()) + ":" + port
}

type limitedBody struct {
	io.ReadCloser
	host string
}

func (b limitedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, past := errors.AsType[*http.MaxBytesError](err); past {
		err = fault.New(fault.TooLarge, "%s sent more than %d MiB.", b.host, MaxBody>>20).WithHint("Ask for less.")
	}
	return n, err
}
