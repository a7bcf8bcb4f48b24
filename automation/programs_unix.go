//go:build unix

package automation

import (
	"bytes"
	"context"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process"
	"localagent/core/store"
)

// limitedBuffer ends a program that prints too much.
type limitedBuffer struct{ held bytes.Buffer }

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.held.Len()+len(p) > MaxClipboard {
		return 0, store.TooLarge("The text", MaxClipboard)
	}
	return b.held.Write(p)
}

// output runs a short-lived program and returns its output, or its error text if it fails.
func (d desktop) output(ctx context.Context, c permittedAction, argv []string, env ...string) (string, error) {
	var out, complaint limitedBuffer
	exit, err := process.Run(ctx, c.permit, process.Spec{
		Action: c.action, Argv: argv, Dir: d.home, Env: env, Timeout: launchTimeout, Stdout: &out, Stderr: &complaint,
	})
	switch said := strings.TrimSpace(complaint.held.String()); {
	case err != nil:
		return "", err
	case exit.TimedOut:
		return "", fault.New(fault.Failed, "%s did not answer.", argv[0]).WithHint("Check that the desktop is running.")
	case exit.Code != 0 && said != "":
		return said, fault.New(fault.Failed, "%s said: %.300s", argv[0], said).WithHint("Check that the desktop is running.")
	case exit.Code != 0:
		return "", exitedWith(argv[0], exit.Code)
	}
	return out.held.String(), nil
}

func (d desktop) prepareNotification(argv []string) *preparedAction {
	return &preparedAction{argv: argv, perform: func(ctx context.Context, c permittedAction) (core.Result, error) {
		if _, err := d.output(ctx, c, argv); err != nil {
			return c.failure(argv, err)
		}
		return c.ended(unverified, accepted)
	}}
}

// prepareRaise runs a program that raises a window, and then, if there is one, a
// program whose answer tells which window is in front.
func (d desktop) prepareRaise(raise, ask []string, isOurs func(answer string) bool) *preparedAction {
	return &preparedAction{argv: raise, perform: func(ctx context.Context, c permittedAction) (core.Result, error) {
		if _, err := d.output(ctx, c, raise); err != nil {
			return c.failure(raise, err)
		}
		for pause := pollInterval; ask != nil && pause < minProcessAge && ctx.Err() == nil; pause *= 2 {
			time.Sleep(pause)
			if answer, err := d.output(ctx, c, ask); err == nil && isOurs(answer) {
				return c.ended(verified, "The window is in front.")
			}
		}
		return c.ended(unverified, "The window was not seen to come to the front.")
	}}
}

// clipboardFromPrograms is a clipboard behind two programs. The text travels on their
// standard streams, never as an argument.
func (d desktop) clipboardFromPrograms(reader, writer []string, env ...string) systemClipboard {
	read := func(ctx context.Context, c permittedAction) (string, error) {
		out, err := d.output(ctx, c, reader, env...)
		if err != nil && holdsNoText(out) {
			return "", nil
		}
		return out, err
	}
	// The writer is launched, since its child must stay to serve the text.
	write := func(ctx context.Context, c permittedAction, content string) error {
		started, err := process.Launch(ctx, c.permit,
			process.Spec{Action: c.action, Argv: writer, Dir: d.home, Env: env, Stdin: strings.NewReader(content)})
		if err != nil {
			return err
		}
		select {
		case status := <-started.Exited:
			if status != 0 {
				return exitedWith(writer[0], status)
			}
		case <-ctx.Done():
		case <-time.After(launchTimeout):
		}
		return context.Cause(ctx)
	}
	return systemClipboard{reader, writer, read, write}
}

// holdsNoText knows how xclip and wl-paste complain of an empty clipboard.
func holdsNoText(complaint string) bool {
	return strings.Contains(complaint, "not available") || strings.Contains(complaint, "Nothing is copied") ||
		strings.Contains(complaint, "No selection") || strings.Contains(complaint, "No suitable type")
}
