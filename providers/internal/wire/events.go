package wire

import (
	"bytes"
	"encoding/json"
	"io"
)

// Events reads server-sent events as model servers really write them: with or
// without blank lines between, and sometimes as one plain JSON document instead.
type Events struct {
	lines *Lines
	data  []byte
	// framed is set once a line has shown that this is an event stream.
	framed bool
}

// NewEvents starts reading.
func NewEvents(r io.Reader) *Events { return &Events{lines: NewLines(r)} }

// Next returns the next event's data, valid until the next call. An event that
// was torn off is never returned.
func (e *Events) Next() ([]byte, error) {
	e.data = e.data[:0]
	for {
		line, err := e.lines.read()
		if err != nil {
			if whole(e.data) {
				return e.data, nil
			}
			return nil, err
		}
		if len(line) == 0 {
			if len(e.data) > 0 && e.lines.err == nil {
				return e.data, nil
			}
			continue
		}
		if line[0] == '{' || line[0] == '[' {
			return e.document(line)
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		switch string(field) {
		case "data":
			first := len(e.data) == 0
			if !first {
				e.data = append(e.data, '\n')
			}
			e.data = append(e.data, value...)
			if len(e.data) > maxLineBytes {
				return nil, lineTooLong()
			}
			if first && whole(e.data) {
				e.framed = true
				return e.data, nil
			}
		case "error":
			// Older builds of llama.cpp give a failure a field of its own.
			if !json.Valid(value) {
				value, _ = json.Marshal(string(value))
			}
			return append(append([]byte(`{"error":`), value...), '}'), nil
		case "", "event", "id", "retry":
		default:
			if !e.framed && e.lines.err == nil || line[0] == '<' {
				return nil, ErrForeign
			}
		}
		e.framed = true
	}
}

func whole(data []byte) bool { return string(data) == "[DONE]" || json.Valid(data) }

// document reads JSON that has no framing, and may run to the end of the stream.
func (e *Events) document(first []byte) ([]byte, error) {
	e.data = append(e.data[:0], first...)
	if json.Valid(e.data) {
		return e.data, nil
	}
	for len(e.data) <= maxLineBytes {
		line, err := e.lines.read()
		if err != nil {
			if json.Valid(e.data) {
				return e.data, nil
			}
			return nil, err
		}
		e.data = append(e.data, line...)
	}
	return nil, lineTooLong()
}
