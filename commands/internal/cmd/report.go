package cmd

import (
	"encoding/json"
	"fmt"
	"unicode/utf16"

	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/text"
	"localagent/core/trail"
)

// Envelope is the one document that --json prints.
type Envelope struct {
	// Type is set only at the end of a stream of events.
	Type   string       `json:"type,omitempty"`
	OK     bool         `json:"ok"`
	Error  *fault.Error `json:"error,omitempty"`
	Result any          `json:"result"`
}

// SelfShowing is a result that lays itself out on the terminal.
type SelfShowing interface{ Show(*terminal.Streams) }

func (c *Call) Report(result core.Result, err error) {
	if c.JSON || c.Events {
		document := Envelope{OK: err == nil, Result: result}
		if result == nil {
			document.Result = struct{}{}
		}
		if err != nil {
			document.Error = fault.From(err)
		}
		if c.Events {
			document.Type = "result"
		}
		c.printJSON(document)
		return
	}
	c.Show(result)
	if err != nil {
		c.Streams.Err.Failure(err)
	}
}

// Show writes a result for a person.
func (c *Call) Show(result core.Result) {
	switch result := result.(type) {
	case nil:
	case SelfShowing:
		result.Show(c.Streams)
	default:
		c.Streams.Out.Block(terminal.Plain, result.Text())
		if withDiffs, ok := result.(core.DiffResult); ok {
			c.Streams.Out.Diff(withDiffs.Diffs())
		}
	}
}

// printJSON writes one line of pure ASCII, which survives whatever code page
// PowerShell decodes it with, and cannot steer a terminal.
func (c *Call) printJSON(value any) {
	line, err := text.JSON(value)
	if err != nil {
		line, _ = text.JSON(Envelope{Error: fault.From(err), Result: struct{}{}})
	}
	ascii := make([]byte, 0, len(line)+1)
	for _, r := range string(line) + "\n" {
		if r < 0x7f {
			ascii = append(ascii, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	c.Streams.Out.Verbatim(string(ascii))
}

// PrintEvent prints an event with all its text masked, diffs included, because events usually end up in a log.
func (c *Call) PrintEvent(event core.Event) {
	if event.Type == core.EventEffect {
		return // the result has them all
	}
	raw, err := text.JSON(event)
	if err != nil {
		event = core.Event{Type: event.Type, Error: c.Session.Masked(err)}
		raw, _ = text.JSON(event)
	}
	c.printJSON(json.RawMessage(trail.MapStrings(raw, c.Session.Mask.Text)))
}
