// Package wire connects to strangers, and dials only addresses that it has looked at.
// It makes one HTTP exchange within limits for the web tools, with no redirect, cookie
// or proxy, carries the connections of a sandbox's programs, and has a client for the
// servers that the user has added.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/policy"
)

// The limits of one exchange. MaxBody counts bytes after decompression.
const (
	MaxBody   = 5 << 20
	maxHeader = 256 << 10
	timeLimit = 30 * time.Second
)

// Request is a GET, or with a Body a POST. Its URL's host is in the policy's spelling.
type Request struct {
	URL    *url.URL
	Header map[string]string
	Body   []byte
	// Accepts, when set, can refuse a response by its Content-Type, unread.
	Accepts func(contentType string) error
}

// Response has a Body only with a status of success.
type Response struct {
	Status                int
	ContentType, Location string
	Body                  []byte
}

// Redirects reports whether the response says to look elsewhere.
func (r Response) Redirects() bool { return r.Status/100 == 3 && r.Location != "" }

// Failure is the error that a status other than success stands for.
func (r Response) Failure(host string) *fault.Error {
	code, hint := fault.Failed, "Try again later, or try another source."
	switch r.Status {
	case http.StatusNotFound, http.StatusGone:
		code, hint = fault.NotFound, "Check the address."
	case http.StatusUnauthorized, http.StatusForbidden:
		hint = "No cookies or credentials are sent, so only public pages can be read."
	}
	if r.Status/100 == 2 {
		return nil
	}
	return fault.New(code, "%s answered %d (%s).", host, r.Status, http.StatusText(r.Status)).WithHint("%s", hint)
}

// Send makes the exchange along a route. The permit must cover the host, or the
// route's address if that is private.
func (n Network) Send(ctx context.Context, p core.Permit, route Route, request Request) (Response, error) {
	host := request.URL.Hostname()
	if err := p.Require(policy.Web, cmp.Or(route.Private, host)); err != nil {
		return Response{}, err
	}
	limited, cancel := context.WithTimeout(ctx, n.patience())
	defer cancel()
	response, err := n.exchange(limited, route, request)
	return response, describeError(ctx, host, err)
}

func (n Network) exchange(ctx context.Context, route Route, request Request) (Response, error) {
	method := http.MethodGet
	if request.Body != nil {
		method = http.MethodPost
	}
	sent, err := http.NewRequestWithContext(ctx, method, request.URL.String(), bytes.NewReader(request.Body))
	if err != nil {
		return Response{}, err
	}
	sent.Header.Set("User-Agent", "localagent")
	for name, value := range request.Header {
		sent.Header.Set(name, value)
	}
	// A proxy would look the name up again, out of sight, so there is none.
	transport := &http.Transport{
		DialContext: n.along(route), DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxHeader,
	}
	defer transport.CloseIdleConnections()
	got, err := transport.RoundTrip(sent)
	if err != nil {
		return Response{}, err
	}
	defer got.Body.Close()
	response := Response{Status: got.StatusCode, ContentType: got.Header.Get("Content-Type"), Location: got.Header.Get("Location")}
	if response.Status/100 != 2 {
		return response, nil
	}
	if request.Accepts != nil {
		if err := request.Accepts(response.ContentType); err != nil {
			return response, err
		}
	}
	response.Body, err = readBody(got)
	return response, err
}

func readBody(got *http.Response) ([]byte, error) {
	tooLarge := fault.New(fault.TooLarge, "The page is larger than %d MiB.", MaxBody>>20).
		WithHint("Look for a smaller page on the same subject.")
	if got.ContentLength > MaxBody {
		return nil, tooLarge
	}
	// The transport has undone gzip, the one coding that it asks for.
	if coding := strings.ToLower(got.Header.Get("Content-Encoding")); coding != "" && coding != "identity" && coding != "utf-8" {
		return nil, fault.New(fault.Invalid, "The page is compressed in a way that was not asked for.").WithHint("Try another source.")
	}
	body, err := io.ReadAll(io.LimitReader(got.Body, MaxBody+1))
	if len(body) > MaxBody {
		return nil, tooLarge
	}
	return body, err
}

// describeError never quotes the server, because errors reach the model without the marks of untrusted text.
func describeError(ctx context.Context, host string, err error) error {
	hint := checkConnection
	if os.Getenv("HTTPS_PROXY")+os.Getenv("https_proxy") != "" {
		hint += " The web tools use no proxy."
	}
	return describeWithHint(ctx, host, err, hint)
}

const checkConnection = "Check the address and the connection."

func describeWithHint(ctx context.Context, host string, err error, hint string) error {
	if _, known := errors.AsType[*fault.Error](err); known || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	what := "broke off, or did not answer in HTTP"
	if _, isLookup := errors.AsType[*net.DNSError](err); isLookup {
		what = "could not be looked up"
	} else if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
		what = "took too long to answer"
	} else if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		what, hint = "has a certificate that this machine does not trust for it", "Check the address and this machine's clock."
	} else if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		what, hint = "does not speak HTTPS on that port", "Try the address with http://."
	} else if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		what = "could not be reached"
	}
	return fault.New(fault.Failed, "%s %s.", host, what).WithHint("%s", hint)
}
