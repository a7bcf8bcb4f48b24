package agentcmd

import (
	"bufio"
	"context"
	"time"

	"localagent/commands/internal/cmd"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/picture"
	"localagent/core/store"
	"localagent/core/text"
)

// maxSilence is how long a pipe is waited on before its first byte. Many programs leave one open that they never write to.
const maxSilence = 3 * time.Second

// addPiped gives a task the text or the image that was piped or redirected into the command.
func addPiped(ctx context.Context, c *cmd.Call, task *agent.Task) error {
	raw, err := readPiped(ctx, c)
	switch {
	case err != nil:
		return err
	case picture.Begins(raw):
		task.Images = append(task.Images, picture.File{Name: "standard input", Data: raw})
	case text.IsBinary(raw):
		return fault.New(fault.Invalid, "Standard input is not text.").WithHint("Pipe text or an image, or add --no-stdin to leave it alone.")
	default:
		task.Input = text.Plain(raw)
	}
	return nil
}

func readPiped(ctx context.Context, c *cmd.Call) ([]byte, error) {
	if c.Flags.Bool("no-stdin") || c.Streams.InIsTerminal() {
		return nil, nil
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
		limit := int64(agent.MaxTask)
		if start, _ := input.Peek(picture.SignatureLength); picture.Begins(start) {
			limit = picture.MaxFile
		}
		raw, err := store.ReadAtMost(input, "Standard input", limit)
		done <- reading{raw, err}
	}()
	for patience := time.After(maxSilence); ; {
		select {
		case got := <-done:
			return got.raw, got.err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-patience:
		}
		select {
		case <-begun:
			c.Session.Notice("Waiting for the rest of standard input.")
		default:
			c.Session.Notice("Standard input stayed silent for %s, so the task goes on without it. Add --no-stdin to skip the wait.", maxSilence)
			return nil, nil
		}
	}
}
