package mcpserve

import (
	"bytes"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// cancelled is the answer to a call that the client has withdrawn. The protocol
// allows no answer and the library always gives one, so output drops it.
func cancelled() error { return &jsonrpc.Error{Code: -32800, Message: "cancelled"} }

// output takes one message a write, and stays open when the connection ends.
type output struct{ io.Writer }

func (o output) Write(message []byte) (int, error) {
	if bytes.HasSuffix(message, []byte(`,"error":{"code":-32800,"message":"cancelled"}}`+"\n")) {
		return len(message), nil
	}
	return o.Writer.Write(message)
}

func (output) Close() error { return nil }
