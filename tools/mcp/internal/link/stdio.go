package link

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core"
	"localagent/core/process"
	"localagent/core/text"
)

// Start runs a server as a child process, until life ends or the link is closed.
// ctx bounds the start.
func Start(ctx, life context.Context, p core.Permit, spec process.Spec) (*Link, error) {
	return open(ctx, func() (*Link, sdk.Transport, error) {
		// A real pipe, so that no goroutine of ours outlives the program.
		input, requests, err := os.Pipe()
		if err != nil {
			return nil, nil, err
		}
		l, exited := newLink(life), make(chan struct{})
		replies, output := io.Pipe()
		spec := spec
		spec.Stdin, spec.Stdout, spec.Stderr = input, &stdoutReader{link: l, to: output}, &l.stderr
		context.AfterFunc(l.life, func() { _ = replies.Close() })
		go func() {
			defer close(exited)
			exit, err := process.Run(l.life, p, spec)
			l.end(cmp.Or(err, fmt.Errorf("it ended with status %d", exit.Code)))
			_, _ = input.Close(), requests.Close()
		}()
		l.ended = func() { <-exited }
		l.awaitExit = func() {
			// On Windows this waits for a write that is under way.
			go requests.Close()
			select {
			case <-l.life.Done():
			case <-time.After(shutdownTimeout):
			}
		}
		return l, &sdk.IOTransport{Reader: replies, Writer: stdinWriter{requests, l}, MaxLineLength: -1}, nil
	})
}

// stdinWriter is a server's input.
type stdinWriter struct {
	io.WriteCloser
	link *Link
}

func (o stdinWriter) Write(message []byte) (int, error) {
	ctx, sent := o.link.sending()
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	defer sent()
	return o.WriteCloser.Write(message)
}

// stdoutReader passes a server's output on, a whole line at a time.
type stdoutReader struct {
	link *Link
	to   io.Writer
	line []byte
	// begun is set by the first message. Other output before it, such as a banner, is ignored.
	begun bool
}

func (m *stdoutReader) Write(piece []byte) (int, error) {
	if err := m.link.receive(piece); err != nil {
		return 0, err
	}
	for part := range bytes.Lines(piece) {
		m.line = append(m.line, part...)
		if part[len(part)-1] != '\n' {
			break
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(m.line, []byte("\ufeff")))
		m.line = nil
		switch {
		case len(line) == 0:
		case (line[0] == '{' || line[0] == '[') && bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line):
			m.begun = true
			if _, err := m.to.Write(append(line, '\n')); err != nil {
				return 0, err
			}
		case m.begun:
			_, _ = m.link.stderr.Write(append(line, '\n'))
			return 0, fmt.Errorf("it wrote a line of %d bytes that is no MCP message", len(line))
		default:
			_, _ = m.link.stderr.Write(append(line, '\n'))
		}
	}
	return len(piece), nil
}

// logTail keeps the last lines of a log.
type logTail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *logTail) Write(piece []byte) (int, error) {
	const longest = 4 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, piece...)
	if len(t.kept) > longest {
		// Whole words only: half a secret would get past the mask.
		rest := t.kept[len(t.kept)-longest:]
		t.kept = bytes.Clone(bytes.TrimLeftFunc(rest, func(r rune) bool { return r > ' ' }))
	}
	return len(piece), nil
}

func (t *logTail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(text.Plain(t.kept))
}
