// Package mcpserve offers the product's operations to other agents over the Model
// Context Protocol. It is a thin caller of the pipeline: it decides no permission,
// gives a client no more authority than a model has, and writes nothing but the
// protocol to its output.
package mcpserve

import (
	"context"
	_ "embed"
	"io"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/text/encoding/unicode"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/seen"
)

// The limits that docs/reference/limits.md states.
const (
	maxMessage = 16 << 20
	maxCalls   = 64
)

//go:embed instructions.txt
var instructions string

// Options says how to serve.
type Options struct {
	Version string
	// Instructions are added to those that every client gets.
	Instructions string
	// NoElicitation leaves every question unanswered, whatever the client can do.
	NoElicitation bool
}

type server struct {
	Options
	session *core.Session
	// life ends with the connection. A call can outlive its request, never this.
	life    context.Context
	running sync.WaitGroup
	slots   chan struct{}
	waiting waitingRoom
}

// Serve answers one client until it goes away or ctx ends, and returns once all
// that the client began has ended. The session must have a Run. Its Observe gets
// the notices, and nothing else.
func Serve(ctx context.Context, in io.Reader, out io.Writer, session *core.Session, options Options) error {
	life, end := context.WithCancel(ctx)
	s := &server{Options: options, session: session.As(core.FromMCP), life: life, slots: make(chan struct{}, maxCalls)}
	s.session.Seen = &seen.Files{}
	defer s.running.Wait()
	defer end()

	protocol := mcp.NewServer(&mcp.Implementation{Name: "localagent", Version: options.Version}, &mcp.ServerOptions{
		Instructions: strings.TrimSpace(instructions + "\n" + options.Instructions),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	tools, err := toolsOf(session.Registry)
	if err != nil {
		return err
	}
	for _, t := range tools {
		protocol.AddTool(t.definition(nil), func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if result := s.handle(ctx, t, request); ctx.Err() == nil {
				return result, nil
			}
			return nil, cancelled()
		})
	}
	protocol.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if listing, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				listing.Tools, listing.CacheScope = offered(s.session, tools), "private"
			}
			return result, err
		}
	})

	// A .NET client starts its stream with a byte order mark.
	messages := io.NopCloser(unicode.UTF8BOM.NewDecoder().Reader(in))
	err = protocol.Run(ctx, &mcp.IOTransport{Reader: messages, Writer: output{out}, MaxLineLength: maxMessage})
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fault.New(fault.Failed, "The connection to the MCP client broke: %s.", session.Mask.Text(err.Error())).
		WithHint("This command is for an MCP client to start. It takes one JSON-RPC message a line, of at most %d MiB.", maxMessage>>20)
}
