package transport

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/text"
	"localagent/policy"
	"localagent/providers/internal/wire"
)

const (
	maxQuoteBytes = 400
	addressHint   = "Check the provider's kind and base URL. To test them, run: localagent doctor"
	againHint     = "Try again; if it keeps happening, look at the server's log."
)

// WrongServerError is the error when the server that answered is not of the expected kind.
func (c *Client) WrongServerError() error {
	return fault.New(fault.ModelMisconfigured, "%s did not answer as a model server does%w.", c.subject(), silentCause{wire.ErrForeign}).
		WithHint(addressHint)
}

// connectionError explains a failure for which the server gave no message.
func (c *Client) connectionError(err error, body *Body) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	dialling := operation != nil && (operation.Op == "dial" || operation.Op == "proxyconnect")
	lookup, _ := errors.AsType[*net.DNSError](err)
	switch {
	case body.timedOut() && body.begun:
		return fault.New(fault.ModelTimeout, "%s stalled: nothing came for %s in the middle of a reply.", c.subject(), body.limit).
			WithHint(againHint)
	case body.timedOut():
		return fault.New(fault.ModelTimeout, "%s did not begin to answer within %s.", c.subject(), body.limit).
			WithHint("Check that the server is not busy or stuck, or try a smaller model.")
	case errors.Is(err, errOutOfReach) && c.options.Private:
		return fault.New(fault.ModelMisconfigured, "%s is not on this machine or a private network, so nothing was sent.", c.subject()).
			WithHint("The ollama provider is local only. To use a remote server knowingly, give its /v1 address to the openai provider.")
	case errors.Is(err, errOutOfReach):
		return fault.New(fault.ModelMisconfigured, "%s is on another machine and does not use TLS, so its key was not sent.", c.subject()).
			WithHint("Use an https:// address or a tunnel to localhost, or remove the key.")
	case errors.Is(err, wire.ErrForeign) && !body.begun, strings.Contains(err.Error(), "malformed HTTP"):
		return c.WrongServerError()
	case errors.Is(err, wire.ErrForeign):
		return fault.New(fault.ModelAborted, "%s sent something unreadable in the middle of a reply.", c.subject()).WithHint(againHint)
	case badCertificate:
		return fault.New(fault.ModelMisconfigured, "%s has a certificate that is not trusted: %s", c.subject(), c.quote(err.Error())).
			WithHint("Check the address, or add the certificate's issuer to the system's trusted roots.")
	case notTLS:
		return fault.New(fault.ModelMisconfigured, "%s does not speak TLS.", c.subject()).
			WithHint("Try the address with http:// in place of https://.")
	case lookup != nil:
		return fault.New(fault.ModelUnavailable, "%s cannot be reached: the name %s was not found.", c.subject(), lookup.Name).
			WithHint("Check the address and the network connection.")
	case dialling:
		return fault.New(fault.ModelUnavailable, "%s cannot be reached: %s", c.subject(), c.quote(operation.Err.Error())).
			WithHint("%s", c.startHint())
	case body.source == nil:
		return fault.New(fault.ModelUnavailable, "%s did not answer: %s", c.subject(), c.quote(err.Error())).WithHint("%s", c.startHint())
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fault.New(fault.ModelAborted, "%s ended its reply before it was complete.", c.subject()).WithHint(againHint)
	}
	return fault.New(fault.ModelAborted, "%s broke off its reply: %s", c.subject(), c.quote(err.Error())).WithHint(againHint)
}

func (c *Client) subject() string {
	base := c.options.Base
	return text.EscapeLine(fmt.Sprintf("The provider %s at %s://%s%s", c.options.Name, base.Scheme, base.Host, c.redact(base.Path)))
}

func (c *Client) startHint() string {
	switch {
	case !policy.OnThisMachine(c.Host()):
		return "Check the address, the network connection and any proxy."
	case c.options.StartHint != "":
		return c.options.StartHint
	}
	return "Start the server, or correct the provider's base URL."
}

// keyError marks a failure as one that a stored key would fix, and says how to store one.
func (c *Client) keyError(cause *fault.Error) *fault.Error {
	if c.options.Private {
		return cause.WithHint("The ollama provider never sends a key. Give the server's /v1 address to the openai provider instead.")
	}
	hint := "Store one with: localagent secret set " + c.options.Name
	if c.options.KeyEnv != "" {
		hint += " (or set " + c.options.KeyEnv + ")"
	}
	return fault.New(cause.Code, "%w%w", cause, silentCause{model.ErrBadKey}).WithHint("%s", hint)
}
