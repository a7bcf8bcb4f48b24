package agentcmd

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/tools/editor"
)

// Dictate defines "localagent dictate".
func Dictate() cmd.Command {
	return cmd.Command{
		Name: "dictate", Summary: "Give the agent a task from a recording, once you have read its transcript.", Args: "FILE",
		Example: "dictate task.wav --sandbox\ndictate task.wav --print", Run: dictate,
		Flags: slices.Concat(cmd.AgentFlags(), cmd.AuthorityFlags(), []cli.Flag{
			sandboxFlag(), verifyFlag(), &cli.BoolFlag{Name: "print", Usage: "only print the transcript"},
		}),
	}
}

type transcript struct {
	Transcript string `json:"transcript"`
}

func (t transcript) Text() string { return t.Transcript }

func dictate(ctx context.Context, c *cmd.Call) (core.Result, error) {
	var spec engine.RunSpec
	audio, err := c.ReadInput(ctx, c.Args[0], model.MaxAudio)
	switch {
	case err != nil:
	case c.Flags.Bool("print"):
		err = c.Authorize()
	default:
		spec, err = prepare(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	said, err := c.Chooser(ctx).Transcribe(ctx, c.Session, audio)
	switch {
	case err != nil:
		return nil, err
	case c.Flags.Bool("print"):
		return transcript{said}, nil
	case !c.Streams.Interactive():
		return transcript{said}, fault.New(fault.NeedsConfirmation,
			"Not sent: a transcript is read first, and there is no terminal to ask in.").
			WithHint("If it is right, give it to: localagent run TASK")
	}
	spec.Text, err = proofread(ctx, c, said)
	if err != nil {
		return nil, err
	}
	return runTurn(ctx, c, spec, func(engine.Event) {})
}

// proofread returns a transcript as the person has agreed to send it.
func proofread(ctx context.Context, c *cmd.Call, said string) (string, error) {
	const send, correct = 0, 1
	c.Progress.Settle()
	for {
		c.Streams.Err.Block(terminal.Plain, said)
		switch chosen, err := c.Streams.Select(ctx, "Send this as the task?", "Yes", "Correct it first", "No"); {
		case err != nil, chosen == send:
			return said, err
		case chosen != correct:
			return "", fault.New(fault.Declined, "The transcript was not sent.").WithHint("Nothing was done.")
		}
		corrected, err := editor.Edit(ctx, c.Session, "task.txt", said+"\n")
		switch {
		case fault.Is(err, fault.Cancelled, fault.Stopped):
			return "", err
		case err != nil:
			c.Streams.Err.Failure(err)
		default:
			said = strings.TrimSpace(corrected)
		}
	}
}
