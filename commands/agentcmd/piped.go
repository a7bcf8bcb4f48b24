package agentcmd

import (
	"bufio"
	"context"
	"time"

	"localagent/commands/internal/cmd"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
)

// maxSilence is how long a pipe is waited on before its first byte. Many programs leave one open that they never write to.
const maxSilence = 3 * time.Second

// pipedText returns what was piped or redirected into the command.
func pipedText(ctx context.Context, c *cmd.Call) (string, error) {
	if c.Flags.Bool("no-stdin") || c.Streams.InIsTerminal() {
		return "", nil
	}
	type reading struct {
		raw []byte
		err error
	}
	begun, done := make(chan struct{}), make(chan reading, 1)
	go func() {
		input := bufio.NewReader(c.Streams.In)
		_, err := input.Peek(1)
		close(begun)
		if err != nil {
			done <- reading{} // empty, or closed as a service's is
			return
		}
		raw, err := store.ReadAtMost(input, "Standard input", agent.MaxTask)
		done <- reading{raw, err}
	}()
	for patience := time.After(maxSilence); ; {
		select {
		case got := <-done:
			if got.err == nil && text.IsBinary(got.raw) {
				got.err = fault.New(fault.Invalid, "Standard input is not text.").WithHint("Pipe text, or add --no-stdin to leave it alone.")
			}
			return text.Plain(got.raw), got.err
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-patience:
		}
		select {
		case <-begun:
			c.Session.Notice("Waiting for the rest of standard input.")
		default:
			c.Session.Notice("Standard input stayed silent for %s, so the task goes on without it. Add --no-stdin to skip the wait.", maxSilence)
			return "", nil
		}
	}
}
