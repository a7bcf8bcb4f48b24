package link

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxTools is how many tools a server may list.
	maxTools = 1000
	// resumePause comes before a call is resumed.
	resumePause = 100 * time.Millisecond
)

// Tools lists what the server offers now.
func (l *Link) Tools(ctx context.Context) (tools []*sdk.Tool, err error) {
	if offers := l.session.InitializeResult().Capabilities; offers == nil || offers.Tools == nil {
		return nil, nil
	}
	err = l.request(ctx, func(ctx context.Context) error {
		for tool, err := range l.session.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			tools = append(tools, tool)
			if len(tools) > maxTools {
				return fmt.Errorf("it lists more than %d tools", maxTools)
			}
		}
		return nil
	})
	return tools, err
}

// Call runs a tool. If the server only asks to be called again with some state, the call is repeated
// with that state.
func (l *Link) Call(ctx context.Context, tool string, arguments json.RawMessage) (result *sdk.CallToolResult, err error) {
	err = l.request(ctx, func(ctx context.Context) (err error) {
		for state := ""; ; state = result.RequestState {
			result, err = l.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments, RequestState: state})
			if err != nil || !result.NeedsInput() || len(result.InputRequests) > 0 || result.RequestState == "" {
				return err
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(resumePause):
			}
		}
	})
	if err == nil && result.NeedsInput() {
		return nil, errors.New("it asked for input, which localagent never gives a server")
	}
	if received := l.takeReceived(); err == nil && result.StructuredContent != nil {
		result.StructuredContent = withExactNumbers(result.StructuredContent, bytes.Join(received, nil))
	}
	return result, err
}
