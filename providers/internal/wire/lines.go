package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"localagent/core/fault"
)

const maxLineBytes = 8 << 20

// ErrForeign means that a response is not in the provider's format at all.
var ErrForeign = errors.New("the response is not in the expected format")

func lineTooLong() error {
	return fault.New(fault.ModelRequestFailed, "The reply was refused: one piece of it is larger than %d MB.", maxLineBytes>>20).
		WithHint("Check that the address is that of a model server.")
}

// Lines reads a stream of JSON Lines.
type Lines struct {
	reader *bufio.Reader
	line   []byte
	err    error
}

// NewLines starts reading.
func NewLines(r io.Reader) *Lines { return &Lines{reader: bufio.NewReader(r)} }

// Next returns the next line that is not blank, valid until the next call. A
// last line that was torn off is never returned.
func (l *Lines) Next() ([]byte, error) {
	for {
		line, err := l.read()
		if err != nil {
			return nil, err
		}
		if len(line) > 0 && (l.err == nil || line[0] != '{' || json.Valid(line)) {
			return line, nil
		}
	}
}

// read returns one trimmed line. If it had no ending, l.err is already set.
func (l *Lines) read() ([]byte, error) {
	l.line = l.line[:0]
	for l.err == nil {
		piece, err := l.reader.ReadSlice('\n')
		l.line = append(l.line, piece...)
		if len(l.line) > maxLineBytes {
			l.err = lineTooLong()
			break
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			l.err = err
			return bytes.TrimSpace(bytes.TrimPrefix(l.line, []byte("\ufeff"))), nil
		}
	}
	return nil, l.err
}
