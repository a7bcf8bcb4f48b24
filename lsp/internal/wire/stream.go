// Package wire frames JSON-RPC messages on a pair of pipes. It answers what is
// malformed or too large by itself and reads on: only the end of the input ends it.
package wire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"go.lsp.dev/jsonrpc2"

	"localagent/core/fault"
)

// MaxMessage is the size of the largest message that is read, in bytes.
const MaxMessage = 64 << 20

const (
	lengthHeader = "content-length:"
	// backlog lets the server read on while an editor is busy writing to it.
	backlog = 4096
)

// Stream is a jsonrpc2.Stream.
type Stream struct {
	in    *bufio.Reader
	ended func()

	queue   chan []byte
	closing chan struct{}
	once    sync.Once
	flushed chan struct{}
}

// New starts a stream. ended is called when either pipe is found closed.
func New(in io.Reader, out io.Writer, ended func()) *Stream {
	s := &Stream{
		in: bufio.NewReaderSize(in, 64<<10), ended: ended,
		queue: make(chan []byte, backlog), closing: make(chan struct{}), flushed: make(chan struct{}),
	}
	go s.drain(out)
	return s
}

func (s *Stream) drain(out io.Writer) {
	defer close(s.flushed)
	for {
		var frame []byte
		select {
		case frame = <-s.queue:
		case <-s.closing:
			if len(s.queue) == 0 {
				return
			}
			continue
		}
		if _, err := out.Write(frame); err != nil {
			s.ended()
		}
	}
}

// Read returns the next well-formed message.
func (s *Stream) Read(context.Context) (jsonrpc2.Message, int64, error) {
	for {
		body, err := s.frame()
		if err != nil {
			s.ended()
			return nil, 0, err
		}
		if body == nil {
			continue
		}
		if !json.Valid(body) {
			s.refuse(jsonrpc2.ID{}, jsonrpc2.ParseError, fault.New(fault.Invalid, "The message is not JSON.").
				WithHint("Count Content-Length in bytes of UTF-8."))
			continue
		}
		message, err := jsonrpc2.DecodeMessage(body)
		if err == nil {
			return message, int64(len(body)), nil
		}
		s.refuse(idOf(body), jsonrpc2.InvalidRequest, fault.New(fault.Invalid, "The message is not a JSON-RPC 2.0 message.").
			WithHint(`Send one object, with "jsonrpc": "2.0" and a method.`))
	}
}

// frame reads one message's body, which is nil if the message was refused.
func (s *Stream) frame() ([]byte, error) {
	length, begun := int64(-1), false
	for {
		line, err := s.in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		line = bytes.ToLower(bytes.TrimSpace(line))
		if len(line) == 0 && begun {
			break
		}
		begun = begun || len(line) > 0
		// After a wrong length, the rest of that body stands before the next header.
		if at := bytes.LastIndex(line, []byte(lengthHeader)); at >= 0 {
			length, err = strconv.ParseInt(string(bytes.TrimSpace(line[at+len(lengthHeader):])), 10, 64)
			if err != nil {
				length = -1
			}
		}
	}
	switch {
	case length < 0:
		s.refuse(jsonrpc2.ID{}, jsonrpc2.ParseError, fault.New(fault.Invalid, "The message has no valid Content-Length.").
			WithHint("Start each message with that header and an empty line."))
		return nil, nil
	case length > MaxMessage:
		s.refuse(jsonrpc2.ID{}, jsonrpc2.InvalidRequest,
			fault.New(fault.TooLarge, "The message has %d bytes, and the limit is %d MiB.", length, MaxMessage>>20).
				WithHint("It was skipped. Send less."))
		_, err := io.CopyN(io.Discard, s.in, length)
		return nil, err
	}
	body := make([]byte, length)
	_, err := io.ReadFull(s.in, body)
	return body, err
}

// idOf lets a client that waits for an answer to a wrong request get one.
func idOf(body []byte) jsonrpc2.ID {
	var message struct {
		ID            any
		Result, Error json.RawMessage
	}
	_ = json.Unmarshal(body, &message)
	if message.Result != nil || message.Error != nil {
		return jsonrpc2.ID{} // the id of an answer is the server's own
	}
	switch id := message.ID.(type) {
	case float64:
		return jsonrpc2.NewNumberID(int64(id))
	case string:
		return jsonrpc2.NewStringID(id)
	}
	return jsonrpc2.ID{}
}

func (s *Stream) refuse(id jsonrpc2.ID, code jsonrpc2.Code, why *fault.Error) {
	_, _ = s.Write(context.Background(), jsonrpc2.NewResponse(id, nil, Failure(code, why, nil)))
}

// Write queues a message. Messages leave in the order of the calls.
func (s *Stream) Write(_ context.Context, message jsonrpc2.Message) (int64, error) {
	body, err := jsonrpc2.EncodeMessage(message)
	if err != nil {
		return 0, err
	}
	frame := append(fmt.Appendf(make([]byte, 0, len(body)+32), "Content-Length: %d\r\n\r\n", len(body)), body...)
	select {
	case s.queue <- frame:
		return int64(len(frame)), nil
	case <-s.closing:
		return 0, io.ErrClosedPipe
	}
}

// Close takes no more messages. Those in the queue are still written.
func (s *Stream) Close() error {
	s.once.Do(func() { close(s.closing) })
	return nil
}

// Flushed is closed once the stream is, and its queue is empty.
func (s *Stream) Flushed() <-chan struct{} { return s.flushed }
