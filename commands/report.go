package commands

import (
	"fmt"
	"unicode/utf16"

	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/text"
)

// envelope is the one document that --json prints.
type envelope struct {
	// Type is set only at the end of a stream of events.
	Type   string       `json:"type,omitempty"`
	OK     bool         `json:"ok"`
	Error  *fault.Error `json:"error,omitempty"`
	Result any          `json:"result"`
}

// shown is a result that lays itself out on the terminal.
type shown interface{ show(*terminal.Streams) }

func (c *call) report(result core.Result, err error) {
	if c.json || c.events {
		document := envelope{OK: err == nil, Result: result}
		if result == nil {
			document.Result = struct{}{}
		}
		if err != nil {
			document.Error = fault.From(err)
		}
		if c.events {
			document.Type = "result"
		}
		c.printJSON(document)
		return
	}
	c.show(result)
	if err != nil {
		c.streams.Err.Failure(err)
	}
}

// show writes a result for a person.
func (c *call) show(result core.Result) {
	switch result := result.(type) {
	case nil:
	case shown:
		result.show(c.streams)
	default:
		c.streams.Out.Block(terminal.Plain, result.Text())
		if withDiffs, ok := result.(core.DiffResult); ok {
			c.streams.Out.Diff(withDiffs.Diffs())
		}
	}
}

// printJSON writes one line of pure ASCII, which survives whatever code page
// PowerShell decodes it with, and cannot steer a terminal.
func (c *call) printJSON(value any) {
	line, err := text.JSON(value)
	if err != nil {
		line, _ = text.JSON(envelope{Error: fault.From(err), Result: struct{}{}})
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
	c.streams.Out.Verbatim(string(ascii))
}
