// Package link is one connection to an MCP server. It never connects without a
// permit, never gives a server anything that it asks for, and never waits or
// reads without a bound.
package link

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxBytes is what a server may send from one request to the next.
	maxBytes = 16 << 20
	// cancelNoticeTimeout is how long a notice of cancellation may take to send.
	cancelNoticeTimeout = time.Second
	// shutdownTimeout is how long a server has to end, or to end its session.
	shutdownTimeout = 500 * time.Millisecond
)

// Link is a server that is running or connected. It takes one request at a time.
type Link struct {
	session *sdk.ClientSession
	// life ends with the link, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc
	// waiting ends shortly before life when a request is abandoned. told gets a value once the server has
	// been notified.
	waiting context.Context
	giveUp  context.CancelFunc
	told    chan struct{}
	// ended waits until nothing of the server is left.
	ended func()
	// awaitExit gives the server a moment to exit by itself.
	awaitExit func()
	// received is all that the server has sent since the last request began. It is kept in
	// pieces, since one growing slice would leave five times its size behind as garbage.
	received      [][]byte
	receivedBytes int
	mu            sync.Mutex
	// gotBadRequest is set by HTTP 400, whose error may name no request.
	gotBadRequest atomic.Bool
	stderr        logTail
}

func newLink(life context.Context) *Link {
	l := &Link{ended: func() {}, awaitExit: func() {}, told: make(chan struct{}, 1)}
	l.life, l.end = context.WithCancelCause(life)
	l.waiting, l.giveUp = context.WithCancel(l.life)
	return l
}

func answered(err error) bool {
	_, refused := errors.AsType[*jsonrpc.Error](err)
	return refused
}

// Failure is a request that went wrong, with the end of the server's own log.
type Failure struct {
	Err    error
	Stderr string
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// request is an exchange that sends the server a cancellation if ctx ends first.
func (l *Link) request(ctx context.Context, send func(context.Context) error) error {
	return l.exchange(ctx, l.cancel, send)
}

// exchange runs one exchange. If ctx ends first, it calls leave and closes the link. Only closing
// unblocks a write to a server that has stopped reading, and surely stops its work.
func (l *Link) exchange(ctx context.Context, leave func(), send func(context.Context) error) error {
	l.takeReceived()
	stay := context.AfterFunc(ctx, func() {
		leave()
		l.end(context.Cause(ctx))
	})
	err := send(l.waiting)
	if !stay() {
		<-l.life.Done()
		l.ended()
		if err != nil {
			return &Failure{context.Cause(ctx), l.stderr.String()}
		}
	}
	if err == nil {
		return nil
	}
	if answered(err) && l.Alive() {
		return &Failure{Err: err}
	}
	// A program that has closed its input is about to say why.
	l.awaitExit()
	l.end(err)
	l.ended()
	return &Failure{context.Cause(l.life), l.stderr.String()}
}

// cancel has the library send its notice of cancellation. Without one, a server
// with sessions goes on working after its connection has closed.
func (l *Link) cancel() {
	l.giveUp()
	select {
	case <-l.told:
		l.awaitExit()
	case <-l.life.Done():
	case <-time.After(cancelNoticeTimeout):
	}
}

// sending returns the context for an outgoing message, and a function to call once it is sent. The
// first message after an abandoned request is its cancellation.
func (l *Link) sending() (_ context.Context, sent func()) {
	if l.waiting.Err() == nil {
		return l.waiting, func() {}
	}
	return l.life, func() {
		select {
		case l.told <- struct{}{}:
		default:
		}
	}
}

// Alive reports whether the link can take another request.
func (l *Link) Alive() bool { return l.life.Err() == nil }

// Close returns once nothing of the server is left.
func (l *Link) Close() {
	l.awaitExit()
	l.end(errors.New("it was closed"))
	l.ended()
	if l.session != nil {
		_ = l.session.Close()
	}
}

// receive keeps what the server sends, and ends a link that floods.
func (l *Link) receive(piece []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.receivedBytes+len(piece) > maxBytes {
		l.end(fmt.Errorf("it sent more than %d MiB", maxBytes>>20))
	} else {
		l.received = append(l.received, bytes.Clone(piece))
		l.receivedBytes += len(piece)
	}
	return context.Cause(l.life)
}

func (l *Link) takeReceived() (received [][]byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	received, l.received, l.receivedBytes = l.received, nil, 0
	return received
}

// meteredReader is a stream that counts against its link's bound.
type meteredReader struct {
	io.ReadCloser
	link *Link
}

func (m meteredReader) Read(into []byte) (int, error) {
	n, err := m.ReadCloser.Read(into)
	if flood := m.link.receive(into[:n]); flood != nil {
		return 0, flood
	}
	return n, err
}
