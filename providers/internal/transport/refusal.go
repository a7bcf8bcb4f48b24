package transport

import (
	"fmt"
	"net/http"
	"net/url"

	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/text"
	"localagent/providers/internal/wire"
)

// refusalError turns a server's error response into a fault that quotes its message.
func (c *Client) refusalError(refusal *wire.Refusal, request Request, header http.Header) error {
	said := status(refusal) + "."
	if refusal.Message != "" {
		said = status(refusal) + ": " + c.quote(refusal.Message)
	}
	// The server's words stay reachable for adapters, but without the key.
	cause := &wire.Refusal{Status: refusal.Status, Kind: c.redact(refusal.Kind), Message: c.redact(refusal.Message)}
	explain := func(code fault.Code, what string) *fault.Error {
		return fault.New(code, "%s %s%s%w", c.subject(), what, said, silentCause{cause})
	}
	switch {
	case refusal.Status/100 == 3:
		target := "another address"
		if location, err := url.Parse(header.Get("Location")); err == nil && location.Host != "" {
			target = text.EscapeLine(c.redact(location.Scheme + "://" + location.Host))
		}
		return fault.New(fault.ModelMisconfigured,
			"%s redirects to %s, and redirects are never followed%w.", c.subject(), target, silentCause{cause}).
			WithHint("If you trust that address, make it the provider's base URL.")
	case refusal.Overflow():
		return fault.New(fault.ModelRequestFailed, "%s refused the request: %w.", c.subject(), &model.Overflow{Window: refusal.NamedWindow()}).
			WithHint("Give the model a larger context window, or ask for less at a time.")
	case refusal.NoTools():
		return fault.New(fault.ModelRequestFailed, "%s cannot take tools%s%w", c.subject(), said, silentCause{&model.NoTools{}}).
			WithHint("Use --tool-mode json, or a model that supports tools.")
	case refusal.NoImages():
		return fault.New(fault.ModelRequestFailed, "%s cannot take images%s%w", c.subject(), said, silentCause{&model.NoImages{}}).
			WithHint("Use a model that can see.")
	case refusal.BadCall():
		return fault.New(fault.ModelRequestFailed, "%s could not parse the model's tool call%s%w",
			c.subject(), said, silentCause{&model.BadCall{}}).
			WithHint("Try again, or use --tool-mode json.")
	case refusal.OutOfCredit():
		return explain(fault.ModelRequestFailed, "says that the account has no credit").WithHint("Check the account's plan and billing.")
	case refusal.BadKey() && c.key == "":
		return c.keyError(explain(fault.ModelMisconfigured, "refuses requests without a key"))
	case refusal.BadKey():
		return c.keyError(explain(fault.ModelMisconfigured, "did not accept the key"))
	case refusal.UnknownModel() && request.Model != "":
		hint := "See what it has with: localagent model list"
		if c.options.Private {
			hint = "Download it with: localagent model pull " + text.EscapeLine(request.Model) + "\n" + hint
		}
		return explain(fault.ModelMisconfigured, fmt.Sprintf("has no model %q", request.Model)).WithHint("%s", hint)
	case refusal.Status == http.StatusNotFound, refusal.Status == http.StatusMethodNotAllowed, refusal.Status == http.StatusNotImplemented:
		return explain(fault.ModelMisconfigured, "does not serve "+request.Path).WithHint(addressHint)
	case refusal.Loading():
		return explain(fault.ModelUnavailable, "is still loading its model").WithHint("Try again when it has loaded.")
	case refusal.Status == http.StatusTooManyRequests:
		return explain(fault.ModelUnavailable, "is limiting requests").WithHint("Wait a little, then try again.")
	case refusal.Status == http.StatusRequestTimeout, refusal.Status == http.StatusGatewayTimeout:
		return explain(fault.ModelTimeout, "timed out").WithHint(againHint)
	case refusal.Status == http.StatusBadGateway, refusal.Status == http.StatusServiceUnavailable, refusal.Mentions("overloaded"):
		return explain(fault.ModelUnavailable, "is unavailable").WithHint("Wait a little, then try again.")
	case refusal.Status/100 == 4:
		return explain(fault.ModelRequestFailed, "refused the request").WithHint("To test the provider and its model, run: localagent doctor")
	}
	return explain(fault.ModelRequestFailed, "failed").WithHint(againHint)
}

func status(refusal *wire.Refusal) string {
	if refusal.Status == 0 {
		return ""
	}
	return fmt.Sprintf(" (HTTP %d)", refusal.Status)
}
