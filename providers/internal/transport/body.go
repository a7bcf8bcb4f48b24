package transport

import (
	"context"
	"errors"
	"io"
	"time"

	"localagent/core/fault"
)

const (
	// maxIdleBytes is the most that a server may send without the reply growing, and maxStreamBytes the most in total.
	maxIdleBytes   = 64 << 20
	maxStreamBytes = 256 << 20
	endingLimit    = 2 * time.Second
	drainLimit     = 50 * time.Millisecond
)

var errSilent = errors.New("the server fell silent")

// Body is a response body that times out when the model stops producing. Keep-alive comments and pings
// do not count, since a stuck server sends those too.
type Body struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	source io.Reader
	timer  *time.Timer
	// limit is the wait now in force.
	limit, stall time.Duration
	begun        bool
	progress     int
	total, idle  int
}

func newBody(ctx context.Context, first, stall time.Duration) *Body {
	b := &Body{limit: first, stall: stall}
	b.ctx, b.cancel = context.WithCancelCause(ctx)
	b.timer = time.AfterFunc(first, func() { b.cancel(errSilent) })
	return b
}

func (b *Body) Read(into []byte) (int, error) {
	if b.total > maxStreamBytes || b.idle > maxIdleBytes {
		return 0, fault.New(fault.ModelRequestFailed, "The reply was refused: the server sent %d MB without ending it.", b.total>>20).
			WithHint("Check that the address is that of a model server, then try again.")
	}
	n, err := b.source.Read(into)
	b.total += n
	b.idle += n
	return n, err
}

// Progress restarts the timeout if the reply's size has changed. After the first change the request is
// never retried.
func (b *Body) Progress(measure int) {
	if measure != b.progress {
		b.progress, b.begun, b.idle, b.limit = measure, true, 0, b.stall
		b.timer.Reset(b.limit)
	}
}

// Ending shortens the timeout once the reply is complete and only trailing data can follow.
func (b *Body) Ending() { b.timer.Reset(min(b.limit, endingLimit)) }

// drain reads the end of the response, without which the connection is not reused.
func (b *Body) drain() {
	b.timer.Reset(drainLimit)
	_, _ = io.CopyN(io.Discard, b.source, 4<<10)
}

func (b *Body) close() {
	b.timer.Stop()
	b.cancel(nil)
}

func (b *Body) timedOut() bool { return errors.Is(context.Cause(b.ctx), errSilent) }
