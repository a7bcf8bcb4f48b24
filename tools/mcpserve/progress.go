package mcpserve

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core/mask"
	"localagent/core/text"
)

const (
	progressInterval = 250 * time.Millisecond
	// heartbeat is the longest silence. Clients that see progress keep waiting.
	heartbeat         = 5 * time.Second
	maxProgressLength = 200
)

// progress holds the newest line of a command's output until it is time to send
// one, so that neither a flood of output nor a slow client holds the command up.
type progress struct {
	mu     sync.Mutex
	masked *mask.Stream
	// unfinished is the start of the line being written, and line the last whole one.
	unfinished, line string
	silence          time.Duration
	sent             float64
}

func (p *progress) note(output string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for piece := range strings.Lines(p.masked.Write(output)) {
		p.unfinished += piece[:min(len(piece), maxProgressLength-len(p.unfinished))]
		if strings.HasSuffix(piece, "\n") {
			p.line, p.unfinished = cmp.Or(strings.TrimSpace(p.unfinished), p.line), ""
		}
	}
}

// due returns what to send at this tick, if anything.
func (p *progress) due() *mcp.ProgressNotificationParams {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.silence += progressInterval
	if p.line == "" && p.silence < heartbeat {
		return nil
	}
	message := text.EscapeLine(strings.ToValidUTF8(p.line, ""))
	p.line, p.silence, p.sent = "", 0, p.sent+1
	return &mcp.ProgressNotificationParams{Progress: p.sent, Message: message}
}

func (p *progress) send(ctx context.Context, request *mcp.CallToolRequest) {
	token := request.Params.GetProgressToken()
	if news := p.due(); news != nil && token != nil && ctx.Err() == nil {
		news.ProgressToken = token
		_ = request.Session.NotifyProgress(ctx, news) // a client that is gone ends the call by itself
	}
}
