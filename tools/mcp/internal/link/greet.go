package link

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// handshakeVersion is tried first, since many servers fall silent or fail when
// anything comes before the handshake, which later versions have dropped.
const handshakeVersion = "2025-11-25"

// open makes a link, with the newest protocol if the server refuses the handshake.
// A server that has no handshake may refuse it with any error.
func open(ctx context.Context, dial func() (*Link, sdk.Transport, error)) (_ *Link, first error) {
	for _, version := range []string{handshakeVersion, ""} {
		l, transport, err := dial()
		if err != nil {
			return nil, err
		}
		if err = l.greet(ctx, transport, version); err == nil {
			return l, nil
		}
		l.Close()
		first = cmp.Or(first, err)
		if !answered(err) && !l.gotBadRequest.Load() {
			break
		}
	}
	return nil, first
}

func (l *Link) greet(ctx context.Context, transport sdk.Transport, version string) error {
	client := sdk.NewClient(&sdk.Implementation{Name: "localagent", Version: "1"}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{}, MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
	})
	client.AddReceivingMiddleware(refuseRequests)
	client.AddSendingMiddleware(disableListCache)
	// A handshake may not be cancelled, so the link just ends.
	return l.exchange(ctx, func() {}, func(ctx context.Context) (err error) {
		l.session, err = client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
		return err
	})
}

// disableListCache turns off the library's cache of the tool list. A server sets how long that lasts, and
// could change a tool meanwhile.
func disableListCache(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		if listing, ok := result.(*sdk.ListToolsResult); ok {
			listing.TTLMs = 0
		}
		return result, err
	}
}

func refuseRequests(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		switch method {
		case "roots/list", "sampling/createMessage", "elicitation/create":
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "This client does not offer " + method + "."}
		}
		return next(ctx, method, request)
	}
}
