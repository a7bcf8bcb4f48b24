package cmd

import (
	"context"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/engine"
	"localagent/core/mask"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/tools/changes"
	"localagent/tools/channels/ntfy"
	"localagent/tools/editor"
	"localagent/tools/mcp"
)

// Call is one use of the command line: its words, its streams and its session.
type Call struct {
	Args      []string
	Flags     *cli.Context
	JSON, Yes bool
	// Dir is the folder that paths on the command line are relative to.
	Dir string

	Streams    *terminal.Streams
	Progress   *terminal.Progress
	Interrupts <-chan os.Signal
	Registry   core.Registry
	Session    *core.Session
	MCP        *mcp.Client
	Notifier   *ntfy.Notifier
	// Events is set when standard output carries JSON Lines, the result last.
	Events bool
	// Passphrase is the keyring's, as last typed. Once it is verified it is not asked for again.
	Passphrase         string
	PassphraseVerified bool

	engine *engine.Engine
}

// OpenSession starts the session in the user's data folder.
func (c *Call) OpenSession(ctx context.Context, operation string) error {
	data, err := store.Locate()
	if err != nil {
		return err
	}
	err = c.OpenSessionIn(data, c.Dir)
	if err != nil && operation == "stop.engage" {
		// The stop belongs to no project, and must work from a folder that is gone.
		err = c.OpenSessionIn(data, filepath.VolumeName(data.Path(""))+string(filepath.Separator))
	}
	if err != nil {
		return err
	}
	// Recovery writes and takes time, so it is skipped when the stop is being engaged.
	if operation != "stop.engage" {
		changes.Recover(ctx, c.Session)
	}
	if c.Yes {
		c.Session.Yes = operation
	}
	return ctx.Err()
}

func (c *Call) OpenSessionIn(data *store.Folder, dir string) error {
	here, err := project.Find(data, dir)
	if err != nil {
		return err
	}
	c.Dir = project.Real(dir)
	c.Session = &core.Session{
		Data: data, Project: here, Registry: c.Registry, Origin: core.FromCLI, Confirmer: core.Unattended{},
		Mask: mask.New(mask.FromEnvironment(os.Environ())...).WithSource(here.Secrets()), Observe: c.Progress.Observe,
	}
	if c.Streams.Interactive() {
		c.Session.Confirmer = &terminal.Confirmer{Streams: c.Streams, Progress: c.Progress, Edit: c.editText}
	}
	c.Progress.Output = c.Streams.Out
	if c.JSON {
		c.Progress.Output = c.Streams.Err
	}
	return nil
}

// EditorSession starts a session of its own for a person at an editor, with nobody to ask yet. The caller closes its project.
func (c *Call) EditorSession(data *store.Folder, dir string) (*core.Session, error) {
	each := &Call{Streams: c.Streams, Progress: &terminal.Progress{Streams: c.Streams}, Registry: c.Registry}
	if err := each.OpenSessionIn(data, dir); err != nil {
		return nil, err
	}
	each.Session.Origin, each.Session.Confirmer, each.Session.Observe = core.FromEditor, core.Unattended{}, nil
	return each.Session, nil
}

func (c *Call) editText(ctx context.Context, name, content string) (string, error) {
	return editor.Edit(ctx, c.Session, name, content)
}

// Interruptible returns a context that the next Ctrl+C cancels.
func (c *Call) Interruptible(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-c.Interrupts:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
