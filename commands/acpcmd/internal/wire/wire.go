// Package wire stands between an editor and the protocol library, which passes over a malformed message in silence and
// ends the connection at an oversized one. Here either gets an error, and the connection lives on.
package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/coder/acp-go-sdk"
)

// maxMessage is the longest line with its ending, in bytes. The library takes no more.
const maxMessage = 10 << 20

// Stream is what the library reads from and writes to.
type Stream struct {
	io.Reader
	// Writer takes each message whole, from any goroutine.
	io.Writer
	input, output *io.PipeWriter
	flushed       chan struct{}
}

// New returns a stream that writes to out.
func New(out io.Writer) *Stream {
	received, input := io.Pipe()
	unsent, output := io.Pipe()
	s := &Stream{Reader: received, Writer: output, input: input, output: output, flushed: make(chan struct{})}
	go func() {
		defer close(s.flushed)
		if _, err := io.Copy(out, unsent); err != nil {
			s.EndOutput()
			s.EndInput()
		}
	}()
	return s
}

// EndInput has the library find that the editor has gone.
func (s *Stream) EndInput() { _ = s.input.Close() }

// EndOutput makes every write fail, also one that is waiting.
func (s *Stream) EndOutput() { _ = s.output.Close() }

// Flushed is closed once the output has ended and all of it is written.
func (s *Stream) Flushed() <-chan struct{} { return s.flushed }

// Receive passes on the editor's messages until there are no more.
func (s *Stream) Receive(in io.Reader) {
	defer s.EndInput()
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		line, top, err := readLine(reader)
		s.take(line, top)
		if err != nil {
			return
		}
	}
}

// readLine gives no line for one that is too long, and then only its outline.
func readLine(reader *bufio.Reader) (line []byte, top *outline, err error) {
	top = &outline{}
	for {
		piece, err := reader.ReadSlice('\n')
		top.add(piece)
		line = append(line, piece...)
		if top.size > maxMessage {
			line = nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, top, err
		}
	}
}

// envelope has the types that the library needs of a message.
type envelope struct {
	Version string            `json:"jsonrpc"`
	ID      json.RawMessage   `json:"id"`
	Method  string            `json:"method,omitempty"`
	Result  json.RawMessage   `json:"result,omitempty"`
	Error   *acp.RequestError `json:"error,omitempty"`
}

// hasID reports whether the id is a string or a number.
func (e envelope) hasID() bool { return len(e.ID) > 0 && bytes.ContainsAny(e.ID[:1], `"-0123456789`) }

func (e envelope) isResponse() bool { return e.Method == "" && (e.Result != nil || e.Error != nil) }

func (s *Stream) take(line []byte, top *outline) {
	const parseError, invalidRequest = -32700, -32600
	// PowerShell starts what it pipes with a byte order mark.
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if top.size > maxMessage {
		s.refuse(top, invalidRequest, fmt.Sprintf("The message is larger than %d MiB. Send less, such as a smaller image.", maxMessage>>20))
		return
	} else if len(line) == 0 {
		return
	}
	var message envelope
	err := json.Unmarshal(line, &message)
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	isNotification := message.ID == nil && message.Method != ""
	switch {
	case notJSON:
		s.refuse(top, parseError, fmt.Sprintf("The message is not JSON: %v. Send each on one line.", err))
	case err == nil && message.isResponse() && !message.hasID():
		// An error about no request. Answering it could go back and forth without end.
	case err != nil, message.Version != "2.0", message.Method == "" && !message.isResponse(), !isNotification && !message.hasID():
		s.refuse(top, invalidRequest, "The message is no JSON-RPC 2.0 request, notification or response. Send one object a line.")
	case isNotification && message.Method != acp.AgentMethodSessionCancel && message.Method != acp.ProtocolMethodCancelRequest:
		// The library would carry out a request that has no id, and read no cancellation until it was done.
	default:
		_, _ = s.input.Write(append(line, '\n')) // it fails only when the server is ending
	}
}

// refuse answers a message with an error. For a response, the request that waits for it gets the error.
func (s *Stream) refuse(top *outline, code int, why string) {
	var message envelope
	_ = json.Unmarshal(top.kept, &message) // what cannot be read has no id
	to := s.output
	if !message.hasID() {
		message.ID = json.RawMessage("null")
	} else if message.isResponse() {
		to = s.input
	}
	refusal := envelope{Version: "2.0", ID: message.ID, Error: acp.NewRequestError(code, why, nil)}
	_ = json.NewEncoder(to).Encode(refusal) // it fails only when the server is ending
}
